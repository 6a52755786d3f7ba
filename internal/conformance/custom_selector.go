package conformance

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func customSelectorTests() []test {
	return []test{
		{"SelectorsStateCommitsWithTheRows", selectorsStateCommitsWithTheRows},
		{"SelectorGetsAnAnswerForEachProbe", selectorGetsAnAnswerForEachProbe},
		{"WrappedIntervalsStillGiveGaps", wrappedIntervalsStillGiveGaps},
	}
}

// counting is a selector that keeps, in a state that is not text, one byte for each
// of its commits. It reads the row whose id is the number of the next.
type counting struct{}

func (counting) Spec() (watermark.Spec, error) {
	return watermark.Spec{Name: "counting", Columns: []string{"id"}}, nil
}

func (counting) Probes(watermark.Run) []watermark.Probe { return nil }

func (counting) Select(run watermark.Run, _ [][]watermark.Partition) ([]watermark.Selection, error) {
	state := run.Progress.State
	if !bytes.Equal(state, bytes.Repeat([]byte{0xff}, len(state))) {
		return nil, fmt.Errorf("the state came back as %q", state)
	}
	next := watermark.Partition{Values: []watermark.Value{watermark.Int(int64(len(state) + 1))}}
	return []watermark.Selection{{Columns: []string{"id"}, Partitions: []watermark.Partition{next}, State: []byte{0xff}}}, nil
}

func (counting) Advance(run watermark.Run, s watermark.Selection, _ watermark.Outcome) watermark.Progress {
	return watermark.Progress{State: slices.Concat(run.Progress.State, s.State)}
}

func selectorsStateCommitsWithTheRows(e *env) {
	e.create("s", []string{"id int", "value text"}, row{1, "a"}, row{2, nil}, row{3, "c"})
	m := mergeByID(e)
	m.Select = counting{}
	e.load(m)

	checked := m
	checked.Checks = []incremental.Check{incremental.NotNull("value")}
	e.fails(checked, incremental.ErrCheck, "NotNull(value)")
	e.load(m)
	e.want("t", "id", "1", "2")

	e.check(e.runner.ResetMark(e.Context(), m))
	equal(e, "the rows read after a reset", e.loads(m, counts{Unchanged: 1}).Selected, "id = [1]")
	e.load(m, incremental.FullRefresh())
	e.want("t", "id", "1")
}

// probing is a HighWater that has probes of its own, and checks their answers.
type probing struct {
	watermark.HighWater
	calls *int
}

func (probing) Probes(watermark.Run) []watermark.Probe {
	return []watermark.Probe{{Count: true}, {Group: []string{"id"}}}
}

func (p probing) Select(run watermark.Run, answers [][]watermark.Partition) ([]watermark.Selection, error) {
	if *p.calls++; len(answers) != 2 || len(answers[0]) != 1 {
		return nil, fmt.Errorf("got the answers %v", answers)
	}
	return p.HighWater.Select(run, nil)
}

func selectorGetsAnAnswerForEachProbe(e *env) {
	// Where a text may be a time, the selector is asked again once the batch shows its kind.
	e.create("s", []string{"id int", "seq text", "n int"}, row{1, "a", 1})
	var calls int
	m := tableModel(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq"), Set: map[string]string{"n": e.sql(`t."n" + s."n"`)}})
	m.Select = probing{watermark.HighWater{Column: "seq"}, &calls}
	asks := func(what string, call func() error) {
		e.Helper()
		before := calls
		if err := call(); err != nil || calls == before {
			e.Fatalf("%s asked the selector %d times, and gave the error %v", what, calls-before, err)
		}
	}
	asks("Run", func() error { _, err := e.runner.Run(e.Context(), m); return err })
	asks("Plan", func() error { _, err := e.runner.Plan(e.Context(), m); return err })
	asks("Compile", func() error {
		_, err := incremental.Compile(e.dialect, m, incremental.Inputs{Columns: e.columns("s")})
		return err
	})
	e.insert("s", row{2, "A", 2}) // so that a repair loads the source again
	asks("a repair", func() error { _, err := e.runner.Reconcile(e.Context(), m, incremental.Repair()); return err })
	e.want("t", "id n", "1 1", "2 2")
}

// renamed is Intervals with a Spec of its own, which knows nothing of gaps.
type renamed struct{ watermark.Intervals }

func (r renamed) Spec() (watermark.Spec, error) {
	return watermark.Spec{Name: "Intervals", Columns: []string{r.Column}, Grain: r.Grain}, nil
}

func wrappedIntervalsStillGiveGaps(e *env) {
	m, days := dailyIntervals(e, row{1, inMarch(2, 9)})
	m.Select, e.now = days, march(4, 12)
	e.load(m, windowOf(marchDays(2, 3)))
	for _, m.Select = range []watermark.Selector{struct{ watermark.Selector }{days}, renamed{days}} {
		equal(e, fmt.Sprintf("the gaps of a %T", m.Select), statusOf(e, m).Gaps, watermark.Ranges{marchDays(1, 2), marchDays(3, 4)})
	}
}
