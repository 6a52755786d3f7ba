// Package session runs the statements of one load: it holds the connection and
// the lock, commits by the dialect's protocol, and leaves nothing behind.
package session

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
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

	Lock  bool // whether to exclude other runs on Target
	Lease time.Duration
	Clock func() time.Time

	// Observe is called before each statement. What it returns is called after,
	// with the statement's error, and returns the error to report.
	Observe func(ctx context.Context, step, statement string) func(error) error
}

type querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// Session is one attempt at one commit. It is not safe for concurrent use.
type Session struct {
	SQL    hostsql.SQL
	Target dialect.Table // with its schema filled in
	Token  string        // different for every session

	config Config
	on     querier   // where statements go
	conn   *sql.Conn // nil where the engine keeps no session
	tx     *sql.Tx   // the session's own open transaction
	lease  *lease

	work     []dialect.Table
	locked   bool // a lock may be held
	saved    bool // the savepoint in the caller's transaction is open
	tainted  bool // the connection may hold something of ours
	swapped  bool // DDL, which nothing undoes, may have replaced the target
	keepWork bool // a recorded intent still needs the work tables
}

// Open starts a session. It waits for the lock until ctx ends, or fails with
// fault.ErrBusy on an engine that does not wait. Close it even if Open fails.
func Open(ctx context.Context, c Config) (*Session, error) {
	s := &Session{SQL: c.SQL, Target: c.Target, Token: NewToken(), config: c, on: c.DB}
	leased := len(c.SQL.Lock(c.Target)) == 0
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
	if c.SQL.Traits.Commit == dialect.InTransaction || c.SQL.Traits.Temporary {
		conn, err := c.DB.Conn(ctx)
		if err != nil {
			return s, err
		}
		s.conn, s.on = conn, conn
	}
	if c.SQL.Traits.Commit == dialect.InTransaction && c.SQL.Traits.DDL != dialect.DDLAlwaysCommits {
		if err := s.begin(ctx); err != nil {
			return s, err
		}
	}
	return s, s.lock(ctx)
}

// NewToken returns a random word that is safe in a table's name.
func NewToken() string { return strings.ToLower(rand.Text()[:16]) }

func (s *Session) join(ctx context.Context, leased bool) error {
	t := s.SQL.Traits
	if leased || t.Commit != dialect.InTransaction || t.DDL == dialect.DDLAlwaysCommits {
		return fault.New(fault.ErrUnsupported, "a load on %s cannot be atomic with the caller's transaction; use Run", s.SQL.Name)
	}
	s.on = s.config.Tx
	if t.Savepoints {
		if err := s.Exec(ctx, "begin", savepoint); err != nil {
			return err
		}
		s.saved = true
	}
	return s.lock(ctx)
}

func (s *Session) begin(ctx context.Context) error {
	done := s.config.Observe(ctx, "begin", "BEGIN")
	// The transaction outlives ctx so that Close, and not database/sql, ends it.
	tx, err := s.conn.BeginTx(context.WithoutCancel(ctx), &sql.TxOptions{Isolation: s.SQL.Traits.Isolation})
	if err == nil {
		s.tx, s.on = tx, tx
	} else if s.SQL.Contended(err) {
		return fault.New(fault.ErrBusy, "another run holds the target: %w", done(err))
	}
	s.tainted = s.tainted || err != nil
	return done(err)
}

func (s *Session) findSchema(ctx context.Context) error {
	if s.Target.Schema != "" {
		return nil
	}
	names, err := Select[sql.NullString](ctx, s, "schema", s.SQL.Schema(s.Target))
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
		err = s.Run(ctx, strategy.Steps("lock", s.SQL.Lock(s.Target)...)...)
	}
	if s.SQL.Contended(err) || s.locked && err != nil && ctx.Err() != nil {
		return fault.New(fault.ErrBusy, "another run holds the target: %w", err)
	}
	return err
}

// Conn returns the session's connection, or nil if it has none of its own.
func (s *Session) Conn() *sql.Conn { return s.conn }

// Work returns the table whose name is the prefix of the session's work tables.
func (s *Session) Work() dialect.Table { return Work(s.SQL, s.Target, s.Token) }

// Work returns the prefix of the work tables of the session with a token.
func Work(q hostsql.SQL, target dialect.Table, token string) dialect.Table {
	name := "_incremental_work"
	if !q.Traits.Temporary {
		name += "_" + token
	}
	return q.Work(target, name)
}

func (s *Session) dropWork(ctx context.Context) error {
	for _, t := range slices.Backward(s.work) {
		if err := s.Exec(ctx, "clean up", s.SQL.DropWork(t)); err != nil {
			return err
		}
	}
	s.work = nil
	return nil
}

// Close undoes whatever was not committed and releases what the session holds,
// even if ctx has ended. A connection that cannot be cleaned is discarded.
func (s *Session) Close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()

	var problems []error
	undone := false
	switch {
	case s.tx != nil:
		// SQLite rolls an interrupted transaction back by itself.
		if err := s.tx.Rollback(); err != nil && !strings.Contains(err.Error(), "no transaction is active") {
			problems = append(problems, err)
		}
		s.on, undone = s.conn, true
	case s.saved:
		problems = append(problems, s.Run(ctx, strategy.Steps("clean up", "ROLLBACK TO "+savepoint, "RELEASE "+savepoint)...))
		undone = true
	}
	if s.conn != nil && (s.tainted || errors.Join(problems...) != nil) && !s.SQL.Traits.Temporary && s.SQL.Traits.DDL != dialect.DDLRollsBack {
		// The transaction may still be open, and dropping a work table would commit it.
		_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it
		s.conn, s.on = nil, s.config.DB
	}
	if !s.keepWork && (!undone || s.SQL.Traits.DDL != dialect.DDLRollsBack) {
		problems = append(problems, s.dropWork(ctx))
	}
	if unlock := s.SQL.Unlock(s.Target); s.locked && unlock != "" {
		problems = append(problems, s.Exec(ctx, "clean up", unlock))
	}
	err := errors.Join(problems...)
	if s.conn != nil {
		if err != nil || s.tainted {
			_ = s.conn.Raw(func(any) error { return driver.ErrBadConn }) // closes it
		}
		_ = s.conn.Close() // fails only if it is closed already
	}
	if s.lease != nil {
		err = errors.Join(err, s.lease.release(ctx, err == nil && !s.keepWork))
	}
	return err
}
