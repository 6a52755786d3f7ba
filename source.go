package incremental

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"text/template"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/watermark"
)

// Source is where a model's rows come from.
type Source struct{ source }

type source interface {
	// describe validates the source, with no I/O.
	describe() (sourceSpec, error)

	// columns returns the source's columns. The load's target has been inspected.
	columns(ctx context.Context, l *load) (dialect.Columns, error)

	// query returns a query, in the target's database, for at least the selected
	// rows. The load filters them again.
	query(ctx context.Context, l *load, s watermark.Selection) (query string, args []any, err error)
}

type sourceSpec struct {
	definition string // changes when the rows may mean something else
	fromGo     bool   // the host may not be able to give the rows again
}

// Query is a source whose SQL is used as it is, with the arguments bound. The
// selector's filter is put around it.
func Query(sql string, args ...any) Source { return Source{sqlSource{text: sql, args: args}} }

// Template is like [Query], but its SQL is a [text/template] that can put the
// filter inside, where the engine could not push it:
//
//	{{ .Filter "o.updated_at" }}   the selector's condition on an expression, or TRUE;
//	                               it takes one for each of the selector's columns
//	{{ .This }}                    the target's quoted name
//	{{ if .Incremental }}          the target has rows, and the run may leave some unread
func Template(sql string, args ...any) Source {
	parsed, err := template.New("source").Parse(sql)
	return Source{sqlSource{text: sql, args: args, template: parsed, err: err}}
}

type sqlSource struct {
	text     string
	args     []any
	template *template.Template // nil for a Query
	err      error
}

func (s sqlSource) describe() (sourceSpec, error) {
	definition := sqltext.Normalize(s.text)
	if definition == "" {
		return sourceSpec{}, errors.New("the query is empty")
	}
	return sourceSpec{definition: definition}, s.err
}

func (s sqlSource) columns(ctx context.Context, l *load) (dialect.Columns, error) {
	query, err := s.render(templateData{This: l.q.Table(l.target.Table), q: l.q, arity: len(l.selector.Columns)})
	if err != nil {
		return nil, err
	}
	return catalog.Query(ctx, l.session, "source", query, s.args...)
}

func (s sqlSource) query(_ context.Context, l *load, selection watermark.Selection) (string, []any, error) {
	query, err := s.render(templateData{
		This:        l.q.Table(l.target.Table),
		Incremental: !l.fresh && !selection.Declared && !l.readsAll(),
		q:           l.q, selection: selection, columns: l.source,
	})
	return query, s.args, err
}

func (s sqlSource) render(data templateData) (string, error) {
	if s.template == nil {
		return sqltext.Trim(s.text), nil
	}
	var b strings.Builder
	if err := s.template.Execute(&b, data); err != nil {
		return "", fault.New(ErrModel, "Source: %w", err)
	}
	if sqltext.Normalize(b.String()) == "" {
		return "", fault.New(ErrModel, "Source: the template gives an empty query")
	}
	return sqltext.Trim(b.String()), nil
}

// templateData is what a Template sees.
type templateData struct {
	This        string
	Incremental bool

	q         hostsql.SQL
	arity     int // the expressions that Filter takes, if a selector says so
	selection watermark.Selection
	columns   dialect.Columns
}

// Filter returns the selection's condition on some expressions.
func (d templateData) Filter(exprs ...string) (string, error) {
	// A first run needs no filter, and must not hide a mistake from its author.
	if len(exprs) == 0 || d.arity > 0 && len(exprs) != d.arity {
		return "", fmt.Errorf("got %s; give one for each of the selector's columns", plural(int64(len(exprs)), "expression"))
	}
	if d.selection.All() {
		return "TRUE", nil
	}
	columns, err := d.columns.Pick(d.selection.Columns...)
	if err != nil {
		return "", err
	}
	wrapped := make([]string, len(exprs))
	for i, expr := range exprs {
		wrapped[i] = fmt.Sprintf("(%s)", expr)
	}
	condition, err := d.q.Condition(d.selection, columns, wrapped)
	return "(" + condition + ")", err
}
