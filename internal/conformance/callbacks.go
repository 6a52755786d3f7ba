package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func callbackTests() []test {
	return []test{
		{"PanicInACallbackReleasesEverything", panicInACallbackReleasesEverything},
		{"PanicInBulkReleasesEverything", panicInBulkReleasesEverything},
		{"RemoteOnTheRunnersOwnPoolNeverHangs", remoteOnTheRunnersOwnPoolNeverHangs},
		{"RowsThatCannotBeReadAgainAreNotLost", rowsThatCannotBeReadAgainAreNotLost},
	}
}

// errPanic is the value of the panics in these tests.
var errPanic = errors.New("a panic in the host's code")

type item struct {
	ID int `db:"id"`
}

func mergeItems(e *env, source incremental.Source) incremental.Model {
	return incremental.Model{Target: e.table("t"), Source: source, Strategy: strategy.Merge{Key: []string{"id"}}}
}

// runPanics runs a model on a pool of its own, and reports whether the run panicked.
// Either way it must have released all that it held.
func runPanics(e *env, config incremental.Config, m incremental.Model) (panicked bool) {
	e.Helper()
	db := e.connect()
	config.Lease = longLease
	ended := make(chan any, 1)
	go func() {
		defer func() { ended <- recover() }()
		if _, err := e.newRunner(db, config).Run(e.Context(), m); err != nil {
			panic(err)
		}
	}()
	select {
	case value := <-ended:
		if panicked = value != nil; panicked && value != any(errPanic) {
			e.Fatalf("the run ended with %v", value)
		}
	case <-time.After(longLease / 20):
		e.Fatal("the run hangs")
	}
	equal(e, "the connections in use", db.Stats().InUse, 0)

	// The next run is on another pool, so a lock or a lease that was kept stops it.
	ctx, cancel := context.WithTimeout(e.Context(), longLease/20)
	defer cancel()
	m.Source = incremental.Slice([]item{{1}})
	if _, err := e.runner.Run(ctx, m); err != nil {
		e.Fatalf("the run after the panic: %s", explain(err))
	}
	e.want("t", "", "1")
	equal(e, "the tables left behind", sideTables(e), nil)
	e.check(db.Close())
	return panicked
}

// panickingSource gives a row, and then panics.
func panickingSource() incremental.Source {
	return incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[item, error] {
		return func(yield func(item, error) bool) {
			if yield(item{2}, nil) {
				panic(errPanic)
			}
		}
	})
}

func panicInACallbackReleasesEverything(e *env) {
	equal(e, "whether the source's panic came back", runPanics(e, incremental.Config{}, mergeItems(e, panickingSource())), true)

	// Once a callback has panicked, it does so on every call.
	m, stride := mergeItems(e, incremental.Slice([]item{{1}})), 1
	if e.slow() {
		stride = 12
	}
	for n, panicked := 1, true; panicked; n += stride {
		calls := 0
		panicked = runPanics(e, incremental.Config{OnProgress: func(incremental.Progress) {
			if calls++; calls >= n {
				panic(errPanic)
			}
		}}, m)
		equal(e, fmt.Sprint("whether the panic at call ", n, " came back"), panicked, calls >= n)
	}
}

func panicInBulkReleasesEverything(e *env) {
	if t := e.q.Traits; t.Commit != dialect.InTransaction && !t.Temporary {
		e.Skip("Bulk needs an engine with sessions")
	}
	type rows = iter.Seq2[[]any, error]
	drain := func(rows rows) (err error) {
		for _, err = range rows { //nolint:revive // only the last error matters
		}
		return err
	}
	for name, c := range map[string]struct {
		source incremental.Source
		bulk   func(*sql.Conn, rows) error
	}{
		"its own":        {incremental.Slice([]item{{2}}), func(*sql.Conn, rows) error { panic(errPanic) }},
		"its own in Raw": {incremental.Slice([]item{{2}}), func(c *sql.Conn, _ rows) error { return c.Raw(func(any) error { panic(errPanic) }) }},
		"its own in the loop": {incremental.Slice([]item{{2}}), func(_ *sql.Conn, rows rows) error {
			for range rows {
				panic(errPanic)
			}
			return nil
		}},
		"the source's in Raw": {panickingSource(), func(c *sql.Conn, rows rows) error { return c.Raw(func(any) error { return drain(rows) }) }},
		"the source's on another goroutine": {panickingSource(), func(_ *sql.Conn, rows rows) error {
			done := make(chan error)
			go func() { done <- drain(rows) }()
			return <-done
		}},
	} {
		e.sub(name, func(e *env) {
			bulk := func(_ context.Context, conn *sql.Conn, _ incremental.Table, _ []string, rows rows) error {
				return c.bulk(conn, rows)
			}
			equal(e, "whether the panic came back", runPanics(e, incremental.Config{Bulk: bulk}, mergeItems(e, c.source)), true)
		})
	}
}

func remoteOnTheRunnersOwnPoolNeverHangs(e *env) {
	e.create("s", []string{"id int"}, row{1})
	db := e.connect()
	m := mergeItems(e, incremental.Remote(db, e.dialect, e.from("s")))
	ctx, cancel := context.WithTimeout(e.Context(), longLease/20)
	defer cancel()
	runner := e.newRunner(db, incremental.Config{})

	db.SetMaxOpenConns(1)
	if _, err := runner.Run(ctx, m); !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), "own pool") {
		e.Fatalf("with one connection: got the error %v", err)
	}

	// Each of two runs takes a connection, and only then asks for its second.
	db.SetMaxOpenConns(2)
	var bothHoldOne, runs sync.WaitGroup
	bothHoldOne.Add(2)
	for _, name := range []string{"t", "u"} {
		m.Target = e.table(name)
		m, arrive := m, sync.OnceFunc(func() { bothHoldOne.Done(); bothHoldOne.Wait() })
		runner := e.newRunner(db, incremental.Config{OnProgress: func(incremental.Progress) { arrive() }})
		runs.Go(func() {
			if _, err := runner.Run(ctx, m); err != nil {
				e.Errorf("with two connections for two runs: %s", explain(err))
			}
		})
	}
	runs.Wait()
	e.want("t", "", "1")
	e.want("u", "", "1")
}

// losesOnce is a merge whose first write loses to another writer.
type losesOnce struct {
	strategy.Merge
	lost *bool
}

func (l losesOnce) Write(load strategy.Load, s strategy.Summary) (strategy.Writes, error) {
	if !*l.lost {
		*l.lost = true
		return strategy.Writes{}, incremental.ErrConflict
	}
	return l.Merge.Write(load, s)
}

func rowsThatCannotBeReadAgainAreNotLost(e *env) {
	// reads gives the next batch on each call, and then nothing.
	reads := func(batches ...[]item) incremental.Source {
		return incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[item, error] {
			var next []item
			if len(batches) > 0 {
				next, batches = batches[0], batches[1:]
			}
			return source.Each(next)
		})
	}
	retried := func(source incremental.Source) incremental.Model {
		m := mergeItems(e, source)
		m.Strategy = losesOnce{strategy.Merge{Key: []string{"id"}}, new(bool)}
		return m
	}
	e.fails(retried(reads([]item{{1}, {2}})), incremental.ErrData, "did not repeat the 2 rows")
	e.fails(retried(reads([]item{{1}}, []item{{2}, {3}})), incremental.ErrData, "did not repeat the 1 row")
	e.loads(retried(reads([]item{{1}, {2}}, []item{{3}, {2}, {1}})), counts{Inserted: 3})

	// Each new partition is a commit that reads the function again.
	m := mergeItems(e, reads([]item{{1}}))
	m.Target, m.Select = e.table("parts"), watermark.Partitions{Columns: []string{"id"}, Batch: 1}
	e.load(m)
	m.Source = reads([]item{{2}, {3}})
	if _, err := e.runner.Run(e.Context(), m); !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "several commits") {
		e.Fatalf("got the error %v", err)
	}
	m.Source = incremental.Slice([]item{{2}, {3}})
	e.loads(m, counts{Inserted: 1})
}
