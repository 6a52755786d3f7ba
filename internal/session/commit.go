package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/strategy"
)

// Commit is all that one load makes durable.
type Commit struct {
	Claim strategy.Step // stores the progress, if the state's version is unchanged
	Won   string        // a query that has a row once Claim has taken effect
	Lost  string        // a query that has a row if it did not

	Writes []strategy.Step
	After  []strategy.Step // follow both Claim and Writes

	// Check runs between the writes and the commit, where that can be undone.
	Check func(context.Context) error

	// Record returns the steps that add the run to the history.
	Record func() []strategy.Step
}

const staleRun = "another run changed the state first"

// Define runs DDL. Where that commits, it goes between transactions, so it must
// precede every write and be safe to repeat.
func (s *Session) Define(ctx context.Context, steps ...strategy.Step) error {
	switch {
	case len(steps) == 0 || s.SQL.Traits.DDL == dialect.DDLRollsBack:
	case s.config.Tx != nil:
		return fault.New(fault.ErrUnsupported,
			"this load must create or alter a table, which on %s would commit the caller's transaction; load once with Run", s.SQL.Name)
	case s.tx != nil:
		if err := s.endTransaction(ctx); err != nil {
			return err
		}
		if err := s.Run(ctx, steps...); err != nil {
			return err
		}
		return s.begin(ctx)
	}
	return s.Run(ctx, steps...)
}

// Commit makes a load durable by the dialect's protocol.
func (s *Session) Commit(ctx context.Context, c Commit) error {
	if err := s.lease.check(); err != nil {
		return err
	}
	switch s.SQL.Traits.Commit {
	case dialect.ByStatement:
		return s.commitByStatement(ctx, c)
	case dialect.InScript:
		return s.commitInScript(ctx, c)
	default:
		return s.commitInTransaction(ctx, c)
	}
}

func (s *Session) commitInTransaction(ctx context.Context, c Commit) error {
	if s.tx == nil && s.config.Tx == nil {
		if err := s.begin(ctx); err != nil {
			return err
		}
	}
	if err := s.Run(ctx, c.Claim); err != nil {
		return err
	}
	if lost, err := s.Exists(ctx, c.Claim.Name, c.Lost); err != nil {
		return err
	} else if lost {
		return fault.New(fault.ErrConflict, staleRun)
	}
	if err := s.Run(ctx, slices.Concat(c.Writes, c.After)...); err != nil {
		return err
	}
	if c.Check != nil {
		if err := c.Check(ctx); err != nil {
			return err
		}
	}
	if err := s.Run(ctx, c.Record()...); err != nil {
		return err
	}
	return s.Finish(ctx)
}

// Finish commits the open transaction, if there is one. In the caller's
// transaction it only keeps what was done.
func (s *Session) Finish(ctx context.Context) error {
	// Behind a pooler, the connection is ours only until the transaction ends.
	if s.SQL.Traits.DDL == dialect.DDLRollsBack {
		if err := s.dropWork(ctx); err != nil {
			return err
		}
	}
	switch {
	case s.saved:
		err := s.Exec(ctx, "commit", "RELEASE "+savepoint)
		s.saved = err != nil
		return err
	case s.tx == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	err := s.endTransaction(ctx)
	if err == nil || s.SQL.Contended(err) || refused(err) {
		return err
	}
	return unknown(err)
}

func (s *Session) endTransaction(ctx context.Context) error {
	done := s.config.Observe(ctx, "commit", "COMMIT")
	err := s.tx.Commit()
	s.tx, s.on = nil, s.conn
	s.tainted = s.tainted || err != nil && !s.SQL.Contended(err) && !refused(err)
	return done(err)
}

// refused reports whether the engine answered a commit with a deferred
// constraint's error.
func refused(err error) bool {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return strings.HasPrefix(coded.SQLState(), "23")
	}
	return strings.Contains(err.Error(), "constraint")
}

// Blame gives an error in the session's work the kind that its moment implies.
func (s *Session) Blame(err error) error {
	switch lapsed := s.lease.check(); {
	case err == nil || errors.Is(err, fault.ErrUnknownCommit):
		return err
	case s.swapped:
		return unknown(err)
	case lapsed != nil && !errors.Is(err, fault.ErrConflict):
		// A rival may have dropped the work tables, so any statement can fail.
		return fmt.Errorf("%w: %w", lapsed, err)
	default:
		return err
	}
}

func unknown(err error) error {
	if errors.Is(err, fault.ErrConflict) {
		err = errors.New(err.Error()) // a conflict would say that nothing was written
	}
	return fault.New(fault.ErrUnknownCommit, "the load may or may not have committed; run it again: %w", err)
}

func statements(lists ...[]strategy.Step) (all []string) {
	for _, step := range slices.Concat(lists...) {
		all = append(all, step.SQL)
	}
	return all
}

func (s *Session) commitInScript(ctx context.Context, c Commit) error {
	guard := strategy.Steps("commit", c.Claim.SQL, s.SQL.Assert(c.Lost, staleRun))
	err := s.Exec(ctx, "commit", s.SQL.Script(statements(guard, c.Writes, c.After, c.Record())))
	switch {
	case err == nil || s.SQL.Contended(err):
		return err
	case strings.Contains(err.Error(), staleRun):
		return fault.New(fault.ErrConflict, staleRun)
	}
	// A refused script and a lost reply look alike, but the state tells them apart.
	switch won, readErr := s.Exists(ctx, "commit", c.Won); {
	case won:
		return nil
	case readErr != nil || unanswered(err): // the script may still be running
		return unknown(err)
	}
	return err
}

// intent is the rest of a commit, recorded so that another run can finish it.
type intent struct {
	Steps []string `json:"steps"`
	Won   string   `json:"won"`

	// Record adds the run to the history, so that its id is known to have succeeded.
	Record []string `json:"record,omitempty"`
}

func (s *Session) commitByStatement(ctx context.Context, c Commit) error {
	in := intent{Steps: statements(c.Writes, []strategy.Step{c.Claim}, c.After), Won: c.Won, Record: statements(c.Record())}
	if len(c.Writes) > 0 {
		s.keepWork = true
		if err := s.lease.record(ctx, &in); err != nil {
			// If the intent is stored after all, the next run will carry it out.
			cleanup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
			defer cancel()
			if s.keepWork = s.lease.record(cleanup, nil) != nil; s.keepWork {
				return unknown(err)
			}
			return err
		}
	}
	untouched, err := s.fulfil(ctx, in.Steps)
	if err != nil && untouched && len(c.Writes) > 0 && ctx.Err() == nil && s.lease.check() == nil {
		// The engine refuses the first write, so nothing has changed.
		if s.keepWork = s.lease.record(ctx, nil) != nil; !s.keepWork {
			return err
		}
	}
	if err != nil {
		return unknown(err)
	}
	for _, step := range c.Record() { // now with the times of the writes
		if err := s.retry(ctx, step.Name, step.SQL); err != nil {
			return unknown(err)
		}
	}
	s.keepWork = false
	return nil
}

// fulfil runs an intent's steps. If it fails, it reports whether no step took effect.
func (s *Session) fulfil(ctx context.Context, steps []string) (untouched bool, err error) {
	untouched = true
	for _, statement := range steps {
		if err := s.lease.check(); err != nil {
			return untouched, err
		}
		err := s.retry(ctx, "write", statement)
		if err != nil && ctx.Err() == nil && s.lease.check() == nil {
			untouched = untouched && !unanswered(err)
			err = s.retry(ctx, "write", statement) // every step is repeatable
		}
		if err != nil {
			return untouched && !unanswered(err), err
		}
		untouched = false
	}
	return false, nil
}

// unanswered reports whether the connection failed, and not the statement.
func unanswered(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}
