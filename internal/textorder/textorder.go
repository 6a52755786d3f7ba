// Package textorder warns of a cursor or a revision that is text, and holds numbers or times
// which text does not put in their order.
package textorder

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/timetext"
)

// Samples are some values of a column.
type Samples []string

// IsText reports whether a column is of text.
func IsText(q hostsql.SQL, c dialect.Column) bool { return q.Type(c).Class == dialect.Text }

// Read returns the least and the greatest value of each length, in the rows s of a query.
func Read(ctx context.Context, db *conn.Conn, rows sqlb.Select, c dialect.Column, args ...any) (found Samples, err error) {
	const lengths = 20
	ref := db.SQL.Ref("s", c)
	rows.Items, rows.GroupBy, rows.Limit = []string{"MIN(" + ref + ")", "MAX(" + ref + ")"}, []string{"LENGTH(" + ref + ")"}, lengths
	if !db.SQL.UntypedColumns() {
		rows.Items = []string{db.SQL.Text(rows.Items[0], c), db.SQL.Text(rows.Items[1], c)}
	}
	_, pairs, err := db.Texts(ctx, "measure", rows.SQL(db.SQL.SQL), args...)
	for _, value := range slices.Concat(pairs...) {
		if value.Valid {
			found = append(found, value.String)
		}
	}
	return found, err
}

var (
	number   = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	digit    = regexp.MustCompile(`\d`)
	isoParts = regexp.MustCompile(`^(\d+\D\d+\D\d+(?:\D[\d:]+)?)(\.\d+)?(.*)$`)
	dayFirst = regexp.MustCompile(`^\d\d?[/.-]\d\d?[/.-]\d{4}\b`)
)

// Times reports whether the values are dates or times that the engine orders as text.
func (s Samples) Times(q hostsql.SQL) bool {
	return len(s) > 0 && !q.TextTimes() && !slices.ContainsFunc(s, func(v string) bool {
		_, ok := timetext.Parse(v)
		return !ok && !dayFirst.MatchString(v)
	})
}

// Warnings returns the warning, if any, about a column with a role. If whole is false, values that
// text puts before the samples may have been left out.
func (s Samples) Warnings(q hostsql.SQL, role, column string, whole bool) []outcome.Warning {
	const message = "the %s %q is text, and has %s such as %.40q, so a later one may sort first and be missed; select it as CAST(%s AS %s)"
	switch {
	case s.unpadded():
		return outcome.Warn(outcome.WarnAmbiguous, message, role, column, "numbers", s[0], column, "DECIMAL")
	case s.Times(q) && (!whole || s.mixed()):
		cast := q.Column("", dialect.Type{Class: dialect.Instant}).Type
		return outcome.Warn(outcome.WarnAmbiguous, message, role, column, "times", s[0], column, cast)
	}
	return nil
}

// unpadded reports whether the values are numbers that do not all have one width, or may soon
// not. A long one, such as a date or a count of seconds, keeps its width.
func (s Samples) unpadded() bool {
	const long = 8
	if len(s) == 0 || slices.ContainsFunc(s, func(v string) bool { return !number.MatchString(v) }) {
		return false
	}
	width := func(v string) int { return strings.Index(v+".", ".") }
	padded := slices.ContainsFunc(s, func(v string) bool { return v[0] == '0' && width(v) > 1 })
	return slices.ContainsFunc(s, func(v string) bool {
		return v[0] == '-' || width(v) != width(s[0]) || !padded && (width(v) < long || v[0] == '9')
	})
}

// mixed reports whether some times are not in one spelling that sorts.
func (s Samples) mixed() bool {
	return slices.ContainsFunc(s, func(v string) bool { return shape(v) == "" || shape(v) != shape(s[0]) })
}

// shape is equal for times whose text sorts as they do, and is "" if none does.
func shape(text string) string {
	parts := isoParts.FindStringSubmatch(text)
	if parts == nil || dayFirst.MatchString(text) {
		return ""
	}
	if parts[3] == "" { // with nothing after it, a fraction may have any length
		parts[2] = ""
	}
	return digit.ReplaceAllString(parts[1]+parts[2], "0") + parts[3]
}
