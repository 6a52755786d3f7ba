package engines

import (
	"context"
	"iter"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

type order struct {
	ID       int64     `db:"id"`
	Customer int64     `db:"customer"`
	Status   string    `db:"status"`
	Total    float64   `db:"total"`
	Placed   time.Time `db:"placed"`
}

// stream appends n rows that are made as they are read, and returns the most heap
// that the process held meanwhile.
func (h host) stream(n int, status func() string) (mebibytes float64) {
	var now runtime.MemStats
	runtime.GC()
	m := h.merge(incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[order, error] {
		return func(yield func(order, error) bool) {
			for i := range int64(n) {
				o := order{i, i % 5000, status(), float64(i) / 4, time.Unix(1.7e9+i, 0).UTC()}
				if i%int64(n/100) == 0 {
					runtime.ReadMemStats(&now)
					mebibytes = max(mebibytes, float64(now.HeapAlloc)/(1<<20))
				}
				if !yield(o, nil) {
					return
				}
			}
		}
	}))
	m.Strategy = strategy.Append{}
	h.loads(incremental.Config{}, m, int64(n), 0)
	return mebibytes
}

func TestPostgresStreamsRowsInConstantMemory(t *testing.T) {
	wide := slices.Repeat([]byte("x"), 8<<10)
	if heap := postgresHost(t, "pgx").stream(20_000, func() string { return string(wide) }); heap > 64 {
		t.Errorf("160 MiB of rows took %.0f MiB of heap", heap)
	}
}
