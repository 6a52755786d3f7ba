package engines

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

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

func orders(from, to int, status string) iter.Seq[order] {
	return func(yield func(order) bool) {
		for i := int64(from); i < int64(to) && yield(order{i, i % 5000, status, float64(i) / 4, time.Unix(1.7e9+i, 0).UTC()}); i++ {
		}
	}
}

// BenchmarkUploadAgainstNamedExec merges 100,000 rows, half of them new and half
// changed, and reports the time as a share of that of upserts by sqlx.NamedExec,
// 1,000 rows at a time in one transaction.
func BenchmarkUploadAgainstNamedExec(b *testing.B) {
	const (
		n        = 100_000
		insert   = "INSERT INTO @t (id, customer, status, total, placed) VALUES (:id, :customer, :status, :total, :placed) "
		conflict = "ON CONFLICT (id) DO UPDATE SET customer = excluded.customer, status = excluded.status, total = excluded.total, placed = excluded.placed"
	)
	pgx := func(t testing.TB) host { return postgresHost(t, "pgx") }
	for _, c := range []struct {
		name, driver, upsert string
		open                 func(testing.TB) host
		config               incremental.Config
	}{
		{"SQLite", "sqlite3", conflict, sqliteHost, incremental.Config{}},
		{"Postgres", "pgx", conflict, pgx, incremental.Config{}},
		{"PostgresCopy", "pgx", conflict, pgx, incremental.Config{Bulk: pgxCopy}},
		{"MySQL", "mysql", "AS s ON DUPLICATE KEY UPDATE customer = s.customer, status = s.status, total = s.total, placed = s.placed", mysqlHost, incremental.Config{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			h, batch := c.open(b), slices.Collect(orders(n/2, n+n/2, "shipped"))
			timed := func(load func()) time.Duration {
				h.exec("DROP TABLE IF EXISTS @t", "CREATE TABLE @t (id bigint PRIMARY KEY, customer bigint, status text, total double precision, placed timestamp)")
				h.loads(c.config, h.merge(incremental.Slice(slices.Collect(orders(0, n, "open")))), n, 0)
				start := time.Now()
				load()
				took := time.Since(start)
				h.want("SELECT count(*) FROM @t WHERE status = 'shipped'", fmt.Sprint(n))
				return took
			}
			var ours, theirs time.Duration
			for b.Loop() {
				ours += timed(func() {
					if _, err := h.run(c.config, h.merge(incremental.Slice(batch))); err != nil {
						b.Fatal(err)
					}
				})
				theirs += timed(func() {
					tx := sqlx.NewDb(h.db, c.driver).MustBegin()
					for chunk := range slices.Chunk(batch, 1000) {
						if _, err := tx.NamedExec(h.sql(insert+c.upsert), chunk); err != nil {
							b.Fatal(err)
						}
					}
					if err := tx.Commit(); err != nil {
						b.Fatal(err)
					}
				})
			}
			b.ReportMetric(float64(ours)/float64(b.N), "ns/op")
			b.ReportMetric(float64(ours)/float64(theirs), "x-NamedExec")
		})
	}
}

// stream appends n rows that are made as they are read, and returns the most heap
// that the process held meanwhile, and its allocations for each row.
func (h host) stream(n int, status func() string) (mebibytes, allocations float64) {
	var before, now runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	m := h.merge(incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[order, error] {
		return func(yield func(order, error) bool) {
			for o := range orders(0, n, "") {
				if o.Status = status(); o.ID%int64(n/100) == 0 {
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
	runtime.ReadMemStats(&now)
	return mebibytes, float64(now.Mallocs-before.Mallocs) / float64(n)
}

func BenchmarkUploadTenMillionRows(b *testing.B) {
	for b.Loop() {
		heap, allocations := postgresHost(b, "pgx").stream(10_000_000, func() string { return "open" })
		b.ReportMetric(heap, "MiB-heap")
		b.ReportMetric(allocations, "allocs/row")
	}
}

func TestPostgresStreamsRowsInConstantMemory(t *testing.T) {
	wide := slices.Repeat([]byte("x"), 8<<10)
	if heap, _ := postgresHost(t, "pgx").stream(20_000, func() string { return string(wide) }); heap > 64 {
		t.Errorf("160 MiB of rows took %.0f MiB of heap", heap)
	}
}
