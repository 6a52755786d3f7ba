package conformance

import (
	"errors"
	"fmt"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func runAllTests() []test {
	return []test{
		{"RunAllSkipsOnlyWhatDependsOnAFailure", runAllSkipsOnlyWhatDependsOnAFailure},
		{"RunAllRefusesABrokenGraphBeforeAnyWrite", runAllRefusesABrokenGraphBeforeAnyWrite},
	}
}

// chain returns models that have not run, each before its input: third follows second, which
// follows t. The last depends on none of them.
func chain(e *env) []incremental.Model {
	e.create("s", []string{"id int", "grp int"}, row{1, 1}, row{2, 1})
	input := modelOf(e, strategy.Merge{Key: []string{"id"}})
	apart := input
	apart.Target = e.table("apart")
	return []incremental.Model{
		newFollower(e, "third", "SELECT grp, n FROM {second}", byKey("grp"), on(e, "second", "grp")).Model,
		newFollower(e, "second", "SELECT grp, COUNT(*) AS n FROM {t} GROUP BY grp", byKey("grp"), on(e, "t", "grp")).Model,
		input, apart,
	}
}

func runAllSkipsOnlyWhatDependsOnAFailure(e *env) {
	models := chain(e)
	reports, err := e.runner.RunAll(e.Context(), models)
	e.check(err)
	e.want("third", "", "1 2")
	for i, r := range reports {
		equal(e, "the target of a report", r.Target, models[i].Target)
	}

	e.insert("s", row{3, 2})
	models[2].Checks = []incremental.Check{incremental.RowCount(9, 9)}
	reports, err = e.runner.RunAll(e.Context(), models)
	if !errors.Is(err, incremental.ErrCheck) || reports[2].Error == "" {
		e.Fatalf("got the error %v, and the report %v", err, reports[2])
	}
	for i, r := range reports[:2] {
		equal(e, "the report", r.String(), fmt.Sprintf("%v: skipped (it depends on %v, which failed)", models[i].Target, e.table("t")))
	}
	equal(e, "the counts of the model apart", reports[3].Counts, counts{Candidates: 3, Inserted: 1, Unchanged: 2})
}

func runAllRefusesABrokenGraphBeforeAnyWrite(e *env) {
	type models = []incremental.Model
	cases := map[string]func(models){
		"cycle":                             func(m models) { m[1].Follow = append(m[1].Follow, on(e, "third")) },
		"not a table that a run has loaded": func(m models) { m[0].Follow = append(m[0].Follow, on(e, "s")) },
		`On: "nope"`:                        func(m models) { m[1].Follow[0].On, m[1].Follow[0].As = []string{"nope"}, []string{"grp"} },
		"DeleteMissing":                     func(m models) { m[0].Strategy = strategy.Merge{Key: []string{"grp"}} },
	}
	if t := e.q.Traits; t.DDL == dialect.DDLRollsBack && t.Commit == dialect.InTransaction { // elsewhere, third's query cannot be described yet
		cases[`As: "nope"`] = func(m models) { m[0].Follow[0].As = []string{"nope"} }
	}
	for mention, change := range cases {
		graph := chain(e)
		change(graph)
		reports, err := e.runner.RunAll(e.Context(), graph)
		if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), mention) || !reports[3].Skipped {
			e.Fatalf("got the error %v, want one that mentions %q", err, mention)
		}
		equal(e, "the tables", e.tables(""), []string{"s"})
		e.exec("DROP TABLE {s}")
	}
}
