package conformance

import (
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func textTimeTests() []test {
	return []test{
		{"CursorsCompareAsInstants", inTextTimes(cursorsCompareAsInstants)},
		{"RevisionsCompareAsInstants", inTextTimes(revisionsCompareAsInstants)},
		{"KeysCompareAsInstants", inTextTimes(keysCompareAsInstants, "TIMESTAMP")},
		{"TimesBoundByTheDriverAreRead", inTextTimes(timesBoundByTheDriverAreRead)},
		{"OffsetsAreRefusedBesideALocation", inTextTimes(offsetsAreRefusedBesideALocation)},
		{"UnreadableCursorsAreNamed", inTextTimes(unreadableCursorsAreNamed)},
		{"UnreadableRevisionsAreNamed", inTextTimes(unreadableRevisionsAreNamed)},
		{"UnreadableKeysAreNamed", inTextTimes(unreadableKeysAreNamed, "TIMESTAMP")},
		{"GroupsInOtherSpellingsAreNeverDoubled", inTextTimes(groupsInOtherSpellingsAreNeverDoubled, "DATE", "BOOLEAN")},
		{"DatesInTextFallInTheirOwnInterval", inTextTimes(datesInTextFallInTheirOwnInterval, "TEXT", "")},
		{"OffsetsPastTheFirstRunAreRefused", inTextTimes(offsetsPastTheFirstRunAreRefused)},
		{"ANumberAndItsDigitsAreOneAffectedGroup", inTextTimes(aNumberAndItsDigitsAreOneAffectedGroup, "INTEGER")},
	}
}

// inTextTimes runs a test, on an engine that keeps times as text, with each of
// the column types, or by default with all that commonly hold times.
func inTextTimes(test func(e *env, kind string), kinds ...string) func(*env) {
	if len(kinds) == 0 {
		kinds = []string{"TIMESTAMP", "DATETIME", "TEXT", ""}
	}
	return func(e *env) {
		if !e.q.Traits.Dynamic {
			e.Skip("the engine has types for times, so they have no spellings")
		}
		for _, kind := range kinds {
			e.sub("Type"+kind, func(e *env) { test(e, kind) })
		}
	}
}

// risingTimeTexts are in the order of their instants, which is not that of their text.
func risingTimeTexts() []string {
	return []string{
		"2026-01-02T01:00:00+14:00",
		"2026-01-01T11:30Z",
		"2026-01-01 11:45:00",
		"2026-01-01 07:00:00 -0500 EST",
		"2026-01-01T12:00:00.000000001Z",
		"2026-01-01 17:30:00.000000002 +0530 IST m=+0.004",
		"2026-01-01 13:00:00.0004+01",
		"2026-01-01 12:00:00.9999 +0000 UTC",
		"2026-01-01T04:00:01-08:00",
		"2026-01-02",
		"2026-01-01T23:00:00.5-0200",
	}
}

func cursorsCompareAsInstants(e *env, kind string) {
	m := byCursor(e, kind, watermark.HighWater{})
	var report incremental.Report
	for i, spelling := range risingTimeTexts() {
		e.insert("s", row{i, spelling})
		report = e.loads(m, counts{Inserted: 1, Unchanged: int64(min(i, 1))})
	}
	wantMark(e, report, "2026-01-02T01:00:00.5Z")

	noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	e.loads(m, counts{Unchanged: 2}, incremental.Window(watermark.Time(noon), watermark.Time(noon.Add(2))))
	m.Select = watermark.HighWater{Column: "c", FromTarget: true, Lookback: watermark.Duration(13 * time.Hour)}
	e.loads(m, counts{Unchanged: 4})
}

func revisionsCompareAsInstants(e *env, kind string) {
	e.create("s", []string{"id int", "rev " + kind, "n int"})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev")})
	spellings := risingTimeTexts()
	var older, newer []row
	for i := range len(spellings) - 1 {
		older, newer = append(older, row{i, spellings[i], 0}), append(newer, row{i, spellings[i+1], 1})
	}
	n := int64(len(older))
	e.replace("s", older...)
	e.load(m)
	e.replace("s", newer...)
	e.loads(m, counts{Updated: n})
	e.replace("s", older...)
	e.loads(m, counts{Stale: n})
	e.insert("s", newer...)
	e.loads(m, counts{Unchanged: n, Superseded: n})

	e.replace("s", row{2, "2026-01-01T21:00:00+09:00", 1}) // the stored instant, spelled anew
	e.loads(m, counts{Unchanged: 1})
}

func keysCompareAsInstants(e *env, kind string) {
	e.create("s", []string{"stamp " + kind, "rev int", "op text"},
		row{"2026-01-01T12:00:00Z", 1, nil}, row{"2026-01-01 07:00:00 -0500 EST", 2, nil},
		row{"2026-01-01 12:00:00.000000001", 1, nil}, row{"2026-01-05 00:00:00", 5, "D"})
	m := modelOf(e, strategy.Merge{Key: []string{"stamp"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op"}})
	e.loads(m, counts{Inserted: 2, Superseded: 1, Unchanged: 1})
	e.replace("s", row{"2026-01-02T01:00:00+13:00", 3, nil}, row{"2026-01-04T19:00:00-05:00", 4, nil})
	e.loads(m, counts{Updated: 1, Stale: 1})
	e.want("t", "stamp rev", "2026-01-01T12:00:00Z 3", "2026-01-01T12:00:00.000000001Z 1")
}

func timesBoundByTheDriverAreRead(e *env, kind string) {
	m := byCursor(e, kind, watermark.HighWater{})
	at := time.Date(2026, 1, 1, 12, 0, 0, 123456789, time.UTC)
	for i, zone := range []*time.Location{time.FixedZone("JST", 9*3600), time.UTC, time.FixedZone("", -12600)} {
		at = at.Add(1)
		_, err := e.db.ExecContext(e.Context(), e.sql(`INSERT INTO {s} VALUES (?, ?)`), i, at.In(zone))
		e.check(err)
		equal(e, "the mark", e.loads(m, counts{Inserted: 1, Unchanged: int64(min(i, 1))}).Mark, watermark.Time(at))
	}
}

func offsetsAreRefusedBesideALocation(e *env, kind string) {
	m := byCursor(e, kind, watermark.HighWater{}, row{1, "2026-01-01 09:00:00.5"})
	m.Location = time.FixedZone("JST", 9*3600)
	wantMark(e, e.load(m), "2026-01-01T00:00:00.5Z")
	for _, spelling := range []string{"2026-01-02T09:00:00Z", "2026-01-02 09:00:00 -0500 EST"} {
		e.replace("s", row{2, spelling})
		e.fails(m, incremental.ErrData, spelling+"', which has an offset")
	}
}

func unreadableTimeTexts() []string {
	return []string{
		"01/02/2026 10:00", "Fri, 02 Jan 2026 10:00:00 GMT", "2026-01-02 10:00:00 EST", "2026/01/02", "2026-13-45 10:00:00",
		"2026-02-30 10:00:00", "2026-01-02 10:00:00 PM", "2026-01-02 25:00:00",
	}
}

func unreadableCursorsAreNamed(e *env, kind string) {
	m := byCursor(e, kind, watermark.HighWater{}, row{1, "2026-01-01 09:00:00"})
	e.load(m)
	for _, spelling := range unreadableTimeTexts() {
		e.replace("s", row{2, spelling})
		e.fails(m, incremental.ErrData, spelling)
		e.fails(m, incremental.ErrData, spelling, incremental.FullRefresh())
		e.insert("s", row{1, "2026-01-01 09:00:00"})
		e.fails(m, incremental.ErrData, spelling)
	}
	e.replace("s", row{2, "yesterday"})
	e.fails(m, incremental.ErrData, "yesterday")
	e.exec(`UPDATE {s} SET "c" = 1767348000`)
	e.fails(m, incremental.ErrData, "1767348000")
}

func unreadableRevisionsAreNamed(e *env, kind string) {
	e.create("s", []string{"id int", "rev " + kind}, row{1, "2026-01-01 09:00:00"})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev")})
	e.load(m)
	for _, spelling := range unreadableTimeTexts() {
		e.replace("s", row{1, spelling})
		e.fails(m, incremental.ErrData, spelling)
	}
}

func unreadableKeysAreNamed(e *env, kind string) {
	e.create("s", []string{"stamp " + kind})
	for _, spelling := range unreadableTimeTexts() {
		e.replace("s", row{spelling})
		e.fails(modelOf(e, strategy.Merge{Key: []string{"stamp"}}), incremental.ErrData, spelling)
	}
}

func groupsInOtherSpellingsAreNeverDoubled(e *env, kind string) {
	odd := map[string]string{"DATE": "'2026-01-09 00:00:00 -0500 EST'", "BOOLEAN": "'true'"}[kind]
	e.create("s", []string{"g " + kind})
	e.exec("INSERT INTO {s} VALUES (" + odd + ")")
	m := tableModel(e, strategy.DeleteInsert{Group: []string{"g"}})
	e.load(m)
	e.settled(m)
	if m.Select = (watermark.Partitions{Columns: []string{"g"}}); kind == "DATE" {
		e.fails(m, incremental.ErrData, "time of day")
	}
}

func datesInTextFallInTheirOwnInterval(e *env, kind string) {
	newYork, err := time.LoadLocation("America/New_York")
	e.check(err)
	e.create("s", []string{"day " + kind}, row{"2026-03-01"}, row{"2026-03-02"})
	m := tableModel(e, strategy.TimeInterval{Column: "day"})
	m.Select, e.now = watermark.Intervals{Column: "day", Grain: watermark.Day, Begin: march(1, 12), Location: newYork}, march(2, 12)
	e.loads(m, counts{Inserted: 2})
}

func offsetsPastTheFirstRunAreRefused(e *env, kind string) {
	m := byCursor(e, kind, watermark.HighWater{})
	m.Location = time.FixedZone("Berlin", 3600)
	e.insert("s", row{1, "2026-01-01 10:00:00"})
	e.load(m)
	e.insert("s", row{2, "2026-01-01 10:30:00+01:00"})
	e.fails(m, incremental.ErrData, "has an offset")
	m.Target, m.Select, m.Strategy = e.table("u"), nil, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("c")}
	e.fails(m, incremental.ErrData, "no offset")
}

func aNumberAndItsDigitsAreOneAffectedGroup(e *env, kind string) {
	e.create("s", []string{"y " + kind, "seq int"}, row{2026, 1})
	group := []string{"y"}
	m := tableModel(e, strategy.DeleteInsert{Group: group})
	m.Source = incremental.Query(e.sql("SELECT y || '' AS y, COUNT(*) AS n FROM {s} GROUP BY 1"))
	m.Select = watermark.Affected{Changes: e.sql("SELECT * FROM {s}"), Arrival: "seq", Group: group}
	e.load(m)
	e.insert("s", row{2026, 2})
	e.load(m)
	e.want("t", "", "2026 2")
}
