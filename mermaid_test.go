package incremental_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func TestMermaidDrawsEachModelWithItsLastRun(t *testing.T) {
	runner, err := incremental.New(openSQLite(t, ""), incremental.Config{Dialect: dialect.SQLite()})
	if err != nil {
		t.Fatal(err)
	}
	id := []string{"id"}
	model := func(name, query string, inputs ...incremental.Input) incremental.Model {
		return incremental.Model{
			Target: incremental.Table{Name: name}, Source: incremental.Query(query), Strategy: strategy.Merge{Key: id, DeleteMissing: true}, Follow: inputs,
		}
	}
	outside := model("outside", "SELECT 1 AS id")
	marked := model(`a"] <b>`, "SELECT id FROM outside", incremental.Input{Table: outside.Target, On: id})
	failing := model("failing", "SELECT NULL AS id", incremental.Input{Table: marked.Target})
	skipped := model("skipped", "SELECT id FROM failing", incremental.Input{Table: failing.Target, On: id})
	if _, err := runner.RunAll(t.Context(), []incremental.Model{outside, marked, failing, skipped}); !errors.Is(err, incremental.ErrData) {
		t.Fatalf("got the error %v, want ErrData", err)
	}
	got, err := runner.Mermaid(t.Context(), []incremental.Model{marked, failing, skipped})
	if err != nil {
		t.Fatal(err)
	}
	const want = `flowchart LR
  m0["a#34;#93; #60;b#62;<br/>1 candidate: 1 inserted"]
  m1["failing<br/>failed"]
  m2["skipped<br/>never run"]
  t0(["outside"])
  t0 -->|"id"| m0
  m0 --> m1
  m1 -->|"id"| m2
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
