package conformance

import (
	"math/rand/v2"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// atHour returns a time so many hours into the year 2025.
func atHour(n int) watermark.Value {
	return watermark.Time(january(1).Time().Add(time.Duration(n) * time.Hour))
}

// wholeSource makes the source "s" of (id, value, updated_at), and returns a history of it
// in which keys vanish.
func wholeSource(e *env, rows ...row) strategy.SCD2 {
	e.create("s", []string{"id int", "value text", "updated_at time"}, rows...)
	return strategy.SCD2{Key: []string{"id"}, Time: "updated_at", ByTime: true, CloseByClock: true}
}

// version returns a line of versionColumns, from one hour to another. An end of 0 is open.
func version(id int, value string, from, until int) string {
	if until == 0 {
		return row{id, value, atHour(from), nil}.line()
	}
	return row{id, value, atHour(from), atHour(until)}.line()
}

func scd2ClosesVanishedKeysByTheClock(e *env) {
	m := tableModel(e, wholeSource(e, row{1, "a", atHour(1)}, row{2, "a", atHour(2)}, row{3, "a", atHour(3)}, row{4, "a", atHour(4)}))
	e.now = atHour(10).Time()
	e.loads(m, counts{Inserted: 4})

	e.replace("s", row{1, "b", atHour(15)})
	e.now = atHour(20).Time()
	drifts(e, m, []string{"differing id=1", "extra id=2", "extra id=3", "extra id=4"})
	e.loads(m, counts{Inserted: 1, Closed: 4})

	// They come back as they were, changed before they were closed, and changed since.
	e.replace("s", row{1, "b", atHour(15)}, row{2, "a", atHour(2)}, row{3, "b", atHour(18)}, row{4, "b", atHour(25)})
	e.now = atHour(30).Time()
	e.loads(m, counts{Inserted: 3, Unchanged: 1})
	e.now = atHour(40).Time()
	e.loads(m, counts{Unchanged: 4})
	drifts(e, m, nil)
	e.want("t", versionColumns, version(1, "a", 1, 15), version(1, "b", 15, 0), version(2, "a", 2, 20), version(2, "a", 30, 0),
		version(3, "a", 3, 20), version(3, "b", 30, 0), version(4, "a", 4, 20), version(4, "b", 25, 0))

	e.replace("s")
	e.fails(m, incremental.ErrData, "AllowEmpty")
	m.AllowEmpty = true
	e.loads(m, counts{Closed: 4})
}

func scd2ClosesByTheClockOnlyWhatItMay(e *env) {
	e.create("s", []string{"shop int", "id int", "updated_at time"}, row{2, 1, atHour(1)})
	m := tableModel(e, strategy.SCD2{Key: []string{"id"}, Time: "updated_at", CloseByClock: true})
	m.Scope, m.Quarantine = map[string]watermark.Value{"shop": watermark.Int(2)}, e.table("q")
	e.now = atHour(10).Time()
	e.load(m)
	m.Scope = map[string]watermark.Value{"shop": watermark.Int(1)}
	e.replace("s", row{1, 1, atHour(1)}, row{1, 2, atHour(2)}, row{1, 3, atHour(3)}, row{1, 4, atHour(12)})
	e.load(m)

	// A key whose row is invalid has not vanished. One whose row is another shop's has.
	e.replace("s", row{2, 1, atHour(1)}, row{1, 2, nil}, row{1, 3, atHour(3)})
	e.fails(m, incremental.ErrData, "(id=4) the key has vanished")
	e.now = atHour(20).Time()
	e.loads(m, counts{Unchanged: 1, Rejected: 2, Closed: 2})
	e.want("t", "shop id _is_current", "2 1 1", "1 1 0", "1 2 1", "1 3 1", "1 4 0")

	m.Select = watermark.HighWater{Column: "updated_at"}
	e.fails(m, incremental.ErrModel, "whole table")
	m.Select, m.Target, m.Omit = nil, e.table("other"), []string{"updated_at"}
	e.fails(m, incremental.ErrModel, `must store "updated_at"`)
	m.Omit, m.Strategy = nil, strategy.SCD2{Key: []string{"shop"}, Time: "id", CloseByClock: true}
	e.fails(m, incremental.ErrModel, "must be times or dates")
}

func scd2CorrectsAndDeletesAKeyThatCameBack(e *env) {
	s := wholeSource(e)
	s.OnTie, s.Compare, s.Tombstone = revision.TakeIncoming, []string{"value"}, revision.Tombstone{Column: "value", Value: "gone"}
	m := tableModel(e, s)
	m.AllowEmpty = true
	for i, rows := range [][]row{
		{{1, "a", atHour(5)}},
		nil,
		{{1, "a", atHour(5)}},
		{{1, "b", atHour(5)}}, // corrects the version that came back, and not the first
		{{1, "gone", atHour(6)}},
		{{1, "c", atHour(2)}}, // as from a backup
	} {
		e.replace("s", rows...)
		e.now = atHour(10 * (i + 1)).Time()
		e.load(m)
		e.now = e.now.Add(time.Hour)
		e.settled(m)
	}
	e.want("t", versionColumns, version(1, "a", 5, 20), version(1, "b", 30, 50), version(1, "c", 60, 0))
}

func scd2ClosesByTheClockInATableOfDates(e *env) {
	s := observed(e, row{1, "a", january(1)}, row{2, "a", january(3)}, row{3, "a", january(1)})
	s.CloseByClock = true
	m := tableModel(e, s)
	e.now = january(3).Time().Add(9 * time.Hour)
	e.load(m)

	// A version cannot end on the day that it starts, and one that has ended stays so.
	e.replace("s", row{3, "a", january(1)})
	e.loads(m, counts{Unchanged: 1, Closed: 1})
	e.insert("s", row{1, "a", january(1)})
	e.loads(m, counts{Unchanged: 1, Inserted: 1})
	e.now = e.now.AddDate(0, 0, 1)
	e.loads(m, counts{Unchanged: 2, Closed: 1})
	e.want("t", versionColumns, "1 a 2025-01-01 2025-01-03", "1 a 2025-01-03 NULL", "2 a 2025-01-03 2025-01-04", "3 a 2025-01-01 NULL")
}

// dbt starts a key that comes back at its updated_at, even if that is before its last end.
func scd2EndsTheOverlapsOfAnAdoptedTable(e *env) {
	e.create("t", []string{"id int", "value text", "updated_at time", "_valid_from time", "_valid_until time"},
		row{1, "a", atHour(1), atHour(1), atHour(10)}, row{1, "b", atHour(5), atHour(5), nil},
		row{2, "a", atHour(1), atHour(1), atHour(10)}, row{2, "b", atHour(5), atHour(5), atHour(15)})
	s := wholeSource(e, row{1, "b", atHour(5)}, row{2, "b", atHour(5)})
	s.Current = "-"
	e.now = atHour(20).Time()
	e.loads(tableModel(e, s), counts{Unchanged: 1, Inserted: 1})
	e.want("t", versionColumns, version(1, "a", 1, 5), version(1, "b", 5, 0), version(2, "a", 1, 5), version(2, "b", 5, 15), version(2, "b", 20, 0))
}

func scd2WarnsOfRowsTakenForSnapshots(e *env) {
	at := func(id, hour int) row { return row{id, "a", atHour(hour)} }
	for name, c := range map[string]struct {
		rows  []row
		warns bool
	}{
		"EachKeyOnce":      {[]row{at(1, 1), at(2, 2), at(3, 3)}, true},
		"MostKeysTogether": {[]row{at(1, 1), at(2, 2), at(3, 2), at(4, 2), at(5, 2)}, true},
		"ChangeLog":        {[]row{at(1, 1), at(2, 2), at(1, 3), at(3, 4)}, true},
		"Snapshots":        {[]row{at(1, 1), at(2, 1), at(1, 2)}, false},
		"OneSnapshot":      {[]row{at(2, 1)}, false},
	} {
		e.sub(name, thorough(func(e *env) {
			s := wholeSource(e, at(1, 0))
			s.CloseByClock, s.CloseMissing = false, true
			e.load(tableModel(e, s))
			e.replace("s", c.rows...)
			r := e.load(tableModel(e, s))
			equal(e, "whether a key was closed", r.Counts.Closed > 0, true)
			equal(e, "whether it warns", strings.Contains(warningOf(r, incremental.WarnAmbiguous), "CloseByClock"), c.warns)

			first := tableModel(e, s)
			first.Target = e.table("first")
			equal(e, "whether a first run warns", warningOf(e.load(first), incremental.WarnAmbiguous) != "", c.warns)
		}))
	}
}

// visitor is a key that comes and goes, and the history that it should have.
type visitor struct {
	present  bool
	value    string
	updated  int
	seen     int // the hour at which the history has its last row
	versions []visit
}

type visit struct {
	value                string
	updated, from, until int // hours; until is 0 while the version is open
}

// move changes the key at random, as seen by a run at an hour, and extends its history.
func (v *visitor) move(random *rand.Rand, now int, byTime bool) {
	was := *v
	v.present = random.IntN(3) > 0
	if v.updated == 0 || random.IntN(2) == 0 { // at any time since its last change, however long ago
		v.value, v.updated = []string{"a", "b"}[random.IntN(2)], v.updated+1+random.IntN(now-v.updated)
		if v.updated == v.seen { // that would be a tie
			v.updated++
		}
	}
	var last visit
	if n := len(v.versions); n > 0 {
		last = v.versions[n-1]
	}
	from := v.updated
	if from <= last.until || from < v.seen {
		from = now
	}
	if v.present && (!was.present || v.updated != was.updated) {
		v.seen = from
	}
	switch changed := v.value != last.value || byTime && v.updated != last.updated; {
	case was.present && !v.present:
		v.versions[len(v.versions)-1].until = now
	case was.present && changed:
		v.versions[len(v.versions)-1].until = from
		fallthrough
	case !was.present && v.present:
		v.versions = append(v.versions, visit{value: v.value, updated: v.updated, from: from})
	}
}

// scd2FollowsKeysThatComeAndGo loads a table whose rows change, vanish and come back, and
// compares the history with one that is kept in memory.
func scd2FollowsKeysThatComeAndGo(config strategy.SCD2) func(*env) {
	return func(e *env) {
		eachSeed(e, func(e *env, random *rand.Rand, loads int) {
			s := wholeSource(e)
			s.ByTime, s.OpenEnd = config.ByTime, config.OpenEnd
			m, keys := tableModel(e, s), make([]visitor, observedKeys)
			for i := range loads {
				now := 100 * (i + 1)
				var rows []row
				var want []string
				for id := range keys {
					k := &keys[id]
					if k.move(random, now, s.ByTime); k.present {
						rows = append(rows, row{id, k.value, atHour(k.updated)})
					}
					for _, v := range k.versions {
						line := version(id, v.value, v.from, v.until)
						if !s.OpenEnd.IsZero() {
							line = strings.Replace(line, "NULL", watermark.Time(s.OpenEnd.Time()).String(), 1)
						}
						want = append(want, line)
					}
				}
				e.replace("s", rows...)
				e.now = atHour(now).Time()
				e.load(m)
				e.want("t", versionColumns, want...)
				if !e.slow() {
					e.now = e.now.Add(time.Hour)
					e.loads(m, counts{Unchanged: int64(len(rows))})
					e.want("t", versionColumns, want...)
				}
			}
		})
	}
}
