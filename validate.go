package incremental

import (
	"reflect"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// validate finds all that can be wrong with a job before any I/O.
func (j *job) validate() error {
	var problems fault.List
	m := j.model
	j.checkTable(&problems, "Target", m.Target)
	if m.Quarantine != (Table{}) {
		j.checkTable(&problems, "Quarantine", m.Quarantine)
		problems.If(strings.EqualFold(m.Quarantine.Name, m.Target.Name) && (m.Quarantine.Schema == "" || m.Quarantine.Schema == m.Target.Schema),
			"Quarantine", "is the target; name another table")
	}
	var err error
	if problems.If(m.Source.source == nil, "Source", "give one, such as incremental.Query(...)"); m.Source.source != nil {
		j.origin, err = m.Source.describe()
		problems.Add("Source", err)
	}
	sound := !isNil(m.Strategy)
	if problems.If(!sound, "Strategy", "choose one, such as strategy.Merge{...}"); sound {
		j.strategy, err = m.Strategy.Spec()
		problems.Add("", err)
		sound = err == nil
	}
	if m.Select != nil && isNil(m.Select) {
		problems.If(true, "Select", "is a nil %T; leave it unset to read every row", m.Select)
		sound = false
	} else if m.Select != nil {
		j.selector, err = m.Select.Spec()
		problems.Add("", err)
		sound = sound && err == nil
	}
	if sound {
		j.checkPairing(&problems)
		j.checkOptions(&problems)
	}

	problems.Names("Omit", m.Omit)
	for _, name := range m.scope().Columns {
		problems.If(m.Scope[name].IsZero(), "Scope", "%q has no value", name)
		problems.Add("Scope", m.Scope[name].Validate())
	}
	for _, c := range m.Checks {
		problems.Add("Checks", c.validate())
	}
	checkLabel(&problems, "Name", m.Name)
	checkLabel(&problems, "RunID", j.runID)
	problems.If(m.OnSchemaChange < FailOnChange || m.OnSchemaChange > RebuildOnChange, "OnSchemaChange", "%d is not a SchemaPolicy", m.OnSchemaChange)
	problems.If(m.Refresh < RefreshIfSafe || m.Refresh > RefreshNever, "Refresh", "%d is not a RefreshPolicy", m.Refresh)
	problems.If(j.rows < 0, "CollectRows", "the limit cannot be negative")
	problems.If(m.Layout.Buckets < 0 || m.Layout.Buckets > 1024, "Layout.Buckets", "must be from 0 to 1,024")
	problems.If(len(m.Layout.Partition) == 0 && (m.Layout.Grain != 0 || m.Layout.Buckets != 0),
		"Layout.Partition", "name the columns that Grain or Buckets applies to")
	problems.If(m.Layout.Grain < 0 || m.Layout.Grain > watermark.Year, "Layout.Grain", "choose Hour, Day, Week, Month or Year")
	if err := problems.Err(); err != nil {
		return err
	}
	return j.checkSupport()
}

// isNil reports whether an interface is nil, or holds a nil pointer.
func isNil[T any](value T) bool {
	v := reflect.ValueOf(value)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

func (j *job) checkTable(problems *fault.List, field string, t Table) {
	problems.Add(field+".Name", j.q.CheckName(t.Name))
	problems.If(strings.HasPrefix(strings.ToLower(t.Name), "_incremental_"), field+".Name", "names that start with _incremental_ are reserved")
	if t.Schema != "" || t.Catalog != "" {
		problems.Add(field+".Schema", j.q.CheckName(t.Schema))
	}
	if t.Catalog != "" {
		problems.Add(field+".Catalog", j.q.CheckName(t.Catalog))
	}
}

// checkLabel checks optional text that the state stores.
func checkLabel(problems *fault.List, field, text string) {
	if text != "" {
		problems.Add(field, hostsql.For(dialect.Definition{Name: "the state", Traits: dialect.Traits{MaxName: 1024}}).CheckName(text))
	}
}

// within reports whether every name is among the others, in any letter case.
func within(names, others []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(others, func(other string) bool { return strings.EqualFold(name, other) })
	})
}

// checkPairing refuses a selector that could deliver part of what the strategy
// takes to be whole.
func (j *job) checkPairing(problems *fault.List) {
	if j.model.Select == nil {
		return
	}
	s, by := j.strategy, j.selector
	whole := within(by.Columns, slices.Concat(s.Group, j.model.scope().Columns))
	switch {
	case s.Unit == strategy.WholeTable:
		problems.If(true, "Select", "%s takes what it reads for the whole table, so a selector would lose the other rows; remove it", s.Name)
	case len(s.Only.Columns) > 0:
		problems.If(true, "Select", "%s names its partitions already; remove the selector, or its Values", s.Name)
	case s.Unit != strategy.EachRow && !whole && !s.WholeGroups:
		problems.If(true, "Select", "%s on %s can deliver part of a value of %s, and %s would lose the rest; "+
			"select on those columns, use watermark.Affected or, where the strategy has it, set WholeGroups",
			by.Name, strings.Join(by.Columns, ", "), strings.Join(s.Group, ", "), s.Name)
	case by.Regroups && s.AddsOnly:
		problems.If(true, "Select", "%s recomputes groups, and %s would keep their old rows too; use DeleteInsert", by.Name, s.Name)
	}
}

func (j *job) checkOptions(problems *fault.List) {
	s := j.strategy
	problems.If(j.refresh && len(s.Only.Columns) > 0, "FullRefresh", "would keep only the partitions that %s names; remove its Values", s.Name)
	if j.window == nil {
		return
	}
	problems.Add("Window", j.window.Validate())
	problems.If(j.refresh, "Window", "a full refresh would lose the rows outside the window; use one or the other")
	switch {
	case s.Unit == strategy.WholeTable:
		problems.If(true, "Window", "%s takes what it reads for the whole table, and would lose the rows outside the window", s.Name)
	case len(s.Only.Columns) > 0:
		problems.If(true, "Window", "%s names its partitions already", s.Name)
	case j.model.Select == nil && s.Column == "":
		problems.If(true, "Window", "there is no column to bound; give the model a selector")
	}
}

// checkSupport refuses what the engine cannot do.
func (j *job) checkSupport() error {
	t, layout := j.q.Traits, j.model.Layout
	var field, lacks string
	switch {
	case j.selector.Writers && j.q.Writers() == "":
		field, lacks = j.selector.Name+".CommitSafe", "way to list the transactions in flight; use a Lookback and Reconcile"
	case len(layout.Partition) > 0 && t.Partitions == dialect.NoPartitions:
		field, lacks = "Layout.Partition", "partitions"
	case layout.Grain != 0 && t.Partitions != dialect.ValuePartitions:
		field, lacks = "Layout.Grain", "partitions by time that it manages itself; create the target yourself"
	case layout.Buckets != 0 && t.Partitions != dialect.HashPartitions:
		field, lacks = "Layout.Buckets", "hash partitions"
	case len(layout.Cluster) > 0 && !t.Clusters:
		field, lacks = "Layout.Cluster", "clustering"
	case len(layout.Indexes) > 0 && !t.Indexes:
		field, lacks = "Layout.Indexes", "indexes that a load can use"
	default:
		return nil
	}
	return fault.New(ErrUnsupported, "%s: %s has no %s", field, j.q.Name, lacks)
}
