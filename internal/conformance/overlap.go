package conformance

import (
	"slices"
	"sync"

	"github.com/incremental/incremental"
)

// together runs the models at once, each on a connection of its own.
func (e *env) together(models []incremental.Model, options ...incremental.Option) []incremental.Report {
	e.Helper()
	reports, errs := make([]incremental.Report, len(models)), make([]error, len(models))
	var runs sync.WaitGroup
	for i, m := range models {
		runs.Go(func() { reports[i], errs[i] = e.runner.Run(e.Context(), m, options...) })
	}
	runs.Wait()
	for _, err := range errs {
		if err != nil {
			e.Fatal(explain(err))
		}
	}
	return reports
}

func overlappingRunsActAsOne(e *env) {
	chosen, rivals := drills(), 4
	if e.slow() {
		chosen, rivals = chosen[:1], 2
	}
	for _, d := range chosen {
		e.sub(d.name, func(e *env) {
			m := d.start(e)
			models := slices.Repeat([]incremental.Model{m}, rivals)
			initial := 0
			for _, report := range e.together(models) {
				if report.Mode == incremental.ModeInitial {
					initial++
				}
			}
			equal(e, "the number of initial runs", initial, 1)
			d.advance(e)
			if e.slow() {
				e.together(models)
				e.want("t", "id n", d.want...)
				return
			}

			restore := e.checkpoint()
			for _, options := range [][]incremental.Option{{incremental.FullRefresh()}, nil} {
				restore()
				e.load(m, options...)
				want := e.contents()
				restore()
				e.together(models, options...)
				equal(e, "the tables after overlapping runs", e.contents(), want)
			}
			e.want("t", "id n", d.want...)
		})
	}
}
