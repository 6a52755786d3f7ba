package source

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/sqltext"
)

// Identity changes when the query or the values of its arguments do.
func (s *SQL) Identity() string { return s.digest(sqltext.Normalize(s.text)) }

// arguments changes when the values of the arguments do. It is "" if there are none.
func (s *SQL) arguments() string {
	if len(s.args) == 0 {
		return ""
	}
	return s.digest()
}

// digest returns that of some parts and the arguments.
func (s *SQL) digest(parts ...string) string {
	for _, arg := range s.args {
		if named, ok := arg.(sql.NamedArg); ok {
			parts, arg = append(parts, named.Name), named.Value
		}
		if value, err := driver.DefaultParameterConverter.ConvertValue(arg); err == nil {
			arg = value
		}
		parts = append(parts, fmt.Sprintf("%#v", arg))
	}
	return digest.Of(parts...)
}

var numberedPlaceholder = regexp.MustCompile(`[$?]\d`)

// positional reports whether each argument is bound to one question mark.
func (s *SQL) positional() bool {
	return strings.Count(s.text, "?") == len(s.args) && !numberedPlaceholder.MatchString(s.text)
}

// Repeatable reports whether it is known how to bind the arguments of a statement that has
// the query more than once. It is not if a question mark may be no placeholder.
func (s *SQL) Repeatable() bool {
	return len(s.args) == 0 || s.positional() || !strings.Contains(s.text, "?")
}

// Args returns the arguments of a statement that has so many copies of the query.
func (s *SQL) Args(copies int) []any {
	if s.positional() {
		return slices.Repeat(s.args, copies)
	}
	return s.args
}
