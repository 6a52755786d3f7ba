// Package commit makes a load durable. A Session holds the connection and the
// lock or lease, commits by the dialect's protocol, and leaves nothing behind.
package commit

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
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

	Lends    bool // the host's own code will be given the connection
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
	tx     driver.Tx // the session's own open transaction
	lease  *lease

	borrowed *sql.Conn // a second connection of the pool, or nil

	locked   bool // a lock may be held
	saved    bool // the savepoint in the caller's transaction is open
	tainted  bool // the connection may hold something of ours
	swapped  bool // DDL, which nothing undoes, may have replaced the target
	keepWork bool // a recorded intent still needs the work tables
}

// New returns a session that holds nothing yet. Defer Close before calling Open, which
// may fail or panic when it holds something.
func New(c Config) *Session {
	return &Session{Conn: conn.New(c.DB, c.SQL, c.Observer), Target: c.Target, Token: conn.NewToken(), config: c, q: c.SQL}
}

// Open starts the session. It waits for the lock until ctx ends, or fails with
// fault.ErrBusy on an engine that does not wait.
func (s *Session) Open(ctx context.Context) error {
	c := s.config
	traits, leased := c.SQL.Traits, len(c.SQL.Lock(c.Target)) == 0
	if c.Tx != nil {
		return s.join(ctx, leased)
	}
	if leased {
		// A lease must be seen by others at once, so it is taken outside any transaction.
		if err := s.findSchema(ctx); err != nil {
			return err
		}
		if c.Lock {
			if err := s.takeLease(ctx); err != nil {
				return err
			}
		}
	}
	if traits.Commit == dialect.InTransaction || traits.Temporary {
		pinned, err := c.DB.Conn(ctx)
		if err != nil {
			return conn.FromDriver(ctx, s.q, err)
		}
		s.pinned = pinned
		s.Conn.Use(pinned)
	}
	if traits.Commit == dialect.InTransaction && traits.DDL != dialect.DDLAlwaysCommits {
		if err := s.begin(ctx); err != nil {
			return err
		}
	}
	return s.lock(ctx)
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

func (s *Session) findSchema(ctx context.Context) (err error) {
	s.Target, err = s.Resolve(ctx, s.Target)
	return err
}

// Resolve returns a table with its schema filled in.
func (s *Session) Resolve(ctx context.Context, t dialect.Table) (_ dialect.Table, err error) {
	if t.Schema != "" {
		return t, nil
	}
	if t.Schema, err = s.schemaOf(ctx, t); err == nil && t.Schema == "" {
		err = fault.New(fault.ErrModel, "Target.Schema: the connection has no current schema; name one")
	}
	return t, err
}

// On returns the session as it is for another table, which must have a schema. It is only
// for reading, and must be neither committed nor closed.
func (s *Session) On(t dialect.Table) *Session {
	other := *s
	other.Target = t
	return &other
}

// DefaultSchema returns the schema in which a table that names none would be created.
func (s *Session) DefaultSchema(ctx context.Context) (string, error) {
	return s.schemaOf(ctx, dialect.Table{Catalog: s.Target.Catalog, Name: "_incremental_no_such_table"})
}

func (s *Session) schemaOf(ctx context.Context, t dialect.Table) (string, error) {
	names, err := conn.Select[sql.NullString](ctx, s.Conn, "schema", s.q.Schema(t))
	if len(names) == 0 {
		return "", err
	}
	return names[0].String, err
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

// In reports whether the session is in the given transaction of the caller's.
func (s *Session) In(tx *sql.Tx) bool { return s.config.Tx == tx }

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
