package state

import (
	"context"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/strategy"
)

// Record returns the step that adds a run's report, in JSON, to the history.
func (st *Store) Record(runID string, failed bool, report []byte) strategy.Step {
	flag := 0
	if failed {
		flag = 1
	}
	// The real clock orders the history, because a model's own may stand still.
	const insert = `INSERT INTO %[1]s ("id", "position", "run_id", "failed", "report")` + "\n"
	format := insert + "VALUES (%[2]s, %[3]d, %[4]s, %[5]d, %[6]s)"
	if !failed && st.q.Traits.Commit == dialect.ByStatement { // a takeover may run it again
		format = insert + `SELECT %[2]s, %[3]d, %[4]s, %[5]d, %[6]s
FROM (SELECT COUNT(*) AS n FROM %[1]s WHERE "id" = %[2]s AND "run_id" = %[4]s AND "failed" = 0) AS existing
WHERE existing.n = 0`
	}
	return strategy.Step{Name: "history", SQL: st.sql(historyTable, format, time.Now().UnixMicro(), st.q.String(runID), flag, st.q.String(string(report)))}
}

// Prune returns the step that drops all but the latest runs.
func (st *Store) Prune(keep int) strategy.Step {
	return strategy.Step{Name: "history", SQL: st.sql(historyTable, `DELETE FROM %[1]s
WHERE "id" = %[2]s AND "position" < (
  SELECT MIN("position") FROM (SELECT "position" FROM %[1]s WHERE "id" = %[2]s ORDER BY "position" DESC %[3]s) AS kept
)`, st.q.Limit(keep))}
}

// Reports returns the latest reports, newest first.
func (st *Store) Reports(ctx context.Context, limit int) ([]string, error) {
	return st.reports(ctx, "", limit)
}

// Succeeded returns the report of the successful run with an id, if it is kept.
func (st *Store) Succeeded(ctx context.Context, runID string) ([]string, error) {
	return st.reports(ctx, " AND "+st.q.Quote("failed")+" = 0 AND "+st.q.Quote("run_id")+" = "+st.q.String(runID), 1)
}

func (st *Store) reports(ctx context.Context, and string, limit int) ([]string, error) {
	if !st.exists {
		return nil, nil
	}
	return conn.Select[string](ctx, st.s.Conn, "read history",
		st.sql(historyTable, `SELECT "report" FROM %s WHERE "id" = %s%s ORDER BY "position" DESC %s`, and, st.q.Limit(limit)))
}
