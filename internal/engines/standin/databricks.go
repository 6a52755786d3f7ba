//go:build cgo

package standin

import (
	"context"
	"database/sql"
	"regexp"
	"strings"
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

// Databricks stands DuckDB in for Databricks, many times faster than [Spark].
// The dialect that it returns has the traits of Databricks and its REPLACE WHERE,
// and is otherwise spelled for DuckDB.
func Databricks() (dialect.Dialect, Opener) {
	d, local := dialect.Databricks().Definition(), dialect.DuckDB().Definition().Spelling
	local.Lock, local.Contention, local.Replace = nil, d.Spelling.Contention, d.Spelling.Replace
	local.Rebuild = func(q dialect.SQL, r dialect.Rebuild) []string {
		r.Create.Layout = dialect.Layout{}
		return dialect.Databricks().Definition().Spelling.Rebuild(q, r)
	}
	d.Spelling = local
	return d, func(t *testing.T) incrementaltest.Database {
		s := databricksSession{db: openDuckDB(t, "test")}
		return incrementaltest.Database{Schema: "test", Driver: register(func() (session, error) { return s, nil })}
	}
}

type databricksSession struct {
	databricksDriver
	db *sql.DB
}

func (s databricksSession) run(ctx context.Context, statement string, args []any) (*rows, error) {
	statement, err := databricks.translate(statement)
	if err != nil {
		return nil, err
	}
	return job(ctx, s.db, statement, args, "[DELTA_CONCURRENT_APPEND] Files were added by a concurrent update")
}

var databricks = translator{
	tokens:  regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"`),
	text:    func(text string) string { return strings.ReplaceAll(text, "''", "'") },
	name:    func(name string) string { return strings.ReplaceAll(name, `""`, `"`) },
	refused: regexp.MustCompile(`;|^UPDATE .*\nSET .*\nFROM|^DELETE .*\nUSING`),
	rules: rules(`\nTBLPROPERTIES \(.*?\)`, "",
		`(?s)^INSERT INTO (\S+)\nREPLACE WHERE (.*?)\n(SELECT .*)`, "BEGIN; DELETE FROM $1 WHERE $2; INSERT INTO $1 $3; COMMIT"),
}
