package dialect

import (
	"cmp"
	"fmt"
	"strings"
)

// AddColumn returns the statement that adds c to t.
func (q SQL) AddColumn(t Table, c Column) string {
	return fmt.Sprintf(cmp.Or(q.spelling.AddColumn, "ALTER TABLE %s ADD COLUMN %s"), q.Table(t), q.definition(c))
}

// DropColumn returns the statement that drops c from t.
func (q SQL) DropColumn(t Table, c Column) string {
	return fmt.Sprintf(cmp.Or(q.spelling.DropColumn, "ALTER TABLE %s DROP COLUMN %s"), q.Table(t), q.Quote(c.Name))
}

// Retype returns the statements that give a column of t the type of c. If t is
// empty the new type may be any; if not, it must be wider.
func (q SQL) Retype(t Table, c Column, empty bool) []string {
	format := cmp.Or(q.spelling.Retype, "ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s")
	switch {
	case q.Traits.Dynamic && empty:
		return []string{q.DropColumn(t, c), q.AddColumn(t, c)}
	case q.Traits.Dynamic:
		return nil
	case empty:
		format = cmp.Or(q.spelling.Reset, format)
	}
	declaration := q.typeOf(c)
	if q.spelling.Restate != nil {
		declaration += q.spelling.Restate(q, c)
	}
	statements := strings.Split(format, ";")
	for i, statement := range statements {
		statements[i] = fmt.Sprintf(statement, q.Table(t), q.Quote(c.Name), declaration)
	}
	return statements
}

// Dependents returns a query for the objects that stand in the way of Retype on
// an empty t, oldest first. Each row has a statement that drops one and a
// statement that makes it again. It is "" if the engine sees to them itself.
func (q SQL) Dependents(t Table) string {
	if q.spelling.Dependents == nil {
		return ""
	}
	return q.spelling.Dependents(q, q.Fold(t))
}

// DropIndex returns the statement that drops the index of t with the given name.
func (q SQL) DropIndex(t Table, name string) string {
	return fmt.Sprintf(cmp.Or(q.spelling.DropIndex, "DROP INDEX %[3]s"), q.Table(t), q.Quote(name), q.Table(t.Named(name)))
}
