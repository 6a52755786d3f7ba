package engines

import (
	"fmt"
	"slices"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

type dumped struct {
	ID, Rev int64
	N       *int64
}

// A large batch in the order of its keys is judged by other SQL than the same rows in reverse.
func TestPostgresLargeBatchLoadsAlikeInAnyOrder(t *testing.T) {
	var stored, rising []dumped
	for id := range int64(101_000) {
		if id <= 1000 && id%11 != 3 {
			stored = append(stored, dumped{id, 2, new(id % 3)})
		}
		if id%503 != 7 {
			rising = append(rising, dumped{id, 1 + id%3, new(id % 4)})
		}
	}
	rising[500].N, rising[50_000].N = nil, nil // as a revision, invalid on both sides of the greatest stored key
	falling := slices.Clone(rising)
	slices.Reverse(falling)

	key := []string{"id"}
	for name, s := range map[string]strategy.Strategy{
		"Merge":         strategy.Merge{Key: key, Revision: revision.Greatest("rev", "n")},
		"OtherUnique":   strategy.DeleteInsert{Key: key},
		"DeleteMissing": strategy.Merge{Key: key, DeleteMissing: true},
		"Append":        strategy.Append{Key: key},
		"DeleteInsert":  strategy.DeleteInsert{Key: key},
	} {
		t.Run(name, func(t *testing.T) {
			h := postgresHost(t, "pgx")
			if name == "OtherUnique" { // the writes are then ordered by it
				h.exec("CREATE TABLE @rising (id bigint PRIMARY KEY, rev bigint, n bigint, UNIQUE (rev, id, n))", "CREATE TABLE @falling (LIKE @rising INCLUDING ALL)")
			}
			got, split := h.loadFollowed("rising", s, stored, rising)
			want, alsoSplit := h.loadFollowed("falling", s, stored, falling)
			if !split || alsoSplit {
				t.Fatalf("the two loads did not take different ways: %v, %v", split, alsoSplit)
			}
			if got != want || got.Inserted == 0 || name == "Merge" && got.Rejected != 2 {
				t.Errorf("got %v, want %v", got, want)
			}
			const differing = "SELECT COUNT(*) FROM ((%[1]s EXCEPT ALL %[2]s) UNION ALL (%[2]s EXCEPT ALL %[1]s)) AS s"
			h.want(fmt.Sprintf(differing, "TABLE @rising", "TABLE @falling"), "0")
			h.want(fmt.Sprintf(differing, "TABLE @rising_sums", "SELECT n, SUM(id) FROM @rising GROUP BY n"), "0")
		})
	}
}

// loadFollowed loads batches into a table that has a follower. It returns the counts of the last,
// and whether that was split at the greatest stored key.
func (h host) loadFollowed(target string, s strategy.Strategy, batches ...[]dumped) (_ incremental.Counts, split bool) {
	table := incremental.Table{Schema: h.schema, Name: target}
	m := incremental.Model{Target: table, Strategy: s, Quarantine: table.Named(target + "_invalid")}
	follower := incremental.Model{
		Target: table.Named(target + "_sums"), Source: incremental.Query(h.sql("SELECT n, SUM(id) AS total FROM @" + target + " GROUP BY n")),
		Follow: []incremental.Input{{Table: table, On: []string{"n"}}}, Strategy: strategy.DeleteInsert{Group: []string{"n"}},
	}
	var report incremental.Report
	for _, rows := range batches {
		var err error
		m.Source = incremental.Slice(rows)
		report, err = h.run(incremental.Config{}, m)
		h.must(err)
		_, err = h.run(incremental.Config{}, follower)
		h.must(err)
	}
	return report.Counts, slices.ContainsFunc(report.Steps, func(s incremental.StepTime) bool { return s.Step == "greatest" })
}
