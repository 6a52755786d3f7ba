package main

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/strategy"
)

// heap compares the peak of the Go heap, garbage included, in a load and in one ten times its size.
func (b *bench) heap() {
	x := b.postgres()
	defer x.close()
	from := otherPool()
	defer from.Close()
	structs := func(n int) incremental.Source {
		return streamed(n, func(i int) order { return newOrder(i, i) })
	}
	maps := func(n int) incremental.Source {
		return streamed(n, func(i int) map[string]any { return newOrder(i, i).asMap() })
	}
	remote := func(n int) incremental.Source {
		return incremental.Remote(from, dialect.Postgres(), incremental.Query(fmt.Sprintf(fiveColumns, n)))
	}
	x.heapOf("structs", structs)
	x.heapOf("maps", maps)
	x.heapOf("rows by `Remote`", remote)
	x.config.Bulk = incrementalpgx.Bulk
	x.heapOf("rows by `Remote`, with `Bulk`", remote)
}

func (x *database) heapOf(what string, source func(rows int) incremental.Source) {
	peak := func(n int) float64 {
		defer x.exec("DROP TABLE ours")
		mebibytes := peakHeap(x.load(incremental.Model{Target: incremental.Table{Name: "ours"}, Source: source(n), Strategy: strategy.Append{}}))
		if rows := x.count("SELECT COUNT(*) FROM ours"); rows != n {
			failf("the load of %d %s has %d", n, what, rows)
		}
		return mebibytes
	}
	// A peak depends on when the collector happens to run, so it gets rounds as a time does.
	var smalls, larges []float64
	for range x.rounds {
		smalls, larges = append(smalls, peak(100*x.unit)), append(larges, peak(1000*x.unit))
	}
	small, large := median(smalls), median(larges)
	size := func(mebibytes float64) string { return fmt.Sprintf("%.1f MiB", mebibytes) }
	row(fmt.Sprintf("Go heap for %d %s", 1000*x.unit, what), fmt.Sprintf("for %d", 100*x.unit), size(large), size(small), large/small, 1.2)
	row("The same", "64 MiB", size(large), size(64), large/64, 1)
}

func peakHeap(work func()) (mebibytes float64) {
	runtime.GC()
	runtime.GC() // the second empties the pools that earlier workloads filled
	done := make(chan struct{})
	var sampling sync.WaitGroup
	sampling.Go(func() {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		for tick := time.Tick(5 * time.Millisecond); ; {
			metrics.Read(sample)
			mebibytes = max(mebibytes, float64(sample[0].Value.Uint64())/(1<<20))
			select {
			case <-tick:
			case <-done:
				return
			}
		}
	})
	work()
	close(done)
	sampling.Wait()
	return mebibytes
}
