package sqltext

import (
	"strings"
	"testing"
)

var trimmed = map[string]string{
	"SELECT 1":                    "SELECT 1",
	"SELECT 1 ;\n; ":              "SELECT 1",
	"SELECT 1; -- it's done":      "SELECT 1",
	"SELECT 1 /* a */; /* b\n */": "SELECT 1",
	"SELECT 1 -- a\n;":            "SELECT 1",
	"SELECT 1 -- kept":            "SELECT 1 -- kept",
	"SELECT '; -- a'":             "SELECT '; -- a'",
	`SELECT 1 AS "; -- a"`:        `SELECT 1 AS "; -- a"`,
	"SELECT 1 AS `; -- a`;":       "SELECT 1 AS `; -- a`",
	"SELECT $$; -- a$$":           "SELECT $$; -- a$$",
	`SELECT 'it\'s';`:             `SELECT 'it\'s'`,
	";":                           "",
}

func TestTrimRemovesOnlyWhatEndsAQuery(t *testing.T) {
	for query, want := range trimmed {
		if got := Trim(query); got != want {
			t.Errorf("Trim(%q) = %q, want %q", query, got, want)
		}
	}
}

func TestNormalizeIgnoresLayoutButNotLiterals(t *testing.T) {
	const query = "SELECT a + 1 FROM t WHERE b = 'x y'"
	for other, same := range map[string]bool{
		"-- why\nSELECT a+1 /* how */\n\tFROM t WHERE b='x y';": true,
		"SELECT a + 1 FROM t WHERE b = 'x  y'":                  false,
		"SELECT a + 2 FROM t WHERE b = 'x y'":                   false,
	} {
		if got := Normalize(other) == Normalize(query); got != same {
			t.Errorf("%q is the same query: got %v, want %v", other, got, same)
		}
	}
}

func FuzzTrimKeepsTheMeaning(f *testing.F) {
	for query := range trimmed {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		got := Trim(query)
		if !strings.HasPrefix(query, got) || strings.HasSuffix(got, ";") || Normalize(got) != Normalize(query) {
			t.Errorf("Trim(%q) = %q", query, got)
		}
		literal := "SELECT '" + strings.ReplaceAll(query, "'", "''") + "'"
		if got := Trim(literal + "; -- end"); got != literal {
			t.Errorf("Trim changed %q to %q", literal, got)
		}
	})
}
