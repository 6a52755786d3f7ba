package incremental

import (
	"context"
	"database/sql"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/remote"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// Remote is a source that runs a [Query] or a [Template] on another database,
// which it only reads, and streams the rows to the target's. The selector's
// filter is written in that database's dialect.
//
// Each column gets the target engine's usual type for its class, unless columns
// override it. Decimals, times and bytes arrive exact; a decimal that its column
// would round is an error.
func Remote(db *sql.DB, d dialect.Dialect, source Source, columns ...dialect.Column) Source {
	return Source{remoteSource{db: db, dialect: d, inner: source, declared: columns}}
}

type remoteSource struct {
	db       *sql.DB
	dialect  dialect.Dialect
	inner    Source
	declared dialect.Columns
}

func (s remoteSource) describe() (sourceSpec, error) {
	var problems fault.List
	inner, isSQL := s.inner.source.(sqlSource)
	problems.If(s.db == nil, "Remote", "the database is nil")
	problems.If(s.dialect == nil, "Remote", "choose the other database's dialect, such as dialect.MySQL()")
	problems.If(!isSQL, "Remote", "takes a Query or a Template")
	if err := problems.Err(); err != nil {
		return sourceSpec{}, err
	}
	return inner.describe()
}

func (s remoteSource) columns(ctx context.Context, l *load) (_ dialect.Columns, err error) {
	q, inner := hostsql.For(s.dialect), s.inner.source.(sqlSource)
	q.Location = l.q.Location
	query, err := inner.render(templateData{This: q.Table(l.model.Target), q: q, arity: len(l.selector.Columns)})
	if err != nil {
		return nil, err
	}
	if l.remote, err = remote.Describe(ctx, s.db, q, query, inner.args); err != nil {
		return nil, err
	}
	fields := l.remote.Fields()
	if err := fields.Declare(s.declared); err != nil {
		return nil, fault.New(ErrModel, "Remote: %w", err)
	}
	return fields.Columns(l.q, l.target.Columns)
}

func (s remoteSource) query(ctx context.Context, l *load, selection watermark.Selection) (string, []any, error) {
	r, inner := l.remote, s.inner.source.(sqlSource)
	query, err := inner.render(templateData{
		This:        r.SQL.Table(l.model.Target),
		Incremental: !l.fresh && !selection.Declared && !l.readsAll(),
		q:           r.SQL, selection: selection, columns: r.Columns,
	})
	var rows upload.Rows
	if err == nil {
		rows, err = r.Read(ctx, query, inner.args, selection, l.q, l.source)
	}
	if err != nil {
		return "", nil, asModel(err)
	}
	query, err = l.uploadOnce(ctx, selection, rows)
	return query, nil, err
}
