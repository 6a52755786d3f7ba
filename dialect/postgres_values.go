package dialect

import (
	"regexp"
	"strings"
)

// postgresDeclaration matches a user's type that has more in it than a cast takes.
var postgresDeclaration = regexp.MustCompile(`(?i)serial\d?$|\s(null|primary|unique|default|check|collate|references|generated)\b`)

func postgresUnnest(q SQL, param string, c Column) string {
	switch class := q.Type(c).Class; {
	case postgresDeclaration.MatchString(c.Type):
		return ""
	case class == Other || class == Nested: // it may have no array, or one of another syntax
		return postgresFromText("unnest(CAST("+param+" AS text[]))", c)
	default:
		return "unnest(CAST(" + param + " AS " + postgresUnsized(c.Type) + "[]))"
	}
}

func postgresFromText(expr string, c Column) string {
	if strings.EqualFold(c.Type, "regclass") { // the cast from text takes only names
		expr = "CAST(" + expr + " AS bpchar)"
	}
	return "CAST(" + expr + " AS " + postgresUnsized(c.Type) + ")"
}

// postgresUnsized returns a type to which a cast cuts nothing. The INSERT then refuses what
// does not fit.
func postgresUnsized(sqlType string) string {
	if strings.Contains(sqlType, `"`) {
		return sqlType
	}
	name, array := typeSizes.ReplaceAllString(sqlType, ""), ""
	if i := strings.Index(name, "["); i >= 0 {
		name, array = name[:i], "[]"
	}
	// With no size, these mean one character and one bit.
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "character", "char":
		name = "bpchar"
	case "bit":
		name = "varbit"
	}
	return name + array
}
