package upload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/watermark"
)

// Expected is what is known of the columns of maps before any is read.
type Expected struct {
	Declared dialect.Columns
	Target   dialect.Columns
	Loaded   dialect.Columns // by the last run

	// These are the columns that the model names. The source has each, even if no row does.
	Required []string // the target must store them
	Partial  []string // a row that lacks one leaves it as it was
	Omit     []string
	Others   []string

	Key, Ordered []string // those of them that identify rows, and that order them

	Guesses map[string]dialect.Class // for those that nothing gives a type; the default is text
	Scope   watermark.Selection      // a row that lacks one of its keys has the scope's value

	Widens     bool // the model lets the target's types widen
	MaxColumns int  // 0 for no limit
}

// Layout is the columns of some records, and how a record becomes a row of them.
type Layout struct {
	Columns dialect.Columns
	Fields  Fields

	// Waiting names the columns that have had no value, and are not to be stored. Untyped names
	// those of them that the target must store.
	Waiting, Untyped []string

	Warnings []outcome.Warning

	places  map[string]int // of each key that has a column
	fitters []fitter
	partial []partialColumn // if there are any, the last column lists those that a row lacks
}

// partialColumn is one of Expected.Partial, and its place in a row.
type partialColumn struct {
	name  string
	place int
}

// candidate is a name that may become a column, and the keys that spell it.
type candidate struct {
	name   string
	keys   []string
	values spread
	named  bool // by the model
}

// Layout chooses the columns of the records that p has seen.
func (p Profile) Layout(q hostsql.SQL, e Expected) (Layout, error) {
	candidates, err := p.candidates(q, e)
	if err != nil {
		return Layout{}, err
	}
	l := Layout{places: map[string]int{}}
	for _, c := range candidates {
		if err := l.add(q, e, c); err != nil {
			return Layout{}, err
		}
	}
	if e.MaxColumns > 0 && len(l.Columns) > e.MaxColumns {
		return Layout{}, fault.New(fault.ErrData, "the rows have %d keys, and a load on %s can have %d columns; %s", len(l.Columns), q.Name, e.MaxColumns, nestKeys)
	}
	for _, name := range e.Partial {
		if c, ok := l.Columns.Find(name); ok {
			l.partial = append(l.partial, partialColumn{name, slices.Index(l.Columns, c)})
		}
	}
	if len(l.partial) > 0 {
		list := q.NewColumn(workcol.Absent.String(), dialect.Type{Class: dialect.Text})
		l.Columns, l.Fields, l.Waiting = append(l.Columns, list), append(l.Fields, Field{Name: list.Name}), append(l.Waiting, list.Name)
	}
	return l, nil
}

// candidates lists the columns that were loaded before, the required and the declared ones, and
// then the others by name. Keys that differ only in case share one.
func (p Profile) candidates(q hostsql.SQL, e Expected) ([]*candidate, error) {
	var all []*candidate
	byName := map[string]*candidate{}
	find := func(name string) *candidate {
		// Only a target that has the name in several cases tells them apart.
		stored, exists := e.Target.Find(name)
		id := "~" + strings.ToLower(name)
		if exists {
			id, name = "="+stored.Name, stored.Name
		}
		if byName[id] == nil {
			byName[id] = &candidate{name: name}
			all = append(all, byName[id])
		}
		return byName[id]
	}
	for _, name := range e.Loaded.Names() {
		find(name)
	}
	for _, name := range e.Required {
		find(name).named = true
	}
	for _, name := range e.Declared.Names() {
		find(name)
	}
	settled := len(all)
	for _, name := range slices.Concat(e.Partial, e.Others, e.Omit) {
		if checkKey(q, name) == nil || !names.Has(e.Omit, name) {
			find(name).named = true
		}
	}
	// In reverse, so that a new column takes the spelling that is nearest to lower case.
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(p.keys))) {
		if err := checkKey(q, key); err == nil {
			c := find(key)
			c.keys = append(c.keys, key)
			c.values.add(*p.keys[key])
		} else if !names.Has(e.Omit, key) {
			return nil, err
		}
	}
	slices.SortFunc(all[settled:], func(a, b *candidate) int { return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name)) })
	return all, nil
}

// checkKey refuses a key that cannot name a column.
func checkKey(q hostsql.SQL, key string) error {
	const way = "rename or delete the key in the rows, or list it in Model.Omit"
	switch err := q.CheckName(key); {
	case key == "":
		return fault.New(fault.ErrData, "a row has an empty key, which cannot name a column; rename or delete it")
	case err != nil:
		return fault.New(fault.ErrData, "a key cannot name a column: %w (%s)", err, way)
	case strings.HasPrefix(strings.ToLower(key), workcol.Prefix):
		return fault.New(fault.ErrData, "the key %q starts with %s, which is reserved; %s", key, workcol.Prefix, way)
	}
	return nil
}

// add gives a candidate its column, unless it has no use for one yet.
func (l *Layout) add(q hostsql.SQL, e Expected, c *candidate) (err error) {
	declared, _ := e.Declared.Find(c.name)
	column, exists := e.Target.Find(c.name)
	_, loaded := e.Loaded.Find(c.name)
	required, fallback := names.Has(e.Required, c.name), e.scopeValue(c.name)
	c.values.see(fallback)
	waits := false
	switch {
	case declared.Type != "":
		column = declared
	case exists && (loaded || required || len(c.keys) > 0 || names.Has(e.Partial, c.name)):
		if e.Widens {
			column = c.values.widened(q, column)
		}
	case c.values.kinds != 0:
		if column, err = l.infer(q, e, c); err != nil {
			return err
		}
	case !c.named:
		return nil
	case exists:
		waits = true
	default:
		waits, column = true, q.NewColumn(c.name, dialect.Type{Class: e.guess(c.name)})
	}
	column.Collation = cmp.Or(declared.Collation, column.Collation)
	if column = column.Named(c.name); !exists {
		column.Name = q.FoldName(c.name)
	}
	if waits {
		l.Waiting = append(l.Waiting, column.Name)
	}
	if waits && required {
		l.Untyped = append(l.Untyped, c.name)
	}
	for _, key := range c.keys {
		l.places[key] = len(l.Columns)
	}
	f := newFitter(q, column, declared.Type != "")
	f.fallback, f.identifies = fallback, names.Has(e.Key, c.name) || names.Has(e.Ordered, c.name)
	l.Columns, l.Fields, l.fitters = append(l.Columns, column), append(l.Fields, Field{Name: c.name, Declared: declared}), append(l.fitters, f)
	return nil
}

// infer returns the column for a candidate that only its values give a type.
func (l *Layout) infer(q hostsql.SQL, e Expected, c *candidate) (dialect.Column, error) {
	const way = "convert them to one type, or declare the column"
	if names.Has(e.Key, c.name) || names.Has(e.Ordered, c.name) {
		c.values = c.values.asIdentifiers()
	}
	t, why := c.values.narrowest(q)
	switch {
	case why == "":
	case names.Has(e.Ordered, c.name):
		return dialect.Column{}, fault.New(fault.ErrData, "the key %q has %s, and as text they would not keep their order; %s", c.name, why, way)
	case c.values.kinds&bytesKind != 0:
		return dialect.Column{}, fault.New(fault.ErrData, "the key %q has %s, which no type holds; %s", c.name, why, way)
	case !names.Has(e.Omit, c.name):
		l.Warnings = append(l.Warnings, outcome.Warn(outcome.WarnAmbiguous, "the key %q has %s, so its column is text; for another type, %s", c.name, why, way)...)
	}
	return q.NewColumn(c.name, t), nil
}

func (e Expected) guess(name string) dialect.Class {
	for other, class := range e.Guesses {
		if strings.EqualFold(name, other) {
			return class
		}
	}
	return dialect.Text
}

// scopeValue returns the scope's value in a column, or nil.
func (e Expected) scopeValue(name string) any {
	i := slices.IndexFunc(e.Scope.Columns, func(c string) bool { return strings.EqualFold(c, name) })
	if i < 0 {
		return nil
	}
	v := e.Scope.Partitions[0].Values[i]
	if n, ok := v.Int(); ok {
		return n
	}
	switch v.Kind() {
	case watermark.KindInt, watermark.KindDecimal:
		return number(v.String())
	case watermark.KindTime:
		return v.Time()
	default:
		return v.String()
	}
}
