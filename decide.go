package incremental

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/schema"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
)

// workColumns is room for the columns that work tables have beyond the source's.
const workColumns = 16

// checkSource checks the source's columns against the engine and the model.
func (l *load) checkSource() error {
	var problems fault.List
	limit := l.q.Traits.MaxColumns
	problems.If(limit > 0 && len(l.source) > limit-workColumns, "Source",
		"has %d columns, and a load on %s can have %d", len(l.source), l.q.Name, limit-workColumns)
	problems.Names("Source", l.source.Names())
	for _, c := range l.source {
		problems.Add("Source", l.q.CheckName(c.Name))
		problems.If(strings.HasPrefix(strings.ToLower(c.Name), "_inc_"), "Source", "the column %q starts with _inc_, which is reserved; rename it", c.Name)
		// SQLite numbers a repeated name, where other engines refuse it.
		if name, number, ok := strings.Cut(c.Name, ":"); ok && number == "1" && l.q.Traits.Dynamic {
			_, repeated := l.source.Find(name)
			problems.If(repeated, "Source", "has two columns named %q; rename one", name)
		}
	}
	for _, named := range []struct {
		field string
		names []string
	}{{"Omit", l.model.Omit}, {"Scope", l.model.scope().Columns}, {l.selector.Name + "." + l.selector.Field, l.selector.Columns}} {
		_, err := l.source.Pick(named.names...)
		problems.Add(named.field, err)
	}
	if cursor, ok := l.cursor(); ok {
		_, ordered := l.q.Kind(cursor)
		problems.If(!ordered, l.selector.Name+"."+l.selector.Field,
			"%q is of type %s, which has no exact order; select it as an integer, a decimal, a time or text", cursor.Name, cursor.Type)
	}
	return problems.Err()
}

// decide settles the mode, the columns and the storage. It needs no database
// beyond asking whether another model shares the target.
func (l *load) decide(ctx context.Context) error {
	reason, err := l.chooseMode(ctx)
	if err != nil {
		return err
	}
	l.planColumns()
	if refused := l.columns.Refused(); refused != "" && l.model.OnSchemaChange == RebuildOnChange && l.window == nil && l.report.Commits == 0 {
		l.mode, l.fresh, l.adopt = ModeFullRefresh, true, false
		reason = "the schema policy rebuilds on a change: " + refused
		l.planColumns()
	}
	if l.report.Commits == 0 {
		l.report.Mode, l.report.Reason = l.mode, reason
	}
	for _, c := range l.columns.Changes {
		if change := (SchemaChange{c.Column, c.From, c.To, cmp.Or(c.Action, "refused")}); !slices.Contains(l.report.Schema, change) {
			l.report.Schema = append(l.report.Schema, change)
		}
	}
	for _, check := range []func() error{l.checkRefresh, l.checkColumns, l.describeBatch, l.checkMeaning} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) chooseMode(ctx context.Context) (reason string, err error) {
	loaded := len(l.state.Columns) > 0
	l.mode, l.fresh = ModeInitial, true
	switch {
	case !l.exists() && loaded:
		return "the target was dropped", nil
	case !l.exists():
		return "the target does not exist", nil
	case l.refresh && l.report.Commits == 0:
		l.mode = ModeFullRefresh
		return "a full refresh was asked for", nil
	case !l.occupied && l.state.HasRows:
		return "the target was emptied", nil
	case !l.occupied && !loaded:
		return "the target is empty", nil
	}
	l.mode, l.fresh = ModeIncremental, false
	switch {
	case loaded && l.window != nil:
		return "a window was asked for", nil
	case loaded:
		return "the target has been loaded before", nil
	case !l.state.Progress.Mark.IsZero() || l.state.Selector != "":
		return "the target is adopted from where its mark was set", nil
	case l.store == nil:
		return "the target exists", nil
	}
	// Another model's rows say nothing of this one's progress.
	if shared, err := l.store.Shared(ctx); shared || err != nil {
		return "the target is shared, and this model has not loaded it before", err
	}
	l.adopt = true
	return "the target has rows and no state, so it is adopted", nil
}

// swaps reports whether the run replaces the table itself.
func (l *load) swaps() bool {
	return l.strategy.Rebuilds && !l.fresh && len(l.model.Scope) == 0
}

func (l *load) planColumns() {
	omitted, _ := l.source.Pick(l.model.Omit...)
	in := schema.Input{Source: l.source.Without(omitted), Loaded: l.state.Columns, Target: l.target.Columns}
	for _, name := range l.strategy.Optional {
		if c, ok := l.source.Find(name); ok {
			in.Optional = append(in.Optional, c)
		}
	}
	policy := l.model.OnSchemaChange
	rules := schema.Rules{Ignore: policy == IgnoreChanges, Add: policy == AppendNewColumns || policy == SyncAllColumns, Drop: policy == SyncAllColumns}
	if l.mode == ModeFullRefresh || l.strategy.Rebuilds {
		rules = schema.Rules{Add: true, Drop: true, Reset: true}
	}
	if len(l.model.Scope) > 0 { // other scopes still need the columns as they are
		rules.Drop, rules.Reset = false, false
	}
	l.columns = schema.Compare(l.q, in, rules)
	if !l.exists() || l.swaps() {
		changes := l.columns.Changes
		l.columns = schema.Compare(l.q, schema.Input{Source: in.Source, Target: in.Source}, rules)
		if l.exists() {
			l.columns.Changes = changes
		}
	}
}

func (l *load) checkRefresh() error {
	if l.mode != ModeFullRefresh && !l.refresh || l.model.Refresh == RefreshAllowed || !l.exists() {
		return nil
	}
	why := "Refresh is RefreshNever"
	switch {
	case l.model.Refresh == RefreshNever:
	case l.strategy.Protected:
		why = l.strategy.Name + " keeps history that the source may not have"
	case l.origin.fromGo:
		why = "a source in Go may not give every row again"
	default:
		return nil
	}
	return fault.New(ErrProtected, "a full refresh is refused because %s (%s); set Refresh to RefreshAllowed if you mean it", why, l.report.Reason)
}

func (l *load) checkColumns() error {
	if refused := l.columns.Refused(); refused != "" {
		way := "set OnSchemaChange, list a new column in Omit, or run a FullRefresh"
		if l.model.OnSchemaChange != FailOnChange {
			way = "convert the column in the source, or run a FullRefresh"
		}
		return fault.New(ErrSchema, "the source's columns changed: %s; %s", refused, way)
	}
	if len(l.columns.Reset) > 0 && l.q.Traits.DDL != dialect.DDLRollsBack {
		return fault.New(ErrUnsupported, "%s cannot change the type of %s atomically; drop the target to load it anew",
			l.q.Name, strings.Join(l.columns.Reset.Names(), ", "))
	}
	if len(l.columns.Stored) == 0 {
		return fault.New(ErrModel, "Source: none of its columns would be stored; check Omit and the target")
	}
	return nil
}

// describeBatch tells the strategy of the columns, and asks what it must store.
func (l *load) describeBatch() (err error) {
	b := &l.batch
	b.Fresh, b.Now, b.Target = l.fresh, l.now, l.target
	if l.exists() {
		b.Target.Columns = l.columns.Target
	}
	for _, c := range l.source {
		stored, ok := l.columns.Stored[c.Name]
		if ok {
			c = stored
			b.Stored = append(b.Stored, c)
		}
		b.Columns = append(b.Columns, c)
		if _, old := l.state.Unfilled[c.Name]; ok && !l.fresh && (old || slices.Contains(l.columns.Unfilled, c.Name)) {
			b.Unfilled = append(b.Unfilled, c)
		}
	}

	var problems fault.List
	b.ScopeColumns, err = b.Stored.Pick(l.model.scope().Columns...)
	if err == nil {
		b.Scope, err = l.q.Filter(l.model.scope(), b.Stored)
	}
	problems.Add("Scope", err)
	l.storage, err = l.model.Strategy.Storage(*b)
	problems.Add("", err)
	if len(l.storage.Index) == 0 && len(l.selector.Columns) > 0 {
		// Rows with no key are found by what selects them.
		l.storage.Index, err = b.Stored.Pick(l.selector.Columns...)
		problems.If(err != nil, "Omit", "with no key, the target must store %s", strings.Join(l.selector.Columns, ", "))
		for _, c := range l.storage.Index {
			original, _ := l.source.Find(c.Name)
			problems.If(!l.q.Holds(c, original), "Target", "%q is of type %s, which does not hold the source's %s exactly, "+
				"so rows that are read again cannot be found; convert it in the source", c.Name, c.Type, original.Type)
		}
	}
	for _, c := range l.storage.Columns {
		problems.Add(l.strategy.Name, l.q.CheckName(c.Name))
	}
	problems.Add("", l.checkChecks())
	_, err = l.create()
	problems.Add("", err)
	if err := problems.Err(); err != nil {
		return err
	}

	missing := l.storage.Columns.Without(b.Target.Columns)
	switch {
	case !l.exists() || l.swaps():
		b.Target.Columns = b.Stored.With(l.storage.Columns...)
	case len(missing) > 0 && !l.fresh:
		return fault.New(ErrSchema, "the target has no column %s, which %s needs; add it, or name the one that it has",
			strings.Join(missing.Names(), ", "), l.strategy.Name)
	default:
		l.columns.Add, b.Target.Columns = append(l.columns.Add, missing...), b.Target.Columns.With(missing...)
	}
	b.Sides = map[string]dialect.Target{}
	for _, side := range l.storage.Sides {
		b.Sides[side.Role] = l.side(side.Role, side.Columns)
	}
	return nil
}

// side describes one of the model's side tables as it ought to be.
func (l *load) side(role string, columns dialect.Columns) dialect.Target {
	table := state.Side(l.q, l.target.Table, l.model.Name, role)
	return dialect.Target{Table: table, Columns: l.batch.ScopeColumns.With(columns...), Indexed: true}
}

// meaning returns the parts of the state that say what stored rows mean.
func (l *load) meaning() (key, order, selector, definition string) {
	list := func(names ...string) string { return strings.ToLower(strings.Join(names, ", ")) }
	if l.model.Select != nil {
		selector = l.selector.Name + " on " + list(l.selector.Columns...)
	}
	if !within([]string{l.selector.Cursor}, append([]string{""}, l.selector.Columns...)) {
		selector += " by " + list(l.selector.Cursor)
	}
	sorted := slices.SortedFunc(slices.Values(l.strategy.Key), func(a, b string) int { return cmp.Compare(list(a), list(b)) })
	return list(sorted...), list(l.strategy.Order...), selector, digest.Of(l.origin.definition)
}

// checkMeaning compares the model with the one that wrote the stored rows.
func (l *load) checkMeaning() error {
	if l.fresh || l.strategy.Unit == strategy.WholeTable && !l.strategy.Protected {
		return nil
	}
	key, order, selector, definition := l.meaning()
	var changed []string
	for _, part := range [][3]string{{"key", l.state.Key, key}, {"revision", l.state.Order, order}, {"selector", l.state.Selector, selector}} {
		if part[1] != "" && part[2] != "" && part[1] != part[2] {
			changed = append(changed, fmt.Sprintf("the %s changed from (%s) to (%s)", part[0], part[1], part[2]))
		}
	}
	switch redefined := l.state.Definition != "" && l.state.Definition != definition; {
	case len(changed) > 0:
		return fault.New(ErrSchema, "%s; change it back, or run a FullRefresh", strings.Join(changed, ", and "))
	case redefined && l.model.StrictSource:
		return fault.New(ErrSchema, "the source's query changed, and StrictSource is set; change it back, or run a FullRefresh")
	case redefined:
		l.report.warn(WarnRedefined, "the source's query changed; rows loaded before keep their old meaning until a backfill or a FullRefresh")
	}
	return nil
}
