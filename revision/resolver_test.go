package revision_test

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/incremental/incremental/revision"
)

type (
	change   = revision.Change[string, int, string]
	resolver = revision.Resolver[string, int, string]
	verdicts = []revision.Verdict
)

const (
	inserted   = revision.Inserted
	updated    = revision.Updated
	deleted    = revision.Deleted
	unchanged  = revision.Unchanged
	stale      = revision.Stale
	superseded = revision.Superseded
	rejected   = revision.Rejected
)

func put(rev int, value string) change { return change{Key: "k", Revision: rev, Value: value} }
func del(rev int) change               { return change{Key: "k", Revision: rev, Deleted: true} }

func flagged(rev int, value string) change {
	return change{Key: "k", Revision: rev, Value: value, Deleted: true}
}

func TestEachChangeGetsItsVerdict(t *testing.T) {
	type c = []change
	var (
		hard  = resolver{Compare: cmp.Compare[int]}
		soft  = resolver{Compare: cmp.Compare[int], Soft: true}
		keep  = resolver{Compare: cmp.Compare[int], OnTie: revision.KeepStored}
		take  = resolver{Compare: cmp.Compare[int], OnTie: revision.TakeIncoming}
		valid = resolver{Compare: cmp.Compare[int], Valid: func(r int) bool { return r < 9 }}
	)
	tests := map[string]struct {
		resolver       resolver
		earlier, batch c // each earlier change is a batch of its own
		want           verdicts
		rows           c
	}{
		"new key":                      {hard, nil, c{put(1, "a")}, verdicts{inserted}, c{put(1, "a")}},
		"newer":                        {hard, c{put(1, "a")}, c{put(2, "b")}, verdicts{updated}, c{put(2, "b")}},
		"newer with the same payload":  {hard, c{put(1, "a")}, c{put(2, "a")}, verdicts{updated}, c{put(2, "a")}},
		"older":                        {hard, c{put(2, "b")}, c{put(1, "a")}, verdicts{stale}, c{put(2, "b")}},
		"replay":                       {hard, c{put(1, "a")}, c{put(1, "a")}, verdicts{unchanged}, c{put(1, "a")}},
		"duplicates collapse":          {hard, nil, c{put(1, "a"), put(1, "a")}, verdicts{inserted, superseded}, c{put(1, "a")}},
		"greatest in the batch":        {hard, nil, c{put(1, "a"), put(3, "c"), put(2, "b")}, verdicts{superseded, inserted, superseded}, c{put(3, "c")}},
		"conflict with the stored row": {hard, c{put(1, "a")}, c{put(1, "b")}, verdicts{rejected}, c{put(1, "a")}},
		"conflict in the batch":        {hard, nil, c{put(1, "a"), put(2, "b"), put(2, "c")}, verdicts{superseded, rejected, rejected}, nil},
		"conflict under the winner":    {hard, nil, c{put(1, "a"), put(1, "b"), put(2, "c")}, verdicts{superseded, superseded, inserted}, c{put(2, "c")}},
		"conflict under what's stored": {hard, c{put(2, "c")}, c{put(1, "a"), put(1, "b")}, verdicts{stale, superseded}, c{put(2, "c")}},
		"conflict with a delete":       {hard, c{del(1)}, c{put(1, "a")}, verdicts{rejected}, nil},
		"keep stored":                  {keep, c{put(1, "a")}, c{put(1, "b")}, verdicts{stale}, c{put(1, "a")}},
		"keep the first":               {keep, nil, c{put(1, "a"), put(1, "b")}, verdicts{inserted, superseded}, c{put(1, "a")}},
		"take incoming":                {take, c{put(1, "a")}, c{put(1, "b")}, verdicts{updated}, c{put(1, "b")}},
		"take the last":                {take, nil, c{put(1, "a"), put(1, "b")}, verdicts{superseded, inserted}, c{put(1, "b")}},
		"invalid revision cannot win":  {valid, nil, c{put(9, "x"), put(1, "a")}, verdicts{rejected, inserted}, c{put(1, "a")}},
		"delete":                       {hard, c{put(1, "a")}, c{del(2)}, verdicts{deleted}, nil},
		"older delete":                 {hard, c{put(2, "a")}, c{del(1)}, verdicts{stale}, c{put(2, "a")}},
		"delete of an unseen key":      {hard, nil, c{del(2)}, verdicts{unchanged}, nil},
		"deletes have no payload":      {hard, c{del(2)}, c{flagged(2, "x")}, verdicts{unchanged}, nil},
		"older row stays deleted":      {hard, c{del(2)}, c{put(1, "a")}, verdicts{stale}, nil},
		"newer row returns":            {hard, c{put(1, "a"), del(2)}, c{put(3, "b")}, verdicts{inserted}, c{put(3, "b")}},
		"soft delete":                  {soft, c{put(1, "a")}, c{del(2)}, verdicts{deleted}, c{flagged(2, "a")}},
		"soft delete, late payload":    {soft, c{put(1, "a"), del(3)}, c{put(2, "b")}, verdicts{stale}, c{flagged(3, "b")}},
		"soft delete, no payload yet":  {soft, nil, c{del(3)}, verdicts{unchanged}, nil},
		"no order: the source wins":    {resolver{}, c{put(2, "a")}, c{put(1, "b")}, verdicts{updated}, c{put(1, "b")}},
		"no order: rows differ":        {resolver{}, nil, c{put(1, "a"), put(2, "b")}, verdicts{rejected, rejected}, nil},
		"no order: a key returns":      {resolver{OnTie: revision.KeepStored}, c{del(0)}, c{put(0, "a")}, verdicts{inserted}, c{put(0, "a")}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			r := test.resolver
			for _, earlier := range test.earlier {
				r.Apply(c{earlier})
			}
			if got := r.Apply(test.batch); !slices.Equal(got, test.want) {
				t.Errorf("verdicts = %v, want %v", got, test.want)
			}
			if got := slices.Collect(r.Rows()); !slices.Equal(got, test.rows) {
				t.Errorf("rows = %v, want %v", got, test.rows)
			}
			if got, ok := r.Get("k"); ok != (test.rows != nil) || ok && got != test.rows[0] {
				t.Errorf("Get = %v, %t, want %v", got, ok, test.rows)
			}
		})
	}
}

func TestNaNIsAPayloadButNotAKeyOrRevision(t *testing.T) {
	type row struct{ A, B float64 }
	type change = revision.Change[float64, float64, row]
	nan := math.NaN()
	r := revision.NewResolver[float64, float64, row]()
	for _, step := range []struct {
		change change
		want   revision.Verdict
	}{
		{change{Key: nan}, rejected},
		{change{Revision: nan}, rejected},
		{change{Value: row{nan, 1}}, inserted},
		{change{Value: row{nan, 1}}, unchanged},
		{change{Value: row{nan, 2}}, rejected},
	} {
		if got := r.Apply([]change{step.change})[0]; got != step.want {
			t.Errorf("%v is %v, want %v", step.change, got, step.want)
		}
	}
}

func TestPruneForgetsOnlyOlderHardDeletes(t *testing.T) {
	r := revision.NewResolver[string, int, string]()
	r.Apply([]change{{Key: "old", Revision: 4, Deleted: true}, {Key: "edge", Revision: 5, Deleted: true}, {Key: "live", Revision: 2}})
	if n := r.Prune(5); n != 1 {
		t.Errorf("pruned %d, want 1", n)
	}
	got := r.Apply([]change{{Key: "old", Revision: 1}, {Key: "edge", Revision: 1}, {Key: "live", Revision: 1}, {Key: "new"}})
	if want := (verdicts{inserted, stale, stale, inserted}); !slices.Equal(got, want) {
		t.Errorf("verdicts = %v, want %v", got, want)
	}

	soft := resolver{Compare: cmp.Compare[int], Soft: true}
	soft.Apply([]change{put(1, "a"), del(2)})
	if n := soft.Prune(5); n != 0 {
		t.Errorf("pruned %d flagged rows", n)
	}

	var unordered resolver
	unordered.Apply([]change{del(0)})
	if n := unordered.Prune(0); n != 1 {
		t.Errorf("with no order, pruned %d, want 1", n)
	}
}

// replay is the model: it plays the changes in the order of their revisions.
func replay(changes []change, soft bool) map[string]change {
	rows := map[string]change{}
	for _, c := range slices.SortedFunc(slices.Values(changes), func(a, b change) int { return a.Revision - b.Revision }) {
		switch old, ok := rows[c.Key]; {
		case !c.Deleted:
			rows[c.Key] = c
		case soft && ok:
			c.Value = old.Value
			rows[c.Key] = c
		default:
			delete(rows, c.Key)
		}
	}
	return rows
}

func TestAnyOrderBatchingAndRepetitionConverges(t *testing.T) {
	changes := rapid.SliceOfNDistinct(rapid.Custom(func(t *rapid.T) change {
		return change{
			Key:      rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key"),
			Revision: rapid.IntRange(-2, 6).Draw(t, "revision"),
			Value:    rapid.SampledFrom([]string{"", "x", "y", "z"}).Draw(t, "value"),
			Deleted:  rapid.Bool().Draw(t, "deleted"),
		}
	}), 1, 15, func(c change) change { return change{Key: c.Key, Revision: c.Revision} })

	rapid.Check(t, func(t *rapid.T) {
		r := revision.NewResolver[string, int, string]()
		r.Soft = rapid.Bool().Draw(t, "soft")
		r.OnTie = rapid.SampledFrom([]revision.Tie{revision.Reject, revision.KeepStored, revision.TakeIncoming}).Draw(t, "tie")
		batch := rapid.SliceOfN(rapid.SampledFrom(changes.Draw(t, "history")), 0, 10)

		var delivered []change
		tally := map[revision.Verdict]int{}
		for _, batch := range rapid.SliceOfN(batch, 1, 10).Draw(t, "batches") {
			for _, v := range r.Apply(batch) {
				tally[v]++
			}
			delivered = append(delivered, batch...)

			got, live := map[string]change{}, 0
			for row := range r.Rows() {
				if got[row.Key] = row; !row.Deleted {
					live++
				}
			}
			if want := replay(delivered, r.Soft); !maps.Equal(got, want) {
				t.Fatalf("rows = %v, want %v", got, want)
			}
			accepted := tally[inserted] + tally[updated] + tally[deleted] + tally[unchanged] + tally[stale] + tally[superseded]
			if accepted != len(delivered) || tally[inserted]-tally[deleted] != live {
				t.Fatalf("%v does not account for %d changes and %d live rows", tally, len(delivered), live)
			}
		}
		for i, v := range r.Apply(delivered) {
			if v != unchanged && v != superseded {
				t.Fatalf("on a replay, %v is %v", delivered[i], v)
			}
		}
	})
}
