package dialect

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/watermark"
)

// Assignment gives a column the value of an expression on the alias s.
type Assignment struct {
	Column Column
	Value  string
}

// Assign returns, for each column, the assignment of its namesake in s.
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
// s. What becomes of each row is known beforehand, so every condition is on s
// alone, and "" leaves that action out. No two acting rows join one target row.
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

// Replace describes a part of a table and the rows that take its place.
type Replace struct {
	Into Target

	// Where bounds the part. If By is set, the part is only the rows whose By
	// columns match a row of From, the first of them to the Grain if there is one.
	Where    Filter
	By       Columns
	Grain    watermark.Grain
	NullSafe bool

	From    string // a relation; all its rows lie in the part
	Columns Columns
}

// Replace returns the statements that delete the part and insert the rows.
// Under ByStatement that is one atomic statement, if the engine has MERGE.
func (q SQL) Replace(r Replace) []string {
	if q.spelling.Replace != nil {
		if statements := q.spelling.Replace(q, r); len(statements) > 0 {
			return statements
		}
	}
	if q.Traits.Commit == ByStatement && q.Traits.Merge {
		return []string{q.replaceByMerge(r)}
	}
	remove := []string{q.Delete(r.Into.Table, r.Where)}
	if len(r.By) > 0 {
		remove = q.Merge(Merge{Into: r.Into, From: q.groups(r), On: q.inPart(r), Delete: "TRUE"})
	}
	return append(remove, q.Insert(r.Into.Table, r.Columns, r.From))
}

// Replaced returns a query for the number of rows that r deletes.
func (q SQL) Replaced(r Replace) string {
	count := "SELECT COUNT(*)\nFROM " + q.Table(r.Into.Table) + " AS t"
	if len(r.By) == 0 {
		return count + Where(r.Where.On("t"))
	}
	return count + "\nJOIN " + q.groups(r) + " AS s ON " + q.inPart(r)("t")
}

func (q SQL) groups(r Replace) string {
	list := q.Refs("s", r.By)
	if r.Grain != 0 {
		list[0] = q.Trunc(list[0], r.By[0], r.Grain) + " AS " + q.Ref("", r.By[0])
	}
	return fmt.Sprintf("(SELECT DISTINCT %s FROM %s AS s)", strings.Join(list, ", "), r.From)
}

func (q SQL) inPart(r Replace) Filter {
	return r.Where.And(func(t string) string {
		if r.Grain == 0 {
			return q.Match(t, "s", r.By, r.NullSafe)
		}
		c := r.By[0]
		return And(q.equal(q.Trunc(q.Ref(t, c), c, r.Grain), q.Ref("s", c), c, r.NullSafe), q.Match(t, "s", r.By[1:], r.NullSafe))
	})
}

// replaceByMerge joins the old rows to one marker row for each group, and the
// new rows to nothing.
func (q SQL) replaceByMerge(r Replace) string {
	marker := make([]string, len(r.Columns))
	for i, c := range r.Columns {
		if marker[i] = "CAST(NULL AS " + c.Type + ")"; r.By.Has(c.Name) {
			marker[i] = q.Ref("s", c)
		}
	}
	markers := "SELECT " + strings.Join(marker, ", ") + ", 1"
	if len(r.By) > 0 {
		markers += " FROM " + q.groups(r) + " AS s"
	}
	// The 1 is made to depend on t so that the join has an equality to hash.
	one := fmt.Sprintf("CASE WHEN %[1]s IS NULL OR %[1]s IS NOT NULL THEN 1 END", q.Ref("t", r.Columns[0]))
	return q.mergeStatement(Merge{
		Into:   r.Into,
		From:   Subquery(fmt.Sprintf("SELECT %s, 0 AS _inc_marker FROM %s AS s\nUNION ALL\n%s", q.List("s", r.Columns), r.From, markers)),
		On:     always("s._inc_marker = " + one).And(q.inPart(r)),
		Delete: "s._inc_marker = 1",
		Insert: "s._inc_marker = 0",
		Values: q.Assign(r.Columns),
	})
}

// Lookup describes a search of a table for the key of each row of s.
type Lookup struct {
	In       Target
	Alias    string
	Key      Columns
	NullSafe bool
	Where    Filter // on the alias t, whatever Alias is

	// Probe asks for one index search for each row, where the engine can.
	Probe bool
}

// Lookup returns a LEFT JOIN clause. Beside the table's columns, the alias has
// _inc_found, which is NULL if there is no such row, and _inc_address if the
// table has row addresses.
func (q SQL) Lookup(l Lookup) string {
	rows := "SELECT t.*, 1 AS _inc_found"
	if l.In.Address != "" {
		rows += ", t." + l.In.Address + " AS _inc_address"
	}
	rows += " FROM " + q.Table(l.In.Table) + " AS t"
	if !l.Probe || !l.In.Indexed || !q.Traits.Lateral {
		return fmt.Sprintf("LEFT JOIN (%s WHERE %s) AS %s ON %s", rows, l.Where.On("t"), l.Alias, q.Match(l.Alias, "s", l.Key, l.NullSafe))
	}
	probe := rows + Where(q.Match("t", "s", l.Key, false), l.Where.On("t"))
	if l.NullSafe {
		// Only keys that hold a NULL take the slower search.
		var anyNull, same []string
		for _, c := range l.Key {
			anyNull = append(anyNull, q.Ref("s", c)+" IS NULL")
			same = append(same, fmt.Sprintf("(%[1]s = %[2]s OR %[1]s IS NULL AND %[2]s IS NULL)", q.Ref("t", c), q.Ref("s", c)))
		}
		probe += "\nUNION ALL\n" + rows + Where(Or(anyNull...), And(same...), l.Where.On("t"))
	}
	// OFFSET keeps the planner from turning the probes into a scan of the table.
	return fmt.Sprintf("LEFT JOIN LATERAL %s AS %s ON TRUE", Subquery(probe+"\nOFFSET 0"), l.Alias)
}
