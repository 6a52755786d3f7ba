// Package names compares lists of names as users write them, in any letter case.
package names

import (
	"slices"
	"strings"
)

// Has reports whether a name is in a list.
func Has(list []string, name string) bool {
	return slices.ContainsFunc(list, func(other string) bool { return strings.EqualFold(name, other) })
}

// Within reports whether every name of a list is among the others.
func Within(list, others []string) bool {
	return !slices.ContainsFunc(list, func(name string) bool { return !Has(others, name) })
}
