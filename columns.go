package incremental

import (
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/schema"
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

// swaps reports whether the run replaces the table itself.
func (l *load) swaps() bool {
	return l.strategy.Rebuilds && !l.fresh && len(l.model.Scope) == 0
}

// planColumns settles what becomes of the target's columns. Those that are needed stay.
func (l *load) planColumns(needed ...dialect.Column) {
	omitted, _ := l.source.Pick(l.model.Omit...)
	in := schema.Input{Source: l.source.Without(omitted), Loaded: l.state.Columns, Target: l.target.Columns, Needed: needed}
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
	for _, c := range slices.Concat(l.columns.Widen, l.columns.Reset) {
		if have, _ := l.target.Columns.Find(c.Name); !l.q.Retypable(have) {
			return fault.New(ErrUnsupported, "%s cannot make %q %s and keep its default or NOT NULL; alter the column yourself, or convert it in the source",
				l.q.Name, c.Name, c.Type)
		}
	}
	if len(l.columns.Stored) == 0 {
		return fault.New(ErrModel, "Source: none of its columns would be stored; check Omit and the target")
	}
	return nil
}
