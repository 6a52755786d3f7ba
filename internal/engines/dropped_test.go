package engines

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// everyWriter has a model of each kind of write, from the table s into the table t.
func everyWriter(s site) map[string]incremental.Model {
	id, seq := []string{"id"}, revision.Greatest("seq")
	models := map[string]incremental.Model{}
	for name, how := range map[string]strategy.Strategy{
		"Merge":           strategy.Merge{Key: id, Revision: seq},
		"DeleteMissing":   strategy.Merge{Key: id, DeleteMissing: true},
		"DeleteInsert":    strategy.DeleteInsert{Key: id},
		"Group":           strategy.DeleteInsert{Group: id},
		"InsertOverwrite": strategy.InsertOverwrite{Partition: id},
		"TruncateInsert":  strategy.TruncateInsert{},
	} {
		models[name] = s.model("t", "SELECT * FROM @.s", how)
	}
	return models
}

// onEveryWriter runs a test for each of those models, once t has (1, 1, 'a') and
// (2, 1, 'b'), and s has a change of the first and a third row.
func onEveryWriter(t *testing.T, open func(*testing.T) site, columns string, test func(site, incremental.Model)) {
	for name := range everyWriter(site{}) {
		t.Run(name, func(t *testing.T) {
			s := open(t)
			s.exec("CREATE TABLE @.t ("+columns+")", "CREATE TABLE @.s (id int, seq int, v varchar(9))", "INSERT INTO @.s VALUES (1, 1, 'a'), (2, 1, 'b')")
			m := everyWriter(s)[name]
			s.load(m)
			s.exec("UPDATE @.s SET seq = 2, v = 'x' WHERE id = 1", "INSERT INTO @.s VALUES (3, 2, 'c')")
			test(s, m)
		})
	}
}

const (
	plainColumns = "id int PRIMARY KEY, seq int, v varchar(9)"
	rowsOfT      = "SELECT CONCAT(id, v) FROM @.t"
)

// refusesDroppedWrites checks that a model fails, with nothing changed.
func refusesDroppedWrites(s site, m incremental.Model) {
	s.Helper()
	if _, err := s.runner.Run(s.Context(), m); !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "AllowDropped") {
		s.Fatalf("got the error %v, want ErrData with the way out", err)
	}
	s.want(rowsOfT, "1a", "2b")
}

func postgresTrigger(s site, when, body string) {
	s.exec("CREATE FUNCTION @.f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "+body+"; END $$",
		"CREATE TRIGGER f BEFORE "+when+" ON @.t FOR EACH ROW EXECUTE FUNCTION @.f()")
}

func TestPostgresDroppedWritesFailTheRun(t *testing.T) {
	for name, drop := range map[string]func(site) site{
		"Policy": func(s site) site {
			s.exec("ALTER TABLE @.t ENABLE ROW LEVEL SECURITY",
				"CREATE POLICY reads ON @.t FOR SELECT USING (true)", "CREATE POLICY inserts ON @.t FOR INSERT WITH CHECK (true)")
			return asPostgresRole(s, "ALL")
		},
		"InsertTrigger": func(s site) site { postgresTrigger(s, "INSERT", "RETURN NULL"); return s },
		"ChangeTrigger": func(s site) site { postgresTrigger(s, "UPDATE OR DELETE", "RETURN NULL"); return s },
		"Rule":          func(s site) site { s.exec("CREATE RULE r AS ON INSERT TO @.t DO INSTEAD NOTHING"); return s },
		"DivertingRule": func(s site) site {
			s.exec("CREATE TABLE @.elsewhere (id int)", "CREATE RULE r AS ON INSERT TO @.t DO INSTEAD INSERT INTO @.elsewhere VALUES (NEW.id)")
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryWriter(t, postgresSite, plainColumns, func(s site, m incremental.Model) { refusesDroppedWrites(drop(s), m) })
		})
	}
}

func TestPostgresWritesMayBeDroppedOnPurpose(t *testing.T) {
	onEveryWriter(t, postgresSite, plainColumns, func(s site, m incremental.Model) {
		postgresTrigger(s, "INSERT", "RETURN CASE WHEN NEW.id <> 3 THEN NEW END")
		m.AllowDropped = true
		report, err := s.runner.Run(s.Context(), m)
		if s.check(err); !slices.ContainsFunc(report.Warnings, func(w incremental.Warning) bool { return w.Kind == incremental.WarnDropped }) {
			s.Errorf("the warnings are %v", report.Warnings)
		}
		s.want(rowsOfT, "1x", "2b")
	})
}

func TestPostgresTriggerMayRouteRowsOrSetAColumn(t *testing.T) {
	t.Run("Routes", func(t *testing.T) {
		onEveryWriter(t, postgresSite, plainColumns, func(s site, m incremental.Model) {
			s.exec("CREATE TABLE @.child () INHERITS (@.t)")
			postgresTrigger(s, "INSERT", "INSERT INTO @.child VALUES (NEW.*); RETURN NULL")
			s.load(m)
			s.want(rowsOfT, "1x", "2b", "3c")
			s.exec("UPDATE @.s SET seq = 3, v = 'y' WHERE id = 3")
			s.load(m)
			s.want(rowsOfT, "1x", "2b", "3y")
		})
	})
	t.Run("Sets", func(t *testing.T) {
		onEveryWriter(t, postgresSite, plainColumns, func(s site, m incremental.Model) {
			postgresTrigger(s, "INSERT OR UPDATE", "NEW.v := UPPER(NEW.v); RETURN NEW")
			s.load(m)
			s.want(rowsOfT+" WHERE id <> 2", "1X", "3C")
		})
	})
}

func triggerMayUndoAChange(t *testing.T, variable string) {
	open := mysqlSite(variable)
	onEveryWriter(t, open, plainColumns, func(s site, m incremental.Model) {
		s.exec("CREATE TRIGGER @.on_insert BEFORE INSERT ON @.t FOR EACH ROW SET NEW.v = TRIM(LEADING '-' FROM NEW.v)",
			"CREATE TRIGGER @.on_update BEFORE UPDATE ON @.t FOR EACH ROW SET NEW.v = TRIM(LEADING '-' FROM NEW.v)")
		if merge, ok := m.Strategy.(strategy.Merge); !ok || merge.DeleteMissing { // with no revision, the row is then as it was
			s.exec("UPDATE @.s SET v = '-b' WHERE id = 2")
		}
		s.load(m)
		s.want(rowsOfT, "1x", "2b", "3c")
	})
}

func TestMySQLTriggerMayUndoAChange(t *testing.T) { triggerMayUndoAChange(t, "INCREMENTAL_MYSQL_DSN") }
func TestMariaDBTriggerMayUndoAChange(t *testing.T) {
	triggerMayUndoAChange(t, "INCREMENTAL_MARIADB_DSN")
}
