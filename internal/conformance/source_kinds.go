package conformance

import (
	"context"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// inGo returns the rows of a table whose values have no spaces, as text.
func inGo(e *env, table string) (rows [][]any) {
	for _, text := range e.rows(table) {
		var r []any
		for value := range strings.FieldsSeq(text) {
			if r = append(r, value); value == "NULL" {
				r[len(r)-1] = nil
			}
		}
		rows = append(rows, r)
	}
	return rows
}

func everyStrategyWorksWithEverySource(e *env) {
	eachStrategyCase(e, func(e *env, d strategyCase) {
		m := d.start(e)
		columns, remote := e.columns("s"), e.connect()
		loadAll := func() {
			rows := inGo(e, "s")
			for name, source := range map[string]incremental.Source{
				"slice":  incremental.Slice(rows, columns...),
				"remote": incremental.Remote(remote, e.dialect, e.from("s")),
				"pages": incremental.Pages(func(_ context.Context, _ watermark.Range, token string) ([][]any, string, error) {
					if token == "" {
						return rows[:2], "rest", nil
					}
					return rows[2:], "", nil
				}, columns...),
			} {
				m := m
				m.Target, m.Source = e.table(name), source
				if merge, ok := m.Strategy.(strategy.Merge); ok && merge.Set != nil { // names from Go fold
					merge.Set = map[string]string{"n": strings.ReplaceAll(merge.Set["n"], e.q.Quote("n"), e.q.Quote(e.q.FoldName("n")))}
					m.Strategy = merge
				}
				e.load(m)
			}
		}
		loadAll()
		d.advance(e)
		loadAll()
		for _, name := range []string{"slice", "remote", "pages"} {
			e.want(name, "id n", d.want...)
		}
	})
}
