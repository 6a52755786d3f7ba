package incrementalpgx

import (
	"context"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"
)

const (
	// chunkBytes leaves room for a last row in the 64 KB that pgx sends at a time.
	chunkBytes = 60 << 10

	// chunkDelay is how long a slow source may fill a chunk. Only by sending rows
	// can we learn that the server refuses one.
	chunkDelay = 100 * time.Millisecond
)

// writeRows writes rows to w in chunks of COPY's text format. If toText is not nil it starts in
// the binary format, and calls that when a row needs text. An error of rows, of w or of ctx is
// returned as it is.
func writeRows(ctx context.Context, w io.Writer, toText func() error, columns []column, rows iter.Seq2[[]any, error]) error {
	var overdue atomic.Bool // cheaper to read for each row than the clock
	timer := time.AfterFunc(chunkDelay, func() { overdue.Store(true) })
	defer timer.Stop()

	buf, n := make([]byte, 0, 64<<10), 0
	if toText != nil {
		buf = append(buf, binaryHeader...)
	}
	for row, err := range rows {
		if err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		n++
		if toText != nil {
			var fits bool
			if buf, fits = appendBinaryRow(buf, columns, row); !fits {
				if _, err := w.Write(append(buf, binaryTrailer...)); err != nil {
					return err
				}
				if err := toText(); err != nil {
					return err
				}
				buf, toText = buf[:0], nil
			}
		}
		if toText == nil {
			if buf, err = appendRow(buf, columns, row); err != nil {
				return fmt.Errorf("incrementalpgx.Bulk: row %d: %w", n, err)
			}
		}
		if len(buf) < chunkBytes && !overdue.Load() {
			continue
		}
		if _, err := w.Write(buf); err != nil {
			return err
		}
		buf = buf[:0]
		overdue.Store(false)
		timer.Reset(chunkDelay)
	}
	if toText != nil {
		buf = append(buf, binaryTrailer...)
	}
	// A source may answer the end of ctx by stopping early with no error.
	if err := ctx.Err(); err != nil || len(buf) == 0 {
		return err
	}
	_, err := w.Write(buf)
	return err
}
