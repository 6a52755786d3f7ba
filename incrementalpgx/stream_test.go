package incrementalpgx

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// chunks records the size of each write.
type chunks []int

func (c *chunks) Write(p []byte) (int, error) {
	*c = append(*c, len(p))
	return len(p), nil
}

// repeat gives a row n times, each after a pause.
func repeat(row []any, n int, pause time.Duration) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for range n {
			if time.Sleep(pause); !yield(row, nil) {
				return
			}
		}
	}
}

func TestRowsAreSentWhenAChunkIsFullOrOverdue(t *testing.T) {
	row := []any{strings.Repeat("x", 1023)}
	for _, c := range []struct {
		rows  int
		pause time.Duration
		want  chunks
	}{
		{0, 0, nil},
		{121, 0, chunks{chunkBytes, chunkBytes, 1024}},
		{5, chunkDelay * 6 / 10, chunks{2048, 2048, 1024}},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got chunks
			if err := writeRows(t.Context(), &got, nil, []column{{}}, repeat(row, c.rows, c.pause)); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%d rows: got %v, %v; want %v", c.rows, got, err, c.want)
			}
		})
	}
}

func TestASourceThatStopsQuietlyOnCancellationFails(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := writeRows(ctx, io.Discard, nil, []column{{}}, func(yield func([]any, error) bool) {
		yield([]any{nil}, nil)
		cancel()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkWriteRows(b *testing.B) {
	columns, row := everyType()
	b.ReportAllocs()
	if err := writeRows(b.Context(), io.Discard, nil, columns, repeat(row, b.N, 0)); err != nil {
		b.Fatal(err)
	}
}
