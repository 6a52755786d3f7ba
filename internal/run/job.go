// Package run is the runner: the loop of commits, the retries, and the one pipeline
// that each commit goes through.
//
//	Facts → Decision → Selection → Batch → Verdicts → WriteSet → Outcome
//
// Each phase is in a package of its own, takes values and returns one. The pipeline
// hands their steps to an executor, which runs them or, for a plan, lists them.
package run

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/check"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/follow"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/selection"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// Job is one call of a Runner. It does not change once it is made, so all that one
// commit passes to the next is in the values that they return.
type Job struct {
	Database
	Model    Model
	Options  Options
	Observer Observer

	Started time.Time // by Clock

	// Encode returns the report of an outcome as the history keeps it.
	Encode func(outcome.Outcome) []byte
}

// Database is where a job runs, and with what settings.
type Database struct {
	DB *sql.DB
	Tx *sql.Tx // the caller's, or nil

	Clock   func() time.Time
	Lease   time.Duration
	History int
	LogRows int64
	Bulk    upload.Copier
}

// Model is a model that has been validated.
type Model struct {
	decide.Model
	Target   dialect.Table
	Name     string
	ScopeKey string // the scope as the state records it

	Source source.Source
	Query  *source.SQL // the source, if it is SQL in the target's database
	Select selection.Selector
	Follow follow.Inputs
	Checks check.List

	AllowEmpty, AllowDropped bool
}

// Options are those of one call.
type Options struct {
	RunID    string
	Recall   bool // the caller chose RunID, so a run that had it before is looked for
	Refresh  bool
	Window   *watermark.Range
	KeysOnly bool // a reconciliation looks only for keys that the source lacks
	Rows     int  // how many rows to collect, or keys to list
}

// Observer is told how a job is going.
type Observer interface {
	// Statement is a [conn.Observer].
	Statement(context.Context, conn.Statement) (context.Context, func(error))

	// Selected gives the number of commits that the run is known to need.
	Selected(ctx context.Context, commits int)

	// Fetching is called before a source fetches rows with no lock held.
	Fetching(context.Context)

	// Committed gives the number of commits made so far, and of the rows in them.
	Committed(ctx context.Context, commits int, rows int64)

	// CleanupFailed says that work succeeded, and its session could not tidy up.
	CleanupFailed(context.Context, error)
}

// inSession does some work in a session of its own.
func (j Job) inSession(ctx context.Context, lock bool, work func(context.Context, *commit.Session) error) (err error) {
	s := commit.New(commit.Config{
		DB: j.DB, Tx: j.Tx, SQL: j.Model.SQL, Target: j.Model.Target,
		Lends: j.Bulk != nil, Lock: lock, Lease: j.Lease, Clock: j.Clock, Observer: j.Observer.Statement,
	})
	defer func() {
		if closeErr := s.Close(ctx); closeErr != nil && err == nil {
			j.Observer.CleanupFailed(ctx, closeErr)
		}
	}()
	if err := s.Open(ctx); err != nil {
		return err
	}
	return s.ClassifyError(work(ctx, s))
}

// withState does some work in a session that has read the model's state.
func (j Job) withState(ctx context.Context, lock bool, work func(context.Context, source.Access) error) error {
	return j.inSession(ctx, lock, func(ctx context.Context, s *commit.Session) error {
		h, err := j.access(ctx, s)
		if err != nil {
			return err
		}
		return work(ctx, h)
	})
}

// access reads the model's state in a session.
func (j Job) access(ctx context.Context, s *commit.Session) (h source.Access, err error) {
	h = source.Access{Session: s, Bulk: j.Bulk}
	if h.Store, err = state.Open(ctx, s, j.Model.Name, j.Model.ScopeKey); err == nil {
		h.State, err = h.Store.Read(ctx)
	}
	return h, err
}

// unlocked does some work with no lock.
func (j Job) unlocked(ctx context.Context, work func(context.Context, source.Access) error) error {
	return j.withState(ctx, false, work)
}

// Locked does some work while it holds the target. It waits its turn for as long as
// ctx allows, and starts over, a few times, if it loses to another writer.
func (j Job) Locked(ctx context.Context, work func(context.Context, source.Access) error) error {
	for attempt, conflicts := 0, 0; ; attempt++ {
		err := j.withState(ctx, true, work)
		if conn.Contended(err) && !fault.Retryable(err) {
			err = fault.New(fault.ErrConflict, "%w", err)
		}
		if errors.Is(err, fault.ErrConflict) {
			conflicts++
		} else if !errors.Is(err, fault.ErrBusy) || commit.TimedOut(err) {
			return err
		}
		// The caller's transaction may keep its snapshot, so only the caller can retry. But a
		// writer that this attempt has seen, the next will see too.
		if j.Tx != nil && !errors.Is(err, fault.ErrOvertaken) || conflicts > commit.MaxConflicts {
			return err
		}
		if ended := commit.Pause(ctx, min(attempt, 6)); ended != nil {
			return errors.Join(err, ended)
		}
	}
}

// Fetching implements [source.Host].
func (j Job) Fetching(ctx context.Context) { j.Observer.Fetching(ctx) }
