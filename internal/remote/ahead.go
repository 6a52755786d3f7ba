package remote

import (
	"context"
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

// ahead returns the rows that a function yields. It calls that on a goroutine of its own, so
// that the two databases work at once.
func ahead(ctx context.Context, read func(context.Context, func([]any) bool) error) upload.Rows {
	return func(yield func([]any, error) bool) {
		var (
			relay   panics.Relay
			reading sync.WaitGroup
			width   int
			err     error
		)
		// Cancelling the read would end a transaction of the host's, so it is only told to stop.
		parcels, unwanted := make(chan []any, parcelsAhead), make(chan struct{})
		reading.Go(func() {
			defer close(parcels)
			defer relay.Catch()
			err = pack(ctx, read, &width, parcels, unwanted)
		})
		defer relay.Resume()
		defer reading.Wait()
		defer close(unwanted)
		for parcel := range parcels {
			for row := range slices.Chunk(parcel, width) {
				if !yield(row, nil) {
					return
				}
			}
		}
		if relay.Resume(); err != nil {
			yield(nil, err)
		}
	}
}

// pack sends the values of several rows at a time. It sets width before it sends any.
func pack(ctx context.Context, read func(context.Context, func([]any) bool) error, width *int, parcels chan<- []any, unwanted <-chan struct{}) error {
	var parcel []any
	var size int
	send := func() bool {
		select {
		case parcels <- parcel:
			parcel, size = make([]any, 0, len(parcel)), 0
			return true
		case <-unwanted:
			return false
		}
	}
	err := read(ctx, func(row []any) bool {
		if *width == 0 {
			*width = len(row)
		}
		parcel, size = append(parcel, row...), size+valueBytes*len(row)
		for _, value := range row {
			switch v := value.(type) {
			case string:
				size += len(v)
			case []byte:
				size += len(v)
			}
		}
		return size < parcelBytes || send()
	})
	if err == nil && len(parcel) > 0 {
		send()
	}
	return err
}
