package upload

import (
	"errors"
	"slices"
	"sync"

	"github.com/incremental/incremental/internal/panics"
)

// Together these let the source fill one of an upload's chunks while the target takes another.
const (
	parcelBytes  = 256 << 10
	parcelsAhead = chunkBytes / parcelBytes
)

var errUnfinished = errors.New("the goroutine that read the rows was ended")

// Ahead returns the same rows, each of so many values. It reads them on a goroutine of its
// own, so that the source and the target work at once.
func Ahead(width int, rows Rows) Rows {
	return func(yield func([]any, error) bool) {
		var relay panics.Relay
		var reading sync.WaitGroup
		err := errUnfinished
		b := belt{full: make(chan []any, parcelsAhead), empty: make(chan []any, parcelsAhead+2), unwanted: make(chan struct{})}
		reading.Go(func() {
			defer close(b.full)
			defer relay.Catch()
			err = b.pack(rows)
		})
		defer relay.Resume()
		defer reading.Wait()
		defer close(b.unwanted) // cancelling the read instead would end a transaction of the host's
		for parcel := range b.full {
			for row := range slices.Chunk(parcel, width) {
				if !yield(row, nil) {
					return
				}
			}
			clear(parcel)
			b.empty <- parcel[:0]
		}
		if relay.Resume(); err != nil {
			yield(nil, err)
		}
	}
}

// belt takes the values of several rows at a time from one goroutine to another, and brings
// back the slices that held them.
type belt struct {
	full, empty chan []any
	unwanted    chan struct{}
}

func (b belt) pack(rows Rows) error {
	var parcel []any
	var size int
	for row, err := range rows {
		if err != nil {
			b.send(parcel)
			return err
		}
		parcel, size = append(parcel, row...), size+memory(row)
		if size < parcelBytes {
			continue
		}
		if !b.send(parcel) {
			return nil
		}
		select {
		case parcel = <-b.empty:
		default:
			parcel = make([]any, 0, len(parcel))
		}
		size = 0
	}
	b.send(parcel)
	return nil
}

func (b belt) send(parcel []any) (wanted bool) {
	select {
	case b.full <- parcel:
		return true
	case <-b.unwanted:
		return false
	}
}
