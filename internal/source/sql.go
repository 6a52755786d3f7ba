package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/plural"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/watermark"
)

// SQL is a query, or a template of one.
type SQL struct {
	text     string
	args     []any
	template *template.Template // nil for a plain query
	err      error
}

// Query returns a source whose SQL is used as it is.
func Query(text string, args []any) *SQL { return &SQL{text: text, args: args} }

// Template returns a source whose SQL is a template.
func Template(text string, args []any) *SQL {
	parsed, err := template.New("source").Parse(text)
	return &SQL{text: text, args: args, template: parsed, err: err}
}

// Spec implements [Source].
func (s *SQL) Spec() (Spec, error) {
	definition := sqltext.Normalize(s.text)
	if definition == "" {
		return Spec{}, errors.New("the query is empty")
	}
	return Spec{Definition: definition, Query: s}, s.err
}

// Open implements [Source].
func (s *SQL) Open(ctx context.Context, env Env) (Reader, error) {
	c := env.Session.Conn
	query, err := s.renderAll(c.SQL, env.Target.Table, env.Arity)
	if err != nil {
		return nil, err
	}
	columns, err := catalog.Query(ctx, c, env.Session.Work(), "source", query, s.args...)
	return sqlReader{source: s, conn: c, q: c.SQL, target: env.Target.Table, columns: columns, arity: env.Arity}, err
}

// Assume is like Open with no database, for a query whose columns are known.
func (s *SQL) Assume(q hostsql.SQL, target dialect.Table, columns dialect.Columns) Reader {
	return sqlReader{source: s, q: q, target: target, columns: columns}
}

type sqlReader struct {
	source  *SQL
	conn    *conn.Conn // nil if there is no database
	q       hostsql.SQL
	target  dialect.Table
	columns dialect.Columns
	arity   int
	asText  bool // as in a [measure.Ranking]
}

func (r sqlReader) Columns() dialect.Columns { return r.columns }

func (sqlReader) NotNull() []string { return nil }

func (r sqlReader) Database() *conn.Conn { return r.conn }

func (r sqlReader) Read(ctx context.Context, request Request) (rows Rows, err error) {
	rows.Args = r.source.args
	if rows.Query, err = r.query(request); err != nil || request.Batch == nil || r.conn == nil {
		return rows, err
	}
	if rows.Cut, err = request.Batch.cut(ctx, r.conn, r.ranking(rows.Query, request.Cursor)); err != nil {
		return rows, err
	}
	request.Selection = rows.Cut.Narrow(request.Selection)
	rows.Query, err = r.query(request)
	return rows, err
}

func (r sqlReader) query(request Request) (string, error) {
	return r.source.render(templateData{
		This: r.q.Table(r.target), Incremental: request.Incremental,
		q: r.q, selection: request.Selection, filter: request.Filter, columns: r.columns, arity: r.arity,
	})
}

// ranking returns a query's rows in the order of a column.
func (r sqlReader) ranking(query, column string) measure.Ranking {
	by, _ := r.columns.Find(column)
	return measure.Ranking{From: dialect.Subquery(query), Args: r.source.args, By: by, AsText: r.asText}
}

// renderAll returns the query for every row, before its columns are known.
func (s *SQL) renderAll(q hostsql.SQL, target dialect.Table, arity int) (string, error) {
	return s.render(templateData{This: q.Table(target), q: q, arity: arity})
}

func (s *SQL) render(data templateData) (string, error) {
	if s.template == nil {
		return sqltext.Trim(s.text), nil
	}
	var b strings.Builder
	if err := s.template.Execute(&b, data); err != nil {
		return "", fault.New(fault.ErrModel, "Source: %w", err)
	}
	if sqltext.Normalize(b.String()) == "" {
		return "", fault.New(fault.ErrModel, "Source: the template gives an empty query")
	}
	return sqltext.Trim(b.String()), nil
}

// templateData is what a template sees.
type templateData struct {
	This        string
	Incremental bool

	q         hostsql.SQL
	arity     int // the expressions that Filter takes, if a selector says so
	selection watermark.Selection
	filter    func(exprs []string) string // takes its place
	columns   dialect.Columns
}

// Filter returns the selection's condition on some expressions.
func (d templateData) Filter(exprs ...string) (string, error) {
	// A first run needs no filter, and must not hide a mistake from its author.
	if len(exprs) == 0 || d.arity > 0 && len(exprs) != d.arity {
		return "", fmt.Errorf("got %s; give one for each of the selector's columns or, in a follower, for each that picks slices",
			plural.Of(len(exprs), "expression"))
	}
	wrapped := make([]string, len(exprs))
	for i, expr := range exprs {
		wrapped[i] = "(" + expr + ")"
	}
	if d.filter != nil {
		return "(" + d.filter(wrapped) + ")", nil
	}
	if d.selection.All() {
		return d.q.Condition(d.selection, nil, nil)
	}
	columns, err := d.columns.Pick(d.selection.Columns...)
	if err != nil {
		return "", err
	}
	condition, err := d.q.Condition(d.selection, columns, wrapped)
	return "(" + condition + ")", err
}
