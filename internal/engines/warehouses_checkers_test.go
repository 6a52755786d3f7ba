//go:build cgo

package engines

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/engines/standin"
)

// parser collects the statements that a stand-in is sent, for sqlfluff to parse.
// That is slow, so it keeps one of each shape.
type parser struct {
	dialect string

	mu     sync.Mutex
	shapes map[string]string
}

func newParser(dialect string) *parser { return &parser{dialect: dialect, shapes: map[string]string{}} }

var (
	quoted      = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.|'')*'|"(?:[^"]|"")*"`)
	placeholder = regexp.MustCompile(quoted.String() + `|\?|\$\d+`)
	fixture     = regexp.MustCompile(`^(CREATE (TABLE \S+ \(|TRIGGER |TYPE |COLLATION )|SET TIME ZONE )`)
	word        = regexp.MustCompile(`\b[A-Z][A-Z_]+\b|[^\w\s]`)
)

// add takes two statements to have one shape if they use the same keywords,
// functions and operators.
func (p *parser) add(ctx context.Context, statement string) {
	// The suite tries each engine's DDL in turn, to learn what this one has.
	if conn.StepName(ctx) == "" && fixture.MatchString(statement) {
		return
	}
	quick := 300 // bytes; a long query takes sqlfluff many seconds
	if strings.HasPrefix(statement, "MERGE") {
		quick = 700
	}
	if len(statement) > quick && !exhaustive() {
		return
	}
	statement = placeholder.ReplaceAllStringFunc(statement, legible)
	words := word.FindAllString(quoted.ReplaceAllString(statement, ""), -1)
	slices.Sort(words)
	shape := strings.Join(slices.Compact(words), " ")
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept, ok := p.shapes[shape]; !ok || len(statement) < len(kept) {
		p.shapes[shape] = statement
	}
}

// legible rewrites the tokens that sqlfluff cannot read: a placeholder, and a
// name that holds a double quote or a backslash.
func legible(token string) string {
	switch token[0] {
	case '\'':
		return token
	case '"':
		return `"` + strings.NewReplacer(`""`, "_", `\`, "_").Replace(token[1:len(token)-1]) + `"`
	}
	return "NULL"
}

// parse returns sqlfluff's complaint about each statement, or "".
func (p *parser) parse(t *testing.T, statements []string) []string {
	t.Helper()
	dir := t.TempDir()
	files := map[string]string{
		// Unless told not to, it passes a long file unread.
		".sqlfluff": "[sqlfluff]\nlarge_file_skip_byte_limit = 0\ntemplater = raw\nrules = L050\ndialect = " + p.dialect,
	}
	for i, statement := range statements {
		files[fmt.Sprint(i, ".sql")] = strings.TrimSpace(statement) + "\n"
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "sqlfluff", "lint", "--nofail", "--format=json", "--disable-noqa", ".")
	cmd.Dir = dir
	output, err := cmd.Output()
	var results []struct {
		Filepath   string
		Violations []struct{ Description string }
	}
	if err == nil {
		err = json.Unmarshal(output, &results)
	}
	if err != nil {
		t.Fatalf("sqlfluff: %v\n%s", err, output)
	}
	complaints := make([]string, len(statements))
	for _, result := range results {
		i, err := strconv.Atoi(strings.TrimSuffix(filepath.Base(result.Filepath), ".sql"))
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range result.Violations {
			complaints[i] += v.Description + "\n"
		}
	}
	return complaints
}

// test parses what was collected, and some statements that must be rejected.
func (p *parser) test(t *testing.T) {
	t.Run("Parses", func(t *testing.T) {
		broken := []string{
			"DELETE FROM t WHERE",
			"INSERT INTO t (a) SELECT a FROM (SELECT a FROM s AS s",
			"INSERT INTO t REPLACE WHERE a = 1 SELECT a FROM s",
			"UPDATE t SET a = CASE WHEN b THEN 1 FROM s",
		}
		statements := append(slices.Sorted(maps.Values(p.shapes)), broken...)
		t.Logf("%d shapes of statement", len(p.shapes))
		for i, complaint := range p.parse(t, statements) {
			switch isBroken := i >= len(p.shapes); {
			case isBroken && complaint == "":
				t.Errorf("sqlfluff accepts %s", statements[i])
			case !isBroken && complaint != "":
				t.Errorf("%s%s", complaint, statements[i])
			}
		}
	})
}

// rejects checks that each statement fails with an error that has some words.
func rejects(t *testing.T, run func(statement string) error, broken map[string]string) {
	t.Helper()
	for statement, words := range broken {
		if err := run(statement); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s\ngot the error %v, want one with %q", statement, err, words)
		}
	}
}

func analyzerRejectsBrokenSQL(t *testing.T, a *standin.Analyzer) {
	if err := a.Check("CREATE TABLE broken.t (i INT64, f FLOAT64, j JSON, a ARRAY<INT64>, wall DATETIME)"); err != nil {
		t.Fatal(err)
	}
	rejects(t, func(statement string) error { return a.Check(statement) }, map[string]string{
		"SELECT 'a\nb'":                                                   "Unclosed string",
		"DELETE FROM broken.t":                                            "WHERE",
		"SELECT x FROM broken.t":                                          "Unrecognized name",
		"SELECT * FROM broken.u":                                          "not found",
		"SELECT j = j FROM broken.t":                                      "JSON",
		"SELECT a = a FROM broken.t":                                      "ARRAY",
		"SELECT CAST(i AS VARCHAR) FROM broken.t":                         "VARCHAR",
		"SELECT COUNT(*) OVER (PARTITION BY f) FROM broken.t":             "FLOAT64",
		"SELECT wall < CURRENT_TIMESTAMP() FROM broken.t":                 "No matching signature",
		"BEGIN TRANSACTION; UPDATE broken.t SET i = f WHERE TRUE; COMMIT": "cannot be assigned",
	})
}

func sparkRejectsBrokenSQL(t *testing.T, open standin.Opener) {
	w := newWorkspace(t, dialect.Databricks(), open)
	w.fill("t", specimenColumns(w.q), []any{1, march(1), 1})
	rejects(t, func(statement string) error {
		_, err := w.db.ExecContext(t.Context(), strings.ReplaceAll(statement, "{t}", w.q.Table(w.table("t"))))
		return err
	}, map[string]string{
		"SELECT x FROM {t}": "UNRESOLVED_COLUMN",
		"DELETE FROM {t} AS t USING {t} AS s WHERE t.id = s.id":                                                                  "PARSE_SYNTAX_ERROR",
		"INSERT INTO {t} REPLACE WHERE id = 2 SELECT * FROM {t}":                                                                 "DELTA_REPLACE_WHERE_MISMATCH",
		"MERGE INTO {t} AS t USING (SELECT 1 AS id UNION ALL SELECT 1) AS s ON t.id = s.id WHEN MATCHED THEN UPDATE SET rev = 2": "MERGE_CARDINALITY_VIOLATION",
	})
}
