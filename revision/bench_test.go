package revision_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/incremental/incremental/revision"
)

type event = revision.Change[int64, int64, int64]

// events returns n changes to n/4 keys, a tenth of them deletes, in no order.
func events(n int) []event {
	random := rand.New(rand.NewPCG(1, 2))
	all := make([]event, n)
	for i := range all {
		key, rev := random.Int64N(int64(n/4)), random.Int64N(50)
		all[i] = event{Key: key, Revision: rev, Value: key + rev, Deleted: (key+rev)%10 == 0}
	}
	return all
}

func withResolver(all []event, size int) (out verdicts) {
	r := revision.NewResolver[int64, int64, int64]()
	for batch := range slices.Chunk(all, size) {
		out = append(out, r.Apply(batch)...)
	}
	return out
}

// byHand is the baseline: a loop over a map, for one type of change, that gives
// the same verdicts so long as equal revisions agree.
func byHand(all []event, size int) (out verdicts) {
	rows := map[int64]event{}
	out = make(verdicts, len(all))
	best := map[int64]int{}
	for start := 0; start < len(all); start += size {
		clear(best)
		for i := start; i < min(start+size, len(all)); i++ {
			out[i] = superseded
			if j, ok := best[all[i].Key]; !ok || all[i].Revision > all[j].Revision {
				best[all[i].Key] = i
			}
		}
		for key, i := range best {
			e := all[i]
			old, known := rows[key]
			switch live := known && !old.Deleted; {
			case known && e.Revision < old.Revision:
				out[i] = stale
				continue
			case known && e == old, e.Deleted && !live:
				out[i] = unchanged
			case e.Deleted:
				out[i] = deleted
			case live:
				out[i] = updated
			default:
				out[i] = inserted
			}
			rows[key] = e
		}
	}
	return out
}

func TestVerdictsMatchAHandWrittenLoop(t *testing.T) {
	all := events(5000)
	for _, size := range []int{1, 700, len(all)} {
		if !slices.Equal(withResolver(all, size), byHand(all, size)) {
			t.Errorf("the verdicts differ in batches of %d", size)
		}
	}
}

// BenchmarkMillionChanges reports the resolver's time over the baseline's.
func BenchmarkMillionChanges(b *testing.B) {
	all := events(1_000_000)
	for name, size := range map[string]int{"one batch": len(all), "batches of 1000": 1000} {
		b.Run(name, func(b *testing.B) {
			var ours, baseline time.Duration
			for b.Loop() {
				start := time.Now()
				withResolver(all, size)
				middle := time.Now()
				byHand(all, size)
				ours, baseline = ours+middle.Sub(start), baseline+time.Since(middle)
			}
			b.ReportMetric(float64(ours.Nanoseconds())/float64(b.N), "ns/op")
			b.ReportMetric(ours.Seconds()/baseline.Seconds(), "x-baseline")
		})
	}
}
