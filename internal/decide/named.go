package decide

import (
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// Expected returns what a model says of the columns of a source of maps. The guesses are
// for the columns that rows are selected by.
func Expected(m Model, f Facts, guesses map[string]dialect.Class) upload.Expected {
	s := m.Spec
	e := upload.Expected{
		Required: slices.Concat(s.Key, s.Order, s.Group, s.Only.Columns, m.Scope.Columns),
		Partial:  s.Partial, Omit: m.Omit, Others: slices.Concat(s.Optional, m.Audit, m.selected()),
		Key: s.Key, Ordered: slices.Clone(s.Order), Guesses: map[string]dialect.Class{}, Scope: m.Scope,
		Widens: m.OnChange.Add || m.RebuildOnChange || s.Rebuilds,
	}
	if limit := m.SQL.Traits.MaxColumns; limit > 0 {
		e.MaxColumns = limit - workColumns
	}
	if m.Cursor != "" {
		e.Ordered = append(e.Ordered, m.Cursor)
	}
	if s.Column != "" {
		e.Required = append(e.Required, s.Column)
	}
	if len(s.Key) == 0 {
		e.Required = append(e.Required, m.selected()...)
	}
	if !f.Exists() {
		e.Others = slices.Concat(e.Others, m.Layout.Partition, m.Layout.Cluster)
	}
	e.Required = slices.DeleteFunc(e.Required, func(name string) bool { return names.Has(s.Optional, name) })
	for _, name := range slices.Concat(s.Order, s.Group) {
		if names.Has(s.Optional, name) || s.Grain != 0 { // the time of a history, or of a partition
			e.Guesses[name] = dialect.Instant
		}
	}
	for _, marker := range markers(m.Strategy) {
		switch marker.Value.(type) {
		case nil, bool, string:
		default:
			e.Guesses[marker.Column] = dialect.Integer
		}
	}
	for name, class := range guesses {
		e.Guesses[name] = class
	}
	return e
}

// markers returns what marks a strategy's deletes. A column that no row has needs a type that
// its marker's value can be compared with.
func markers(s strategy.Strategy) []revision.Tombstone {
	switch s := s.(type) {
	case strategy.Merge:
		return []revision.Tombstone{s.Tombstone, s.Truncate}
	case *strategy.Merge:
		return markers(*s)
	case strategy.SCD2:
		return []revision.Tombstone{s.Tombstone}
	case *strategy.SCD2:
		return markers(*s)
	}
	return nil
}

// Shapeless returns the decision of a commit that has only its progress to store, because
// the source's columns are not known.
func Shapeless(m Model, r Request, f Facts, c Choice) Decision {
	load := strategy.Load{SQL: m.SQL.SQL, Target: f.Target, Fresh: c.Fresh(), Work: r.Work, Now: r.Now}
	load.Scope, _ = m.SQL.Filter(m.Scope, f.Target.Columns) // with no target, no row is looked for
	c.Columns.Stored = nil
	return Decision{Choice: c, Spec: m.Spec, Exists: f.Exists(), Occupied: f.Occupied, Meaning: MeaningOf(m), Load: load}
}
