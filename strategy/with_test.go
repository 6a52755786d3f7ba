package strategy_test

import (
	"strings"
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// A host puts Verdicts and Rows inside a CTE, where Redshift allows no WITH.
func TestVerdictsHoldNoWith(t *testing.T) {
	eachDialect(t, func(t *testing.T, c call) {
		for _, s := range valid {
			judged, err := s.Classify(c.Load)
			if rows := (strategy.Summary{Verdicts: judged.Verdicts}).Rows(revision.Inserted); err != nil || strings.Contains(rows, "WITH") {
				t.Errorf("%#v: error %v, relation:\n%s", s, err, rows)
			}
		}
	})
}

func TestRedshiftGetsNoWithInsideACTE(t *testing.T) {
	c := validCall(dialect.Redshift())
	c.Batch = dialect.Subquery("WITH own AS (SELECT * FROM source) SELECT * FROM own")
	for _, s := range valid {
		judged, err := s.Classify(c.Load)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range judged.Steps {
			before, _, found := strings.Cut(step.SQL, "WITH own")
			if _, ctes, has := strings.Cut(before, "WITH _inc_"); found && has && strings.Count(ctes, "(") > strings.Count(ctes, ")") {
				t.Errorf("%#v:\n%s", s, step.SQL)
			}
		}
	}
}
