package target

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/effect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/verify"
	"github.com/incremental/incremental/strategy"
)

// Rehearsal makes a strategy's writes on copies of the target and its side tables,
// for an engine that could not undo them.
type Rehearsal struct {
	Steps  []strategy.Step
	Target dialect.Table // the target's copy

	publish []strategy.Step // replace each table's rows by those of its copy
}

// MustRehearse reports whether the writes can be published only from copies:
// statement by statement, emptying a table and filling it must be one statement.
func (t Tables) MustRehearse() bool {
	return t.SQL.Traits.Commit == dialect.ByStatement && t.Decision.Fresh() && t.Decision.Occupied
}

// Rehearse plans a rehearsal of a strategy's writes.
func (t Tables) Rehearse(s strategy.Strategy, load strategy.Load, verdicts strategy.Summary) (Rehearsal, error) {
	q, d := t.SQL, t.Decision
	var r Rehearsal
	copyOf := func(role string, original dialect.Target) dialect.Target {
		table := load.Work.Named(load.Work.Name + "_copy_" + role)
		r.Steps = append(r.Steps, strategy.Step{Name: "rehearse", SQL: q.CreateWork(table, original.Columns), Creates: table})
		if !d.Fresh() {
			r.Steps = append(r.Steps, strategy.Steps("rehearse", q.Insert(table, original.Columns, d.InScope(original.Table, "*").Relation(q.SQL)))...)
		}
		return dialect.Target{Table: table, Columns: original.Columns}
	}
	publish := func(into dialect.Target, from dialect.Table, columns dialect.Columns) dialect.Replace {
		return dialect.Replace{Into: into, Where: load.Scope, From: q.Table(from), Columns: columns}
	}

	copies := load
	copies.Target, copies.Sides = copyOf("target", load.Target), map[string]dialect.Target{}
	r.Target = copies.Target.Table
	r.publish = verify.Steps("write", effect.Replace(q.SQL, publish(load.Target, r.Target, d.Create.Columns), effect.Size{}))
	for _, side := range d.Storage.Sides {
		original := load.Sides[side.Role]
		copies.Sides[side.Role] = copyOf(side.Role, original)
		// The order of its columns in the catalog is not known, so none is claimed.
		replace := publish(dialect.Target{Table: original.Table}, copies.Sides[side.Role].Table, original.Columns)
		r.publish = append(r.publish, strategy.Steps("write", q.Replace(replace)...)...)
	}
	w, err := s.Write(copies, verdicts)
	r.Steps = append(r.Steps, w.Steps...)
	return r, fault.InModel(err)
}
