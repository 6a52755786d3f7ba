package conformance

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func operationTests() []test {
	return slices.Concat(ledgerTests(), slowWriterTests(), modeTests(), checkTests(), columnTests(), backfillTests(), watchTests(), driftTests(), sharingTests())
}

// march returns an hour of a day in March 2026.
func march(day, hour int) time.Time { return time.Date(2026, time.March, day, hour, 0, 0, 0, time.UTC) }

// inMarch returns that hour as a value of a row.
func inMarch(day, hour int) string { return march(day, hour).Format(time.DateTime) }

func marchDays(from, to int) watermark.Range {
	return watermark.Range{From: watermark.Time(march(from, 0)), To: watermark.Time(march(to, 0))}
}

func windowOf(r watermark.Range) incremental.Option { return incremental.Window(r.From, r.To) }

// sequenced makes the source "s" of (id, seq, value), and returns a model that
// merges it into "t" with seq as both cursor and revision.
func sequenced(e *env, rows ...row) incremental.Model {
	e.create("s", []string{"id int", "seq int", "value text"}, rows...)
	return incremental.Model{
		Target: e.table("t"), Source: e.from("s"), Select: watermark.HighWater{Column: "seq"},
		Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq")},
	}
}

// mergeByID returns a model that merges all of "s" into "t".
func mergeByID(e *env) incremental.Model {
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: strategy.Merge{Key: []string{"id"}}}
}

// recreate gives a table other columns and rows.
func (e *env) recreate(table string, definitions []string, rows ...row) {
	e.Helper()
	e.exec("DROP TABLE {" + table + "}")
	e.create(table, definitions, rows...)
}

func (e *env) wantMode(r incremental.Report, mode incremental.Mode, reason string) {
	e.Helper()
	if r.Mode != mode || !strings.Contains(r.Reason, reason) {
		e.Fatalf("the run is %s (%s), want %s (%s)", r.Mode, r.Reason, mode, reason)
	}
}

// wantActions checks a report's schema changes, each as its column and the
// first word of its action.
func (e *env) wantActions(changes []incremental.SchemaChange, want ...string) {
	e.Helper()
	var got []string
	for _, c := range changes {
		got = append(got, fmt.Sprint(c.Column, " ", strings.Fields(c.Action)[0]))
	}
	equal(e, "the schema changes", got, want)
}

// warningOf returns the message of a report's warning of a kind, or "".
func warningOf(r incremental.Report, kind incremental.WarningKind) string {
	for _, w := range r.Warnings {
		if w.Kind == kind {
			return w.Message
		}
	}
	return ""
}
