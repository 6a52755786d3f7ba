package dialect

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/incremental/incremental/internal/workcol"
)

// trinoNested returns a nested value as JSON text. Trino sorts no map, and no
// array that holds a NULL.
func trinoNested(q SQL, expr string, c Column) string {
	return "json_format(" + trinoJSON(q, expr, c.Type, 0) + ")"
}

func trinoJSON(q SQL, expr, sqlType string, depth int) string {
	return "CAST(" + trinoPlain(q, expr, sqlType, depth) + " AS JSON)"
}

var fieldName = regexp.MustCompile(`^("([^"]|"")*"|\S+) `)

// trinoPlain turns the parts of a value into text, since bytes, UUIDs and most
// times have no cast to JSON.
func trinoPlain(q SQL, expr, sqlType string, depth int) string {
	name, parts := typeParts(sqlType)
	k, v := fmt.Sprint(workcol.Prefix, "k", depth), fmt.Sprint(workcol.Prefix, "v", depth)
	switch {
	case name == "array" && len(parts) == 1:
		return fmt.Sprintf("transform(%s, %s -> %s)", expr, v, trinoPlain(q, v, parts[0], depth+1))
	case name == "map" && len(parts) == 2:
		keyed := fmt.Sprintf("transform_keys(%s, (%s, %s) -> %s)", expr, k, v, trinoPlain(q, k, parts[0], depth+1))
		return fmt.Sprintf("transform_values(%s, (%s, %s) -> %s)", keyed, k, v, trinoPlain(q, v, parts[1], depth+1))
	case name == "row":
		for i, field := range parts {
			parts[i] = trinoJSON(q, fmt.Sprintf("%s[%d]", expr, i+1), fieldName.ReplaceAllString(field, ""), depth)
		}
		return fmt.Sprintf("IF(%s IS NOT NULL, ARRAY[%s])", expr, strings.Join(parts, ", "))
	default:
		return q.Text(expr, Column{Type: sqlType})
	}
}

// typeParts splits a type such as map(varchar, decimal(9,2)) into its name, in
// lower case, and what it has in parentheses.
func typeParts(sqlType string) (name string, parts []string) {
	name, rest, _ := strings.Cut(sqlType, "(")
	depth, start, quoted := 0, 0, false
	for i, r := range rest {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
		case depth == 0 && (r == ',' || r == ')'):
			parts, start = append(parts, strings.TrimSpace(rest[start:i])), i+1
		}
	}
	return strings.ToLower(strings.TrimSpace(name)), parts
}
