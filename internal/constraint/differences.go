package constraint

import (
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/batch"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/effect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/verify"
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

	unique      []Unique
	self        []ForeignKey
	constrained bool // by those, or by other tables' foreign keys

	touched   string // a query for the target's rows that the strategy can touch
	keys      string // a relation with their keys, or "" if they are all of the scope
	reinserts bool   // the strategy may delete a row of the copy, and insert it again
}

// ForLoad returns how to write a batch's verdicts. It returns nil if the strategy's own
// statements will do, or if the target's rows have no key. A load that may truncate has
// to look beyond the batch's keys only if it does.
func (s Set) ForLoad(q hostsql.SQL, d decide.Decision, v batch.Verdicts, truncates bool) *Differences {
	keys := v.Summary.Verdicts
	if len(d.Spec.Key) == 0 || d.Removes() && (truncates || !d.Spec.Truncates || d.Fresh()) {
		keys = ""
	}
	x := s.differences(q, d, v.Batch.Load, keys)
	// A fresh start is how a target that has a key twice is repaired, and may retype an emptied one.
	keyed := d.Storage.Unique && !d.Swaps && (!d.Fresh() || !d.Occupied || s.enforces(x.key) && len(d.Columns.Reset) == 0)
	onlyAdds := !d.Occupied || !d.Fresh() && d.Spec.AddsOnly
	x.constrained = len(s.Self) > 0 || !onlyAdds && (len(x.unique) > 0 || len(s.Children) > 0 && d.Reinserts())
	// In a refresh, triggers and replicas must not see a row that stays deleted.
	if !keyed || !x.constrained && (!d.Fresh() || !d.Occupied) {
		return nil
	}
	return x
}

// ForRepair is like ForLoad, for writes to the rows with the keys in a relation, none of
// which holds a NULL.
func (s Set) ForRepair(q hostsql.SQL, d decide.Decision, load strategy.Load, keys string) *Differences {
	x := s.differences(q, d, load, keys)
	x.constrained = len(s.Self)+len(x.unique) > 0
	if len(d.Spec.Key) == 0 || !d.Storage.Unique || !s.enforces(x.key) || !x.constrained {
		return nil
	}
	return x
}

// differences describes writes to the rows with the keys in a relation or, if that is "",
// to any of the scope.
func (s Set) differences(q hostsql.SQL, d decide.Decision, load strategy.Load, keys string) *Differences {
	x := &Differences{
		q: q, load: load, key: d.KeyIndex().Columns, nullSafe: d.Spec.NullSafe, written: d.Create.Columns,
		self: s.Self, keys: keys, reinserts: d.Reinserts(),
	}
	x.unique = s.contested(x.key.Without(load.ScopeColumns), x.written)
	rows := d.InScope(load.Target.Table, q.Refs("t", load.Target.Columns)...)
	address := workcol.Address.As("t." + load.Target.Address)
	if key, _ := load.Stored.Pick(d.Spec.Key...); keys != "" {
		distinct := sqlb.Select{Distinct: true, Items: q.Keys("s", key), From: keys + " AS s"}
		for i, c := range key {
			distinct.Items[i] += " AS " + q.Ref("", c)
		}
		rows.From, rows.Joins, rows.Where = distinct.Relation(q.SQL)+" AS s", []string{x.lookUp(key)}, []string{workcol.Found.Of("t") + " = 1"}
		address = workcol.Address.Of("t")
	}
	if load.Target.Address != "" {
		rows.Items = append(rows.Items, address)
	}
	x.touched = rows.SQL(q.SQL)
	return x
}

// Keys returns a relation with the keys of the rows that are copied, which other writers
// must be kept off. It is "" if all of the scope is.
func (x *Differences) Keys() string { return x.keys }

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

// Find returns the steps that make some writes on the copy, and on the side tables for
// good, and that then find the rows which differ. The function is given the copy.
func (x *Differences) Find(write func(dialect.Target) ([]strategy.Step, error)) ([]strategy.Step, error) {
	q, load, columns := x.q, x.load, x.load.Target.Columns
	kept := q.Column(colKept.String(), dialect.Type{Class: dialect.Integer})
	steps := []strategy.Step{{Name: "copy", SQL: q.CreateWork(x.copy(), columns.With(kept)), Creates: x.copy()}}
	before := dialect.Subquery(x.touched)
	if load.Fresh {
		// A key with a NULL may be stored any number of times, and nothing refers to it.
		nullKey := func(alias string) string { return sqlb.AnyNull(q.Refs(alias, x.key)...) }
		steps = append(steps, verify.Steps("clear", effect.Delete(q.SQL, load.Target, load.Scope.And(nullKey)))...)
	} else {
		var stash strategy.Step
		stash, before = load.Stash("before", x.touched)
		fill := sqlb.Select{Items: append(q.Refs("s", columns), "1"), From: before + " AS s"}
		steps = append(steps, stash, strategy.Step{Name: "copy", SQL: sqlb.Insert(q.SQL, x.copy(), columns.With(kept), fill.SQL(q.SQL))})
	}

	writes, err := write(dialect.Target{Table: x.copy(), Columns: plain(columns)})
	if err != nil {
		return nil, fault.InModel(err)
	}
	arrive, _ := load.Stash("new_rows", x.arriving().SQL(q.SQL))
	leave, _ := load.Stash("old_rows", x.leaving(before).SQL(q.SQL))
	return slices.Concat(steps, writes, []strategy.Step{arrive, leave}), nil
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
	fixed := x.key.Without(sqlb.Respellable(x.q.SQL, x.key))
	return slices.DeleteFunc(x.load.Target.Columns.Without(fixed), func(c dialect.Column) bool { return c.Generated })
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
	found := "COALESCE(" + workcol.Found.Of("t") + ", 0)"
	if x.load.Shared && !x.reinserts { // another writer's new row must make the insert fail, and not be overwritten
		found = sqlb.If(colKept.Is(1), found, "0")
	}
	rows.Items = append(rows.Items, workcol.Found.As(found), colNumber.As(sqlb.Over("ROW_NUMBER()", nil, key...)))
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
