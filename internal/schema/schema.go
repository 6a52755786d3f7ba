// Package schema compares a source's columns with those that the last run
// loaded, and plans what becomes of the target's.
package schema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

// Rules say what may be done about a change. The zero Rules allow nothing.
type Rules struct {
	Ignore bool // go on with the columns in common
	Add    bool // add columns and widen types
	Drop   bool // drop the columns that the source has lost
	Reset  bool // give a column any new type, because all rows are about to be replaced
}

// Input is what is compared.
type Input struct {
	Source   dialect.Columns // without those that the model omits
	Optional dialect.Columns // those of Source that the target need not have
	Loaded   dialect.Columns // the source columns of the last run; none if there was no run
	Target   dialect.Columns
	Needed   dialect.Columns // the columns that other models load, which are never dropped
}

// Change is one difference, and what is done about it.
type Change struct {
	Column   string
	From, To string // the types; "" where there is no such column
	Added    bool
	Removed  bool
	Action   string // "" if the rules allow nothing
}

func (c Change) String() string {
	switch {
	case c.Added:
		return fmt.Sprintf("%q is new", c.Column)
	case c.Removed:
		return fmt.Sprintf("%q is gone from the source", c.Column)
	default:
		return fmt.Sprintf("%q changed from %s to %s", c.Column, c.From, c.To)
	}
}

// Plan is the outcome of a comparison.
type Plan struct {
	Changes []Change

	// Stored maps the name of each source column that is loaded to the target's.
	Stored map[string]dialect.Column

	Target                  dialect.Columns // once it is altered
	Add, Widen, Reset, Drop dialect.Columns
	Unfilled                []string // columns that the stored rows lack
}

// Refused lists the changes that the rules do not allow, or is "".
func (p Plan) Refused() string {
	var refused []string
	for _, c := range p.Changes {
		if c.Action == "" {
			refused = append(refused, c.String())
		}
	}
	return strings.Join(refused, ", ")
}

// Compare plans an existing target's columns.
func Compare(q hostsql.SQL, in Input, rules Rules) Plan {
	p := Plan{Stored: map[string]dialect.Column{}, Target: slices.Clone(in.Target)}
	for _, c := range in.Source {
		t, exists := counterpart(in.Target, c, in.Source)
		old, loaded := counterpart(in.Loaded, c, in.Source)
		switch {
		case !exists && in.Optional.Has(c.Name) && !loaded, t.Generated:
		case !exists:
			p.add(c, rules)
		default:
			if !loaded && len(in.Loaded) > 0 {
				// Someone gave the target the column, so it is wanted under any rules.
				p.Changes = append(p.Changes, Change{Column: t.Name, To: c.Type, Added: true, Action: "loaded"})
				p.Unfilled = append(p.Unfilled, t.Name)
			}
			p.fit(q, t, c, loaded && !strings.EqualFold(old.Type, c.Type), rules)
		}
	}
	for _, old := range in.Loaded {
		_, kept := counterpart(in.Source, old, in.Loaded)
		if t, exists := counterpart(in.Target, old, in.Loaded); !kept && exists {
			_, needed := in.Needed.Find(t.Name)
			p.remove(t, needed, rules)
		}
	}
	return p
}

// counterpart finds the column of c's name. A match in another letter case does not
// count if it belongs to one of c's siblings, which has exactly that name.
func counterpart(columns dialect.Columns, c dialect.Column, siblings dialect.Columns) (dialect.Column, bool) {
	found, ok := columns.Find(c.Name)
	if !ok || found.Name != c.Name && siblings.Has(found.Name) {
		return dialect.Column{}, false
	}
	return found, true
}

func (p *Plan) add(c dialect.Column, rules Rules) {
	change := Change{Column: c.Name, To: c.Type, Added: true}
	switch {
	case rules.Add:
		change.Action = "added"
		p.Stored[c.Name] = c
		p.Add, p.Target, p.Unfilled = append(p.Add, c), append(p.Target, c), append(p.Unfilled, c.Name)
	case rules.Ignore:
		change.Action = "ignored"
	}
	p.Changes = append(p.Changes, change)
}

// fit decides the type of the target's column t, which takes the values of c.
func (p *Plan) fit(q hostsql.SQL, t, c dialect.Column, changed bool, rules Rules) {
	change := Change{Column: t.Name, From: t.Type, To: c.Type}
	switch wider, widens := q.Widen(t, c); {
	case q.Holds(t, c):
		changed = false
	case widens && rules.Add && (changed || !rules.Reset):
		t, changed, change.Action = wider, true, "widened to "+wider.Type
		p.Widen = append(p.Widen, t)
	case changed && rules.Reset:
		t, change.Action = c.Named(t.Name), "retyped"
		p.Reset = append(p.Reset, t)
	case rules.Add && !rules.Reset && rounds(q, t, c):
		changed = true // it should be widened and cannot be
	case rules.Ignore && !rules.Add:
		change.Action = "ignored"
	}
	if changed {
		p.Changes = append(p.Changes, change)
	}
	p.Stored[c.Name] = t
	p.Target[slices.Index(p.Target.Names(), t.Name)] = t
}

// rounds reports whether t is a number with fewer decimal places than c.
func rounds(q hostsql.SQL, t, c dialect.Column) bool {
	into, from := q.Type(t), q.Type(c)
	number := into.Class == dialect.Decimal || into.Class == dialect.Integer
	return !q.NativeNumbersOnly() && number && from.Class == dialect.Decimal && from.Scale > into.Scale
}

func (p *Plan) remove(t dialect.Column, needed bool, rules Rules) {
	change := Change{Column: t.Name, From: t.Type, Removed: true}
	switch {
	case rules.Drop && needed:
		change.Action = "kept for another model"
	case rules.Drop:
		change.Action = "dropped"
		p.Drop, p.Target = append(p.Drop, t), p.Target.Without(dialect.Columns{t})
	case rules.Ignore || rules.Add:
		change.Action = "kept"
	}
	p.Changes = append(p.Changes, change)
}
