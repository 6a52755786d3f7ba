package engines

import (
	"fmt"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/internal/follow"
	"github.com/incremental/incremental/strategy"
)

// follower returns a model that follows a table on some columns, which are its key too.
func (s site) follower(target, query, input string, on ...string) incremental.Model {
	m := s.model(target, query, strategy.Merge{Key: on, DeleteMissing: true})
	m.Follow = []incremental.Input{{Table: incremental.Table{Schema: s.schema, Name: input}, On: on}}
	return m
}

func TestPostgresLogHasWhatATriggerStored(t *testing.T) {
	onEveryWriter(t, postgresSite, plainColumns, func(s site, m incremental.Model) {
		sizes := s.follower("sizes", "SELECT v, COUNT(*) AS n FROM @.t GROUP BY v", "t", "v")
		s.load(sizes)
		postgresTrigger(s, "INSERT OR UPDATE", "NEW.v := upper(NEW.v); RETURN NEW")
		s.exec("UPDATE @.s SET seq = 2, v = 'x' WHERE id = 2")
		s.load(m)
		report, err := s.runner.Run(follow.AlwaysSlices(s.Context()), sizes)
		if s.check(err); report.Following.Recomputed != incremental.ExtentSlices {
			s.Errorf("the follower recomputed %+v", report.Following)
		}
		s.want("SELECT CONCAT(v, n) FROM @.sizes", "C1", "X2")
	})
}

func TestPostgresFollowerReadsOnlyItsSlices(t *testing.T) {
	const rows, ofAGroup, changed = 100_000, 10, 50
	s := postgresSite(t)
	s.exec(fmt.Sprintf("CREATE TABLE @.s AS SELECT i AS id, i / %d AS grp, i AS seq FROM generate_series(0, %d - 1) AS i", ofAGroup, rows))
	input := s.model("t", "SELECT * FROM @.s", strategy.Merge{Key: []string{"id"}})
	input.Layout.Indexes = [][]string{{"grp"}}
	ranks := s.follower("ranks", "SELECT id, grp, RANK() OVER (PARTITION BY grp ORDER BY seq) AS place FROM @.t", "t", "grp")
	ranks.Strategy = strategy.Merge{Key: []string{"id"}, DeleteMissing: true}
	s.load(input)
	s.load(ranks)
	s.exec(fmt.Sprintf("UPDATE @.s SET seq = seq + %d WHERE id %% %d = 0", rows, rows/changed))
	s.load(input)
	s.exec("ANALYZE @.t, @.ranks")

	s.db.SetMaxIdleConns(0) // a new connection has counted nothing yet
	tx, err := s.db.BeginTx(t.Context(), nil)
	s.check(err)
	defer tx.Rollback() //nolint:errcheck // nothing is to be kept
	report, err := s.runner.RunTx(t.Context(), tx, ranks)
	s.check(err)
	var read int
	s.check(tx.QueryRow("SELECT SUM(seq_tup_read + COALESCE(idx_tup_fetch, 0)) FROM pg_stat_xact_user_tables WHERE schemaname = $1", s.schema).Scan(&read))
	if affected := changed * ofAGroup; report.Counts.Updated != int64(affected) || read > 6*affected {
		t.Errorf("%d stored rows were read for %v, want at most %d for %d updates", read, report.Counts, 6*affected, affected)
	}
}
