package conformance

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func pageTests() []test {
	return []test{
		{"PagesResumeAtTheNextPage", pagesResumeAtTheNextPage},
		{"MissingRowsGoOnlyAfterTheLastPage", missingRowsGoOnlyAfterTheLastPage},
		{"AnOverlappingRunDoublesNoPage", anOverlappingRunDoublesNoPage},
		{"InterruptedPagesAreMadeGood", interruptedPagesAreMadeGood},
		{"ASpoolOfBadRowsCanBeDiscarded", aSpoolOfBadRowsCanBeDiscarded},
		{"AnUnfinishedRefreshResumes", anUnfinishedRefreshResumes},
		{"AReadOfAnotherRangeTakesTheSpool", aReadOfAnotherRangeTakesTheSpool},
		{"AnIntervalPagedBeforeItEndedIsReadAgain", anIntervalPagedBeforeItEndedIsReadAgain},
		{"ReconcileReadsEveryPageAndKeepsTheSpool", reconcileReadsEveryPageAndKeepsTheSpool},
		{"APageThatRepeatsItsTokenIsRefused", aPageThatRepeatsItsTokenIsRefused},
		{"AReadThatOutlastsAnIntervalEnds", aReadThatOutlastsAnIntervalEnds},
		{"OldPagesDoNotAnswerForNewArrivals", oldPagesDoNotAnswerForNewArrivals},
	}
}

var errOutage = errors.New("the service is down")

// pagedAPI serves pages, by tokens that are not text, and notes which were asked for.
type pagedAPI[T any] struct {
	pages   [][]T
	columns dialect.Columns
	fetched []int
	before  func(page int) error // may be nil
}

func (a *pagedAPI[T]) source() incremental.Source {
	const prefix = "\xff\x00'"
	return incremental.Pages(func(_ context.Context, _ watermark.Range, token string) (rows []T, next string, err error) {
		page := 0
		if token != "" {
			if page, err = strconv.Atoi(strings.TrimPrefix(token, prefix)); err != nil {
				return nil, "", err
			}
		}
		if a.fetched = append(a.fetched, page); a.before != nil {
			err = a.before(page)
		}
		if page+1 < len(a.pages) {
			next = fmt.Sprint(prefix, page+1)
		}
		return a.pages[page], next, err
	}, a.columns...)
}

// onceAt has something happen the next time that a page is fetched.
func (a *pagedAPI[T]) onceAt(page int, happen func() error) {
	a.before = func(asked int) error {
		if asked != page {
			return nil
		}
		a.before = nil
		return happen()
	}
}

func (a *pagedAPI[T]) failAt(page int) { a.onceAt(page, func() error { return errOutage }) }

// wantFetched checks the pages that were asked for since it was last called.
func (a *pagedAPI[T]) wantFetched(e *env, pages ...int) {
	e.Helper()
	equal(e, "the pages fetched", a.fetched, pages)
	a.fetched = nil
}

func pagesResumeAtTheNextPage(e *env) {
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 10, "a"}, {2, 40, "b"}}, nil, {{3, 30, "c"}}}}
	m := mergeFrom(e, api.source())
	m.Select = watermark.HighWater{Column: "rev"}
	api.failAt(2)
	e.fails(m, errOutage, "page 3")
	status, err := e.runner.Status(e.Context(), m)
	e.check(err)
	equal(e, "the mark before the last page", status.Mark, watermark.Value{})

	// With one connection, a fetch could not use the pool if the run held it.
	e.db.SetMaxOpenConns(1)
	api.before = func(int) error {
		ctx, cancel := context.WithTimeout(e.Context(), time.Minute)
		defer cancel()
		return e.db.PingContext(ctx)
	}
	report := e.loads(m, counts{Inserted: 3})
	api.wantFetched(e, 0, 1, 2, 2)
	equal(e, "the mark and the commits", fmt.Sprint(report.Mark, report.Commits), "40 1")
	e.want("t", "id", "1", "2", "3")
	spools := e.tables("_incremental_spool")
	equal(e, "the spools", len(spools), 1)
	e.want(spools[0], "")
}

func missingRowsGoOnlyAfterTheLastPage(e *env) {
	e.create("t", []string{"id int", "rev int", "value text"}, row{1, 1, "a"}, row{2, 1, "b"}, row{3, 1, "c"})
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 2, "new"}}, {{3, 1, "c"}}}}
	m := mergeFrom(e, api.source())
	m.Strategy = strategy.Merge{Key: []string{"id"}, DeleteMissing: true}
	api.failAt(1)
	e.fails(m, errOutage, "")
	e.loads(m, counts{Updated: 1, Unchanged: 1, Removed: 1})
	e.want("t", "", "1 2 new", "3 1 c")
}

func anOverlappingRunDoublesNoPage(e *env) {
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 1, "a"}}, {{2, 1, "b"}}, {{3, 1, "c"}}}}
	m := incremental.Model{Target: e.table("t"), Source: api.source(), Strategy: strategy.Append{}}
	// While one run fetches a page, another stores that page and then dies.
	api.onceAt(1, func() error {
		api.failAt(2)
		e.fails(m, errOutage, "page 3")
		return nil
	})
	e.loads(m, counts{Inserted: 3})
	api.wantFetched(e, 0, 1, 1, 2, 2)
	e.want("t", "id", "1", "2", "3")
}

func interruptedPagesAreMadeGood(e *env) {
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 1, "a"}}, {{2, 1, "b"}}}}
	m := incremental.Model{Target: e.table("t"), Source: api.source(), Strategy: strategy.Append{}}
	interruptEach(e, m, func() { dropLoaded(e) }, aroundWrites, incremental.RunID("once"))
}

func aSpoolOfBadRowsCanBeDiscarded(e *env) {
	api := &pagedAPI[goRow]{}
	m := mergeFrom(e, api.source())
	m.Refresh = incremental.RefreshAllowed
	spoil := func(id int64) {
		api.pages = [][]goRow{{{id, 1, "a"}, {id, 1, "differs"}}}
		e.fails(m, incremental.ErrData, "The pages are kept; ResetMark")
		api.pages = [][]goRow{{{id, 1, "a"}}}
	}
	spoil(1)
	e.fails(m, incremental.ErrData, e.q.FoldName("id")+"=1")
	api.wantFetched(e, 0)
	e.check(e.runner.ResetMark(e.Context(), m))
	e.loads(m, counts{Inserted: 1})

	spoil(2)
	e.loads(m, counts{Inserted: 1, Removed: 1}, incremental.FullRefresh())
	e.want("t", "", "2 1 a")
}

func anUnfinishedRefreshResumes(e *env) {
	e.create("t", []string{"id int", "rev int", "value text"}, row{9, 1, "old"})
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 1, "a"}}, {{2, 1, "b"}}}}
	m := mergeFrom(e, api.source())
	m.Refresh = incremental.RefreshAllowed
	api.failAt(1)
	e.fails(m, errOutage, "", incremental.FullRefresh())
	e.loads(m, counts{Inserted: 2, Removed: 1}, incremental.FullRefresh())
	api.wantFetched(e, 0, 1, 1)
}

func aReadOfAnotherRangeTakesTheSpool(e *env) {
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 1, "a"}}, {{2, 2, "b"}}}}
	m := mergeFrom(e, api.source())
	m.Select = watermark.HighWater{Column: "rev"}
	window := incremental.Window(watermark.Int(0), watermark.Int(10))
	api.onceAt(1, func() error {
		api.failAt(1)
		e.fails(m, errOutage, "", window)
		return nil
	})
	e.fails(m, incremental.ErrConflict, "another run is reading other pages")
	e.loads(m, counts{Inserted: 2}, window)
	api.wantFetched(e, 0, 1, 0, 1, 1)
}

func anIntervalPagedBeforeItEndedIsReadAgain(e *env) {
	type event struct {
		ID int
		At time.Time
	}
	day := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	api := &pagedAPI[event]{pages: [][]event{{{1, day}}, nil}}
	m := incremental.Model{
		Target: e.table("t"), Source: api.source(), Strategy: strategy.TimeInterval{Column: "at"},
		Select: watermark.Intervals{Column: "at", Grain: watermark.Day, Begin: day},
	}
	e.now = day.Add(12 * time.Hour)
	api.failAt(1)
	e.fails(m, errOutage, "")

	e.now, api.pages[0] = day.Add(25*time.Hour), []event{{1, day}, {2, day.Add(20 * time.Hour)}}
	e.load(m)
	e.want("t", "id", "1")
	e.load(m)
	e.want("t", "id", "1", "2")
}

func reconcileReadsEveryPageAndKeepsTheSpool(e *env) {
	e.create("t", []string{"id int", "rev int", "value text"}, row{1, 1, "a"})
	api := &pagedAPI[goRow]{pages: [][]goRow{{{1, 1, "a"}}, {{2, 1, "b"}}}}
	m := mergeFrom(e, api.source())
	api.failAt(1)
	e.fails(m, errOutage, "")
	drift, err := e.runner.Reconcile(e.Context(), m)
	e.check(err)
	equal(e, "the missing keys", drift.Missing.Keys, []string{"id=2"})
	e.loads(m, counts{Inserted: 1, Unchanged: 1})
	api.wantFetched(e, 0, 1, 0, 1, 1)
}

func aPageThatRepeatsItsTokenIsRefused(e *env) {
	m := mergeFrom(e, incremental.Pages(func(context.Context, watermark.Range, string) ([]goRow, string, error) { return nil, "again", nil }))
	e.fails(m, incremental.ErrData, "page 2: a page gave its own token")
}

func aReadThatOutlastsAnIntervalEnds(e *env) {
	type event struct {
		ID int
		At time.Time
	}
	e.now = march(1, 0)
	api := &pagedAPI[event]{pages: [][]event{{{1, e.now}}, nil}}
	m := incremental.Model{
		Target: e.table("t"), Source: api.source(), Strategy: strategy.TimeInterval{Column: "at"},
		Select: watermark.Intervals{Column: "at", Grain: watermark.Hour, Begin: e.now, Batch: 100},
	}
	api.before = func(int) error {
		if e.now = e.now.Add(time.Hour); len(api.fetched) > 2 {
			return errOutage
		}
		return nil
	}
	e.loads(m, counts{Inserted: 1})
}

func oldPagesDoNotAnswerForNewArrivals(e *env) {
	e.create("arrivals", []string{"grp int", "seq int"}, row{1, 1})
	api := &pagedAPI[[]any]{pages: [][][]any{{{1, 10}}, nil}, columns: dialect.Columns{e.column("grp int"), e.column("total int")}}
	group := []string{"grp"}
	m := incremental.Model{
		Target: e.table("t"), Source: api.source(), Strategy: strategy.DeleteInsert{Group: group},
		Select: watermark.Affected{Changes: e.sql("SELECT * FROM {arrivals}"), Arrival: "seq", Group: group},
	}
	api.failAt(1)
	e.fails(m, errOutage, "")
	api.pages[0] = [][]any{{1, 20}}
	e.insert("arrivals", row{1, 2}, row{2, 3})
	e.load(m)
	e.load(m)
	e.want("t", "", "1 20")
}
