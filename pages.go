package incremental

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Pages is a source for a long read, such as from an API, of rows of a type that
// [Slice] takes. fetch is given the selected range, as in [Rows], and a token,
// which is "" for the first page. It returns the next token, or "" after the last.
//
// Each page is fetched with no lock or connection held, and is committed with its
// token to a spool beside the target, so the run after a failure resumes at the
// next page. The target and the mark change only once the last page is in.
//
// The spool is discarded by [Runner.ResetMark], [Runner.SetMark], a repair, and a run
// that wants another range or other columns. A [FullRefresh] discards it too,
// unless it holds the unfinished read of an earlier one.
func Pages[T any](fetch func(ctx context.Context, r watermark.Range, token string) (rows []T, next string, err error), columns ...dialect.Column) Source {
	if fetch == nil {
		return Source{goSource{err: errNoFunction}}
	}
	shape, err := upload.ShapeOf[T](columns)
	s := pagedSource{goSource: goSource{fields: shape.Fields, err: err}}
	s.fetch = func(ctx context.Context, r watermark.Range, token string) (upload.Rows, string, error) {
		rows, next, err := fetch(ctx, r, token)
		if err == nil && next != "" && next == token {
			err = fault.New(ErrData, `a page gave its own token as the next, so the read would never end; return "" after the last`)
		}
		return shape.Rows(each(rows)), next, err
	}
	s.read = s.stream
	return Source{s}
}

type pagedSource struct {
	goSource
	fetch func(ctx context.Context, r watermark.Range, token string) (rows upload.Rows, next string, err error)
}

// stream reads every page with no spool, for a plan or a reconciliation.
func (s pagedSource) stream(ctx context.Context, r watermark.Range) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for token, more := "", true; more; more = token != "" {
			rows, next, err := s.fetch(ctx, r, token)
			if token = next; err != nil {
				yield(nil, err)
				return
			}
			for row, err := range rows {
				if !yield(row, err) {
					return
				}
			}
		}
	}
}

// unread ends a load that needs pages which are not in the spool yet.
type unread struct {
	paging  state.Paging // how far the read has come
	version int64        // of the state that says so
	source  pagedSource
	columns dialect.Columns
}

func (*unread) Error() string { return "the source has pages to fetch" }

func (s pagedSource) query(ctx context.Context, l *load, selection watermark.Selection) (string, []any, error) {
	switch {
	case !l.spools || l.everyRow != "" || selectsNothing(selection):
		return s.goSource.query(ctx, l, selection)
	case l.tx != nil:
		return "", nil, fault.New(ErrUnsupported, "Source: Pages commits each page, which it cannot do in the caller's transaction; use Run, or Rows")
	}
	want := state.Paging{Range: span(selection), Columns: l.spoolShape(), Refresh: l.refresh, Started: l.now}
	last := &l.selection // which moves the mark
	if n := len(l.pending); n > 0 {
		last = &l.pending[n-1]
	}
	if l.selector.Regroups {
		want.Mark = last.Mark
	}
	// A finished spool that no load could take may hold the bad rows that a refresh is to replace.
	if have := l.state.Paging; have != nil && have.SameRead(want) && (!have.Done || !l.refresh || l.paged) {
		want = *have
	}
	if !want.Done {
		return "", nil, &unread{paging: want, version: l.state.Version, source: s, columns: l.source}
	}
	// An interval that had not ended when its first page was read is not finished.
	l.asked.Now = want.Started
	if l.selector.Regroups { // nor do the pages answer for what has arrived since
		last.Mark = want.Mark
	}
	l.spooled, l.besides = true, append(l.besides, strategy.Step{Name: "spool", SQL: l.q.Delete(l.store.Spool(), nil)})
	query := l.selectFrom(l.store.Spool())
	if want.Range.IsZero() {
		l.everyRow = query
	}
	return query, nil, nil
}

// spoolShape changes with the source's columns, but not with their types' spelling.
func (l *load) spoolShape() string {
	parts := l.source.Names()
	for _, c := range l.source {
		parts = append(parts, fmt.Sprint(l.q.Type(c)))
	}
	return digest.Of(parts...)
}

// commitNext makes the job's next commit, and first fetches any pages that it needs.
func (j *job) commitNext(ctx context.Context) error {
	for j.paged = false; ; j.paged = true {
		report, spooled := j.report, false
		err := j.locked(ctx, func(l *load, ctx context.Context) error {
			l.spools = true
			defer func() { spooled = l.spooled }()
			return l.run(ctx)
		})
		u, ok := errors.AsType[*unread](err)
		if spooled && (errors.Is(err, ErrData) || errors.Is(err, ErrCheck)) {
			return fmt.Errorf("%w. The pages are kept; ResetMark, SetMark or a FullRefresh discards them", err)
		} else if !ok {
			return err
		}
		if err := j.fetchPages(ctx, u); err != nil {
			return err
		}
		j.report = report
	}
}

// fetchPages fills the spool. It stops early if another run has loaded or
// discarded it, so that the job looks again at what there is to read.
func (j *job) fetchPages(ctx context.Context, u *unread) error {
	for reading := true; reading && !u.paging.Done; {
		j.progress("fetch")
		rows, next, err := u.source.fetch(ctx, u.paging.Range, string(u.paging.Token))
		if err != nil {
			return fmt.Errorf("source: page %d: %w", u.paging.Pages+1, err)
		}
		var stored state.State
		err = j.locked(ctx, func(l *load, ctx context.Context) error {
			err := l.readState(ctx)
			// If the state has moved on, another run has stored this page, or has no use for it.
			if err == nil && l.state.Version == u.version {
				err = l.spoolPage(ctx, u, rows, next)
			}
			stored = l.state
			return err
		})
		if err != nil {
			return fmt.Errorf("page %d: %w", u.paging.Pages+1, err)
		}
		switch reading = stored.Paging != nil; {
		case !reading:
		case !stored.Paging.SameRead(u.paging):
			return fault.New(ErrConflict, "another run is reading other pages of the source, and a model has one spool; run again when it has ended")
		default:
			u.paging, u.version = *stored.Paging, stored.Version
		}
	}
	return nil
}

// spoolPage commits a page with the token of the next.
func (l *load) spoolPage(ctx context.Context, u *unread, rows upload.Rows, next string) error {
	q, spool, paging := l.q, l.store.Spool(), u.paging
	number := q.Column("_inc_page", dialect.Type{Class: dialect.Integer})
	if paging.Pages == 0 {
		if err := l.newSpool(ctx, u, number); err != nil {
			return err
		}
	}
	page := l.nextUpload()
	l.source = u.columns
	if err := l.upload(ctx, page, rows); err != nil {
		return err
	}
	paging.Pages, paging.Token, paging.Done = paging.Pages+1, []byte(next), next == ""
	add := fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s, %d\nFROM %s AS s", q.Table(spool), q.List("", l.source.With(number)), q.List("s", l.source), paging.Pages, q.Table(page))
	writes := []string{add}
	if q.Traits.Commit == dialect.ByStatement { // each may be run again, and a run may have died between the page and its token
		onPage := func(alias string) string { return fmt.Sprint(q.Ref(alias, number), " = ", paging.Pages) }
		writes = []string{q.Delete(spool, onPage), fmt.Sprintf("%s\nWHERE NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)", add, q.Table(spool), onPage("t"))}
	}
	l.state.Paging = &paging
	err := l.commitState(ctx, strategy.Steps("spool", writes...))
	l.state.Version++
	return err
}

// newSpool makes an empty spool in place of any that an earlier read has left.
func (l *load) newSpool(ctx context.Context, u *unread, number dialect.Column) error {
	if err := l.store.Create(ctx); err != nil {
		return err
	}
	if l.state.Paging != nil && l.q.Traits.DDL != dialect.DDLRollsBack {
		// The earlier read must be forgotten for good before its pages go.
		l.state.Paging = nil
		if err := l.commitState(ctx, nil); err != nil {
			return err
		}
		u.version++
		return fault.New(ErrBusy, "the spool is being replaced")
	}
	spool := dialect.Create{Table: l.store.Spool(), Columns: u.columns.With(number)}
	return l.session.Define(ctx, strategy.Steps("spool", append([]string{"DROP TABLE IF EXISTS " + l.q.Table(spool.Table)}, l.q.Create(spool)...)...)...)
}
