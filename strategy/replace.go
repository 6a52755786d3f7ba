package strategy

import (
	"cmp"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// replace returns the writes that put the inserted rows in place of a part of
// the target. The part need only have its bounds set.
func (l Load) replace(part dialect.Replace, s Summary) Writes {
	part.Into, part.Columns, part.From = l.Target, l.Stored, s.Rows(revision.Inserted)
	if l.Fresh && l.SQL.Traits.Commit != dialect.ByStatement {
		return Writes{Steps: Steps("write", l.SQL.Insert(l.Target.Table, part.Columns, part.From))}
	}
	w := Writes{Steps: Steps("write", l.SQL.Replace(part)...)}
	if !l.Fresh {
		w.Removed = l.SQL.Replaced(part)
	}
	return w
}

// classifySelected classifies for a strategy that replaces all that was read.
func (l Load) classifySelected() (Classification, error) {
	within, err := l.SQL.Filter(l.Selection, l.Stored)
	invalid := l.rules()
	if within != nil {
		invalid = append(invalid, rule{outside(within), "in the target's types, the row falls outside what is replaced; give the target the source's precision"})
	}
	return l.insertAll(invalid), err
}

func (l Load) replaceSelected(s Summary) (Writes, error) {
	read, err := l.selected()
	w := l.replace(dialect.Replace{Where: read}, s)
	if r := l.Selection.Ranges; err == nil && len(r) > 0 && cmp.Or(r[0].From, r[0].To).Kind().Comparable(watermark.KindTime) {
		c, _ := l.Stored.Find(l.Selection.Columns[0])
		w.Guards = l.unreadableTimes(c, read, s)
	}
	return w, err
}

// grouped is a strategy that replaces whole groups of rows.
type grouped struct {
	Load
	by    dialect.Columns
	grain watermark.Grain
}

func byGroup(l Load, field string, names []string, grain watermark.Grain) (grouped, error) {
	var problems fault.List
	g := grouped{Load: l, by: l.pickStored(&problems, field, names...), grain: grain}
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

func (g grouped) classify() (c Classification, err error) {
	c = g.InsertAll()
	if g.declared() {
		c, err = g.classifySelected()
	}
	c.Group, c.GroupTypes = g.SQL.Refs("s", g.by), g.by
	if g.grain != 0 {
		c.Group[0] = g.SQL.Trunc(c.Group[0], g.by[0], g.grain)
	}
	c.Tally = append(c.Tally, g.anyNull(g.by))
	return c, err
}

func (g grouped) write(s Summary) (Writes, error) {
	switch {
	case g.declared() && (g.Selection.All() || len(g.Selection.Ranges)+len(g.Selection.Partitions) > 0):
		return g.replaceSelected(s)
	case !s.Any(Is(revision.Inserted)):
		return Writes{}, nil
	}
	part := dialect.Replace{Where: g.Scope, By: g.by, Grain: g.grain, NullSafe: s.Any(g.anyNull(g.by))}
	if s.Groups != nil {
		// Literals let the engine prune partitions, and use an index.
		named, exact := g.name(s.Groups)
		within, err := g.SQL.Filter(named, g.by)
		if err != nil {
			return Writes{}, err
		}
		if part.Where = g.Scope.And(within); exact {
			part.By, part.Grain = nil, 0
		}
	}
	w := g.replace(part, s)
	if g.grain != 0 {
		w.Guards = g.unreadableTimes(g.by[0], part.Where, s)
	}
	return w, nil
}

// name returns a selection that holds the groups, and whether it holds no more.
func (g grouped) name(groups []watermark.Partition) (watermark.Selection, bool) {
	if g.grain == 0 {
		return watermark.Selection{Columns: g.by.Names(), Partitions: groups}, true
	}
	named := watermark.Selection{Columns: g.by.Names()[:1]}
	var ranges []watermark.Range
	for _, p := range groups {
		if p.Values[0].IsZero() {
			named.Nulls = new(watermark.IncludeNulls)
		} else {
			ranges = append(ranges, g.SQL.Grain(p.Values[0], g.by[0], g.grain))
		}
	}
	named.Ranges = named.Ranges.Add(ranges...)
	return named, len(g.by) == 1
}

// unreadableTimes guards against times, kept as text, that lie in no range. Such
// rows would be inserted by every run, and deleted by any.
func (l Load) unreadableTimes(c dialect.Column, replaced dialect.Filter, s Summary) []Guard {
	if !l.SQL.Traits.Dynamic {
		return nil
	}
	ref := l.SQL.Ref("s", c)
	guard := func(from string, within dialect.Filter, message string) Guard {
		return Guard{
			Key: dialect.Columns{c}, Message: message,
			Query: fmt.Sprintf("SELECT %s FROM %s AS s%s", ref, from, dialect.Where(within.On("s"), l.SQL.Invalid(ref, dialect.Column{Type: "timestamp"}))),
		}
	}
	guards := []Guard{guard(s.Rows(revision.Inserted), nil, "the value is not "+l.readableTime()+"; convert it in the source")}
	if !l.Fresh {
		guards = append(guards, guard(l.SQL.Table(l.Target.Table), replaced, "the stored value is not "+l.readableTime()+"; convert it in the target, or run a FullRefresh"))
	}
	return guards
}

func first(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return names[0]
}
