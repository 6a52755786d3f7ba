package conformance

import (
	"errors"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func droppedWriteTests() []test {
	return []test{{"DroppedWriteFailsTheRun", droppedWriteFailsTheRun}}
}

// dropping is a strategy of which one write to the target does nothing, as if the engine
// had dropped it.
type dropping struct {
	strategy.Strategy
	nth     int
	dropped *string // is set to its statement
}

func (d dropping) Write(l strategy.Load, s strategy.Summary) (strategy.Writes, error) {
	w, err := d.Strategy.Write(l, s)
	w.Steps = slices.Clone(w.Steps)
	n := 0
	for i, step := range w.Steps {
		if !strings.Contains(firstLine(step.SQL), l.SQL.Table(l.Target.Table)) {
			continue
		}
		if n++; n == d.nth {
			*d.dropped, w.Steps[i].SQL = step.SQL, l.SQL.Delete(l.Target.Table, func(string) string { return "1 = 0" })
		}
	}
	return w, err
}

func droppedWriteFailsTheRun(e *env) {
	eachStrategyCase(e, func(e *env, c strategyCase) {
		if _, swaps := c.strategy.(strategy.CreateReplace); swaps {
			e.Skip("it makes a new table, on which nothing can drop a write")
		}
		m := c.start(e)
		e.load(m)
		spec, err := m.Strategy.Spec()
		e.check(err)
		if spec.Unit != strategy.EachRow { // where one statement replaces rows, only their number can show that it did not
			e.exec("DELETE FROM {t} WHERE id = 3")
		}
		restore := checkpoint(e)
		c.advance(e)

		for nth := 1; ; nth++ {
			var dropped string
			faulty, before := m, tableContents(e)
			faulty.Strategy = dropping{m.Strategy, nth, &dropped}
			_, err := e.runner.Run(e.Context(), faulty)
			switch {
			case dropped == "" && nth == 1:
				e.Fatalf("no write was found to drop: %v", err)
			case dropped == "":
				e.check(err)
				e.want("t", "id n", c.want...)
				return
			case e.q.Traits.Affected == dialect.CountsChanges && strings.HasPrefix(dropped, "UPDATE") && (len(spec.Order) == 0 || spec.Protected):
				// Such an engine cannot drop an update, and its count cannot show one.
			case err == nil && strings.Contains(strings.ToLower(dropped), "_emptied"): // no tally tells that it has no rows
				e.want("t", "id n", c.want...)
			case !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "AllowDropped"):
				e.Fatalf("got the error %s\nwithout the write\n%s", explain(err), dropped)
			case e.q.Traits.Commit != dialect.ByStatement:
				equal(e, "the tables after the failure", tableContents(e), before)
				continue
			default: // the other writes stand, and the progress does not
				e.load(m)
				e.want("t", "id n", c.want...)
			}
			restore()
		}
	})
}
