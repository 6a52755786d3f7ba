package conformance

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func auditTests() []test {
	return []test{
		{"AuditColumnsAreNeverCompared", thorough(auditColumnsAreNeverCompared)},
		{"AuditColumnsOfAFollowerAreNeverCompared", thorough(auditColumnsOfAFollowerAreNeverCompared)},
		{"TieNamesTheColumnsThatDiffer", thorough(tieNamesTheColumnsThatDiffer)},
		{"AppendedRowThatComesBackChangedWarns", thorough(appendedRowThatComesBackChangedWarns)},
	}
}

// stamped returns a source of the table s with a column that says which run read it.
func stamped(e *env, run int) incremental.Source {
	return incremental.Query(e.sql(fmt.Sprintf(`SELECT s.*, %d AS "run" FROM {s} AS s`, run)))
}

func auditColumnsAreNeverCompared(e *env) {
	id := []string{"id"}
	for name, s := range map[string]strategy.Strategy{
		"Append": strategy.Append{}, "AppendByKey": strategy.Append{Key: id}, "DeleteInsert": strategy.DeleteInsert{Key: id},
		"Merge": strategy.Merge{Key: id, Revision: revision.Greatest("at")}, "SCD2": strategy.SCD2{Key: id, Time: "at"},
	} {
		e.sub(name, func(e *env) {
			e.create("s", []string{"id int", "at int", "value text"}, row{1, 1, "a"})
			m := modelOf(e, s)
			m.Source, m.Select, m.Audit = stamped(e, 1), watermark.HighWater{Column: "at"}, []string{"RUN"}
			e.load(m)
			e.insert("s", row{2, 1, "b"})
			m.Source = stamped(e, 2)
			equal(e, "the warning", warningOf(e.loads(m, counts{Inserted: 1, Unchanged: 1}), incremental.WarnAmbiguous), "")
			e.want("t", "id run", "1 1", "2 2")

			m.Source = stamped(e, 3)
			drift, err := e.runner.Reconcile(e.Context(), m)
			e.check(err)
			equal(e, "whether it is level", drift.Level(), true)
			if name != "Merge" {
				return
			}
			e.replace("s", row{1, 2, "changed"}, row{2, 1, "b"})
			e.loads(m, counts{Updated: 1, Unchanged: 1})
			e.exec(`UPDATE {t} SET "value" = 'damaged' WHERE "id" = 2`)
			m.Source = stamped(e, 4)
			_, err = e.runner.Reconcile(e.Context(), m, incremental.Repair())
			e.check(err)
			e.want("t", "id value run", "1 changed 3", "2 b 4")

			for _, column := range []string{"id", "at", "absent"} {
				m.Audit = []string{column}
				e.fails(m, incremental.ErrModel, "Audit")
			}
		})
	}
}

func auditColumnsOfAFollowerAreNeverCompared(e *env) {
	e.create("s", []string{"id int", "n int"}, row{1, 1}, row{2, 2})
	input := modelOf(e, strategy.Merge{Key: []string{"id"}})
	e.load(input)
	for name, s := range map[string]strategy.Strategy{"by_key": byKey("id"), "by_group": strategy.DeleteInsert{Group: []string{"id"}}} {
		for run, want := range []counts{{Inserted: 2}, {Unchanged: 2}} {
			f := newFollower(e, name, fmt.Sprintf("SELECT id, n, %d AS run FROM {t}", run), s, on(e, "t", "id"))
			f.Audit = []string{"run"}
			e.loads(f.Model, want)
		}
		e.want(name, "run", "0", "0")
	}
}

func tieNamesTheColumnsThatDiffer(e *env) {
	e.create("s", []string{"id int", "at int", "value text", "note text"}, row{1, 1, "a", "x"}, row{1, 1, "a", nil})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("at")})
	m.Source = stamped(e, 1)
	e.fails(m, incremental.ErrData, `differ in "note"; list in Model.Audit`)

	e.replace("s", row{1, 1, "a", "x"})
	e.load(m)
	e.replace("s", row{1, 1, "b", "x"})
	m.Source = stamped(e, 2)
	const differs = `differ in "value", "run";`
	if err := e.failure(m, incremental.ErrData, ""); !strings.Contains(strings.ToLower(err.Error()), differs) {
		e.Fatalf("got %v, want the columns named", err)
	}
	m.Quarantine = e.table("invalid")
	equal(e, "whether the warning names them", strings.Contains(warningOf(e.load(m), incremental.WarnQuarantine), differs), true)
}

func appendedRowThatComesBackChangedWarns(e *env) {
	e.create("s", []string{"id int", "at int"}, row{1, 1}, row{2, 1})
	m := modelOf(e, strategy.Append{})
	m.Source, m.Select = stamped(e, 1), watermark.HighWater{Column: "at"}
	e.load(m)
	m.Source = stamped(e, 2)
	warning := warningOf(e.loads(m, counts{Inserted: 2}), incremental.WarnAmbiguous)
	equal(e, "whether the warning names the column", strings.Contains(warning, `differs in "run", so`), true)

	// A source that drops what has been read, and moves on, is not in doubt.
	e.replace("s", row{3, 2})
	equal(e, "the warning", warningOf(e.loads(m, counts{Inserted: 1}), incremental.WarnAmbiguous), "")
}
