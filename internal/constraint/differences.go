package constraint

import (
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/batch"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/strategy"
)

// The columns that the work tables have beyond the target's.
const (
	// colNumber tells the rows that change apart. It is negative for one that is deleted.
	colNumber workcol.Name = workcol.Prefix + "number"

	// colKept is 1 in a row of the copy that the strategy has not inserted.
	colKept workcol.Name = workcol.Prefix + "kept"

	colValue workcol.Name = workcol.Prefix + "value" // numbered, for the parts of a constraint
)

// Differences writes what a strategy would change, by way of a copy.
type Differences struct {
	q        hostsql.SQL
	load     strategy.Load
	key      dialect.Columns // identifies a row
	nullSafe bool
	written  dialect.Columns // those that an insert writes

	unique []Unique
	self   []ForeignKey

	touched string // a query for the target's rows that the strategy can touch
}

// Differences returns how to write a batch's verdicts. It returns nil if the
// strategy's own statements will do, or if the target's rows have no key.
func (s Set) Differences(q hostsql.SQL, d decide.Decision, v batch.Verdicts) *Differences {
	load := v.Batch.Load
	x := &Differences{
		q: q, load: load, key: d.KeyIndex().Columns, nullSafe: d.Spec.NullSafe, written: d.Create.Columns,
		self: s.Self,
	}
	x.unique = s.contested(x.key.Without(load.ScopeColumns), x.written)
	// A fresh start is how a target that has a key twice is repaired, and may retype an emptied one.
	keyed := d.Storage.Unique && !d.Swaps && (!d.Fresh() || !d.Occupied || s.enforces(x.key) && len(d.Columns.Reset) == 0)
	onlyAdds := !d.Occupied || !d.Fresh() && d.Spec.AddsOnly
	matters := len(s.Self) > 0 || !onlyAdds && (len(x.unique) > 0 || len(s.Children) > 0 && d.Reinserts())
	if !keyed || !matters {
		return nil
	}

	rows := d.InScope(load.Target.Table, q.Refs("t", load.Target.Columns)...)
	address := workcol.Address.As("t." + load.Target.Address)
	if key, _ := load.Stored.Pick(d.Spec.Key...); len(key) > 0 && !d.Removes() {
		keys := sqlb.Select{Distinct: true, Items: q.Keys("s", key), From: v.Summary.Verdicts + " AS s"}
		for i, c := range key {
			keys.Items[i] += " AS " + q.Ref("", c)
		}
		rows.From, rows.Joins, rows.Where = keys.Relation(q.SQL)+" AS s", []string{x.lookUp(key)}, []string{workcol.Found.Of("t") + " = 1"}
		address = workcol.Address.Of("t")
	}
	if load.Target.Address != "" {
		rows.Items = append(rows.Items, address)
	}
	x.touched = rows.SQL(q.SQL)
	return x
}

// lookUp returns the join of s to the target's rows t that have its key.
func (x *Differences) lookUp(key dialect.Columns) string {
	return x.q.Lookup(dialect.Lookup{In: x.load.Target, Alias: "t", Key: key, NullSafe: x.nullSafe, Where: x.load.Scope, Probe: x.load.Probe})
}

func (x *Differences) table(role string) dialect.Table {
	return x.load.Work.Named(x.load.Work.Name + "_" + role)
}

// The work tables.
func (x *Differences) copy() dialect.Table { return x.table("copy") }
func (x *Differences) oldRows() string     { return x.q.Table(x.table("old_rows")) } // updated or deleted
func (x *Differences) newRows() string     { return x.q.Table(x.table("new_rows")) } // updated or inserted

// Find returns the steps that make the strategy's writes on the copy, and on its side
// tables for good, and that then find the rows which differ.
func (x *Differences) Find(s strategy.Strategy, verdicts strategy.Summary) ([]strategy.Step, error) {
	q, load, columns := x.q, x.load, x.load.Target.Columns
	kept := q.Column(colKept.String(), dialect.Type{Class: dialect.Integer})
	steps := []strategy.Step{{Name: "copy", SQL: q.CreateWork(x.copy(), columns.With(kept)), Creates: x.copy()}}
	before := dialect.Subquery(x.touched)
	if load.Fresh {
		// A key with a NULL may be stored any number of times, and nothing refers to it.
		nullKey := func(alias string) string { return sqlb.AnyNull(q.Refs(alias, x.key)...) }
		steps = append(steps, strategy.Steps("clear", q.Delete(load.Target.Table, load.Scope.And(nullKey)))...)
	} else {
		var stash strategy.Step
		stash, before = load.Stash("before", x.touched)
		fill := sqlb.Select{Items: append(q.Refs("s", columns), "1"), From: before + " AS s"}
		steps = append(steps, stash, strategy.Step{Name: "copy", SQL: sqlb.Insert(q.SQL, x.copy(), columns.With(kept), fill.SQL(q.SQL))})
	}

	onCopy := load
	onCopy.Target = dialect.Target{Table: x.copy(), Columns: plain(columns)}
	w, err := s.Write(onCopy, verdicts)
	if err != nil {
		return nil, fault.InModel(err)
	}
	arrive, _ := load.Stash("new_rows", x.arriving().SQL(q.SQL))
	leave, _ := load.Stash("old_rows", x.leaving(before).SQL(q.SQL))
	return slices.Concat(steps, w.Steps, []strategy.Step{arrive, leave}), nil
}

// plain returns columns as a work table has them.
func plain(columns dialect.Columns) (copied dialect.Columns) {
	for _, c := range columns {
		copied = append(copied, c.Named(c.Name))
	}
	return copied
}

// updatable returns the columns in which a row that stays may change.
func (x *Differences) updatable() dialect.Columns {
	return slices.DeleteFunc(x.load.Target.Columns.Without(x.key), func(c dialect.Column) bool { return c.Generated })
}

// arriving returns the query for the rows of the copy that the target lacks, or has
// in another form. They are numbered, and kept, in the order of their keys.
func (x *Differences) arriving() sqlb.Select {
	q, key := x.q, x.q.Keys("s", x.key)
	rows := sqlb.Select{From: q.Table(x.copy()) + " AS s", Joins: []string{x.lookUp(x.key)}, OrderBy: key}
	differs := []string{workcol.Found.Of("t") + " IS NULL"}
	for _, c := range x.load.Target.Columns {
		value := q.Ref("s", c)
		if !x.written.Has(c.Name) { // a row that stays keeps what only the target has
			value = sqlb.If(colKept.Is(1), value, q.Ref("t", c))
		}
		rows.Items = append(rows.Items, value+" AS "+q.Ref("", c))
		if !c.Generated {
			differs = append(differs, q.Differ(q.Exact(value, c), q.Exact(q.Ref("t", c), c)))
		}
	}
	rows.Items = append(rows.Items, workcol.Found.As("COALESCE("+workcol.Found.Of("t")+", 0)"), colNumber.As(sqlb.Over("ROW_NUMBER()", nil, key...)))
	if x.load.Target.Address != "" {
		rows.Items = append(rows.Items, workcol.Address.Of("t"))
	}
	rows.Where = []string{dialect.Or(differs...)}
	return rows
}

// leaving returns the query for those of some target rows that the copy lacks, or has
// in another form.
func (x *Differences) leaving(before string) sqlb.Select {
	q := x.q
	// DISTINCT has an engine with no hash joins make an index for the relation.
	join := func(relation, alias, item string) string {
		keys := sqlb.Select{Distinct: true, Items: append(q.Refs("s", x.key), item), From: relation + " AS s"}
		return "LEFT JOIN " + keys.Relation(q.SQL) + " AS " + alias + " ON " + q.Match(alias, "s", x.key, x.nullSafe)
	}
	deleted := "-" + sqlb.Over("ROW_NUMBER()", nil, q.Keys("s", x.key)...)
	rows := sqlb.Extend(before, colNumber.As("COALESCE("+colNumber.Of("n")+", "+deleted+")"))
	rows.Joins = []string{join(q.Table(x.copy()), "c", workcol.Found.As("1")), join(x.newRows(), "n", colNumber.Ref())}
	rows.Where = []string{dialect.Or(workcol.Found.Of("c")+" IS NULL", colNumber.Of("n")+" IS NOT NULL")}
	return rows
}
