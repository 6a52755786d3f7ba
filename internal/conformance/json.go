package conformance

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// survivesJSON checks that a value comes back from JSON as it was, and that its
// text has the words.
func survivesJSON[T fmt.Stringer](e *env, value T, words ...string) T {
	e.Helper()
	text, err := json.Marshal(value)
	e.check(err)
	var back T
	e.check(json.Unmarshal(text, &back))
	equal(e, fmt.Sprintf("a %T after JSON", value), back, value)
	printed := strings.Join(strings.Fields(back.String()), " ")
	for _, word := range words {
		if !strings.Contains(printed, word) {
			e.Errorf("a %T does not say %q:\n%v", value, word, back)
		}
	}
	if strings.Contains(printed, "%!") {
		e.Errorf("a %T has a formatting error:\n%v", value, back)
	}
	return back
}

func resultsMarshalAndPrint(e *env) {
	m, _ := changes(e, row{1, 5, "a", nil})
	m.Select, m.Quarantine = watermark.HighWater{Column: "rev", Lookback: watermark.Units(2)}, e.table("rejects")
	status := func() incremental.Status {
		s, err := e.runner.Status(e.Context(), m)
		e.check(err)
		return s
	}
	survivesJSON(e, status(), "never loaded")
	e.load(m)

	e.replace("s", row{1, 4, "old", nil}, row{2, 6, "b", nil}, row{nil, 6, "no key", nil})
	plan, err := e.runner.Plan(e.Context(), m)
	e.check(err)
	survivesJSON(e, plan, "incremental (the target has been loaded before)", "rev in [3, …)", "-- classify", "-- write", "-- clean up")
	survivesJSON(e, compile(e, m, incremental.Inputs{Range: plan.Range}), "rev in [3, …)", "-- classify")
	survivesJSON(e, e.load(m), "rev in [3, …)", "3 candidates: 1 inserted, 1 stale, 1 rejected", "mark 6", "stale id=1", "rejected id=NULL")
	survivesJSON(e, status(), ": loaded", "mark 6", "1 inserted")

	m.Quarantine = incremental.Table{}
	failure, err := e.runner.Run(e.Context(), m)
	equal(e, "whether the rows were invalid", errors.Is(err, incremental.ErrData), true)
	survivesJSON(e, failure, "failed 1 invalid row")
	survivesJSON(e, status(), "mark 6", "failed 1 invalid row")
}

// A host stores a mark as JSON, and compiles the next load from it.
func marksOfEveryKindMarshal(e *env) {
	for i, c := range []struct{ kind, low, mark, high, printed string }{
		{"int", "9007199254740992", "9007199254740993", "9007199254740994", "9007199254740993"},
		{"time", "2025-03-01 09:00:00.123455", "2025-03-01 09:00:00.123456", "2025-03-01 09:00:00.123457", "2025-03-01T09:00:00.123456Z"},
		{"money", "10.24", "10.25", "10.26", "10.25"},
		{"date", "2025-02-28", "2025-03-01", "2025-03-02", "2025-03-01"},
		{"text", "it", "it's", "its", "it's"},
	} {
		if i > 1 && e.slow() && !full() {
			e.Logf("%s runs here only with INCREMENTAL_FULL=1", c.kind)
			continue
		}
		e.sub(c.kind, func(e *env) {
			e.create("s", []string{"id int", "at " + c.kind}, row{1, c.mark})
			selector := watermark.HighWater{Column: "at"}
			m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Select: selector, Strategy: strategy.Append{Key: []string{"id"}}}
			next, err := selector.Next(survivesJSON(e, e.load(m).Mark, c.printed))
			e.check(err)
			e.insert("s", row{2, c.low}, row{3, c.mark}, row{4, c.high})
			e.check(runByHand(e, compile(e, m, incremental.Inputs{Range: survivesJSON(e, next, c.printed)})))
			e.want("t", "id", "1", "3", "4")
		})
	}
}
