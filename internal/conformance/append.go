package conformance

import (
	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func appendTests() []test {
	return []test{
		{"AppendByKeyNeverChangesARow", appendByKeyNeverChangesARow},
		{"AppendCanMatchNullKeys", thorough(appendCanMatchNullKeys)},
		{"AppendMatchesRereadRowsAsAMultiset", appendMatchesRereadRowsAsAMultiset},
		{"AppendWithNothingToMatchTakesEachBatchAsNew", thorough(appendTakesEachBatchAsNew)},
	}
}

func appendByKeyNeverChangesARow(e *env) {
	e.create("s", []string{"id int", "value text"}, row{1, "a"}, row{1, "a"}, row{2, "b"})
	m := modelOf(e, strategy.Append{Key: []string{"id"}})
	e.loads(m, counts{Inserted: 2, Superseded: 1})
	e.replace("s", row{1, "a"}, row{2, "changed"}, row{3, "c"})
	e.loads(m, counts{Unchanged: 1, Stale: 1, Inserted: 1})
	e.want("t", "", "1 a", "2 b", "3 c")
}

func appendCanMatchNullKeys(e *env) {
	e.create("s", []string{"id int", "value text"}, row{nil, "a"})
	e.fails(modelOf(e, strategy.Append{Key: []string{"id"}}), incremental.ErrData, "id=NULL")
	m := modelOf(e, strategy.Append{Key: []string{"id"}, NullSafe: true})
	e.loads(m, counts{Inserted: 1})
	e.loads(m, counts{Unchanged: 1})
	e.want("t", "", "NULL a")
	e.insert("s", row{2, "b"}, row{2, "c"})
	e.fails(m, incremental.ErrData, "(id=2) the key has different rows")
}

func appendMatchesRereadRowsAsAMultiset(e *env) {
	e.create("s", []string{"seq int", "value text"}, row{1, "old"}, row{9, "a"}, row{9, "a"}, row{10, nil})
	m := modelOf(e, strategy.Append{})
	m.Select = watermark.HighWater{Column: "seq", Lookback: watermark.Units(2)}
	e.loads(m, counts{Inserted: 4})

	e.insert("s", row{9, "a"}, row{9, "A"}, row{10, nil}, row{2, "late"})
	e.loads(m, counts{Inserted: 3, Unchanged: 3})
	e.loads(m, counts{Inserted: 1, Unchanged: 7}, incremental.Window(watermark.Int(0), watermark.Value{}))
	e.want("t", "", "1 old", "2 late", "9 a", "9 a", "9 a", "9 A", "10 NULL", "10 NULL")
}

func appendTakesEachBatchAsNew(e *env) {
	e.create("s", []string{"value text"}, row{"a"}, row{"a"})
	m := modelOf(e, strategy.Append{})
	e.loads(m, counts{Inserted: 2})
	e.loads(m, counts{Inserted: 2})
	e.want("t", "", "a", "a", "a", "a")
}
