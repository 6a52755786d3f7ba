package standin

import (
	"regexp"
	"strings"
	"testing"
)

// Redshift stands PostgreSQL in for Redshift. Quoted names fold to lower case,
// a backslash escapes, transactions see one snapshot, and the statements that
// Redshift documents as unsupported are refused.
func Redshift(t *testing.T, dsn string, seen Observer) Opener {
	t.Helper()
	return onPostgres{
		translator: translator{
			tokens: doubledTokens, text: unescape,
			name: func(name string) string { return strings.ToLower(strings.ReplaceAll(name, `""`, `"`)) },
			// The last is a string of no type as a subquery's column.
			refused: regexp.MustCompile(onlyPostgres + `|IS (NOT )?DISTINCT FROM|DELETE FROM \S+ AS\b|ALTER COLUMN|\bLATERAL\b|\(VALUES\b|` +
				`\bTIME(STAMP)?\(|WHEN (NOT )?MATCHED AND|,\s+'\d+' AS _inc_`),
			rules: rules(`\bCOLLATE\(`, "collated(", `VARBYTE(\(\d+\))?`, "BYTEA", `\nSORTKEY \(.*\)`, "", `\bformat_type\(`, "sized_type("),
		},
		setup:     redshiftSetup,
		isolation: "REPEATABLE READ",
		label:     strings.ToLower,
	}.opener(t, dsn, seen)
}

// On Redshift, even the text that an expression gives has a size.
const redshiftSetup = `
CREATE FUNCTION to_hex(bytea) RETURNS text RETURN encode($1, 'hex');
CREATE FUNCTION sized_type(oid, int) RETURNS text RETURN regexp_replace(format_type($1, $2), '^text$', 'character varying(65535)')`
