package dialect_test

import (
	"strings"
	"testing"

	"github.com/incremental/incremental/dialect"
)

func TestDatabricksReplacesByPositionOnlyWithEveryColumn(t *testing.T) {
	a, b := dialect.Column{Name: "a", Type: "INT"}, dialect.Column{Name: "b", Type: "INT"}
	for want, columns := range map[string]dialect.Columns{
		"INSERT INTO `t`\nREPLACE WHERE TRUE\nSELECT s.`b`, s.`a`\n": {a, b},
		"MERGE INTO `t`": {a},
	} {
		got := dialect.For(dialect.Databricks()).Replace(dialect.Replace{
			Into: dialect.Target{Table: dialect.Table{Name: "t"}, Columns: dialect.Columns{b, a}}, From: "s", Columns: columns,
		})
		if len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("got %q, want one statement that starts %q", got, want)
		}
	}
}
