package incremental_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"testing"

	"modernc.org/sqlite"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

const twoRows = "CREATE TABLE s (id INTEGER, value TEXT); INSERT INTO s VALUES (1, 'a'), (2, 'b');"

func mergeOfS() incremental.Model {
	return incremental.Model{Target: incremental.Table{Name: "t"}, Source: incremental.Query("SELECT * FROM s"), Strategy: strategy.Merge{Key: []string{"id"}}}
}

// beginWith begins a transaction that has run a statement.
func beginWith(t *testing.T, db *sql.DB, statement string) *sql.Tx {
	t.Helper()
	tx, err := db.Begin()
	if err == nil {
		_, err = tx.Exec(statement)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func TestStepErrorHoldsTheDriversOwnError(t *testing.T) {
	db := openSQLite(t, twoRows)
	beginWith(t, db, "DELETE FROM s")
	_, err := newRunner(t, db, dialect.SQLite()).RunTx(t.Context(), beginWith(t, db, "SELECT 1"), mergeOfS())
	step, ok := errors.AsType[*incremental.StepError](err)
	if !ok || !errors.Is(err, incremental.ErrBusy) {
		t.Fatalf("got the error %v", err)
	}
	if _, ok := step.Err.(*sqlite.Error); !ok { //nolint:errorlint // it must not be wrapped
		t.Errorf("StepError.Err is a %T", step.Err)
	}
}

func TestFailureOfARemoteQueryIsNoStep(t *testing.T) {
	m := mergeOfS()
	m.Source = incremental.Remote(openSQLite(t, ""), dialect.SQLite(), m.Source)
	_, err := newRunner(t, openSQLite(t, ""), dialect.SQLite()).Run(t.Context(), m)
	_, isStep := errors.AsType[*incremental.StepError](err)
	if _, fromDriver := errors.AsType[*sqlite.Error](err); isStep || !fromDriver {
		t.Errorf("got the error %v, which is a step's: %t", err, isStep)
	}
}

func TestDamagedHistoryLeavesWhatElseIsKnown(t *testing.T) {
	db, m := openSQLite(t, twoRows), mergeOfS()
	runner := newRunner(t, db, dialect.SQLite())
	if _, err := runner.Run(t.Context(), m, incremental.RunID("first")); err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec("UPDATE _incremental_runs SET report = '{'"); err != nil {
		t.Fatal(err)
	}
	if r, err := runner.Run(t.Context(), m, incremental.RunID("first")); !errors.Is(err, incremental.ErrFormat) || r.RunID != "first" || r.Target != m.Target {
		t.Errorf("got the error %v and the report %+v", err, r)
	}
	if s, err := runner.Status(t.Context(), m); !errors.Is(err, incremental.ErrFormat) || !s.Loaded {
		t.Errorf("got the error %v and the status %+v", err, s)
	}
}

func TestFailedRunDoesNotCountAnAttemptThatLost(t *testing.T) {
	db := openSQLite(t, twoRows)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// A reader makes the first commit lose, and the second attempt ends before it reads a row.
	var reader *sql.Tx
	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.SQLite(), OnProgress: func(p incremental.Progress) {
		switch {
		case p.Step == "commit" && reader == nil:
			reader = beginWith(t, db, "SELECT COUNT(*) FROM s")
		case p.Step == "begin" && reader != nil:
			_ = reader.Rollback()
		case p.Step == "find state" && reader != nil:
			cancel()
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	if r, err := runner.Run(ctx, mergeOfS()); !errors.Is(err, context.Canceled) || r.Counts != (incremental.Counts{}) {
		t.Errorf("got the error %v and %v", err, r.Counts)
	}
}

func TestPlanIgnoresAQuarantineThatMayGetNoRows(t *testing.T) {
	m := mergeOfS()
	m.Quarantine = incremental.Table{Name: "rejects"}
	runner := newRunner(t, openSQLite(t, twoRows+"CREATE TABLE rejects (id INTEGER, value INTEGER)"), dialect.SQLite())
	if _, err := runner.Plan(t.Context(), m); err != nil {
		t.Error(err)
	}
	m.Source = incremental.Query("SELECT NULL AS id, value FROM s")
	if _, err := runner.Run(t.Context(), m); !errors.Is(err, incremental.ErrSchema) {
		t.Errorf("with a row to set aside: got the error %v", err)
	}
}

func TestCompileFindsAnUnknownColumnInACheckThatOnlyWarns(t *testing.T) {
	m := mergeOfS()
	m.Checks = []incremental.Check{incremental.NotNull("di").Warn()}
	if _, err := incremental.Compile(dialect.SQLite(), m, incremental.Inputs{Columns: []dialect.Column{{Name: "id"}}}); !errors.Is(err, incremental.ErrModel) {
		t.Errorf("got the error %v", err)
	}
}

// onePage returns a model that replaces the groups of a page of (day, at).
func onePage(selector watermark.Selector, atType string, rows ...[]any) incremental.Model {
	page := func(context.Context, watermark.Range, string) ([][]any, string, error) { return rows, "", nil }
	return incremental.Model{
		Target: incremental.Table{Name: "t"}, Select: selector, Strategy: strategy.DeleteInsert{Group: []string{"day"}},
		Source: incremental.Pages(page, dialect.Column{Name: "day", Type: "INTEGER"}, dialect.Column{Name: "at", Type: atType}),
	}
}

// ownArrivals is an Affected whose arrivals are the source's own rows.
type ownArrivals struct{ watermark.Affected }

func (o ownArrivals) Probes(run watermark.Run) []watermark.Probe {
	probes := o.Affected.Probes(run)
	probes[0].Query = ""
	return probes
}

func TestMarkThatAProbeFoundInPagesIsStored(t *testing.T) {
	m := onePage(ownArrivals{watermark.Affected{Changes: "unused", Arrival: "at", Group: []string{"day"}}}, "INTEGER", []any{1, 5}, []any{2, 7})
	if r, err := newRunner(t, openSQLite(t, ""), dialect.SQLite()).Run(t.Context(), m); err != nil || r.Mark != watermark.Int(7) {
		t.Errorf("got the error %v and the mark %v", err, r.Mark)
	}
}

func TestProbeThatFailsOnPagesSaysHowToDiscardThem(t *testing.T) {
	m := onePage(watermark.Partitions{Columns: []string{"day"}, Version: "at"}, "TIMESTAMP", []any{1, "no time"})
	_, err := newRunner(t, openSQLite(t, ""), dialect.SQLite()).Run(t.Context(), m)
	if !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "The pages are kept") {
		t.Errorf("got the error %v", err)
	}
}
