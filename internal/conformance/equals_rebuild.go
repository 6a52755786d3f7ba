package conformance

import (
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func rebuildTests() []test {
	affected := func(group ...string) func(*env) watermark.Selector {
		return func(e *env) watermark.Selector {
			return watermark.Affected{Changes: e.sql("SELECT * FROM {log}"), Arrival: "seq", Group: group, Key: []string{"id"}}
		}
	}
	fixed := func(s watermark.Selector) func(*env) watermark.Selector {
		return func(*env) watermark.Selector { return s }
	}
	shop, shopDay := []string{"shop"}, []string{"shop", "day"}
	return []test{
		{"DeleteInsertByKeyEqualsRebuild", equalsRebuild(strategy.DeleteInsert{Key: []string{"id"}}, fixed(watermark.HighWater{Column: "seq"}), false)},
		{"DeleteInsertByGroupEqualsRebuild", equalsRebuild(strategy.DeleteInsert{Group: shopDay}, affected(shopDay...), true)},
		{"OverwriteByValueEqualsRebuild", equalsRebuild(strategy.InsertOverwrite{Partition: shop}, fixed(watermark.Partitions{Columns: shop, Version: "seq"}), false)},
		{"OverwriteByGrainEqualsRebuild", equalsRebuild(strategy.InsertOverwrite{Partition: []string{"happened"}, Grain: watermark.Week}, affected("happened"), true)},
		{"TimeIntervalEqualsRebuild", equalsRebuild(strategy.TimeInterval{Column: "day"}, affected("day"), true)},
		{"MergeDeletingMissingEqualsRebuild", equalsRebuild(strategy.Merge{Key: []string{"id"}, DeleteMissing: true}, affected(shopDay...), true)},
		{"TruncateInsertEqualsRebuild", equalsRebuild(strategy.TruncateInsert{}, fixed(nil), true)},
		{"CreateReplaceEqualsRebuild", equalsRebuild(strategy.CreateReplace{}, fixed(nil), true)},
	}
}

// equalsRebuild changes a source at random, logs each change, and wants the
// target to hold the source's rows after every load. If rows may leave, they are
// deleted and moved to other groups as well as added and amended.
func equalsRebuild(s strategy.Strategy, selector func(*env) watermark.Selector, leave bool) func(*env) {
	columns := []string{"id int", "seq int", "shop text", "day date", "happened time", "qty int"}
	return func(e *env) {
		eachSeed(e, func(e *env, random *rand.Rand, loads int) {
			e.create("s", columns)
			e.create("log", columns)
			m := tableModel(e, s)
			m.Select = selector(e)
			source, seq := map[int]row{}, 0
			for changes := range slices.Values(append([]int{20}, slices.Repeat([]int{6}, loads-1)...)) {
				var log []row
				for range changes {
					seq++
					id, day := random.IntN(20), january(1+4*random.IntN(8))
					happened := watermark.Time(day.Time().Add(time.Duration(random.IntN(24)) * time.Hour))
					r := row{id, seq, oneOf(random, "north", "o'clock", "", nil), day, happened, oneOf(random, 1, 2, nil)}
					if random.IntN(8) == 0 {
						r[3], r[4] = nil, nil
					}
					old, exists := source[id]
					deleted := exists && leave && random.IntN(3) == 0
					if deleted || exists && !leave {
						copy(r[2:5], old[2:5])
					}
					if source[id], log = r, append(log, r); deleted {
						delete(source, id)
					}
				}
				var rows []row
				var want []string
				for _, id := range slices.Sorted(maps.Keys(source)) {
					rows, want = append(rows, source[id]), append(want, source[id].line())
				}
				e.replace("s", rows...)
				e.insert("log", log...)
				e.load(m)
				e.want("t", "", want...)
			}
			if !e.slow() {
				e.settled(m)
				e.settled(m, incremental.FullRefresh())
			}
		})
	}
}
