package incremental

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// answer fetches the facts that a selector asks for.
func (l *load) answer(ctx context.Context, p watermark.Probe) (_ []watermark.Partition, err error) {
	m := measure{step: "select", limit: p.Limit, cursor: p.Cursor}
	columns, field := l.source, l.selector.Name
	switch {
	case p.Target:
		m.from, m.where, columns = l.q.Table(l.target.Table), l.batch.Scope.On("s"), l.target.Columns
		field += ": in the target"
	case p.Query != "":
		m.from, field = dialect.Subquery(sqltext.Trim(p.Query)), field+".Changes"
		columns, err = catalog.Query(ctx, l.session, "arrivals", sqltext.Trim(p.Query))
	default:
		var query string
		query, m.args, err = l.model.Source.query(ctx, l, watermark.Selection{Declared: true})
		m.from = dialect.Subquery(query)
	}
	if err != nil {
		return nil, err
	}

	var problems fault.List
	pick := func(names ...string) dialect.Columns {
		picked, err := columns.Pick(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })...)
		problems.Add(field, err)
		return picked
	}
	m.groupBy(l.q, pick(p.Group...))
	m.max = pick(p.Max)
	key := pick(p.Key...)
	for _, c := range m.max {
		_, ordered := l.q.Kind(c)
		problems.If(!ordered, field, "%q is of type %s, which has no exact order", c.Name, c.Type)
	}
	for _, c := range m.types {
		problems.If(!hasLiterals(l.q, c), field, "%q is of type %s, which has no exact literals; select it as text", c.Name, c.Type)
	}
	if p.Cursor && !p.Target && len(m.max) > 0 {
		arrived, err := l.q.Filter(watermark.Selection{Columns: []string{p.Max}, Ranges: watermark.Ranges{p.Range}, Nulls: new(watermark.FailNulls)}, columns)
		problems.Add(field, err)
		m.where = arrived.On("s")
	}
	if err := problems.Err(); err != nil {
		return nil, err
	}

	switch {
	case p.Target && len(p.Group) == 0 && !l.q.Traits.Dynamic:
		m.bare = true
	case len(key) > 0:
		if m.from, err = l.trackGroups(ctx, m, key, p.Range.IsZero()); err != nil {
			return nil, err
		}
		m.where = ""
	}
	found, err := l.measure(ctx, m)
	if err == nil && p.Cursor && !p.Target && found.nulls > 0 {
		err = fault.New(ErrData, "%s: %s with no %s; fill it in", field, plural(found.nulls, "row"), p.Max)
	}
	l.noteFuture(found)
	if !p.Count {
		for i := range found.groups {
			found.groups[i].Rows = 0
		}
	}
	return found.groups, err
}

func hasLiterals(q hostsql.SQL, c dialect.Column) bool {
	return !slices.Contains([]dialect.Class{dialect.Float, dialect.Bytes, dialect.JSON, dialect.Nested}, q.Type(c).Class)
}

// trackGroups remembers every group that each key has been in. It returns the
// relation of the arrivals together with their keys' earlier groups. If all is
// true, the measure reads every arrival.
func (l *load) trackGroups(ctx context.Context, m measure, key dialect.Columns, all bool) (string, error) {
	q := l.q
	pairs := key.With(m.types...)
	kept := pairs.With(m.max...)
	changes, table := l.batch.Stash("changes", "SELECT "+q.List("s", kept)+"\nFROM "+m.from+" AS s"+dialect.Where(m.where))
	if err := l.session.Run(ctx, changes); err != nil {
		return "", err
	}
	side := l.side(l.model.Name, "groups", pairs)
	if l.batch.Scope != nil { // the arrivals need not have the scope's columns
		side = l.side(l.model.Name, "groups_"+l.store.ID()[:8], pairs)
		side.Columns = pairs
	}
	have, err := catalog.Table(ctx, l.session, "select", side.Table)
	if err != nil {
		return "", err
	}
	tracking := len(pairs.Without(have.Columns)) == 0
	if tracking {
		if tracking, err = l.session.Exists(ctx, "select", "SELECT 1 FROM "+q.Table(side.Table)+" AS g"); err != nil {
			return "", err
		}
	}
	seen := table
	if !tracking && !all { // the rows from before the mark may move too
		var step strategy.Step
		step, seen = l.batch.Stash("seen", "SELECT "+q.List("s", pairs)+"\nFROM "+m.from+" AS s")
		if err := l.session.Run(ctx, step); err != nil {
			return "", err
		}
	}
	l.tracked = func(ctx context.Context) error {
		if err := l.ensure(ctx, side, pairs); err != nil {
			return err
		}
		steps, err := l.appendTo("groups", strategy.Append{Key: pairs.Names(), NullSafe: true}, strategy.Load{
			Target: side, Batch: seen, Columns: pairs, Stored: pairs, Probe: true,
		})
		if err != nil {
			return err
		}
		return l.session.Run(ctx, steps...)
	}
	if !tracking {
		return table, nil
	}
	earlier := slices.Concat(q.Refs("g", pairs), q.Refs("s", kept[len(pairs):]))
	moved, movedTable := l.batch.Stash("moved", fmt.Sprintf("SELECT %s\nFROM %s AS s\nJOIN %s AS g ON %s",
		strings.Join(earlier, ", "), table, q.Table(side.Table), q.Match("g", "s", key, false)))
	return dialect.Subquery("SELECT * FROM " + table + "\nUNION ALL\nSELECT * FROM " + movedTable), l.session.Run(ctx, moved)
}
