// Package catalog reads what the database knows of tables and queries.
package catalog

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/session"
	"github.com/incremental/incremental/strategy"
)

// Table describes t. It has no columns if t does not exist.
func Table(ctx context.Context, s *session.Session, step string, t dialect.Table) (dialect.Target, error) {
	return describe(ctx, s, step, t, false)
}

func describe(ctx context.Context, s *session.Session, step string, t dialect.Table, work bool) (dialect.Target, error) {
	target := dialect.Target{Table: t}
	names, rows, err := s.Texts(ctx, step, s.SQL.Columns(t, work))
	for _, row := range rows {
		field := func(name string) string {
			if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
				return row[i].String
			}
			return ""
		}
		target.Address = field("address")
		target.Columns = append(target.Columns, dialect.Column{
			Name: row[0].String, Type: row[1].String, Collation: field("collation"), Generated: field("generated") == "1",
			Default: field("default_value"), Attributes: field("attributes"),
		})
	}
	return target, err
}

// Query returns the columns of a query without running it. The role names the
// empty work table that may be made to find out.
func Query(ctx context.Context, s *session.Session, role, query string, args ...any) (dialect.Columns, error) {
	empty := "SELECT * FROM " + dialect.Subquery(query) + " AS s WHERE 1 = 0"
	if q := s.SQL; !q.Traits.Dynamic {
		step, _ := strategy.Load{SQL: q.SQL, Work: s.Work()}.Stash(role, empty)
		step.Args = args
		if err := s.Run(ctx, step); err != nil {
			return nil, err
		}
		shape, err := describe(ctx, s, role, step.Creates, true)
		return shape.Columns, err
	}
	var columns dialect.Columns
	err := s.Query(ctx, role, empty, func(rows *sql.Rows) error {
		types, err := rows.ColumnTypes()
		for _, t := range types {
			column := dialect.Column{Name: t.Name(), Type: t.DatabaseTypeName()}
			if column.Type == "ANY" { // in a table that is not STRICT, it would mean NUMERIC
				column.Type = ""
			}
			columns = append(columns, column)
		}
		return err
	}, args...)
	return columns, err
}

// Index is what a table's indexes can do for a key.
type Index struct {
	Finds  bool // one leads to the few rows of a key
	Unique bool // one allows a key only one row
}

// Indexes reports how well t is indexed on a key. The scope's columns have one
// value, so they may come anywhere in an index.
func Indexes(ctx context.Context, s *session.Session, t dialect.Table, scope, key dialect.Columns) (Index, error) {
	query := s.SQL.Indexes(t)
	if query == "" || len(key) == 0 {
		return Index{}, nil
	}
	type part struct {
		Index  string         `db:"index_name"`
		Unique int            `db:"is_unique"`
		Column sql.NullString `db:"column_name"`
	}
	parts, err := session.Select[part](ctx, s, "indexes", query)
	known := scope.With(key...)
	var best Index
	for len(parts) > 0 {
		n := slices.IndexFunc(parts, func(p part) bool { return p.Index != parts[0].Index })
		if n < 0 {
			n = len(parts)
		}
		var prefix dialect.Columns
		for _, p := range parts[:n] {
			if !known.Has(p.Column.String) {
				break
			}
			prefix = append(prefix, dialect.Column{Name: p.Column.String})
		}
		unique := parts[0].Unique == 1 && len(prefix) == n
		best.Unique = best.Unique || unique
		best.Finds = best.Finds || unique || len(key.Without(scope, prefix)) == 0
		parts = parts[n:]
	}
	return best, err
}
