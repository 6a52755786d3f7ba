package dialect

import (
	"slices"
	"strings"
)

// The conditions that always and never hold. They are also the boolean literals.
const (
	True  = "TRUE"
	False = "FALSE"
)

// Where returns a WHERE clause on a new line, or "" if the conditions are all
// empty or [True].
func Where(conditions ...string) string {
	if all := And(conditions...); all != True {
		return "\nWHERE " + all
	}
	return ""
}

// And joins the conditions that are not "". With none it is [True].
func And(conditions ...string) string { return join("AND", True, conditions) }

// Or joins the conditions that are not "". With none it is [False].
func Or(conditions ...string) string { return join("OR", False, conditions) }

func join(operator, neutral string, conditions []string) string {
	// Parsers recurse on a chain, so a long one becomes a balanced tree.
	const longestChain = 32
	terms := slices.DeleteFunc(slices.Clone(conditions), func(c string) bool { return c == "" || c == neutral })
	if half := len(terms) / 2; len(terms) > longestChain {
		terms = []string{"(" + join(operator, neutral, terms[:half]) + ")", "(" + join(operator, neutral, terms[half:]) + ")"}
	}
	switch chain := strings.Join(terms, " "+operator+" "); {
	case len(terms) == 0:
		return neutral
	case len(terms) > 1 && operator == "OR":
		return "(" + chain + ")"
	default:
		return chain
	}
}
