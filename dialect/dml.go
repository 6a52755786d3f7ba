package dialect

import (
	"fmt"
	"strings"
)

// Assignment gives a column the value of an expression on the alias s.
type Assignment struct {
	Column Column
	Value  string
}

// Assign returns, for each column, the assignment from the same column of s.
func (q SQL) Assign(columns Columns) []Assignment {
	set := make([]Assignment, len(columns))
	for i, c := range columns {
		set[i] = Assignment{c, q.Ref("s", c)}
	}
	return set
}

// setList spells assignments for UPDATE, with the given alias on each column.
func (q SQL) setList(alias string, set []Assignment) string {
	items := make([]string, len(set))
	for i, a := range set {
		items[i] = q.Ref(alias, a.Column) + " = " + a.Value
	}
	return strings.Join(items, ", ")
}

// insertLists spells assignments for INSERT.
func (q SQL) insertLists(set []Assignment) (columns, values string) {
	names, exprs := make([]string, len(set)), make([]string, len(set))
	for i, a := range set {
		names[i], exprs[i] = q.Quote(a.Column.Name), a.Value
	}
	return strings.Join(names, ", "), strings.Join(exprs, ", ")
}

// Insert returns the statement that copies some columns of a relation into t.
// A relation is a table's name or a [Subquery].
func (q SQL) Insert(t Table, columns Columns, from string) string {
	return q.insert(t, q.Assign(columns), from)
}

func (q SQL) insert(t Table, set []Assignment, from string, conditions ...string) string {
	columns, values := q.insertLists(set)
	return fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s AS s%s", q.Table(t), columns, values, from, Where(conditions...))
}

// Delete returns the statement that deletes the rows of t that a filter keeps.
func (q SQL) Delete(t Table, f Filter) string {
	return "DELETE FROM " + q.Table(t) + "\nWHERE " + f.On("")
}

// Merge describes changes to a table by the rows of a relation, whose alias is
// s. Delete, Update and Insert are the conditions under which a row of s takes
// that action, and "" leaves the action out. They are on s alone, so s must already
// say whether the target has the row. At most one row that takes an action may
// join any target row.
type Merge struct {
	Into Target
	From string
	On   Filter // joins the target, by the alias given, to s

	Delete string

	Update string
	Set    []Assignment

	Insert string
	Values []Assignment
}

// Merge returns the statements that make the changes. Under ByStatement,
// running them again changes nothing more.
func (q SQL) Merge(m Merge) []string {
	if len(m.Set) == 0 {
		m.Update = ""
	}
	if m.Delete == "" && m.Update == "" && m.Insert == "" {
		return nil
	}
	if q.spelling.Merge != nil {
		if statements := q.spelling.Merge(q, m); len(statements) > 0 {
			return statements
		}
	}
	if q.Traits.Merge && (m.Delete != "" || m.Update != "" || q.Traits.Commit == ByStatement) {
		return []string{q.mergeStatement(m)}
	}
	var statements []string
	if m.Delete != "" {
		statements = append(statements, q.deleteJoin(m.Into, m.From, m.On.And(always(m.Delete))))
	}
	if m.Update != "" {
		statements = append(statements, q.updateJoin(m.Into, m.From, m.On.And(always(m.Update)), m.Set))
	}
	if m.Insert != "" {
		var absent string
		if q.Traits.Commit == ByStatement {
			absent = fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s AS t WHERE %s)", q.Table(m.Into.Table), m.On("t"))
		}
		statements = append(statements, q.insert(m.Into.Table, m.Values, m.From, m.Insert, absent))
	}
	return statements
}

// always returns the Filter that is one condition whatever the alias.
func always(condition string) Filter { return func(string) string { return condition } }

func (q SQL) mergeStatement(m Merge) string {
	var b strings.Builder
	fmt.Fprintf(&b, "MERGE INTO %s AS t\nUSING (SELECT * FROM %s AS s WHERE %s) AS s\nON %s",
		q.Table(m.Into.Table), m.From, Or(m.Delete, m.Update, m.Insert), m.On("t"))
	if m.Delete != "" {
		fmt.Fprintf(&b, "\nWHEN MATCHED AND %s THEN DELETE", m.Delete)
	}
	if m.Update != "" {
		fmt.Fprintf(&b, "\nWHEN MATCHED AND %s THEN UPDATE SET %s", m.Update, q.setList("", m.Set))
	}
	if m.Insert != "" {
		columns, values := q.insertLists(m.Values)
		fmt.Fprintf(&b, "\nWHEN NOT MATCHED AND %s THEN INSERT (%s) VALUES (%s)", m.Insert, columns, values)
	}
	return b.String()
}

func (q SQL) updateJoin(t Target, from string, on Filter, set []Assignment) string {
	if q.spelling.Update != nil {
		return q.spelling.Update(q, t, from, on, set)
	}
	return fmt.Sprintf("UPDATE %s AS t\nSET %s\nFROM %s AS s\nWHERE %s", q.Table(t.Table), q.setList("", set), from, on("t"))
}

func (q SQL) deleteJoin(t Target, from string, on Filter) string {
	if q.spelling.Delete != nil {
		return q.spelling.Delete(q, t, from, on)
	}
	return fmt.Sprintf("DELETE FROM %s AS t\nUSING %s AS s\nWHERE %s", q.Table(t.Table), from, on("t"))
}
