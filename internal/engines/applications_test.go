package engines

import (
	"errors"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func TestPostgresNameThatFindsTheSourceRemovesNothing(t *testing.T) {
	open := postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")
	mart, app := open(t), open(t)
	db, runner := connect(t, mart, "search_path="+mart.Schema+","+app.Schema, incremental.Config{Dialect: dialect.Postgres()})
	orders := app.Schema + ".orders"
	if _, err := db.ExecContext(t.Context(), "CREATE TABLE "+orders+" AS SELECT 1 AS id, true AS paid UNION ALL SELECT 2, false"); err != nil {
		t.Fatal(err)
	}
	id := []string{"id"}
	model := func(s strategy.Strategy) incremental.Model {
		return incremental.Model{Target: incremental.Table{Name: "orders"}, Source: incremental.Query("SELECT * FROM " + orders + " WHERE paid"), Strategy: s}
	}
	refused := func(what string, err error) {
		t.Helper()
		if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), orders) || !strings.Contains(err.Error(), mart.Schema+".orders") {
			t.Errorf("%s: got the error %v, want one that names both tables", what, err)
		}
	}
	for name, s := range map[string]strategy.Strategy{
		"TruncateInsert": strategy.TruncateInsert{}, "CreateReplace": strategy.CreateReplace{},
		"DeleteMissing": strategy.Merge{Key: id, DeleteMissing: true}, "DeleteInsert": strategy.DeleteInsert{Group: id},
		"InsertOverwrite": strategy.InsertOverwrite{Partition: id},
	} {
		_, err := runner.Run(t.Context(), model(s))
		refused(name, err)
		_, err = runner.Plan(t.Context(), model(s))
		refused("the plan of "+name, err)
	}
	merge := model(strategy.Merge{Key: id})
	_, err := runner.Run(t.Context(), merge, incremental.FullRefresh())
	refused("a refresh", err)
	_, err = runner.Reconcile(t.Context(), merge, incremental.Repair())
	refused("a repair", err)

	// What removes nothing goes on, and so does a model that names the schema.
	if drift, err := runner.Reconcile(t.Context(), merge); err != nil || drift.Extra.Count != 1 {
		t.Errorf("the unpaid order is not there: %v, %v", drift, err)
	}
	named := model(strategy.TruncateInsert{})
	named.Target.Schema = app.Schema
	for _, m := range []incremental.Model{named, model(strategy.TruncateInsert{})} { // the second has state by then
		if _, err := runner.Run(t.Context(), m); err != nil {
			t.Error(err)
		}
	}
}

func TestPostgresReadersDoNotWaitForASourceThatAddsAColumn(t *testing.T) {
	where := postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t)
	db, runner := connect(t, where, "search_path="+where.Schema, incremental.Config{Dialect: dialect.Postgres()})
	m := oneRow(where)
	if _, err := runner.Run(t.Context(), m); err != nil {
		t.Fatal(err)
	}
	// The source itself looks at the locks that its transaction holds on the target.
	m.OnSchemaChange = incremental.AppendNewColumns
	m.Source = incremental.Query(`SELECT 1 AS id, COUNT(*) AS blocking FROM pg_locks
		WHERE relation = 't'::regclass AND pid = pg_backend_pid() AND mode = 'AccessExclusiveLock'`)
	if _, err := runner.Run(t.Context(), m); err != nil {
		t.Fatal(err)
	}
	var blocking int
	if err := db.QueryRowContext(t.Context(), "SELECT blocking FROM t").Scan(&blocking); err != nil || blocking != 0 {
		t.Errorf("%d locks stopped readers while the source ran: %v", blocking, err)
	}
}
