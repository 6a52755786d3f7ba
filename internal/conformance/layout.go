package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func layoutTests() []test {
	return []test{
		{"LayoutIsBuiltAndSurvivesASwap", layoutIsBuiltAndSurvivesASwap},
		{"LayoutThatTheEngineLacksIsRefused", layoutThatTheEngineLacksIsRefused},
	}
}

// richestLayout uses all that the engine has.
func richestLayout(t dialect.Traits) (l dialect.Layout) {
	switch t.Partitions {
	case dialect.HashPartitions:
		l.Partition, l.Buckets = []string{"day"}, 3
	case dialect.ValuePartitions:
		l.Partition, l.Grain = []string{"day"}, watermark.Month
	case dialect.NoPartitions:
	}
	if t.Clusters {
		l.Cluster = []string{"shop"}
	}
	if t.Indexes {
		l.Indexes = [][]string{{"shop", "day"}}
	}
	return l
}

func layoutIsBuiltAndSurvivesASwap(e *env) {
	eachStrategy(e, func(e *env, s strategy.Strategy) {
		e.create("s", []string{"id int", "day date", "shop text"}, row{1, january(1), "a"}, row{2, january(2), "b"})
		m := tableModel(e, s)
		m.Layout = richestLayout(e.q.Traits)
		e.load(m)
		e.replace("s", row{1, january(40), "c"}, row{2, january(2), "b"}) // the row changes partition
		e.load(m)
		e.want("t", "", "1 2025-02-09 c", "2 2025-01-02 b")

		if len(m.Layout.Indexes) > 0 {
			indexes := map[string]string{}
			for _, r := range e.texts(e.q.Indexes(e.table("t"))) {
				indexes[r[0]] += " " + r[2]
			}
			if !strings.Contains(fmt.Sprint(indexes), ": shop day") {
				e.Errorf("there is no index on (shop, day) among %v", indexes)
			}
		}
		wantPartitions(e, m.Layout)
	}, strategy.Merge{Key: []string{"id"}}, strategy.CreateReplace{})
}

// wantPartitions looks for a layout in the DDL that the engine shows for "t" or,
// if it shows none, in the tables that it lists as the partitions.
func wantPartitions(e *env, l dialect.Layout) {
	if len(l.Partition) == 0 {
		return
	}
	show := e.sql("SHOW CREATE TABLE {t}")
	if _, err := e.db.ExecContext(e.Context(), show); err != nil {
		if l.Buckets > 0 {
			equal(e, "the number of partitions", len(e.tables("t_p")), l.Buckets)
		}
		return
	}
	want := []string{fmt.Sprint("partitions ", l.Buckets)}
	if l.Grain != 0 {
		want = slices.Concat([]string{"month(day)"}, l.Cluster)
	}
	ddl := strings.ToLower(fmt.Sprint(e.texts(show)))
	_, design, _ := strings.Cut(ddl, "partition")
	for _, words := range want {
		if !strings.Contains(design, words) {
			e.Errorf("the table's partitioning does not mention %q:\n%s", words, ddl)
		}
	}
}

func layoutThatTheEngineLacksIsRefused(e *env) {
	e.create("s", []string{"id int", "day date"}, row{1, january(1)})
	m, t, day := tableModel(e, strategy.TruncateInsert{}), e.q.Traits, []string{"day"}
	for _, feature := range []struct {
		layout dialect.Layout
		has    bool
	}{
		{dialect.Layout{Partition: day}, t.Partitions != dialect.NoPartitions},
		{dialect.Layout{Partition: day, Grain: watermark.Day}, t.Partitions == dialect.ValuePartitions},
		{dialect.Layout{Partition: day, Buckets: 2}, t.Partitions == dialect.HashPartitions},
		{dialect.Layout{Cluster: day}, t.Clusters},
		{dialect.Layout{Indexes: [][]string{day}}, t.Indexes},
	} {
		if m.Layout = feature.layout; !feature.has {
			e.fails(m, incremental.ErrUnsupported, "Layout.")
		}
	}
	if m.Layout = richestLayout(t); len(m.Layout.Partition)+len(m.Layout.Cluster)+len(m.Layout.Indexes) > 0 {
		e.fails(m, incremental.ErrModel, `"shop"`)
	}
	equal(e, "the target's columns", e.columns("t"), nil)
}
