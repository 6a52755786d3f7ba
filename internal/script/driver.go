package script

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"sync"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
)

// Kind is the kind of a call to a driver.
type Kind int

// The kinds of call.
const (
	Begin Kind = iota
	Commit
	Rollback
	Prepare
	Exec
	Query
)

// Exchange is one call to a driver, and its reply.
type Exchange struct {
	Kind      Kind
	Step, SQL string

	Columns  dialect.Columns
	Rows     [][]driver.Value
	Affected int64
	Err      error
}

// maxExchanges stops a run that waits for a reply which the script never gives.
const maxExchanges = 100_000

// recorder is a driver, and all its connections and transactions.
type recorder struct {
	reply func(*Exchange)

	mu        sync.Mutex
	exchanges []Exchange
}

func (r *recorder) call(ctx context.Context, kind Kind, statement string) Exchange {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.exchanges) == maxExchanges {
		return Exchange{Err: errors.New("the run is too long to mock")}
	}
	x := Exchange{Kind: kind, Step: conn.StepName(ctx), SQL: statement}
	if kind == Exec || kind == Query {
		r.reply(&x)
	}
	r.exchanges = append(r.exchanges, x)
	return x
}

func (r *recorder) Connect(context.Context) (driver.Conn, error) { return r, nil }
func (r *recorder) Open(string) (driver.Conn, error)             { return r, nil }
func (r *recorder) Driver() driver.Driver                        { return r }
func (r *recorder) Close() error                                 { return nil }

func (r *recorder) Begin() (driver.Tx, error) { return r, r.call(context.Background(), Begin, "").Err }
func (r *recorder) Commit() error             { return r.call(context.Background(), Commit, "").Err }
func (r *recorder) Rollback() error           { return r.call(context.Background(), Rollback, "").Err }

func (r *recorder) BeginTx(context.Context, driver.TxOptions) (driver.Tx, error) { return r.Begin() }

// CheckNamedValue accepts any argument, since none is looked at.
func (r *recorder) CheckNamedValue(*driver.NamedValue) error { return nil }

func (r *recorder) Prepare(query string) (driver.Stmt, error) {
	return r.PrepareContext(context.Background(), query)
}

func (r *recorder) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	ctx = context.WithoutCancel(ctx)
	return prepared{func(kind Kind) Exchange { return r.call(ctx, kind, query) }}, r.call(ctx, Prepare, query).Err
}

func (r *recorder) ExecContext(ctx context.Context, query string, _ []driver.NamedValue) (driver.Result, error) {
	return r.call(ctx, Exec, query).result()
}

func (r *recorder) QueryContext(ctx context.Context, query string, _ []driver.NamedValue) (driver.Rows, error) {
	return r.call(ctx, Query, query).rows()
}

func (x Exchange) result() (driver.Result, error) { return driver.RowsAffected(x.Affected), x.Err }
func (x Exchange) rows() (driver.Rows, error)     { return &rows{x.Columns, x.Rows}, x.Err }

type prepared struct{ call func(Kind) Exchange }

func (p prepared) Close() error                               { return nil }
func (p prepared) NumInput() int                              { return -1 }
func (p prepared) Exec([]driver.Value) (driver.Result, error) { return p.call(Exec).result() }
func (p prepared) Query([]driver.Value) (driver.Rows, error)  { return p.call(Query).rows() }

type rows struct {
	columns dialect.Columns
	left    [][]driver.Value
}

func (r *rows) Columns() []string                       { return r.columns.Names() }
func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return r.columns[i].Type }
func (r *rows) Close() error                            { return nil }

func (r *rows) Next(into []driver.Value) error {
	if len(r.left) == 0 {
		return io.EOF
	}
	copy(into, r.left[0])
	r.left = r.left[1:]
	return nil
}
