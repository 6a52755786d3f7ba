package conformance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

func scd2ModelTests() []test {
	return []test{
		{"SCD2ByColumnInAnyOrder", scd2InAnyOrder(strategy.SCD2{})},
		{"SCD2ByTimeInAnyOrder", scd2InAnyOrder(strategy.SCD2{ByTime: true, OpenEnd: farFuture})},
		{"SCD2SnapshotsInAnyOrder", scd2InAnyOrder(strategy.SCD2{CloseMissing: true})},
		{"SCD2SnapshotsByTimeInAnyOrder", scd2InAnyOrder(strategy.SCD2{CloseMissing: true, ByTime: true})},
		{"SCD2CorrectedInAnyOrder", scd2InAnyOrder(strategy.SCD2{OnTie: revision.TakeIncoming})},
		{"SCD2CorrectedByTimeInAnyOrder", thorough(scd2InAnyOrder(strategy.SCD2{OnTie: revision.TakeIncoming, ByTime: true, OpenEnd: farFuture}))},
		{"SCD2SnapshotsCorrectedInAnyOrder", thorough(scd2InAnyOrder(strategy.SCD2{OnTie: revision.TakeIncoming, CloseMissing: true}))},
		{"SCD2KeptInAnyOrder", scd2InAnyOrder(strategy.SCD2{OnTie: revision.KeepStored})},
		{"SCD2FollowsKeysThatComeAndGo", scd2FollowsKeysThatComeAndGo(strategy.SCD2{})},
		{"SCD2ByTimeFollowsKeysThatComeAndGo", thorough(scd2FollowsKeysThatComeAndGo(strategy.SCD2{ByTime: true, OpenEnd: farFuture}))},
		{"SCD2ByClockKeepsEverySnapshot", scd2ByClockKeepsEverySnapshot},
	}
}

const observedKeys, observedDays = 24, 14

// observation is what a source says of a key on a day.
type observation struct {
	id, day int
	value   any // compared
	note    int // not compared
	deleted bool
}

func (o observation) place() [2]int { return [2]int{o.id, o.day} }

func (o observation) row() row {
	if o.deleted {
		return row{o.id, january(o.day), nil, nil, "D"}
	}
	return row{o.id, january(o.day), o.value, o.note, "U"}
}

// replayHistory gives the versions that observations make, by walking through
// the days. It shares nothing with the strategy's SQL.
func replayHistory(s strategy.SCD2, seen map[[2]int]observation) (versions []string) {
	snapshot := map[int]bool{}
	for _, o := range seen {
		snapshot[o.day] = s.CloseMissing
	}
	for id := range observedKeys {
		var open *observation
		end := func(until, current any) {
			if open != nil {
				versions = append(versions, row{id, open.value, open.note, january(open.day), until, current}.line())
			}
			open = nil
		}
		for day := 1; day <= observedDays; day++ {
			switch o, ok := seen[[2]int{id, day}]; {
			case o.deleted, !ok && snapshot[day]:
				end(january(day), 0)
			case ok && (open == nil || s.ByTime || open.value != o.value):
				end(january(day), 0)
				open = &o
			}
		}
		if s.OpenEnd.IsZero() {
			end(nil, 1)
		}
		end(s.OpenEnd, 1)
	}
	return versions
}

// scd2InAnyOrder delivers observations late, early and repeatedly, and compares
// the history with a replay of them after every load. If s settles ties, some
// observations contradict earlier ones, or others of their batch.
func scd2InAnyOrder(s strategy.SCD2) func(*env) {
	s.Key, s.Time, s.Compare = []string{"id"}, "day", []string{"value"}
	s.Tombstone = revision.Tombstone{Column: "op", Value: "D"}
	return func(e *env) {
		eachSeed(e, func(e *env, random *rand.Rand, loads int) {
			e.create("s", []string{"id int", "day date", "value text", "note int", "op text"})
			m := tableModel(e, s)
			m.Omit = []string{"op"}
			seen := map[[2]int]observation{}
			for _, batch := range observationBatches(random, loads, s.CloseMissing) {
				var rows []row
				if s.OnTie != revision.Reject {
					batch, rows = contradict(random, batch, seen)
				}
				for _, o := range batch {
					rows = append(rows, o.row())
					if _, known := seen[o.place()]; !known || s.OnTie != revision.KeepStored {
						seen[o.place()] = o
					}
				}
				e.replace("s", rows...)
				before := e.rows("t", "id")
				c := e.load(m).Counts
				want := replayHistory(s, seen)
				e.want("t", "id value note _valid_from _valid_until _is_current", want...)
				// A remembered observation may start a version with no candidate of its own.
				grew, least, impossible := int64(len(want)-len(before)), c.Inserted-c.Removed, c.Updated+c.Rejected
				if s.OnTie == revision.TakeIncoming { // a delete may take the place of a version
					least, impossible = least-c.Deleted, c.Stale+c.Rejected
				}
				if grew < least || impossible > 0 {
					e.Fatalf("the history grew by %d versions, and the report says %v", grew, c)
				}
			}
			if !e.slow() {
				c := e.load(m).Counts
				equal(e, "the changes of a rerun", c.Inserted+c.Updated+c.Removed+c.Closed, 0)
				e.want("t", "id value note _valid_from _valid_until _is_current", replayHistory(s, seen)...)

				var all []row
				for _, o := range seen {
					all = append(all, o.row())
				}
				e.replace("s", all...)
				drifts(e, m, nil)
			}
		})
	}
}

func observe(random *rand.Rand, id, day int) observation {
	return observation{id: id, day: day, value: oneOf(random, "a", "a", "a", "A", nil), note: random.IntN(100), deleted: random.IntN(7) == 0}
}

// contradict adds to a batch new observations for places that were seen before. It returns
// one observation for each place, and rows that must lose to those: a delete beats any
// row, and a greater note a lesser one.
func contradict(random *rand.Rand, batch []observation, seen map[[2]int]observation) (winners []observation, losers []row) {
	offered := map[[2]int]observation{}
	for _, o := range batch {
		offered[o.place()] = o
	}
	for id := range observedKeys {
		for day := 1; day <= observedDays; day++ {
			o, ok := offered[[2]int{id, day}]
			if _, known := seen[[2]int{id, day}]; known && random.IntN(4) == 0 {
				o, ok = observe(random, id, day), true
			}
			if !ok {
				continue
			}
			if winners = append(winners, o); random.IntN(5) == 0 {
				o.deleted, o.note = false, o.note-1
				losers = append(losers, o.row())
			}
		}
	}
	return winners, losers
}

// observationBatches deals random observations, or whole days of them, into
// batches. Some are dealt twice.
func observationBatches(random *rand.Rand, n int, wholeDays bool) [][]observation {
	batches := make([][]observation, n)
	for day := 1; day <= observedDays; day++ {
		deal := func() []int { return []int{random.IntN(n), random.IntN(n)}[:1+random.IntN(4)/3] }
		into := deal()
		for id := range observedKeys {
			if random.IntN(4) == 0 {
				continue
			}
			if !wholeDays {
				into = deal()
			}
			o := observe(random, id, day)
			for _, i := range into {
				batches[i] = append(batches[i], o)
			}
		}
	}
	return batches
}

func scd2ByClockKeepsEverySnapshot(e *env) {
	eachSeed(e, func(e *env, random *rand.Rand, loads int) {
		e.create("s", []string{"id int", "value text"})
		m := tableModel(e, strategy.SCD2{Key: []string{"id"}, CloseMissing: true})
		snapshots, versions := map[string][]string{}, 0
		var last []string
		for i := range loads {
			var rows []row
			for id := range observedKeys {
				if random.IntN(4) > 0 {
					rows = append(rows, row{id, oneOf(random, "a", "a", "b", nil)})
				}
			}
			e.replace("s", rows...)
			e.now = january(1 + i).Time().Add(9 * time.Hour)
			now := e.rows("s")
			kept := int64(len(slices.DeleteFunc(slices.Clone(now), func(r string) bool { return !slices.Contains(last, r) })))
			e.loads(m, counts{Inserted: int64(len(now)) - kept, Unchanged: kept, Closed: int64(len(last)) - kept})
			snapshots[e.now.Format(time.RFC3339)], last, versions = now, now, versions+len(now)-int(kept)
		}
		history := e.rows("t", "_valid_from", "_valid_until", "id", "value")
		equal(e, "the number of versions", len(history), versions)
		for _, at := range slices.Sorted(maps.Keys(snapshots)) {
			var valid []string
			for _, version := range history {
				var from, until, id, value string
				_, err := fmt.Sscan(version, &from, &until, &id, &value)
				e.check(err)
				if from <= at && (until == "NULL" || at < until) {
					valid = append(valid, id+" "+value)
				}
			}
			equal(e, "the versions valid at "+at, slices.Sorted(slices.Values(valid)), snapshots[at])
		}
	})
}
