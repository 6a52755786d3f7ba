package typematrix

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

var exhaustive = os.Getenv("INCREMENTAL_FULL") != ""

// longestKey leaves out the values that are there to test size, which no index takes.
const longestKey = 400

// A key's second run must update each row, and add none.
func TestRemoteKey(t *testing.T) {
	eachTrial(t, key, func(tr *trial) {
		tr.model.Strategy = strategy.Merge{Key: []string{"v"}}
		tr.fill(0)
		tr.runs("UPDATE @%s SET note = 1", "UPDATE @%s SET note = 2")
		tr.check("2")
	})
}

func TestRemoteGroup(t *testing.T) {
	eachTrial(t, key, replaceGroups)
}

func TestRemotePartitions(t *testing.T) {
	eachTrial(t, partition, func(tr *trial) {
		tr.model.Select = watermark.Partitions{Columns: []string{"v"}, Count: true}
		replaceGroups(tr)
	})
}

// replaceGroups loads two rows of each value and of NULL, and then one, which must replace both.
func replaceGroups(tr *trial) {
	const twins = "1000" // added to the id of each second row
	tr.model.Strategy = strategy.DeleteInsert{Group: []string{"v"}}
	tr.fill(-1)
	tr.from.exec(fmt.Sprintf("INSERT INTO @%[1]s SELECT id + %[2]s, v, note FROM @%[1]s", tr.table, twins))
	tr.runs("UPDATE @%s SET note = 1", "UPDATE @%s SET note = CASE WHEN id < "+twins+" THEN 2 END")
	tr.check("2")
}

// Rows appear in the source's own order of their cursors, so each must be found.
func TestRemoteCursor(t *testing.T) {
	eachTrial(t, cursor, func(tr *trial) {
		tr.model.Select = watermark.HighWater{Column: "v"}
		tr.fill(0)
		tr.keep(func(id int) bool { return usableCursor(tr.values[id], tr.values[idOf(0)]) })
		order := "v"
		if tr.source.name == sqlite.name && tr.values[idOf(0)].family == wall {
			order = "julianday(v), v"
		}
		ids := tr.from.list("SELECT id FROM @" + tr.table + " ORDER BY " + order)
		step := (len(ids) + 2) / 3
		if exhaustive || tr.values[idOf(0)].family == text && slices.Contains(tr.source.samples, tr.ddl) {
			step = 1 // collations may disagree between any two values
		}
		for some := range slices.Chunk(ids, step) {
			tr.runs("UPDATE @%s SET note = 1 WHERE id IN (" + strings.Join(some, ", ") + ")")
		}
		tr.check("1")
	})
}

// usableCursor reports whether a value is finite, is not in the future, and is of the
// same sort as its type's ordinary value, which on SQLite it need not be.
func usableCursor(r, ordinary reading) bool {
	switch ordinary.family {
	case wall, instant:
		at, ok := parseTime(r)
		return ok && r.family == ordinary.family && at.Before(time.Now())
	case exact, double:
		f, err := strconv.ParseFloat(r.text, 64)
		return (r.family == exact || r.family == double) && err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	}
	return r.family == ordinary.family
}

// trial is one type in one role. Its source table has the columns id, v and note,
// and a row is read only once it has a note.
type trial struct {
	pair
	columnType
	kind targetKind
	load
	t      *testing.T
	table  string
	values map[int]reading // by id
	failed bool
}

// eachTrial tries every type that can have a role between engines of one kind, and the samples on other routes.
func eachTrial(t *testing.T, least role, test func(*trial)) {
	eachRoute(t, func(t *testing.T, p pair) {
		every := exhaustive || p.sameEngine() && p.suffix == ""
		for _, c := range p.source.types {
			sample := slices.Contains(p.source.samples, c.ddl)
			if c.role < least || !chosen(c.ddl) || !every && !sample {
				continue
			}
			for _, kind := range p.roleKinds(c, sample) {
				tr := &trial{pair: p, columnType: c, kind: kind, t: t}
				tr.table = p.from.create("s", column{"v", c.ddl}, column{"note", "integer"})
				note := columnType{ddl: "integer", nearest: asInteger}
				tr.load = p.prepare(kind, tr.table, "note IS NOT NULL", []string{"v", "note"}, []columnType{c, note})
				test(tr)
			}
		}
	})
}

// roleKinds adds the same type to a new target for the samples, and for the types that a new target keeps as text.
func (p pair) roleKinds(c columnType, sample bool) []targetKind {
	if p.sameEngine() && (exhaustive || sample || p.from.columnFamily(c.ddl) == other) {
		return []targetKind{newTarget, sameType}
	}
	return []targetKind{newTarget}
}

// columnFamily is like family, but takes any of a type's names.
func (db database) columnFamily(ddl string) family {
	return db.family(db.columnTypes(db.create("s", column{"v", ddl}))["v"])
}

// idOf returns the id of the row with a type's value. The index of NULL is -1.
func idOf(index int) int { return index + 2 }

// fill inserts the values from an index on, and keeps one of any that the source holds equal.
func (tr *trial) fill(first int) {
	for i, literal := range (literals{"NULL"}).and(tr.columnType.values...)[first+1:] {
		tr.from.insert(tr.table, idOf(first+i), "v", literal)
	}
	tr.values = map[int]reading{}
	for id, rows := range tr.from.read(tr.table) {
		tr.values[id] = rows[0]["v"]
	}
	tr.keep(func(id int) bool { return len(tr.values[id].text) <= longestKey })
	// The engine takes a row of NULLs for NULL, which is no key.
	distinct := tr.from.list("SELECT min(id) FROM @" + tr.table + " WHERE id = 1 OR NOT v IS NULL GROUP BY v")
	tr.keep(func(id int) bool { return slices.Contains(distinct, strconv.Itoa(id)) })
	if tr.source.name == sqlite.name && tr.ddl != "" {
		tr.keep(func(id int) bool { return id == idOf(-1) || tr.ofItsType(tr.values[id]) })
	}
}

// ofItsType reports whether a value in SQLite is what its column is declared to hold. Any other
// is carried as payload, and stops a run that must order it or name it.
func (tr *trial) ofItsType(r reading) bool {
	ordinary := tr.values[idOf(0)]
	at, isTime := parseTime(r)
	switch {
	case tr.ddl == "boolean":
		return r.text == "0" || r.text == "1"
	case ordinary.family == wall:
		return r.family == wall && isTime && at.Year() > 0 && (tr.ddl != "date" || len(r.text) == len(time.DateOnly))
	case ordinary.family == exact || ordinary.family == double:
		return r.family == exact || r.family == double
	}
	return r.family == ordinary.family && (r.family == binary || utf8.ValidString(r.text) && !isTime)
}

func (tr *trial) keep(wanted func(id int) bool) {
	for id := range tr.values {
		if !wanted(id) {
			delete(tr.values, id)
			tr.from.exec(fmt.Sprintf("DELETE FROM @%s WHERE id = %d", tr.table, id))
		}
	}
}

// runs makes each change to the source table, and loads after it.
func (tr *trial) runs(changes ...string) {
	for _, change := range changes {
		if tr.failed {
			return
		}
		tr.from.exec(fmt.Sprintf(change, tr.table))
		if err := tr.run(); err != nil {
			tr.fail("the run failed: " + oneLine(err))
		}
	}
}

func (tr *trial) fail(fault string) {
	tr.failed = true
	tr.t.Errorf("%v %s [%s] %s", tr.route, tr.kind.name, tr.ddl, fault)
}

// check verifies that each value is in the target once, with the note, or was refused.
func (tr *trial) check(note string) {
	if tr.failed {
		return
	}
	o := tr.outcome()
	var cells []cell
	for index := -1; index < len(tr.columnType.values); index++ {
		id := idOf(index)
		want, kept := tr.values[id]
		if !kept {
			continue
		}
		c := tr.cell(tr.kind, tr.columnType, index, id, "v", want)
		cells = append(cells, c)
		if fault := o.fault(c); fault != "" {
			tr.fail(tr.literal(index) + ": " + fault)
		} else if rows := o.arrived[id]; len(rows) == 1 && rows[0]["note"].text != note {
			tr.fail(fmt.Sprintf("%s: want the note %s of the last run, got %v", tr.literal(index), note, rows[0]["note"]))
		}
	}
	for _, id := range o.strays(cells) {
		tr.fail(fmt.Sprintf("%v: row %d should have been replaced", o.arrived[id][0]["v"], id))
	}
}
