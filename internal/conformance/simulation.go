package conformance

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/simulation"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// The simulation plays random stories on the database and in memory, and compares
// the two after each load. These variables make it longer, or repeat a failure.
const (
	seedVariable  = "INCREMENTAL_SEED"  // of the first story; the next has the next seed
	loadsVariable = "INCREMENTAL_LOADS" // for each scenario
	loadsInAStory = 25
)

// scenario is one model, as the library is told it and as the simulation is.
type scenario struct {
	name  string
	model incremental.Model // with no tables yet
	rules simulation.Rules
}

func scenarios() []scenario {
	type (
		model = incremental.Model
		rules = simulation.Rules
	)
	id, day, arrival := []string{"id"}, []string{"day"}, []string{"seq"}
	rev, lookback := revision.Greatest("rev"), watermark.Units(simulation.Lookback)
	hard, soft := revision.Tombstone{Column: "op", Value: "D"}, revision.Tombstone{Column: "op", Value: "D", Flag: "gone"}
	arrivals := watermark.HighWater{Column: "seq", Lookback: lookback}
	return []scenario{{
		"MergeHardDelete",
		model{Strategy: strategy.Merge{Key: id, Revision: rev, Tombstone: hard}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.Latest{}, Selector: simulation.Arrivals, NullKeys: true},
	}, {
		"MergeBesideAnotherWriter",
		model{Strategy: strategy.Merge{Key: id, Revision: rev, Tombstone: hard}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.Latest{}, Selector: simulation.Arrivals, OtherWriter: true},
	}, {
		"AppendBesideAnotherWriter",
		model{Strategy: strategy.Append{Key: []string{"id", "rev"}}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.EveryRevision{}, Selector: simulation.Arrivals, OtherWriter: true},
	}, {
		"MergeSoftDelete",
		model{Strategy: strategy.Merge{Key: id, Revision: rev, Tombstone: soft}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.Latest{Soft: true}, Selector: simulation.Arrivals},
	}, {
		"MergeDeleteMissing",
		model{Strategy: strategy.Merge{Key: id, Revision: rev, DeleteMissing: true}, Omit: arrival},
		rules{Strategy: simulation.Latest{DeleteMissing: true}, Selector: simulation.Revisions, Snapshot: true},
	}, {
		"AppendByKey",
		model{Strategy: strategy.Append{Key: []string{"id", "rev"}}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.EveryRevision{}, Selector: simulation.Arrivals},
	}, {
		"AppendNoKey",
		model{Strategy: strategy.Append{}, Select: arrivals},
		rules{Strategy: simulation.Multiset{}, Selector: simulation.Arrivals},
	}, {
		"DeleteInsertByKey",
		model{Strategy: strategy.DeleteInsert{Key: id}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.Latest{}, Selector: simulation.Arrivals, Snapshot: true},
	}, {
		"DeleteInsertByGroup",
		model{Strategy: strategy.DeleteInsert{Group: day}, Select: watermark.Affected{Arrival: "seq", Group: day, Key: id, Lookback: lookback}},
		rules{Strategy: simulation.Regroup{}, Selector: simulation.AffectedDays, Snapshot: true},
	}, {
		"InsertOverwrite",
		model{Strategy: strategy.InsertOverwrite{Partition: day}, Select: watermark.Partitions{Columns: day, Version: "seq", Count: true, Batch: 2}},
		rules{Strategy: simulation.Replace{}, Selector: simulation.ChangedPartition, Snapshot: true},
	}, {
		"TimeInterval",
		model{
			Strategy: strategy.TimeInterval{Column: "day"},
			Select:   watermark.Intervals{Column: "day", Grain: watermark.Day, Begin: storyDay(0), Lookback: lookback, Batch: 3},
		},
		rules{Strategy: simulation.Replace{}, Selector: simulation.MissingDays, Snapshot: true},
	}, {
		"TruncateInsert",
		model{Strategy: strategy.TruncateInsert{}},
		rules{Strategy: simulation.Replace{}, Snapshot: true},
	}, {
		"CreateReplace",
		model{Strategy: strategy.CreateReplace{}},
		rules{Strategy: simulation.Replace{}, Snapshot: true},
	}, {
		"SCD2",
		model{Strategy: strategy.SCD2{Key: id, Time: "at", Compare: []string{"n"}, Tombstone: hard}, Select: arrivals, Omit: arrival},
		rules{Strategy: simulation.History{}, Selector: simulation.Arrivals},
	}}
}

func simulationTests() (tests []test) {
	for _, s := range scenarios() {
		tests = append(tests, test{s.name, s.agreesWithTheSimulation})
	}
	return tests
}

func (s scenario) agreesWithTheSimulation(e *env) {
	if s.rules.OtherWriter && !e.q.Traits.Indexes {
		e.Skip("nothing keeps the other writer from doubling a key")
	}
	loads := loadsInAStory
	switch {
	case e.slow():
		loads = 2
	case full():
		loads *= 20
	}
	loads = setting(e, loadsVariable, loads)
	p := newReplayer(e, s)
	defer func() { e.Logf("%+v", p.tally) }()
	for seed := setting(e, seedVariable, 1); loads > 0; seed, loads = seed+1, loads-loadsInAStory {
		story := simulation.Story(uint64(seed), s.rules, min(loads, loadsInAStory))
		failure := p.play(story)
		if failure == nil {
			continue
		}
		e.Errorf("the story fails; to repeat it, set %s=%d %s=%d", seedVariable, seed, loadsVariable, min(loads, loadsInAStory))
		if !e.slow() {
			shrinker := newReplayer(e, s)
			story = simulation.Shrink(story, func(shorter []simulation.Event) bool {
				err := shrinker.play(shorter)
				if err != nil {
					failure = err
				}
				return err != nil
			})
		}
		var lines strings.Builder
		for _, event := range story {
			fmt.Fprintln(&lines, event)
		}
		e.Fatalf("\n%s\n%s", &lines, explain(failure))
	}
}

// setting returns the number in an environment variable, if it is set.
func setting(e *env, variable string, otherwise int) int {
	text := os.Getenv(variable)
	if text == "" {
		return otherwise
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		e.Fatalf("%s is %q; give a positive number", variable, text)
	}
	return n
}
