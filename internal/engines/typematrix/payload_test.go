package typematrix

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// tableWidth is how many types share a table, and so a load.
const tableWidth = 16

func TestRemotePayload(t *testing.T) {
	eachRoute(t, func(t *testing.T, p pair) {
		for _, kind := range targetKinds {
			if kind.sameEngine && !p.sameEngine() {
				continue
			}
			for _, r := range p.carryAll(kind) {
				for _, fault := range r.faults {
					t.Errorf("%v %s [%s] %s", p.route, kind.name, r.ddl, fault)
				}
			}
		}
	})
}

// result is what became of one type's values.
type result struct {
	ddl     string
	stored  string // the target column's type
	refused bool   // some were
	failed  bool   // a run did
	faults  []string
}

// carried has the results by route and target kind, which the docs' test needs too.
var carried sync.Map

func (p pair) carryAll(kind targetKind) (results []result) {
	name := p.String() + " " + kind.name
	if known, ok := carried.Load(name); ok {
		return known.([]result)
	}
	types := slices.DeleteFunc(slices.Clone(p.source.types), func(c columnType) bool { return !chosen(c.ddl) || kind.sameEngine && tagged(c) })
	for some := range slices.Chunk(types, tableWidth) {
		results = append(results, p.carry(kind, some)...)
	}
	carried.Store(name, results)
	return results
}

// tagged reports whether each value of a type has a type of its own, which text does not carry.
func tagged(c columnType) bool { return c.ddl == "variant" || strings.HasPrefix(c.ddl, "union(") }

// diagonal is a source table with a column for each type. Its first row is all NULL,
// and each other row has one value.
type diagonal struct {
	table   string
	columns []string
	types   []columnType
	ids     [][]int       // by type and value
	rows    map[int][]row // as the source reads them
}

const nullRow = 1

func (db database) diagonal(types []columnType) (d diagonal) {
	var columns []column
	for i, c := range types {
		d.columns = append(d.columns, fmt.Sprint("c", i))
		columns = append(columns, column{d.columns[i], c.ddl})
	}
	d.table, d.ids = db.create("s", columns...), make([][]int, len(types))
	id := nullRow
	db.insert(d.table, id, d.columns[0], "NULL")
	for i, c := range types {
		for _, literal := range c.values {
			id++
			db.insert(d.table, id, d.columns[i], literal)
			d.ids[i] = append(d.ids[i], id)
		}
	}
	d.types, d.rows = types, db.read(d.table)
	return d
}

// carry loads the types together. If that fails it loads each alone, and then each
// value alone, so that a failure names its cause.
func (p pair) carry(kind targetKind, types []columnType) (results []result) {
	d := p.from.diagonal(types)
	l := p.prepare(kind, d.table, "1 = 1", d.columns, types)
	err := l.run()
	switch {
	case err == nil:
		o := l.outcome()
		for i := range types {
			results = append(results, p.judge(kind, d, i, o, slices.Collect(maps.Keys(d.rows))))
		}
		return results
	case len(types) == 1:
		results = []result{p.carryValues(kind, d)}
	default:
		for i := range types {
			results = append(results, p.carry(kind, types[i:i+1])...)
		}
	}
	if !slices.ContainsFunc(results, func(r result) bool { return r.failed }) {
		results[0].failed = true
		results[0].faults = append(results[0].faults, fmt.Sprintf("a run of %d type(s) from here failed, though each part loads alone: %s", len(types), oneLine(err)))
	}
	return results
}

// carryValues loads each value of a table's one type alone.
func (p pair) carryValues(kind targetKind, d diagonal) result {
	all := result{ddl: d.types[0].ddl, stored: "?"}
	for index, id := range d.ids[0] {
		l := p.prepare(kind, d.table, fmt.Sprint("id = ", id), d.columns, d.types)
		if err := l.run(); err != nil {
			all.failed, all.faults = true, append(all.faults, d.types[0].literal(index)+": the run failed: "+oneLine(err))
			continue
		}
		r := p.judge(kind, d, 0, l.outcome(), []int{id})
		all.stored, all.refused, all.faults = r.stored, all.refused || r.refused, append(all.faults, r.faults...)
	}
	return all
}

// judge checks the column of one type, given the ids of the rows that were read.
func (p pair) judge(kind targetKind, d diagonal, typeIndex int, o outcome, ids []int) result {
	c, name := d.types[typeIndex], d.columns[typeIndex]
	r := result{ddl: c.ddl, stored: o.types[name]}
	slices.Sort(ids)
	for _, id := range ids {
		index := slices.Index(d.ids[typeIndex], id)
		if index < 0 && id != nullRow && len(o.arrived[id]) != 1 {
			continue // the row is another type's to report
		}
		if fault := o.fault(p.cell(kind, c, index, id, name, d.rows[id][0][name])); fault != "" {
			r.faults = append(r.faults, fmt.Sprintf("%s into %s: %s", c.literal(index), r.stored, fault))
		}
		r.refused = r.refused || len(o.refused[id]) > 0
	}
	r.faults = slices.Compact(r.faults) // a fault with NULL repeats in every row
	return r
}

// literal returns a value for a message. The index of NULL is -1.
func (c columnType) literal(index int) string {
	if index < 0 {
		return "NULL"
	}
	return fmt.Sprintf("%.60s", oneLine(c.values[index]))
}
