package engines

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/strategy"
)

// oneRow returns a model that merges a row into the table t.
func oneRow(where incrementaltest.Database) incremental.Model {
	return incremental.Model{
		Target: incremental.Table{Schema: where.Schema, Name: "t"},
		Source: incremental.Query("SELECT 1 AS id"), Strategy: strategy.Merge{Key: []string{"id"}},
	}
}

// connect returns a pool, with further options in its DSN, and a runner on it.
func connect(t *testing.T, where incrementaltest.Database, options string, config incremental.Config) (*sql.DB, *incremental.Runner) {
	t.Helper()
	db, err := sql.Open(where.Driver, withOptions(where.DSN, options))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	runner, err := incremental.New(db, config)
	if err != nil {
		t.Fatal(err)
	}
	return db, runner
}

func TestPostgresTriggerThatRefusesTheCommitIsAPlainFailure(t *testing.T) {
	for _, driver := range []string{"pgx", "postgres"} {
		for _, code := range []string{"P0001", "22003", "U0001"} {
			t.Run(driver+"/"+code, func(t *testing.T) {
				where := postgres(t, driver, "INCREMENTAL_POSTGRES_DSN", "")(t)
				db, runner := connect(t, where, "search_path="+where.Schema, incremental.Config{Dialect: dialect.Postgres()})
				if _, err := db.ExecContext(t.Context(), `CREATE TABLE t (id integer);
					CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'not 40001' USING ERRCODE = '`+code+`'; END $$;
					CREATE CONSTRAINT TRIGGER refuse AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()`); err != nil {
					t.Fatal(err)
				}
				report, err := runner.Run(t.Context(), oneRow(where))
				step, _ := errors.AsType[*incremental.StepError](err)
				if step == nil || step.SQL != "COMMIT" || !strings.Contains(err.Error(), "not 40001") || incremental.Retryable(err) || report.Commits != 0 {
					t.Errorf("got %d commits and the error %v, which is retryable: %t", report.Commits, err, incremental.Retryable(err))
				}
			})
		}
	}
}

func TestPostgresTimeLimitOnTheWaitIsErrBusy(t *testing.T) {
	timeLimitIsErrBusy(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", ""), "statement_timeout=1000")
}

func TestMariaDBTimeLimitOnTheWaitIsErrBusy(t *testing.T) {
	timeLimitIsErrBusy(t, dialect.MySQL(), mysql(t, "INCREMENTAL_MARIADB_DSN", ""), "max_statement_time=1")
}

// timeLimitIsErrBusy runs a model under a time limit while another run holds its target.
func timeLimitIsErrBusy(t *testing.T, d dialect.Dialect, open opener, limit string) {
	where := open(t)
	_, limited := connect(t, where, limit, incremental.Config{Dialect: d})
	var waited error
	_, holder := connect(t, where, "", incremental.Config{Dialect: d, OnProgress: func(p incremental.Progress) {
		if p.Step == "tally" {
			_, waited = limited.Run(t.Context(), oneRow(where))
		}
	}})
	if _, err := holder.Run(t.Context(), oneRow(where)); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(waited, incremental.ErrBusy) {
		t.Errorf("got the error %v, want ErrBusy", waited)
	}
	if _, err := limited.Run(t.Context(), oneRow(where)); err != nil {
		t.Errorf("once the target was free: %v", err)
	}
}
