// Package commit makes a load durable. A Session holds the connection and the
// lock or lease, commits by the dialect's protocol, and leaves nothing behind.
package commit

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/strategy"
)

const (
	savepoint      = "SAVEPOINT incremental_run"
	cleanupTimeout = time.Minute
)

// Config describes a session.
type Config struct {
	DB     *sql.DB
	Tx     *sql.Tx // the caller's transaction, or nil
	SQL    hostsql.SQL
	Target dialect.Table

	Lock     bool // whether to exclude other runs on Target
	Lease    time.Duration
	Clock    func() time.Time
	Observer conn.Observer
}

// Session is one attempt at one commit. It is not safe for concurrent use.
type Session struct {
	Conn   *conn.Conn
	Target dialect.Table // with its schema filled in
	Token  string        // different for every session

	config Config
	q      hostsql.SQL
	pinned *sql.Conn // nil where the engine keeps no session
	tx     *sql.Tx   // the session's own open transaction
	lease  *lease

	locked   bool // a lock may be held
	saved    bool // the savepoint in the caller's transaction is open
	tainted  bool // the connection may hold something of ours
	swapped  bool // DDL, which nothing undoes, may have replaced the target
	keepWork bool // a recorded intent still needs the work tables
}

// Open starts a session. It waits for the lock until ctx ends, or fails with
// fault.ErrBusy on an engine that does not wait. Close it even if Open fails.
func Open(ctx context.Context, c Config) (*Session, error) {
	s := &Session{Conn: conn.New(c.DB, c.SQL, c.Observer), Target: c.Target, Token: conn.NewToken(), config: c, q: c.SQL}
	traits, leased := c.SQL.Traits, len(c.SQL.Lock(c.Target)) == 0
	if c.Tx != nil {
		return s, s.join(ctx, leased)
	}
	if leased {
		// A lease must be seen by others at once, so it is taken outside any transaction.
		if err := s.findSchema(ctx); err != nil {
			return s, err
		}
		if c.Lock {
			if err := s.takeLease(ctx); err != nil {
				return s, err
			}
		}
	}
	if traits.Commit == dialect.InTransaction || traits.Temporary {
		pinned, err := c.DB.Conn(ctx)
		if err != nil {
			return s, conn.FromDriver(ctx, s.q, err)
		}
		s.pinned = pinned
		s.Conn.Use(pinned)
	}
	if traits.Commit == dialect.InTransaction && traits.DDL != dialect.DDLAlwaysCommits {
		if err := s.begin(ctx); err != nil {
			return s, err
		}
	}
	return s, s.lock(ctx)
}

// join starts the session in the caller's transaction.
func (s *Session) join(ctx context.Context, leased bool) error {
	t := s.q.Traits
	if leased || t.Commit != dialect.InTransaction || t.DDL == dialect.DDLAlwaysCommits {
		return fault.New(fault.ErrUnsupported, "a load on %s cannot be atomic with the caller's transaction; use Run", s.q.Name)
	}
	s.Conn.Use(s.config.Tx)
	if t.Savepoints {
		if err := s.Conn.Exec(ctx, "begin", savepoint); err != nil {
			return err
		}
		s.saved = true
	}
	return s.lock(ctx)
}

func (s *Session) findSchema(ctx context.Context) error {
	if s.Target.Schema != "" {
		return nil
	}
	names, err := conn.Select[sql.NullString](ctx, s.Conn, "schema", s.q.Schema(s.Target))
	if err != nil {
		return err
	}
	if len(names) == 0 || names[0].String == "" {
		return fault.New(fault.ErrModel, "Target.Schema: the connection has no current schema; name one")
	}
	s.Target.Schema = names[0].String
	return nil
}

func (s *Session) lock(ctx context.Context) error {
	err := s.findSchema(ctx)
	if err == nil && s.config.Lock {
		s.locked = true
		err = s.Conn.Run(ctx, strategy.Steps("lock", s.q.Lock(s.Target)...)...)
	}
	switch waited := s.locked && err != nil; {
	case conn.Contended(err), waited && ctx.Err() != nil:
		return busy(err)
	case waited && s.q.TimedOut(err):
		return fault.New(errTimedOut, "%w", busy(err))
	}
	return err
}

var errTimedOut = errors.New("the database's time limit ended the wait")

// TimedOut reports whether a time limit that the host set in the database ended
// the wait for the target.
func TimedOut(err error) bool { return errors.Is(err, errTimedOut) }

func busy(err error) error { return fault.New(fault.ErrBusy, "another run holds the target: %w", err) }

// Pinned returns the session's connection, or nil if it has none of its own.
func (s *Session) Pinned() *sql.Conn { return s.pinned }

// Joined reports whether the session is in the caller's transaction.
func (s *Session) Joined() bool { return s.config.Tx != nil }

// Work returns the table whose name is the prefix of the session's work tables.
func (s *Session) Work() dialect.Table { return Work(s.q, s.Target, s.Token) }

// Work returns the prefix of the work tables of the session with a token.
func Work(q hostsql.SQL, target dialect.Table, token string) dialect.Table {
	name := "_incremental_work"
	if !q.Traits.Temporary {
		name += "_" + token
	}
	return q.Work(target, name)
}

// Close undoes whatever was not committed and releases what the session holds,
// even if ctx has ended. A connection that cannot be cleaned is discarded.
func (s *Session) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()

	traits := s.q.Traits
	undone, err := s.rollBack(ctx)
	if s.pinned != nil && (s.tainted || err != nil) && !traits.Temporary && traits.DDL != dialect.DDLRollsBack {
		// The transaction may still be open, and dropping a work table would commit it.
		discard(s.pinned)
		s.pinned = nil
		s.Conn.Use(s.config.DB)
	}
	if !s.keepWork && (!undone || traits.DDL != dialect.DDLRollsBack) {
		err = errors.Join(err, s.Conn.DropWork(ctx))
	}
	if unlock := s.q.Unlock(s.Target); s.locked && unlock != "" {
		err = errors.Join(err, s.Conn.Exec(ctx, "clean up", unlock))
	}
	if s.pinned != nil {
		if err != nil || s.tainted {
			discard(s.pinned)
		}
		_ = s.pinned.Close() // fails only if it is closed already
	}
	if s.lease != nil {
		err = errors.Join(err, s.lease.release(ctx, err == nil && !s.keepWork))
	}
	return err
}

// rollBack undoes the open transaction or savepoint, and reports whether there was one.
func (s *Session) rollBack(ctx context.Context) (bool, error) {
	switch {
	case s.tx != nil:
		s.Conn.Use(s.pinned)
		// SQLite rolls an interrupted transaction back by itself.
		if err := s.tx.Rollback(); err != nil && !strings.Contains(err.Error(), "no transaction is active") {
			return true, err
		}
		return true, nil
	case s.saved:
		return true, s.Conn.Run(ctx, strategy.Steps("clean up", "ROLLBACK TO "+savepoint, "RELEASE "+savepoint)...)
	}
	return false, nil
}

// discard closes a connection, so that the pool does not use it again.
func discard(c *sql.Conn) { _ = c.Raw(func(any) error { return driver.ErrBadConn }) }
