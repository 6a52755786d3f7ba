package incremental_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conformance"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func TestMergeEqualsTheResolver(t *testing.T) {
	conformance.SeedRapid(t)
	check := conformance.Convergence(t, dialect.SQLite(), func(t *testing.T) conformance.Database {
		dsn := "file:" + filepath.Join(t.TempDir(), "test.db") + "?_pragma=synchronous(off)"
		return conformance.Database{Driver: "sqlite", DSN: dsn, Schema: "main"}
	})
	rapid.Check(t, func(t *rapid.T) {
		if err := check(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") }); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMarkIgnoresTheProcessZone(t *testing.T) { conformance.InProcessZones(t, "TestSQLite") }

func FuzzTemplateCompilesOrBlamesTheSource(f *testing.F) {
	for _, text := range []string{
		`SELECT * FROM s WHERE {{ .Filter "s.seq" }};`,
		`WITH o AS (SELECT 1) SELECT * FROM {{ .This }} {{ if .Incremental }} WHERE TRUE {{ end }} -- end`,
		`{{ .Filter }}`, `{{ .Filter 1 }}`, `{{ .Filter "a" "b" }}`, `{{ .q }}`, `{{ template "source" . }}x`, `{{`, `{{ "" }}`, `%s {{ "%[9]d" }}`,
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "range") {
			t.Skip("a loop can take as long as its author likes")
		}
		plan, err := incremental.Compile(dialect.Postgres(), incremental.Model{
			Target:   incremental.Table{Schema: "mart", Name: "t"},
			Source:   incremental.Template(text),
			Select:   watermark.HighWater{Column: "seq"},
			Strategy: strategy.Merge{Key: []string{"id"}},
		}, incremental.Inputs{
			Columns: []dialect.Column{{Name: "id", Type: "bigint"}, {Name: "seq", Type: "bigint"}},
			Range:   watermark.Range{From: watermark.Int(4242)},
		})
		if err != nil {
			if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), "Source:") {
				t.Fatalf("got %v, want an ErrModel that names the source", err)
			}
			return
		}
		var script strings.Builder
		for _, step := range plan.Steps {
			script.WriteString(step.SQL)
		}
		if sql := script.String(); !strings.Contains(sql, `s."seq" >= 4242`) || strings.Contains(sql, "FROM (\n\n)") && !strings.Contains(text, "FROM (") {
			t.Fatalf("the query is empty, or has no filter around it:\n%s", sql)
		}
	})
}

func TestQuarantineIsNeverTheTarget(t *testing.T) {
	runner := newRunner(t, openSQLite(t, "CREATE TABLE s (id INTEGER); INSERT INTO s VALUES (NULL)"), dialect.SQLite())
	_, err := runner.Run(t.Context(), incremental.Model{
		Target: incremental.Table{Name: "t"}, Quarantine: incremental.Table{Schema: "main", Name: "t"},
		Source: incremental.Query("SELECT * FROM s"), Strategy: strategy.Merge{Key: []string{"id"}},
	})
	if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), "Quarantine") {
		t.Errorf("got the error %v", err)
	}
}

func TestProgressThatNoStatementCouldHoldIsRefused(t *testing.T) {
	db := openSQLite(t, "CREATE TABLE s AS SELECT value AS id FROM json_each('["+strings.Repeat("1, ", 199)+"1]'); UPDATE s SET id = rowid")
	d := dialect.SQLite().Definition()
	d.Traits.MaxStatement = 4000
	id := []string{"id"}
	_, err := newRunner(t, db, d).Run(t.Context(), incremental.Model{
		Target: incremental.Table{Name: "t"}, Source: incremental.Query("SELECT * FROM s"),
		Select: watermark.Partitions{Columns: id}, Strategy: strategy.InsertOverwrite{Partition: id},
	})
	if !errors.Is(err, incremental.ErrUnsupported) || !strings.Contains(err.Error(), "coarser partitions") {
		t.Errorf("got the error %v", err)
	}
}
