// Package remote reads a query's rows from another database, with no loss and
// with no right but to read.
package remote

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// Reader reads rows of known columns from one database.
type Reader struct {
	Conn    *conn.Conn
	Columns dialect.Columns // for conditions on them

	described dialect.Columns // as the driver has them
}

// Failed names the database in an error. A statement on it is no step of the run.
func (r Reader) Failed(ctx context.Context, err error) error {
	if err == nil || errors.Is(err, fault.ErrModel) {
		return err
	}
	if statement, ok := errors.AsType[*conn.Error](err); ok {
		err = conn.FromDriver(ctx, r.Conn.SQL, statement.Err)
	}
	return fmt.Errorf("the remote database: %w", err)
}

// Describe returns a reader for a query's columns, as the driver reports them.
func Describe(ctx context.Context, on conn.Querier, q hostsql.SQL, query string, args []any) (Reader, error) {
	r := Reader{Conn: conn.New(on, q, nil)}
	// The comment keeps a driver from reusing a statement prepared for other columns.
	types, err := r.Conn.ColumnTypes(ctx, "source", "SELECT * FROM "+dialect.Subquery(query)+" AS s WHERE 1 = 0 -- "+conn.NewToken(), args...)
	for _, t := range types {
		c := dialect.Column{Name: t.Name(), Type: t.DatabaseTypeName()}
		if name, unsigned := strings.CutPrefix(c.Type, "UNSIGNED "); unsigned {
			c.Type = name + " UNSIGNED"
		}
		// A driver may give a size beyond the engine's for a decimal that has none.
		size, scale, sized := t.DecimalSize()
		if typ := q.Type(c); sized && typ.Class == dialect.Decimal && typ.Size == 0 && size <= int64(q.Traits.MaxPrecision) && scale >= 0 && scale <= size {
			c.Type = fmt.Sprintf("DECIMAL(%d,%d)", size, scale)
		}
		r.described = append(r.described, c)
		// A cast cannot name a type by what a driver calls it, and a bare string fits any.
		if q.Type(c).Class == dialect.Other && !q.Ordered(c) {
			c.Type = ""
		}
		r.Columns = append(r.Columns, c)
	}
	return r, r.Failed(ctx, err)
}

// Fields describes the columns to another engine.
func (r Reader) Fields(to hostsql.SQL) upload.Fields {
	q, fields := r.Conn.SQL, make(upload.Fields, len(r.described))
	for i, c := range r.described {
		fields[i] = upload.Field{Name: c.Name, Type: portable(q, c)}
		switch t := q.Type(c); {
		case t.Class == dialect.Any && c.Type != "" && !to.UntypedColumns():
			fields[i].Type.Class = dialect.Text
		case t.Class == dialect.Integer && q.Name == to.Name && !to.Holds(to.Column("", fields[i].Type), c) && t.Size > 19:
			fields[i].Native = c.Type
		}
	}
	return fields
}

// DeclareLike gives the fields the types that a table's columns of their names have, and returns
// the names of those that are NOT NULL.
func (r Reader) DeclareLike(ctx context.Context, t dialect.Table, fields upload.Fields) (notNull []string, err error) {
	if t.Schema == "" {
		schemas, err := conn.Select[sql.NullString](ctx, r.Conn, "source", r.Conn.SQL.Schema(t))
		if err != nil || len(schemas) == 0 {
			return nil, r.Failed(ctx, cmp.Or(err, sql.ErrNoRows))
		}
		t.Schema = schemas[0].String
	}
	found, err := catalog.Table(ctx, r.Conn, "source", t)
	if err != nil {
		return nil, r.Failed(ctx, err)
	}
	var declared int
	for i, f := range fields {
		if c, ok := found.Columns.Find(f.Name); ok {
			fields[i].Declared, declared = c.Named(f.Name), declared+1
			if slices.Contains(found.NotNull, c.Name) {
				notNull = append(notNull, f.Name)
			}
		}
	}
	if declared == 0 {
		return nil, fault.New(fault.ErrModel, "TypesOf: the remote database has no table %v with any of the query's columns", t)
	}
	return notNull, nil
}

// Request asks for the selected rows of a query.
type Request struct {
	Query     string
	Args      []any
	Selection watermark.Selection
	Only      []string // if set, the other columns are NULL

	// The rows are for the columns Into of another engine, which knows the source's as Own.
	To        hostsql.SQL
	Own, Into dialect.Columns
}

// Read returns rows of plain values. The query runs when they are iterated.
func (r Reader) Read(ctx context.Context, ask Request) (upload.Rows, error) {
	q := r.Conn.SQL
	selected, err := q.Filter(ask.Selection, r.Columns)
	items, decoders := make([]string, len(r.Columns)), make([]decoder, len(r.Columns))
	for i, c := range r.described {
		if isTagged(c) && isTagged(ask.Into[i]) {
			return nil, fault.New(fault.ErrUnsupported, "Remote: the values of %q would lose their types on the way; load it as text, or select each member as a column", c.Name)
		}
		items[i], decoders[i] = route{from: q, to: ask.To, column: c, own: ask.Own[i], into: ask.Into[i]}.carry()
		if ask.Only != nil && !names.Has(ask.Only, c.Name) {
			items[i] = "NULL"
		}
	}
	query := sqlb.Select{Items: items, From: dialect.Subquery(ask.Query) + " AS s", Where: []string{selected.On("s")}}.SQL(q.SQL)
	return upload.Ahead(len(items), func(yield func([]any, error) bool) {
		wanted := true
		err := r.Conn.Each(ctx, "source", query, ask.Args, decoders, func(row []any) bool {
			wanted = yield(row, nil)
			return wanted
		})
		if err != nil && wanted {
			yield(nil, r.Failed(ctx, err))
		}
	}), err
}
