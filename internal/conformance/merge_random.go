package conformance

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// change is a row of a random history. Its revision has two parts.
type change = revision.Change[int, [2]int, string]

// changeLog is a random model with the batches that it is given.
type changeLog struct {
	parts     int // of the revision; with none, the source wins
	tie       revision.Tie
	soft      bool
	conflicts bool // equal revisions may disagree
	batches   [][]change
}

// drawChangeLog makes one of the numbers that draw gives, each from 0 to n-1.
func drawChangeLog(draw func(n int) int) changeLog {
	s := changeLog{parts: []int{1, 2, 1, 2, 0}[draw(5)], tie: revision.Tie(draw(3)), soft: draw(2) == 1, conflicts: draw(2) == 1}
	s.batches = make([][]change, 1+draw(4))
	var history []change
	for range 1 + draw(30) {
		c := change{Key: draw(6), Value: []string{"a", "b", "NULL"}[draw(3)], Deleted: draw(3) == 1}
		for i := range s.parts {
			c.Revision[i] = draw(6 / s.parts)
		}
		if i := slices.IndexFunc(history, func(h change) bool { return h.Key == c.Key && h.Revision == c.Revision }); i >= 0 && !s.conflicts {
			c = history[i]
		}
		history = append(history, c)
		for range 1 + draw(2) {
			batch := &s.batches[draw(len(s.batches))]
			*batch = append(*batch, c)
		}
	}
	return s
}

func (s changeLog) merge() strategy.Merge {
	m := strategy.Merge{Key: []string{"id"}, Tombstone: revision.Tombstone{Column: "op", Value: "D"}}
	if s.parts > 0 {
		m.Revision = revision.Greatest([]string{"major", "minor"}[:s.parts]...)
	}
	if m.Revision = m.Revision.OnTie(s.tie); s.soft {
		m.Tombstone.Flag = "gone"
	}
	return m
}

func (s changeLog) resolver() *revision.Resolver[int, [2]int, string] {
	r := &revision.Resolver[int, [2]int, string]{OnTie: s.tie, Soft: s.soft}
	if s.parts > 0 {
		r.Compare = func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }
	}
	return r
}

// resolve applies a batch in memory, and counts its verdicts. Within a batch a
// resolver settles a tie by position and SQL by value, so the value that SQL
// prefers is put first and, to be taken as the incoming one, again last.
func (s changeLog) resolve(r *revision.Resolver[int, [2]int, string], batch []change, nullsHigh bool) counts {
	rank := func(c change) int {
		switch {
		case c.Deleted:
			return 4
		case c.Value == "NULL" && nullsHigh:
			return 3
		}
		return slices.Index([]string{"NULL", "a", "b"}, c.Value)
	}
	ordered := slices.SortedFunc(slices.Values(batch), func(a, b change) int { return cmp.Compare(rank(b), rank(a)) })
	if s.tie == revision.TakeIncoming {
		for _, c := range slices.Backward(ordered) {
			ordered = append(ordered, c)
		}
	}
	var n [revision.Rejected + 1]int64
	for _, verdict := range r.Apply(ordered) {
		n[verdict]++
	}
	return counts{
		Candidates: int64(len(batch)), Inserted: n[revision.Inserted], Updated: n[revision.Updated], Deleted: n[revision.Deleted],
		Unchanged: n[revision.Unchanged], Stale: n[revision.Stale], Rejected: n[revision.Rejected],
		Superseded: n[revision.Superseded] - int64(len(ordered)-len(batch)),
	}
}

// table returns a resolver's rows as env.rows would.
func (s changeLog) table(r *revision.Resolver[int, [2]int, string]) (rows []string) {
	for c := range r.Rows() {
		text := fmt.Sprint(c.Key, " ", c.Revision[0], " ", c.Revision[1], " ", c.Value)
		if s.soft {
			text += map[bool]string{false: " 0", true: " 1"}[c.Deleted]
		}
		rows = append(rows, text)
	}
	slices.Sort(rows)
	return rows
}

// check loads the batches one by one and then all in one rebuild. After each run
// the counts and the rows must be the resolver's.
func (s changeLog) check(e *env, target string) error {
	var rows []row
	for i, batch := range s.batches {
		for _, c := range batch {
			r := row{i, c.Key, c.Revision[0], c.Revision[1], c.Value, nil}
			if c.Value == "NULL" {
				r[4] = nil
			}
			if c.Deleted {
				r[5] = "D"
			}
			rows = append(rows, r)
		}
	}
	source := target + "_source"
	e.create(source, []string{"batch int", "id int", "major int", "minor int", "value text", "op text"}, rows...)
	m := incremental.Model{
		Target: e.table(target), Strategy: s.merge(), Omit: []string{"batch", "op"},
		Quarantine: e.table(target + "_invalid"), AllowEmpty: true,
	}
	nullsHigh := e.texts("SELECT n FROM (SELECT 1 AS n UNION ALL SELECT NULL) AS s ORDER BY n DESC")[0][0] == "NULL"
	run := func(r *revision.Resolver[int, [2]int, string], batch []change, where string, options ...incremental.Option) error {
		m.Source = incremental.Query(e.sql("SELECT * FROM {" + source + "} WHERE " + where))
		report, err := e.runner.Run(e.Context(), m, options...)
		if err != nil {
			return fmt.Errorf("%s: %s", where, explain(err))
		}
		report.Counts.Removed = 0 // a rebuild's old rows
		if want := s.resolve(r, batch, nullsHigh); report.Counts != want {
			return fmt.Errorf("%s: got %v, want %v", where, report.Counts, want)
		}
		if got, want := e.rows(target), s.table(r); !slices.Equal(got, want) {
			return fmt.Errorf("%s: got the rows %q, want %q", where, got, want)
		}
		return nil
	}

	batched, rebuilt := s.resolver(), s.resolver()
	for i, batch := range s.batches {
		if err := run(batched, batch, fmt.Sprint(`"batch" = `, i)); err != nil {
			return err
		}
	}
	if err := run(rebuilt, slices.Concat(s.batches...), "TRUE", incremental.FullRefresh()); err != nil {
		return err
	}
	if got, want := s.table(batched), s.table(rebuilt); s.parts > 0 && !s.conflicts && !slices.Equal(got, want) {
		return fmt.Errorf("the batches gave %q, and one rebuild %q", got, want)
	}
	return nil
}

// Convergence returns a check of [strategy.Merge] against [revision.Resolver].
// Each call tries the scenario made of the numbers that draw gives, each of
// which must be from 0 to n-1.
func Convergence(t *testing.T, d dialect.Dialect, open func(*testing.T) Database) func(draw func(n int) int) error {
	return convergence(newEnv(t, d, open))
}

func convergence(e *env) func(draw func(n int) int) error {
	trial := 0
	return func(draw func(n int) int) error {
		trial++
		s := drawChangeLog(draw)
		if err := s.check(e, fmt.Sprint("t", trial)); err != nil {
			return fmt.Errorf("%w\nin %+v", err, s)
		}
		return nil
	}
}

func randomChangesConverge(e *env) {
	var seeds uint64 = 25
	if e.slow() {
		seeds = 1
	}
	if full() {
		seeds *= 20
	}
	check := convergence(e)
	for seed := range seeds {
		if err := check(rand.New(rand.NewPCG(seed, 0)).IntN); err != nil { //nolint:gosec // it must be repeatable
			e.Fatalf("seed %d: %v", seed, err)
		}
	}
}

// SeedRapid makes the rapid tests that t runs repeatable and, unless exhaustive
// tests were asked for, quick. Flags that were given keep their values.
func SeedRapid(t *testing.T) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "40"}
	if full() {
		defaults["rapid.checks"] = "500"
	}
	flag.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		setting := flag.Lookup(name).Value
		old := setting.String()
		if err := setting.Set(value); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = setting.Set(old) })
	}
}
