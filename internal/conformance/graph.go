package conformance

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/follow"
	"github.com/incremental/incremental/strategy"
)

// on returns an input of the test's schema.
func on(e *env, table string, columns ...string) incremental.Input {
	return incremental.Input{Table: e.table(table), On: columns}
}

// byKey returns the strategy of a follower whose rows have a key.
func byKey(key ...string) strategy.Merge {
	return strategy.Merge{Key: key, NullSafe: true, DeleteMissing: true}
}

// follower is a model with the query that its target must equal.
type follower struct {
	incremental.Model
	query string
}

// filterCall matches a template's Filter.
var filterCall = regexp.MustCompile(`\{\{.*?\}\}`)

// newFollower returns a follower whose query, as [env.sql] takes it, may have a Filter.
// The expressions of that are in backquotes.
func newFollower(e *env, target, query string, s strategy.Strategy, inputs ...incremental.Input) follower {
	plain := e.sql(filterCall.ReplaceAllString(query, "1 = 1"))
	template := filterCall.ReplaceAllStringFunc(e.sql(query), func(call string) string {
		parts := strings.Split(call, "`")
		for i := 1; i < len(parts); i += 2 {
			parts[i] = strconv.Quote(e.sql(parts[i]))
		}
		return strings.Join(parts, "")
	})
	return follower{incremental.Model{Target: e.table(target), Source: incremental.Template(template), Strategy: s, Follow: inputs}, plain}
}

// zeroFraction ends a whole number in a column that has a scale.
var zeroFraction = regexp.MustCompile(`\.0+$`)

// differences compares followers with what the engine gives for their queries, whose
// columns must be numbers or text. It returns "" if all are equal.
func differences(e *env, followers ...follower) string {
	e.Helper()
	read := func(query string) (rows []string) {
		for _, r := range e.texts(query) {
			for i := range r {
				r[i] = zeroFraction.ReplaceAllString(r[i], "")
			}
			rows = append(rows, strings.Join(r, " "))
		}
		slices.Sort(rows)
		return rows
	}
	for _, f := range followers {
		if diff := cmp.Diff(read(f.query), read("SELECT * FROM "+e.q.Table(f.Target))); diff != "" {
			return fmt.Sprintf("%s differs from its query (-query +table):\n%s", f.Target.Name, diff)
		}
	}
	return ""
}

func wantRebuilt(e *env, followers ...follower) {
	e.Helper()
	if diff := differences(e, followers...); diff != "" {
		e.Fatal(diff)
	}
}

// follows runs a follower with slices wherever it can, and checks its rows, what it
// recomputed unless extent is "", and a part of the reason.
func follows(e *env, f follower, extent incremental.Extent, reason string) incremental.Report {
	e.Helper()
	report, err := e.runner.Run(follow.AlwaysSlices(e.Context()), f.Model)
	if err != nil {
		e.Fatal(explain(err))
	}
	if got := report.Following; extent != "" && got.Recomputed != extent || !strings.Contains(got.Reason, reason) {
		e.Fatalf("the run recomputed %s (%s), want %s (%s)", got.Recomputed, got.Reason, extent, reason)
	}
	wantRebuilt(e, f)
	return report
}

const (
	nothing    = incremental.ExtentNothing
	inSlices   = incremental.ExtentSlices
	everything = incremental.ExtentEverything
)

// smallGraph makes a table s of (id, grp, n). It returns the model that loads t from that,
// and a follower that sums t by group. Both have run.
func smallGraph(e *env) (input incremental.Model, sums follower) {
	e.create("s", []string{"id int", "grp int", "n int"}, row{1, 1, 10}, row{2, 1, 20}, row{3, 2, 30}, row{4, nil, 40}, row{5, 3, 50})
	input = modelOf(e, strategy.Merge{Key: []string{"id"}, DeleteMissing: true})
	e.load(input)
	sums = newFollower(e, "sums", "SELECT grp, SUM(n) AS total FROM {t} GROUP BY grp", byKey("grp"), on(e, "t", "grp"))
	follows(e, sums, everything, "does not exist")
	return input, sums
}

// logRows returns the number of rows in the only log of the schema.
func logRows(e *env) int {
	e.Helper()
	logs := e.tables("_incremental_log_")
	equal(e, "the number of logs", len(logs), 1)
	return len(e.rows(logs[0]))
}
