package decide

import (
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/schema"
	"github.com/incremental/incremental/internal/workcol"
)

// workColumns is room for the columns that work tables have beyond the source's.
const workColumns = 16

// CheckSource checks the source's columns against the engine and the model.
func CheckSource(m Model, source dialect.Columns) error {
	var problems fault.List
	q := m.SQL
	limit := q.Traits.MaxColumns
	problems.If(limit > 0 && len(source) > limit-workColumns, "Source",
		"has %d columns, and a load on %s can have %d", len(source), q.Name, limit-workColumns)
	problems.Names("Source", source.Names())
	for _, c := range source {
		problems.Add("Source", q.CheckName(c.Name))
		problems.If(strings.HasPrefix(strings.ToLower(c.Name), workcol.Prefix), "Source",
			"the column %q starts with %s, which is reserved; rename it", c.Name, workcol.Prefix)
		name, repeated := q.RepeatedName(c, source)
		problems.If(repeated, "Source", "has two columns named %q; rename one", name)
	}
	find := func(field string, wanted []string) {
		_, err := source.Pick(wanted...)
		problems.Add(field, err)
	}
	find("Omit", m.Omit)
	find("Audit", m.Audit)
	for _, name := range m.Audit {
		problems.If(names.Has(slices.Concat(m.Spec.Key, m.Spec.Order, m.Spec.Group, m.Scope.Columns), name), "Audit",
			"%q is part of the key, the revision, the group or the scope, so it must be compared", name)
	}
	find("Scope", m.Scope.Columns)
	if m.Selector == nil {
		return problems.Err()
	}
	field := m.Selector.Name + "." + m.Selector.Field
	find(field, m.Selector.Columns)
	if cursor, ok := source.Find(m.Cursor); ok {
		problems.If(!q.Ordered(cursor), field,
			"%q is of type %s, which has no exact order; select it as an integer, a decimal, a time or text", cursor.Name, cursor.Type)
	}
	return problems.Err()
}

// CheckDiscovered is like CheckSource, for the columns that were found in maps. They leave out
// an omitted key that could not name a column, and may list the keys that a row lacks.
func CheckDiscovered(m Model, source dialect.Columns) error {
	m.Omit = nil
	return CheckSource(m, source.Without(dialect.Columns{{Name: workcol.Absent.String()}}))
}

// replacesTable reports whether the commit makes a new table, and not only new rows.
func replacesTable(m Model, f Facts, c Choice) bool {
	return !f.Exists() || m.Spec.Rebuilds && !c.Fresh() && len(m.Scope.Columns) == 0
}

// planColumns settles what becomes of the target's columns in a mode.
func planColumns(m Model, f Facts, c Choice) schema.Plan {
	var omitted dialect.Columns
	for _, name := range slices.Concat(m.Omit, f.Waiting) {
		if column, ok := f.Source.Find(name); ok {
			omitted = append(omitted, column)
		}
	}
	in := schema.Input{Source: f.Source.Without(omitted), Loaded: f.State.Columns, Target: f.Target.Columns, Needed: f.OthersColumns}
	for _, name := range m.Spec.Optional {
		if column, ok := f.Source.Find(name); ok {
			in.Optional = append(in.Optional, column)
		}
	}
	rules := m.OnChange
	if c.Mode == FullRefresh || m.Spec.Rebuilds {
		rules = schema.Rules{Add: true, Drop: true, Reset: true}
	}
	if len(m.Scope.Columns) > 0 { // other scopes still need the columns as they are
		rules.Drop, rules.Reset = false, false
	}
	if !replacesTable(m, f, c) {
		return schema.Compare(m.SQL, in, rules)
	}
	plan := schema.Compare(m.SQL, schema.Input{Source: in.Source, Target: in.Source}, rules)
	if f.Exists() {
		plan.Changes = schema.Compare(m.SQL, in, rules).Changes
	}
	return plan
}

// checkColumns refuses a plan that the model or the engine does not allow.
func checkColumns(m Model, f Facts, plan schema.Plan) error {
	q := m.SQL
	if refused := plan.Refused(); refused != "" {
		way := "set OnSchemaChange, list a new column in Omit, or run a FullRefresh"
		if m.OnChange != (schema.Rules{}) || m.RebuildOnChange {
			way = "convert the column in the source, or run a FullRefresh"
		}
		return fault.New(fault.ErrSchema, "the source's columns changed: %s; %s", refused, way)
	}
	if len(plan.Reset) > 0 && q.Traits.DDL != dialect.DDLRollsBack {
		return fault.New(fault.ErrUnsupported, "%s cannot change the type of %s atomically; drop the target to load it anew",
			q.Name, strings.Join(plan.Reset.Names(), ", "))
	}
	for _, c := range slices.Concat(plan.Widen, plan.Reset) {
		if have, _ := f.Target.Columns.Find(c.Name); !q.Retypable(have) {
			return fault.New(fault.ErrUnsupported, "%s cannot make %q %s and keep its default or NOT NULL; alter the column yourself, or convert it in the source",
				q.Name, c.Name, c.Type)
		}
	}
	if len(plan.Stored) == 0 {
		return fault.New(fault.ErrModel, "Source: none of its columns would be stored; check Omit and the target")
	}
	return nil
}
