// Package constraint makes a load's writes respect the target's unique constraints,
// and the foreign keys that refer to it.
//
// A strategy's own statements take no account of those. So where they matter, the
// statements are run on a copy of the rows that they can touch, and the differences
// are written to the target, in an order that the constraints allow. A row that
// stays is updated in place, so nothing cascades from it. Where rows have no key to
// tell which stay, a load is refused if it takes rows from another table.
package constraint

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
)

// Set is the constraints of a target.
type Set struct {
	Unique   []Unique
	Self     []ForeignKey // from the target to itself
	Children []ForeignKey // from other tables
}

// Unique is a unique constraint or index.
type Unique struct {
	Name        string
	Columns     dialect.Columns // the parts that are plain columns
	Expressions []string        // the others, on bare column names
	Predicate   string          // which rows it covers, likewise; "" for all
}

// ForeignKey is a foreign key that refers to the target.
type ForeignKey struct {
	Name     string
	Table    dialect.Table
	Parts    []Reference
	Cascades bool // deleting a row deletes or changes those that refer to it
	ByRow    bool // it is checked after each row of a statement, and not at its end
}

// Reference is one column of a foreign key.
type Reference struct {
	From     dialect.Column // only its name is known, unless it is the target's
	To       dialect.Column
	Nullable bool // From is
}

func (k ForeignKey) columns() (from, to dialect.Columns) {
	for _, part := range k.Parts {
		from, to = append(from, part.From), append(to, part.To)
	}
	return from, to
}

// part is a row of the dialect's query.
type part struct {
	Name        string         `db:"name"`
	Column      sql.NullString `db:"column_name"`
	Expression  sql.NullString `db:"expression"`
	Predicate   sql.NullString `db:"predicate"`
	ChildSchema sql.NullString `db:"child_schema"`
	ChildTable  sql.NullString `db:"child_table"`
	ChildColumn sql.NullString `db:"child_column"`
	Nullable    bool           `db:"nullable"`
	Cascades    bool           `db:"cascades"`
	ByRow       bool           `db:"by_row"`
}

// Read returns the constraints of a target, but for those on columns that it is about
// to lose. Unless children is true, the foreign keys of other tables are left out.
func Read(ctx context.Context, c *conn.Conn, t dialect.Target, children bool) (set Set, err error) {
	query := c.SQL.Constraints(t.Table, children)
	if query == "" {
		return set, nil
	}
	parts, err := conn.Select[part](ctx, c, "constraints", query)
	for len(parts) > 0 {
		first, n := parts[0], 1
		for n < len(parts) && parts[n].Name == first.Name && parts[n].ChildSchema == first.ChildSchema && parts[n].ChildTable == first.ChildTable {
			n++
		}
		child := dialect.Table{Catalog: t.Table.Catalog, Schema: first.ChildSchema.String, Name: first.ChildTable.String}
		if !first.ChildTable.Valid {
			if u, known := uniqueOf(parts[:n], t.Columns); known {
				set.Unique = append(set.Unique, u)
			}
		} else if self := sameTable(c.SQL, child, t.Table); self || children {
			switch k, known := foreignKeyOf(parts[:n], child, self, t.Columns); {
			case known && self:
				set.Self = append(set.Self, k)
			case known:
				set.Children = append(set.Children, k)
			}
		}
		parts = parts[n:]
	}
	return set, err
}

func sameTable(q hostsql.SQL, a, b dialect.Table) bool {
	if q.Traits.Fold == dialect.FoldIgnore {
		return strings.EqualFold(a.Schema, b.Schema) && strings.EqualFold(a.Name, b.Name)
	}
	return a == q.Fold(b)
}

func uniqueOf(parts []part, columns dialect.Columns) (u Unique, known bool) {
	u = Unique{Name: parts[0].Name, Predicate: parts[0].Predicate.String}
	for _, p := range parts {
		if c, ok := columns.Find(p.Column.String); ok {
			u.Columns = append(u.Columns, c)
		} else if p.Expression.Valid {
			u.Expressions = append(u.Expressions, p.Expression.String)
		} else {
			return u, false
		}
	}
	return u, true
}

func foreignKeyOf(parts []part, table dialect.Table, self bool, columns dialect.Columns) (k ForeignKey, known bool) {
	k = ForeignKey{Name: parts[0].Name, Table: table, Cascades: parts[0].Cascades, ByRow: parts[0].ByRow}
	for _, p := range parts {
		r := Reference{From: dialect.Column{Name: p.ChildColumn.String}, Nullable: p.Nullable}
		if r.To, known = columns.Find(p.Column.String); known && self {
			r.From, known = columns.Find(r.From.Name)
		}
		if !known {
			return k, false
		}
		k.Parts = append(k.Parts, r)
	}
	return k, true
}

// enforces reports whether some constraint allows a key only one row.
func (s Set) enforces(key dialect.Columns) bool {
	return slices.ContainsFunc(s.Unique, func(u Unique) bool {
		return len(u.Expressions) == 0 && u.Predicate == "" && len(u.Columns.Without(key)) == 0
	})
}

// contested returns the unique constraints whose values can pass from one row to
// another, in a load that writes some columns of rows with a key.
func (s Set) contested(key, written dialect.Columns) []Unique {
	return slices.DeleteFunc(slices.Clone(s.Unique), func(u Unique) bool {
		unwritten := len(u.Expressions) == 0 && len(u.Columns.Without(written)) == len(u.Columns)
		return unwritten || len(key.Without(u.Columns)) == 0
	})
}

// CheckDrop refuses to replace a table that other objects depend on.
func CheckDrop(ctx context.Context, c *conn.Conn, t dialect.Table, strategy string) error {
	query := c.SQL.DropBlockers(t)
	if query == "" {
		return nil
	}
	blockers, err := conn.Select[string](ctx, c, "constraints", query)
	if err != nil || len(blockers) == 0 {
		return err
	}
	return fault.New(fault.ErrUnsupported, "%s drops the table, which others depend on (%.500s); use TruncateInsert, or a Merge with DeleteMissing",
		strategy, strings.Join(blockers, ", "))
}
