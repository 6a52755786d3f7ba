//go:build cgo

package engines

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
)

var update = flag.Bool("update", false, "rewrite the table in docs/warehouses.md")

var (
	generatedTable = regexp.MustCompile(`(?s)<!-- generated -->\n.*<!-- end -->`)
	writeForm      = regexp.MustCompile(`(?m)^(CREATE OR REPLACE|CREATE|DROP|MERGE|UPDATE|DELETE|INSERT|ON FALSE|REPLACE WHERE)\b|\bRENAME\b`)
)

// documentedTable checks the table of strategy by dialect against what Compile gives.
func documentedTable(t *testing.T) {
	const path = "../../docs/warehouses.md"
	dialects := []dialect.Dialect{dialect.Snowflake(), dialect.BigQuery(), dialect.Redshift(), dialect.Databricks()}
	var table strings.Builder
	row := func(label string, cell func(dialect.Dialect) string) {
		table.WriteString("| " + label)
		for _, d := range dialects {
			table.WriteString(" | " + cell(d))
		}
		table.WriteString(" |\n")
	}
	row("Strategy", func(d dialect.Dialect) string { return d.Definition().Name })
	row("---", func(dialect.Dialect) string { return "---" })
	for _, s := range specimens() {
		row("`"+s.name+"`", func(d dialect.Dialect) string { return writes(s.compile(t, d, "mart", incremental.ModeIncremental)) })
	}
	row("Commit", func(d dialect.Dialect) string {
		return map[dialect.Protocol]string{
			dialect.InTransaction: "one transaction", dialect.InScript: "one script", dialect.ByStatement: "statement by statement",
		}[d.Definition().Traits.Commit]
	})

	page, err := os.ReadFile(path)
	if err != nil || !generatedTable.Match(page) {
		t.Fatalf("%s has no generated table: %v", path, err)
	}
	want := generatedTable.ReplaceAllLiteralString(string(page), "<!-- generated -->\n"+table.String()+"<!-- end -->")
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(page), want); diff != "" {
		t.Errorf("%s differs; run with -update, and read the change (-file +now):\n%s", path, diff)
	}
}

// writes names the kinds of statement by which a plan changes its tables.
func writes(p incremental.Plan) string {
	var forms []string
	for _, step := range p.Steps {
		if step.Phase == incremental.PhaseWrite || step.Phase == incremental.PhaseDefine {
			forms = append(forms, writeForm.FindAllString(step.SQL, -1)...)
		}
	}
	return strings.NewReplacer(", ON FALSE", " … ON FALSE", ", REPLACE WHERE", " … REPLACE WHERE").Replace(strings.Join(slices.Compact(forms), ", "))
}
