package main

import (
	"context"
	"fmt"
	"iter"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/watermark"
)

func (o order) asMap() map[string]any {
	return map[string]any{"id": o.ID, "customer": o.Customer, "status": o.Status, "total": o.Total, "updated_at": o.UpdatedAt, "seq": o.Seq}
}

// streamed returns a source of n rows, each made when it is asked for.
func streamed[T any](n int, row func(i int) T) incremental.Source {
	return incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[T, error] {
		return func(yield func(T, error) bool) {
			for i := range n {
				if !yield(row(i), nil) {
					return
				}
			}
		}
	})
}

// maps compares maps with the same rows as structs. Half of them update a row, in a table of half as many.
func (b *bench) maps() {
	x := b.postgres()
	defer x.close()
	n := 100 * b.unit
	o := x.orders("", n/2, 0)
	structs, maps := make([]order, n), make([]map[string]any, n)
	for i := range structs {
		structs[i] = newOrder(i, n+i)
		maps[i] = structs[i].asMap()
	}
	compare := func(work string, ours, theirs incremental.Source) {
		side := func(target string, source incremental.Source) func() {
			m := o.model(target)
			m.Source, m.Select = source, nil
			return x.load(m)
		}
		t := x.race(func(int) {
			x.exec("DROP TABLE IF EXISTS of_maps, of_structs")
			o.targets("of_maps", "of_structs")
		}, side("of_maps", ours), side("of_structs", theirs))
		x.same("of_maps", "of_structs")
		report(work, "the same rows as structs", t[0], t[1], 2)
	}
	compare(fmt.Sprintf("Merge a `Slice` of %d maps", n), incremental.Slice(maps), incremental.Slice(structs))
	compare("The same by `Rows`", streamed(n, func(i int) map[string]any { return maps[i] }), streamed(n, func(i int) order { return structs[i] }))
	x.config.Bulk = incrementalpgx.Bulk
	compare("The `Slice`, with `incrementalpgx.Bulk`", incremental.Slice(maps), incremental.Slice(structs))
}
