// Package remote reads a query's rows from another database, with no loss and
// with no right but to read.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// Reader reads rows of known columns from one database.
type Reader struct {
	SQL     hostsql.SQL
	Columns dialect.Columns
	conn    *conn.Conn
}

// failed names the database in an error. A statement on it is no step of the run.
func (r Reader) failed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if statement, ok := errors.AsType[*conn.Error](err); ok {
		err = conn.FromDriver(ctx, r.SQL, statement.Err)
	}
	return fmt.Errorf("the remote database: %w", err)
}

// Describe returns a reader for a query's columns, as the driver reports them.
func Describe(ctx context.Context, on conn.Querier, q hostsql.SQL, query string, args []any) (Reader, error) {
	r := Reader{SQL: q, conn: conn.New(on, q, nil)}
	// The comment keeps a driver from reusing a statement prepared for other columns.
	types, err := r.conn.ColumnTypes(ctx, "source", "SELECT * FROM "+dialect.Subquery(query)+" AS s WHERE 1 = 0 -- "+conn.NewToken(), args...)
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
		r.Columns = append(r.Columns, c)
	}
	return r, r.failed(ctx, err)
}

// portable returns the type in which a column's values travel.
func (r Reader) portable(c dialect.Column) dialect.Type {
	switch t := r.SQL.Type(c); {
	case t.Class == dialect.Integer && (t.Size > 19 || t.Size == 19 && t.Unsigned):
		return dialect.Type{Class: dialect.Decimal, Size: max(t.Size, 20)}
	case t.Class == dialect.Decimal:
		return t
	case t.Class == dialect.Other || t.Class == dialect.Nested || t.Class == dialect.Spatial:
		return dialect.Type{Class: dialect.Text}
	default:
		return dialect.Type{Class: t.Class}
	}
}

// Fields describes the columns to another engine.
func (r Reader) Fields() upload.Fields {
	fields := make(upload.Fields, len(r.Columns))
	for i, c := range r.Columns {
		fields[i] = upload.Field{Name: c.Name, Type: r.portable(c)}
	}
	return fields
}

// Read returns the selected rows of a query, for columns of another engine. The
// query runs when they are iterated.
func (r Reader) Read(ctx context.Context, query string, args []any, s watermark.Selection, to hostsql.SQL, into dialect.Columns) (upload.Rows, error) {
	selected, err := r.SQL.Filter(s, r.Columns)
	items, decoders := make([]string, len(r.Columns)), make([]decoder, len(r.Columns))
	for i, c := range r.Columns {
		items[i], decoders[i] = r.carry(c, to, into[i])
	}
	query = sqlb.Select{Items: items, From: dialect.Subquery(query) + " AS s", Where: []string{selected.On("s")}}.SQL(r.SQL.SQL)
	return func(yield func([]any, error) bool) {
		var invalid error
		wanted := true
		err := r.conn.Each(ctx, "source", query, args, func(row []any) bool {
			if invalid = r.decode(row, decoders); invalid != nil {
				return false
			}
			wanted = yield(row, nil)
			return wanted
		})
		if err = cmp.Or(invalid, err); err != nil && wanted {
			yield(nil, r.failed(ctx, err))
		}
	}, err
}

// decode replaces each value of a row by the plain one that it stands for.
func (r Reader) decode(row []any, decoders []decoder) (err error) {
	for i, decode := range decoders {
		if row[i] == nil {
			continue
		}
		if row[i], err = decode(row[i]); err != nil {
			return fault.New(fault.ErrData, "column %q: %w", r.Columns[i].Name, err)
		}
	}
	return nil
}
