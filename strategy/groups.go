package strategy

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// grouped is a strategy that replaces whole groups of rows, with its columns found
// in a load.
type grouped struct {
	Load
	by    dialect.Columns
	grain watermark.Grain // cuts the first of by, if it is not zero
}

func byGroup(l Load, field string, names []string, grain watermark.Grain) (grouped, error) {
	var problems fault.List
	g := grouped{Load: l, by: pickStored(&problems, l, field, names...), grain: grain}
	if grain != 0 && len(g.by) > 0 {
		kind, _ := l.SQL.Kind(g.by[0])
		problems.If(kind != "" && !kind.Comparable(watermark.KindTime) || kind == watermark.KindDate && grain == watermark.Hour,
			field, "%q is of type %s, which has no %vs", g.by[0].Name, g.by[0].Type, grain)
	}
	return g, problems.Err()
}

// declared reports whether the selection names whole groups. They are then
// replaced whether or not they still have rows.
func (g grouped) declared() bool {
	named, err := g.Columns.Pick(g.Selection.Columns...)
	return g.Selection.Declared && err == nil && len(named.Without(g.by)) == 0
}

func (g grouped) classify() (Classification, error) {
	c := g.InsertAll()
	if g.declared() {
		var err error
		if c, err = classifySelected(g.Load); err != nil {
			return Classification{}, err
		}
	}
	if g.sliced() {
		var err error
		if c, err = g.classifySlices(); err != nil {
			return Classification{}, err
		}
	}
	c.Group, c.GroupTypes = g.SQL.Refs("s", g.by), g.by
	if g.grain != 0 {
		c.Group[0] = g.SQL.Trunc(c.Group[0], g.by[0], g.grain)
	}
	c.Tally = append(c.Tally, anyNull(g.SQL, g.by))
	return c, nil
}

func (g grouped) write(s Summary) (Writes, error) {
	if g.sliced() {
		return g.writeSlices(s)
	}
	return g.replace(s)
}

func (g grouped) replace(s Summary) (Writes, error) {
	switch {
	case !g.sliced() && g.declared() && (g.Selection.All() || len(g.Selection.Ranges)+len(g.Selection.Partitions) > 0):
		return replaceSelected(g.Load, s)
	case !s.Any(Is(revision.Inserted)):
		return Writes{}, nil
	}
	if err := g.checkSummary(s); err != nil {
		return Writes{}, err
	}
	part := dialect.Replace{Where: g.Scope, By: g.by, Grain: g.grain, NullSafe: s.Any(anyNull(g.SQL, g.by))}
	if s.Groups != nil {
		// Literals let the engine prune partitions, and use an index.
		selection, exact := g.selection(s.Groups)
		within, err := g.SQL.Filter(selection, g.by)
		if err != nil {
			return Writes{}, err
		}
		if part.Where = g.Scope.And(within); exact {
			part.By, part.Grain = nil, 0
		}
	}
	w := replacePart(g.Load, part, s)
	if g.grain != 0 {
		w.Guards = guardTextTimes(g.Load, g.by[0], part.Where, s)
	}
	return w, nil
}

func (g grouped) checkSummary(s Summary) error {
	for _, p := range s.Groups {
		if len(p.Values) != len(g.by) {
			return fault.New(fault.ErrModel, "Summary.Groups: %v does not have one value for each expression of Classification.Group", p.Values)
		}
	}
	return checkVerdicts(s)
}

// selection returns a selection that holds the groups, and whether it holds no more.
func (g grouped) selection(groups []watermark.Partition) (s watermark.Selection, exact bool) {
	if g.grain == 0 {
		return watermark.Selection{Columns: g.by.Names(), Partitions: groups}, true
	}
	s.Columns = g.by.Names()[:1]
	var ranges []watermark.Range
	for _, p := range groups {
		if p.Values[0].IsZero() {
			s.Nulls = new(watermark.IncludeNulls)
		} else {
			ranges = append(ranges, g.SQL.Grain(p.Values[0], g.by[0], g.grain))
		}
	}
	s.Ranges = s.Ranges.Add(ranges...)
	return s, len(g.by) == 1
}
