package standin

import (
	"regexp"
	"strings"
	"testing"
)

// Redshift stands PostgreSQL in for Redshift. Quoted names fold to lower case,
// a backslash escapes, transactions see one snapshot, and the statements that
// Redshift documents as unsupported are refused.
func Redshift(t *testing.T, dsn string, seen func(statement string)) Opener {
	t.Helper()
	return onPostgres{
		translator: translator{
			tokens: doubledTokens, text: unescape,
			name: func(name string) string { return strings.ToLower(strings.ReplaceAll(name, `""`, `"`)) },
			refused: regexp.MustCompile(`IS (NOT )?DISTINCT FROM|DELETE FROM \S+ AS\b|ALTER COLUMN|ON CONFLICT|FILTER \(|` +
				`\b(LATERAL|SAVEPOINT|RETURNING|INDEX)\b|\(VALUES\b|WHEN (NOT )?MATCHED AND`),
			rules: rules(`\bCOLLATE\(`, "collated(", `VARBYTE(\(\d+\))?`, "BYTEA", `\nSORTKEY \(.*\)`, ""),
		},
		setup:     "CREATE FUNCTION to_hex(bytea) RETURNS text RETURN encode($1, 'hex')",
		isolation: "REPEATABLE READ",
		label:     strings.ToLower,
	}.opener(t, dsn, seen)
}
