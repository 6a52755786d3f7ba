// Package script rehearses a run against a driver that makes its replies up,
// and records what was said. It knows only the queries that must have rows for
// a run to go on, so statements can come, go and change without a change here.
package script

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/strategy"
)

// ErrNoColumns says that the run asked for its source's columns, and Run has none.
var ErrNoColumns = errors.New("the source's columns are unknown")

var errPages = errors.New("a source of Pages needs a database that keeps its pages; test it on SQLite")

// Run is a call of Runner.Run or Runner.RunTx.
type Run struct {
	Config  incremental.Config
	Model   incremental.Model
	Options []incremental.Option
	Columns dialect.Columns // of the source's query
	InTx    bool
}

// Succeed returns the exchanges of a run that reports the counts.
func (r Run) Succeed(ctx context.Context, counts incremental.Counts) ([]Exchange, error) {
	// Pages reads its own state back, and would go round for ever on none.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.Config.OnProgress = func(p incremental.Progress) {
		if p.Step == "fetch" {
			cancel(errPages)
		}
	}
	db, err := r.database(ctx)
	if err != nil {
		return nil, err
	}
	db.counts, db.apart = counts, []int64{counts.Removed, counts.Closed}
	report, exchanges, err := r.rehearse(ctx, db.reply)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, fmt.Errorf("the run would fail: %w", err)
	case report.Counts != counts:
		return nil, fmt.Errorf("this run cannot be made to report %v; the nearest is %v", counts, report.Counts)
	}
	return exchanges, nil
}

// Fail returns the exchanges of a run whose first look at its target fails.
func (r Run) Fail(ctx context.Context, cause error) ([]Exchange, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	r.Config.OnProgress = nil
	db, failures := r.empty(), 0
	_, exchanges, err := r.rehearse(ctx, func(x *Exchange) {
		if x.Step != "inspect" {
			db.reply(x)
			return
		}
		if x.Err, failures = cause, failures+1; failures > 1 {
			cancel()
		}
	})
	switch {
	case failures > 1:
		return nil, fmt.Errorf("a run retries after %q by itself; for a retryable failure, use incremental.ErrUnknownCommit", cause.Error())
	case failures == 0:
		return nil, fmt.Errorf("the run would end before it reads the database: %w", err)
	}
	return exchanges, nil
}

func (r Run) empty() *database {
	return &database{q: hostsql.For(r.Config.Dialect), model: r.Model, source: r.Columns}
}

// database returns a database whose target is as a first run would have made it.
func (r Run) database(ctx context.Context) (*database, error) {
	db := r.empty()
	if r.Model.Strategy != nil {
		r.Model.Strategy = spy{r.Model.Strategy, db}
	}
	if _, _, err := r.rehearse(ctx, db.reply); !errors.Is(err, errSeen) {
		return nil, fmt.Errorf("the run would fail: %w", err)
	}
	return db, nil
}

// spy learns the target's columns and index, and stops the run before it reads a row.
type spy struct {
	strategy.Strategy
	db *database
}

var errSeen = errors.New("the storage has been seen")

func (s spy) Storage(l strategy.Load) (strategy.Storage, error) {
	storage, err := s.Strategy.Storage(l)
	if err != nil {
		return storage, err
	}
	s.db.target, s.db.index = l.Stored.With(storage.Columns...), storage.Index.Names()
	return storage, errSeen
}

func (r Run) rehearse(ctx context.Context, reply func(*Exchange)) (incremental.Report, []Exchange, error) {
	driver := &recorder{reply: reply}
	db := sql.OpenDB(driver)
	defer db.Close()
	r.Config.Logger = nil
	runner, err := incremental.New(db, r.Config)
	if err != nil {
		return incremental.Report{}, nil, err
	}
	if !r.InTx {
		report, err := runner.Run(ctx, r.Model, r.Options...)
		return report, driver.exchanges, err
	}
	tx, err := db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return incremental.Report{}, nil, err
	}
	report, err := runner.RunTx(ctx, tx, r.Model, r.Options...)
	exchanges := driver.exchanges[1:] // the transaction is the caller's to expect
	return report, exchanges, errors.Join(err, tx.Rollback())
}
