package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

func invalidRowTests() []test {
	return []test{
		{"InvalidRowsFailTheRunWithTheirKeys", thorough(invalidRowsFailTheRunWithTheirKeys)},
		{"QuarantineTakesEachRowOnce", quarantineTakesEachRowOnce},
		{"QuarantineCommitsWithTheLoad", thorough(quarantineCommitsWithTheLoad)},
		{"SamplesAreTheFirstFewKeys", thorough(samplesAreTheFirstFewKeys)},
		{"CollectRowsGivesTheValues", collectRowsGivesTheValues},
		{"LogsHoldNoRows", thorough(logsHoldNoRows)},
	}
}

func invalidRows(e *env, err error) *incremental.DataError {
	e.Helper()
	invalid, ok := errors.AsType[*incremental.DataError](err)
	if !ok {
		e.Fatalf("got %v, want a DataError", err)
	}
	return invalid
}

func invalidRowsFailTheRunWithTheirKeys(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil}, row{2, nil, "b", nil}, row{3, nil, nil, "D"})
	err := e.failure(m, incremental.ErrData, `2 invalid rows: (id=2; id=3) the revision "rev" is NULL`)
	const reason = `the revision "rev" is NULL; fill it in`
	equal(e, "the error", invalidRows(e, err), &incremental.DataError{Rows: 2, Samples: []incremental.Sample{
		{Key: "id=2", Reason: reason}, {Key: "id=3", Reason: reason},
	}})
	if errors.Is(err, incremental.ErrModel) || incremental.Retryable(err) || !strings.Contains(err.Error(), m.Target.String()) {
		e.Errorf("%v must be only an ErrData, and name the target", err)
	}
	equal(e, "the target's columns", e.columns("t"), nil)
}

func quarantineTakesEachRowOnce(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil}, row{nil, 2, "b", nil}, row{3, 3, "c", nil}, row{3, 3, "C", nil})
	m.Select = watermark.HighWater{Column: "rev", Lookback: watermark.Units(10)}
	m.Quarantine = incremental.Table{Name: "bad"}
	first := e.loads(m, counts{Inserted: 1, Rejected: 3})
	equal(e, "the warning", first.Warnings[len(first.Warnings)-1].Kind, incremental.WarnQuarantine)

	e.insert("s", row{nil, 4, "d", nil})
	second := e.loads(m, counts{Unchanged: 1, Rejected: 4})
	e.want("t", "", "1 1 a")
	e.want("bad", "id value _incremental_run_id", "NULL b "+first.RunID, "3 c "+first.RunID, "3 C "+first.RunID, "NULL d "+second.RunID)
	equal(e, "the reason", e.texts(e.sql(`SELECT "_incremental_reason" FROM {bad} WHERE "rev" = 4`)),
		[][]string{{"the key holds a NULL; fill it in, or set NullSafe"}})
}

func quarantineCommitsWithTheLoad(e *env) {
	m, _ := changes(e, row{1, 1, nil, nil}, row{nil, 2, "b", nil})
	m.Quarantine = e.table("bad")
	e.exec(fmt.Sprintf(`CREATE TABLE {t} ("id" %s, "rev" %[1]s, "value" %s NOT NULL)`, e.column("n int").Type, e.column("v text").Type))
	e.fails(m, nil, "")
	e.want("bad", "")
}

func samplesAreTheFirstFewKeys(e *env) {
	var stored, incoming []row
	var want []incremental.Sample
	for id := 1; id <= 12; id++ {
		stored, incoming = append(stored, row{id, 2, "a", nil}), append(incoming, row{id, 1, "b", nil})
		want = append(want, incremental.Sample{Key: fmt.Sprint("id=", id)})
	}
	m, _ := changes(e, stored...)
	e.load(m)
	e.replace("s", incoming...)
	report := e.loads(m, counts{Stale: 12})
	equal(e, "the samples", report.Stale, want[:10])
	equal(e, "the rows, unasked", report.Rows, nil)
	equal(e, "the rows collected", len(e.load(m, incremental.CollectRows(11)).Rows), 11)
}

func collectRowsGivesTheValues(e *env) {
	e.create("t", []string{"id int", "rev int", "value text"}, row{1, 5, "a"})
	m, _ := changes(e, row{1, 4, "old", nil}, row{2, nil, "bad", nil}, row{3, 1, "good", nil})
	report, err := e.runner.Run(e.Context(), m, incremental.CollectRows(10))
	equal(e, "the samples", report.Rejected, invalidRows(e, err).Samples)
	equal(e, "the counts", report.Counts, counts{Candidates: 3, Inserted: 1, Stale: 1, Rejected: 1})
	equal(e, "the commits", report.Commits, 0)

	got := map[revision.Verdict]string{}
	for _, r := range report.Rows {
		got[r.Verdict] += fmt.Sprintf("%v %s %v: %s", r.Values["id"], r.Values["value"], r.Values["op"], r.Reason)
	}
	equal(e, "the rows", got, map[revision.Verdict]string{
		revision.Stale:    "1 old <nil>: ",
		revision.Rejected: `2 bad <nil>: the revision "rev" is NULL; fill it in`,
	})
}

func logsHoldNoRows(e *env) {
	var log bytes.Buffer
	e.runner = e.newRunner(e.db, incremental.Config{Logger: slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	const key = 987654321987
	m, _ := changes(e, row{key, 1, "private", nil})
	report := e.load(m)
	e.insert("s", row{key, 1, "private too", nil})
	e.fails(m, incremental.ErrData, fmt.Sprint(key))

	for _, want := range []string{`level=INFO msg="run finished"`, "run_id=" + report.RunID, "mode=initial", "1 inserted", "level=DEBUG", "step=tally", "level=ERROR"} {
		if !strings.Contains(log.String(), want) {
			e.Errorf("the log lacks %q:\n%s", want, &log)
		}
	}
	for _, secret := range []string{"private", fmt.Sprint(key), "SELECT"} {
		if strings.Contains(log.String(), secret) {
			e.Errorf("the log holds %q:\n%s", secret, &log)
		}
	}
}
