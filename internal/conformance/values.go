package conformance

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func valueTests() []test {
	return []test{
		{"RisingKeysHideNoRepeat", risingKeysHideNoRepeat},
		{"ValueThatDoesNotConvertIsAnInvalidRow", thorough(valueThatDoesNotConvertIsAnInvalidRow)},
		{"CursorThatDoesNotConvertIsAnInvalidRow", thorough(cursorThatDoesNotConvertIsAnInvalidRow)},
		{"ValuesThatTheEngineRefusesAreFound", valuesThatTheEngineRefusesAreFound},
		{"SpelledValuesMeanTheSame", thorough(spelledValuesMeanTheSame)},
		{"KeysFromGoDifferBySpaces", thorough(keysFromGoDifferBySpaces)},
		{"UnionKeepsEachPartsValues", unionKeepsEachPartsValues},
		{"PagesThatGoRoundEnd", thorough(pagesThatGoRoundEnd)},
	}
}

// onePageEach returns a source with a page for each row.
func onePageEach(rows [][]any, columns ...dialect.Column) incremental.Source {
	return incremental.Pages(func(_ context.Context, _ watermark.Range, token string) ([][]any, string, error) {
		if len(token)+1 == len(rows) {
			return rows[len(token):], "", nil
		}
		return rows[len(token):][:1], token + ".", nil
	}, columns...)
}

func valueThatDoesNotConvertIsAnInvalidRow(e *env) {
	columns := dialect.Columns{e.column("id int"), e.column("n int")}
	rows := [][]any{{1, 1}, {2, math.NaN()}, {3, 3}}
	id := []string{"id"}
	for i, how := range []strategy.Strategy{
		strategy.Merge{Key: id}, strategy.Append{}, strategy.DeleteInsert{Group: id}, strategy.TruncateInsert{}, strategy.SCD2{Key: id},
	} {
		for j, source := range []incremental.Source{incremental.Slice(rows, columns...), onePageEach(rows, columns...)} {
			name := fmt.Sprint("t", i, j)
			m := incremental.Model{Target: e.table(name), Source: source, Strategy: how}
			err := e.failure(m, incremental.ErrData, `column "`+e.q.FoldName("n")+`": the value NaN`)
			equal(e, "whether the error names the key", strings.Contains(strings.ToLower(err.Error()), "(id=2"), true)

			m.Quarantine = e.table(name + "_invalid")
			report := e.loads(m, counts{Inserted: 2, Rejected: 1}, incremental.CollectRows(1))
			equal(e, "the values that were collected", len(report.Rows[0].Values), 2)
			e.want(name, "id n", "1 1", "3 3")
			e.want(m.Quarantine.Name, "id n _incremental_reason", "2 NULL "+report.Rejected[0].Reason)
		}
	}
}

func cursorThatDoesNotConvertIsAnInvalidRow(e *env) {
	columns := dialect.Columns{e.column("id int"), e.column("seq int")}
	for i, nulls := range []watermark.Nulls{watermark.FailNulls, watermark.SkipNulls} {
		m := mergeFrom(e, incremental.Slice([][]any{{1, 1}, {2, math.NaN()}, {3, 3}}, columns...))
		m.Target, m.Quarantine = e.table(fmt.Sprint("t", i)), e.table(fmt.Sprint("invalid", i))
		m.Select = watermark.HighWater{Column: "seq", Nulls: nulls}
		e.loads(m, counts{Inserted: 2, Rejected: 1})
		e.loads(m, counts{Unchanged: 1, Rejected: 1})
		e.loads(m, counts{Unchanged: 1, Rejected: 1}, incremental.Window(watermark.Int(0), watermark.Int(2)))
		e.want(m.Quarantine.Name, "id", "2")
	}
}

func valuesThatTheEngineRefusesAreFound(e *env) {
	if !e.q.UndoesBadValues() && e.q.TryCast("", dialect.Column{}) == "" {
		e.Skip("the engine keeps any value, or its refusal ends the load")
	}
	e.create("t", []string{"id int", "small SMALLINT", "price money", "day date"})
	type sale struct {
		ID, Small  int
		Price, Day string
	}
	rows := make([]sale, 3000)
	for i := range rows {
		rows[i] = sale{i, i, "1.50", "2026-01-02"}
	}
	rows[0].Small, rows[1500].Price, rows[2999] = 1<<20, "1e30", sale{2999, -1 << 20, "1.50", "2026-02-30"}
	m := mergeFrom(e, incremental.Slice(rows))
	m.Quarantine = e.table("invalid")
	report := e.loads(m, counts{Inserted: 2997, Rejected: 3})
	e.want("invalid", "id small price day", "0 NULL 1.5 2026-01-02", "1500 1500 NULL 2026-01-02", "2999 NULL 1.5 NULL")
	for i, mention := range []string{`"small": the value 1048576`, `"price": the value "1e30"`, `"day": the value "2026-02-30"`} {
		equal(e, "whether the reason has "+mention, strings.Contains(report.Rejected[i].Reason, mention), true)
	}

	for i := range rows {
		rows[i].Small = 1 << 20
	}
	m.Quarantine = incremental.Table{}
	e.fails(m, incremental.ErrData, `more than 100 invalid rows, such as (id=100) column "small"`)
}

func spelledValuesMeanTheSame(e *env) {
	e.create("t", []string{"id int", "at instant", "wall time", "open bool"})
	type event struct{ ID, At, Wall, Open string }
	var rows []event
	var want []string
	for i, at := range []string{
		"2026-01-02T08:00:00Z", "2026-01-02 10:00:00+02:00", "2026-01-02 10:00+02", "2026-01-02t10:00:00.000+0200",
		"2026-01-02 03:00:00 -0500 EST m=+0.1", "Fri, 02 Jan 2026 08:00:00 GMT", "2026-01-02 09:00:00",
	} {
		rows = append(rows, event{fmt.Sprintf(" +%d.0", i), at, at, []string{"TRUE", "t", "Yes", "on", "1"}[i%5]})
		if want = append(want, fmt.Sprint(i, " 2026-01-02T08:00:00Z 2026-01-02T09:00:00Z 1")); e.q.Type(e.columns("t")[1]).Class != dialect.Instant {
			want[i] = strings.Replace(want[i], "T08", "T09", 1)
		}
	}
	m := mergeFrom(e, incremental.Slice(rows))
	m.Location = time.FixedZone("", 3600)
	equal(e, "the warning", warningOf(e.load(m), incremental.WarnAmbiguous), "")
	e.want("t", "", want...)
	if e.q.NativeNumbersOnly() {
		return
	}
	m.Target, m.Source = e.table("u"), incremental.Slice([][]any{{10.99}, {-2.5}}, e.column("id int"))
	equal(e, "whether rounding warns", strings.Contains(warningOf(e.load(m), incremental.WarnAmbiguous), "10.99 was rounded"), true)
	e.want("u", "", "11", "-3")
}

func keysFromGoDifferBySpaces(e *env) {
	m := mergeFrom(e, incremental.Slice([]goRow{{1, 1, "ab"}, {2, 1, "ab "}}))
	m.Strategy = strategy.Merge{Key: []string{"value"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "id", Value: 0}}
	e.loads(m, counts{Inserted: 2})
	e.loads(m, counts{Unchanged: 2})
}

func unionKeepsEachPartsValues(e *env) {
	if !e.q.UntypedColumns() {
		e.Skip("a union has one type for each column here")
	}
	e.create("a", []string{"id int", "code text"}, row{1, "007"})
	e.create("b", []string{"id int", "code int"}, row{2, 7})
	e.exec("CREATE VIEW {v} AS SELECT * FROM {b} UNION ALL SELECT * FROM {a}")
	for name, query := range map[string]string{"t": "SELECT * FROM {a} UNION ALL SELECT * FROM {b}", "u": "SELECT * FROM {v}"} {
		m := mergeFrom(e, incremental.Query(e.sql(query)))
		m.Target = e.table(name)
		e.load(m)
		equal(e, "the codes", e.texts(e.sql("SELECT quote(code) FROM {"+name+"} ORDER BY id")), [][]string{{"'007'"}, {"7"}})
	}
}

func pagesThatGoRoundEnd(e *env) {
	next := map[string]string{"": "a", "a": "b", "b": "a"}
	m := mergeFrom(e, incremental.Pages(func(_ context.Context, _ watermark.Range, token string) ([]goRow, string, error) {
		return []goRow{{1, 1, token}}, next[token], nil
	}))
	m.Strategy = strategy.Append{}
	e.fails(m, incremental.ErrData, "would never end")
	batched := m
	batched.Select = watermark.HighWater{Column: "rev", Batch: 1}
	e.fails(batched, incremental.ErrData, "would never end")

	next["b"] = ""
	e.loads(m, counts{Inserted: 3})
}

func risingKeysHideNoRepeat(e *env) {
	type item struct{ ID, Rev int }
	m := mergeFrom(e, incremental.Slice([]item{{1, 1}, {2, 1}, {2, 2}}))
	m.Strategy = strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev")}
	e.loads(m, counts{Inserted: 2, Superseded: 1})
	m.Source = incremental.Slice([]item{{2, 3}, {3, 1}, {4, 1}})
	e.loads(m, counts{Inserted: 2, Updated: 1})
	m.Source = incremental.Slice([]item{{4, 3}, {5, 1}, {4, 2}})
	e.loads(m, counts{Inserted: 1, Updated: 1, Superseded: 1})
	e.want("t", "", "1 1", "2 3", "3 1", "4 3", "5 1")
}
