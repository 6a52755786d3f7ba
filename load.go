package incremental

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/remote"
	"github.com/incremental/incremental/internal/schema"
	"github.com/incremental/incremental/internal/session"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// load is one attempt at one commit. Each phase of the run fills in a group of
// fields. The job learns of none of them until the commit has succeeded.
type load struct {
	*job
	report  Report
	session *session.Session // nil in Compile
	store   *state.Store
	state   state.State
	now     time.Time

	planning bool // nothing is to be fetched or written

	// inspect
	target   dialect.Target  // as it is now
	source   dialect.Columns // as the source gives them
	occupied bool            // the target has rows in the model's scope

	// decide
	mode    Mode
	fresh   bool // nothing stored counts
	adopt   bool
	shared  bool // another model loads the target; known only if this one starts anew
	columns schema.Plan
	batch   strategy.Load // what the strategy is told
	storage strategy.Storage
	index   catalog.Index
	detour  detour

	// selectRows
	asked     watermark.Run
	selection watermark.Selection // as the selector gave it
	pending   []watermark.Selection
	tracked   func(context.Context) error // has what a probe must remember written

	// a source whose rows are uploaded
	uploads  int
	everyRow string // a query on an upload that holds them all
	remote   remote.Reader
	spools   bool // pages go through the spool, as in a run
	spooled  bool // and this load reads it

	// stage
	staged   string // the relation that has the source's cursor column
	args     []any  // of the source, if the strategy's first step evaluates it
	inline   bool
	outcome  watermark.Outcome
	measured int64 // rows staged, or -1

	// classify
	classified strategy.Classification
	summary    strategy.Summary
	counts     Counts

	// planWrites
	writes  strategy.Writes
	besides []strategy.Step // other writes that commit with the strategy's
	copies  []Table         // on which they were rehearsed
}

func (j *job) newLoad(target, work Table) *load {
	return &load{
		job: j, report: j.report.clone(), now: j.config.Clock(), measured: -1,
		target: dialect.Target{Table: target},
		batch:  strategy.Load{SQL: j.q.SQL, Work: work, Rereads: j.model.Select != nil || j.window != nil},
	}
}

func (l *load) exists() bool { return len(l.target.Columns) > 0 }

// readsAll reports whether the strategy draws conclusions from absent rows.
func (j *job) readsAll() bool { return j.strategy.Absence || j.strategy.Unit != strategy.EachRow }

// scoped returns a query on the rows of a table that are in the model's scope.
func (l *load) scoped(list string, t Table) string {
	return "SELECT " + list + "\nFROM " + l.q.Table(t) + " AS t" + dialect.Where(l.batch.Scope.On("t"))
}

// inspect looks at the target and at the source's columns.
func (l *load) inspect(ctx context.Context) (err error) {
	if l.target, err = catalog.Table(ctx, l.session, "inspect", l.target.Table); err != nil {
		return err
	}
	if l.source, err = l.model.Source.columns(ctx, l); err != nil {
		return err
	}
	if err := l.checkSource(); err != nil || !l.exists() {
		return err
	}
	if l.batch.Scope, err = l.q.Filter(l.model.scope(), l.target.Columns); err != nil {
		return fault.New(ErrModel, "Scope: in the target: %w", err)
	}
	l.occupied, err = l.session.Exists(ctx, "inspect", l.scoped("1", l.target.Table))
	return err
}

// asModel marks an error from a strategy or a selector as the model's fault.
func asModel(err error) error {
	if err == nil || slices.ContainsFunc([]error{ErrModel, ErrUnsupported, ErrData}, func(kind error) bool { return errors.Is(err, kind) }) {
		return err
	}
	return fault.New(ErrModel, "%w", err)
}
