package source

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/remote"
	"github.com/incremental/incremental/internal/upload"
)

// Remote is a source that runs a query on another database.
type Remote struct {
	DB       *sql.DB
	Dialect  dialect.Dialect
	Query    Source
	Declared dialect.Columns
}

// Spec implements [Source].
func (s Remote) Spec() (Spec, error) {
	var problems fault.List
	query, isSQL := s.Query.(*SQL)
	problems.If(s.DB == nil, "Remote", "the database is nil")
	problems.If(s.Dialect == nil, "Remote", "choose the other database's dialect, such as dialect.MySQL()")
	problems.If(!isSQL, "Remote", "takes a Query or a Template")
	if err := problems.Err(); err != nil {
		return Spec{}, err
	}
	spec, err := query.Spec()
	return Spec{Definition: spec.Definition}, err
}

// Open implements [Source].
func (s Remote) Open(ctx context.Context, env Env) (Reader, error) {
	here, there, query := env.Session.Conn.SQL, hostsql.For(s.Dialect), s.Query.(*SQL)
	there.Location = here.Location
	all, err := query.renderAll(there, env.Named, env.Arity)
	if err != nil {
		return nil, err
	}
	on, err := env.Session.Borrow(ctx, s.DB)
	if err != nil {
		return nil, fmt.Errorf("the remote database: %w", err)
	}
	far, err := remote.Describe(ctx, on, there, all, query.args)
	if err != nil {
		return nil, err
	}
	fields := far.Fields()
	if err := fields.Declare(s.Declared); err != nil {
		return nil, fault.New(fault.ErrModel, "Remote: %w", err)
	}
	columns, err := fields.Columns(here, env.Target.Columns)
	rows := func(ctx context.Context, r Request) (upload.Rows, error) {
		selected, err := query.Assume(there, env.Named, far.Columns).Read(ctx, r)
		if err != nil {
			return nil, err
		}
		rows, err := far.Read(ctx, selected.Query, selected.Args, r.Selection, here, columns)
		return rows, fault.InModel(err)
	}
	return &uploader{access: env.Access, purpose: env.Purpose, columns: columns, rows: rows}, err
}
