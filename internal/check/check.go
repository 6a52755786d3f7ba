// Package check holds the conditions that a load must meet, and the one rule for
// where in a load each is tested.
package check

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/internal/workcol"
)

// Check is one of a model's checks. The root package documents the constructors.
type Check struct {
	name    string
	columns []string
	err     error

	// offenders returns a query, on the relation checked, that has rows if the check
	// fails. It is nil for MaxRemoved.
	offenders func(q dialect.SQL, columns dialect.Columns) string
	counts    bool // the one offender is the number of rows
	maxShare  float64

	onTarget, warns bool
}

// checked is the name by which a check's SQL knows the rows that it looks at.
const checked = workcol.Prefix + "checked"

// NotNull checks that none of the columns is NULL.
func NotNull(columns []string) Check {
	return onColumns("NotNull", columns, func(q dialect.SQL, columns dialect.Columns) string {
		return sqlb.Select{Items: []string{"1 AS one"}, From: checked, Where: []string{sqlb.AnyNull(q.Refs("", columns)...)}}.SQL(q)
	})
}

// Unique checks that no two rows have the same values in the columns.
func Unique(columns []string) Check {
	return onColumns("Unique", columns, func(q dialect.SQL, columns dialect.Columns) string {
		return sqlb.Select{Items: []string{"1 AS one"}, From: checked, GroupBy: q.Keys("", columns), Having: []string{"COUNT(*) > 1"}}.SQL(q)
	})
}

func onColumns(name string, columns []string, offenders func(dialect.SQL, dialect.Columns) string) Check {
	c := Check{name: name + "(" + strings.Join(columns, ", ") + ")", columns: slices.Clone(columns), offenders: offenders}
	if len(columns) == 0 {
		c.err = errors.New("name at least one column")
	}
	return c
}

// RowCount checks that there are from least to most rows.
func RowCount(least, most int64) Check {
	c := Check{name: fmt.Sprintf("RowCount(%d, %d)", least, most), counts: true, offenders: func(dialect.SQL, dialect.Columns) string {
		return fmt.Sprintf("SELECT n FROM (SELECT COUNT(*) AS n FROM %s) AS counted WHERE n < %d OR (%d > 0 AND n > %[3]d)", checked, least, most)
	}}
	if least < 0 || most != 0 && most < least {
		c.err = errors.New("no number of rows could pass")
	}
	return c
}

// MaxRemoved checks that a load shrinks the target by at most a share of its rows.
func MaxRemoved(share float64) Check {
	c := Check{name: fmt.Sprintf("MaxRemoved(%g)", share), maxShare: share}
	if !(share >= 0 && share <= 1) {
		c.err = errors.New("the share must be from 0 to 1")
	}
	return c
}

// NoRows checks that a template of a query returns no rows.
func NoRows(name, query string) Check {
	var b strings.Builder
	parsed, err := template.New(name).Parse(query)
	if err == nil {
		err = parsed.Execute(&b, struct{ This string }{checked})
	}
	if err == nil && sqltext.Normalize(b.String()) == "" {
		err = errors.New("the query is empty")
	}
	return Check{name: "NoRows(" + name + ")", err: err, offenders: func(dialect.SQL, dialect.Columns) string { return sqltext.Trim(b.String()) }}
}

// OnTarget returns c as a check of the whole target.
func (c Check) OnTarget() Check {
	c.onTarget = c.offenders != nil
	return c
}

// Warn returns c as a check whose failure is only a warning.
func (c Check) Warn() Check {
	c.warns = true
	return c
}

// Validate finds what can be wrong with a check before any I/O.
func (c Check) Validate() error {
	switch {
	case c.name == "":
		return errors.New("a zero Check checks nothing; use NotNull, Unique, RowCount, MaxRemoved or NoRows")
	case c.err != nil:
		return fmt.Errorf("%s: %w", c.name, c.err)
	}
	return nil
}

// List is a model's checks.
type List []Check

// Fit finds the checks that name columns which a load does not have.
func (l List) Fit(d decide.Decision) error {
	var problems fault.List
	for _, c := range l {
		_, err := c.find(d)
		problems.Add("Checks: "+c.name, err)
	}
	return problems.Err()
}

// find returns the check's columns.
func (c Check) find(d decide.Decision) (dialect.Columns, error) {
	if c.onTarget {
		return d.Create.Columns.With(d.Columns.Target...).Pick(c.columns...)
	}
	return d.Load.Columns.Pick(c.columns...)
}

// query returns a query for the offenders among the rows of another.
func (c Check) query(d decide.Decision, rows string) string {
	columns, _ := c.find(d)
	query := c.offenders(d.Load.SQL, columns)
	// On some engines an inner WITH cannot see an outer one, so the two are joined.
	if with := leadingWith.FindString(query); with != "" {
		return with + " " + checked + " AS " + dialect.Subquery(rows) + "," + query[len(with):]
	}
	return "WITH " + checked + " AS " + dialect.Subquery(rows) + "\nSELECT * FROM " + dialect.Subquery(query) + " AS offenders"
}

var leadingWith = regexp.MustCompile(`(?is)^(\s|--[^\n]*\n|/\*([^*]|\*+[^*/])*\*+/)*WITH(\s+RECURSIVE)?\b`)
