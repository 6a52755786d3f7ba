package incrementalpgx

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

const cleanupTimeout = time.Minute

// connector gives database/sql its one connection.
type connector struct{ conn *txConn }

func (c connector) Connect(context.Context) (driver.Conn, error) { return c.conn, nil }
func (c connector) Open(string) (driver.Conn, error)             { return c.conn, nil }
func (c connector) Driver() driver.Driver                        { return c }

// txConn is a database/sql connection over the host's transaction. pgx's own,
// stdlib.Conn, cannot be made from a connection that is already open.
//
// Statements bypass pgx's cache, which would leave them prepared on the host's
// connection, and reuse them for a later work table of the same name and other types.
type txConn struct {
	tx       pgx.Tx
	cleanup  context.Context // for Close, which is given no context
	prepared map[string]bool // the names of the statements on the server
}

// Begin begins nothing: the host has done that.
func (c *txConn) Begin() (driver.Tx, error) { return borrowedTx{}, nil }

// Close releases the statements that could not be released before, as when rows kept
// the connection busy. The host's connection stays open.
func (c *txConn) Close() (err error) {
	for name := range c.prepared {
		err = errors.Join(err, c.deallocate(name))
	}
	return err
}

// CheckNamedValue leaves every argument for pgx to convert.
func (c *txConn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *txConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	tag, err := c.tx.Exec(ctx, query, arguments(args, pgx.QueryExecModeDescribeExec)...)
	if err != nil {
		return nil, err
	}
	return driver.RowsAffected(tag.RowsAffected()), nil
}

func (c *txConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	rows, err := c.tx.Query(ctx, query, arguments(args, pgx.QueryExecModeDescribeExec, resultFormats)...)
	if err != nil {
		return nil, err
	}
	return newTxRows(rows, c.tx.Conn().TypeMap())
}

// arguments returns pgx's options, followed by the values of args.
func arguments(args []driver.NamedValue, options ...any) []any {
	all := append(make([]any, 0, len(options)+len(args)), options...)
	for _, arg := range args {
		all = append(all, arg.Value)
	}
	return all
}

func (c *txConn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

// PrepareContext gives each statement a new name, so that pgx reuses none.
func (c *txConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	name := "incremental_" + rand.Text()
	described, err := c.tx.Prepare(ctx, name, query)
	if err != nil {
		return nil, err
	}
	c.prepared[name] = true
	return txStmt{conn: c, name: name, params: len(described.ParamOIDs)}, nil
}

// deallocate works in a failed transaction too, because pgx sends no SQL for it.
func (c *txConn) deallocate(name string) error {
	ctx, cancel := context.WithTimeout(c.cleanup, cleanupTimeout)
	defer cancel()
	if conn := c.tx.Conn(); !conn.IsClosed() {
		if err := conn.Deallocate(ctx, name); err != nil {
			return err
		}
	}
	delete(c.prepared, name)
	return nil
}

// borrowedTx is a transaction that only the host may end.
type borrowedTx struct{}

func (borrowedTx) Commit() error   { return errNotOwner }
func (borrowedTx) Rollback() error { return errNotOwner }

// txStmt is a prepared statement. pgx takes its name in place of SQL.
type txStmt struct {
	conn   *txConn
	name   string
	params int
}

func (s txStmt) NumInput() int { return s.params }
func (s txStmt) Close() error  { return s.conn.deallocate(s.name) }

func (s txStmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.name, args)
}

func (s txStmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.name, args)
}

// driver.Stmt requires Exec and Query, but database/sql calls the two above instead.

func (txStmt) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (txStmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }
