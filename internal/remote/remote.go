// Package remote reads a query's rows from another database, with no loss and
// with no right but to read.
package remote

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/session"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// Reader reads rows of known columns from one database.
type Reader struct {
	SQL     hostsql.SQL
	Columns dialect.Columns
	db      *sql.DB
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the remote database: %w", err)
}

// Describe returns a reader for a query's columns, as the driver reports them.
func Describe(ctx context.Context, db *sql.DB, q hostsql.SQL, query string, args []any) (Reader, error) {
	r := Reader{SQL: q, db: db}
	// The comment keeps a driver from reusing a statement prepared for other columns.
	rows, err := db.QueryContext(ctx, "SELECT * FROM "+dialect.Subquery(query)+" AS s WHERE 1 = 0 -- "+session.NewToken(), args...)
	if err != nil {
		return r, failed(err)
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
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
	return r, failed(cmp.Or(err, rows.Err()))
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
	query = fmt.Sprintf("SELECT %s\nFROM %s AS s%s", strings.Join(items, ", "), dialect.Subquery(query), dialect.Where(selected.On("s")))
	return func(yield func([]any, error) bool) {
		if err := r.scan(ctx, query, args, decoders, yield); err != nil {
			yield(nil, failed(err))
		}
	}, err
}

func (r Reader) scan(ctx context.Context, query string, args []any, decoders []decoder, yield func([]any, error) bool) error {
	rows, err := r.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	row, into := make([]any, len(decoders)), make([]any, len(decoders))
	for i := range row {
		into[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, decode := range decoders {
			if row[i] == nil {
				continue
			}
			if row[i], err = decode(row[i]); err != nil {
				return fault.New(fault.ErrData, "column %q: %w", r.Columns[i].Name, err)
			}
		}
		if !yield(row, nil) {
			return nil
		}
	}
	return rows.Err()
}
