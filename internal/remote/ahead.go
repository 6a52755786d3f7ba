package remote

import (
	"slices"
	"sync"

	"github.com/incremental/incremental/internal/panics"
	"github.com/incremental/incremental/internal/upload"
)

// Together these let the source fill one of an upload's chunks while the target takes another.
const (
	parcelBytes  = 256 << 10
	parcelsAhead = 16
	valueBytes   = 32
)

// ahead returns the rows, each of so many values, that a function yields. It calls that on a
// goroutine of its own, so that the two databases work at once.
func ahead(width int, read func(yield func([]any) bool) error) upload.Rows {
	return func(yield func([]any, error) bool) {
		var relay panics.Relay
		var reading sync.WaitGroup
		var err error
		b := belt{full: make(chan []any, parcelsAhead), empty: make(chan []any, parcelsAhead+2), unwanted: make(chan struct{})}
		reading.Go(func() {
			defer close(b.full)
			defer relay.Catch()
			err = b.pack(read)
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

func (b belt) pack(read func(yield func([]any) bool) error) error {
	var parcel []any
	var size int
	err := read(func(row []any) bool {
		parcel, size = append(parcel, row...), size+valueBytes*len(row)
		for _, value := range row {
			if verbatim, ok := value.(upload.Verbatim); ok {
				value = verbatim.Value
			}
			switch v := value.(type) {
			case string:
				size += len(v)
			case []byte:
				size += len(v)
			}
		}
		if size < parcelBytes {
			return true
		}
		wanted := b.send(parcel)
		select {
		case parcel = <-b.empty:
		default:
			parcel = make([]any, 0, len(parcel))
		}
		size = 0
		return wanted
	})
	if err == nil && len(parcel) > 0 {
		b.send(parcel)
	}
	return err
}

func (b belt) send(parcel []any) (wanted bool) {
	select {
	case b.full <- parcel:
		return true
	case <-b.unwanted:
		return false
	}
}
