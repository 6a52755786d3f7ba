package standin

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// rule rewrites SQL in which each string is '1', '2' and so on, and each quoted
// name is "1", "2" and so on. So it never matches inside a user's text.
type rule struct {
	pattern *regexp.Regexp
	with    string
}

// rules takes pairs of a pattern and its replacement.
func rules(pairs ...string) []rule {
	var all []rule
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, rule{regexp.MustCompile(pairs[i]), pairs[i+1]})
	}
	return all
}

// replaceTable spells CREATE OR REPLACE TABLE with both columns and a query.
var replaceTable = rules(`(?s)^CREATE OR REPLACE TABLE (\S+) (\(.*?\n\)) AS\n(.*)`,
	"BEGIN; DROP TABLE IF EXISTS $1 CASCADE; CREATE TABLE $1 $2; INSERT INTO $1 $3; COMMIT")

// translator turns a warehouse's SQL into a local engine's, word for word. It
// does not judge the SQL; the engine and the checkers do.
type translator struct {
	tokens   *regexp.Regexp      // matches a comment, a string, a quoted name or a ?
	text     func(string) string // decodes what is between a string's quotes
	name     func(string) string // the same for a name
	numbered bool                // the engine wants $1 for ?
	refused  *regexp.Regexp      // what the engine takes and the warehouse does not
	rules    []rule
}

// doubledTokens are those of a warehouse with double-quoted names and with
// backslashes in strings.
var doubledTokens = regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.|'')*'|"(?:[^"]|"")*"|\?`)

var (
	escape = regexp.MustCompile(`(?s)\\x[0-9a-f]{2}|\\.|''`)
	masked = regexp.MustCompile(`'\d+'|"\d+"`)
)

// unescape decodes backslash escapes and doubled quotes.
func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		if decoded, err := strconv.Unquote(`"` + sequence + `"`); err == nil && sequence[0] == '\\' {
			return decoded
		}
		return sequence[1:]
	})
}

func (t translator) translate(statement string) (string, error) {
	var hidden []string
	params := 0
	hide := func(quote, s string) string {
		hidden = append(hidden, quote+strings.ReplaceAll(s, quote, quote+quote)+quote)
		return quote + strconv.Itoa(len(hidden)) + quote
	}
	statement = t.tokens.ReplaceAllStringFunc(statement, func(token string) string {
		switch token[0] {
		case '-', '/':
			return " "
		case '?':
			if params++; t.numbered {
				return fmt.Sprint("$", params)
			}
			return token
		case '\'':
			return hide("'", t.text(token[1:len(token)-1]))
		default:
			return hide(`"`, t.name(token[1:len(token)-1]))
		}
	})
	if found := t.refused.FindString(statement); found != "" {
		return "", fmt.Errorf("the warehouse does not support %s", found)
	}
	for _, r := range t.rules {
		statement = r.pattern.ReplaceAllString(statement, r.with)
	}
	return masked.ReplaceAllStringFunc(statement, func(mark string) string {
		n, _ := strconv.Atoi(mark[1 : len(mark)-1])
		return hidden[n-1]
	}), nil
}
