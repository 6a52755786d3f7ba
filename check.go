package incremental

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// Check is a condition that a load must meet before it is published. If it does
// not, the run fails with [ErrCheck], and the target and progress stay as they were.
//
// A check looks at the batch: the rows that are inserted, updated or unchanged,
// without deletes. [Check.OnTarget] makes it look at the target instead.
type Check struct {
	name    string
	columns []string
	err     error

	// offenders returns a query, on the relation checked, that has rows if the check fails.
	offenders func(q hostsql.SQL, columns dialect.Columns) string
	counts    bool    // the one offender is the number of rows
	maxShare  float64 // for MaxRemoved, which has no offenders

	onTarget, warns bool
}

// checked is the name by which a check's SQL knows the rows that it looks at.
const checked = "_inc_checked"

// NotNull checks that none of the columns is NULL.
func NotNull(columns ...string) Check {
	return columnCheck("NotNull", columns, func(q hostsql.SQL, columns dialect.Columns) string {
		return "SELECT 1 AS one FROM " + checked + " WHERE " + strings.Join(q.Refs("", columns), " IS NULL OR ") + " IS NULL"
	})
}

// Unique checks that no two rows have the same values in the columns.
func Unique(columns ...string) Check {
	return columnCheck("Unique", columns, func(q hostsql.SQL, columns dialect.Columns) string {
		return "SELECT 1 AS one FROM " + checked + " GROUP BY " + strings.Join(q.Keys("", columns), ", ") + " HAVING COUNT(*) > 1"
	})
}

func columnCheck(name string, columns []string, offenders func(hostsql.SQL, dialect.Columns) string) Check {
	c := Check{name: name + "(" + strings.Join(columns, ", ") + ")", columns: slices.Clone(columns), offenders: offenders}
	if len(columns) == 0 {
		c.err = errors.New("name at least one column")
	}
	return c
}

// RowCount checks that there are from least to most rows, inclusive. A most of
// zero means no upper bound.
func RowCount(least, most int64) Check {
	c := Check{name: fmt.Sprintf("RowCount(%d, %d)", least, most), counts: true, offenders: func(hostsql.SQL, dialect.Columns) string {
		return fmt.Sprintf("SELECT n FROM (SELECT COUNT(*) AS n FROM %s) AS counted WHERE n < %d OR (%d > 0 AND n > %[3]d)", checked, least, most)
	}}
	if least < 0 || most != 0 && most < least {
		c.err = errors.New("no number of rows could pass")
	}
	return c
}

// MaxRemoved checks that a load shrinks the target by at most a share, from 0 to
// 1, of its rows. A row that is replaced does not count; one that is deleted,
// flagged, or closed with no successor does.
func MaxRemoved(share float64) Check {
	c := Check{name: fmt.Sprintf("MaxRemoved(%g)", share), maxShare: share}
	if !(share >= 0 && share <= 1) {
		c.err = errors.New("the share must be from 0 to 1")
	}
	return c
}

// NoRows checks that a query returns no rows. In it, {{ .This }} is the table of
// the rows checked.
func NoRows(name, sql string) Check {
	var b strings.Builder
	parsed, err := template.New(name).Parse(sql)
	if err == nil {
		err = parsed.Execute(&b, struct{ This string }{checked})
	}
	if err == nil && sqltext.Normalize(b.String()) == "" {
		err = errors.New("the query is empty")
	}
	return Check{name: "NoRows(" + name + ")", err: err, offenders: func(hostsql.SQL, dialect.Columns) string { return sqltext.Trim(b.String()) }}
}

// OnTarget returns c as a check of the whole target, within the model's scope,
// as the load leaves it. An engine that cannot roll back makes the writes on a
// copy first, which costs as much as the table, and the report says so.
func (c Check) OnTarget() Check {
	c.onTarget = c.offenders != nil
	return c
}

// Warn returns c as a check whose failure is only a warning.
func (c Check) Warn() Check {
	c.warns = true
	return c
}

func (c Check) validate() error {
	switch {
	case c.name == "":
		return errors.New("a zero Check checks nothing; use NotNull, Unique, RowCount, MaxRemoved or NoRows")
	case c.err != nil:
		return fmt.Errorf("%s: %w", c.name, c.err)
	}
	return nil
}

func (l *load) checkColumnsOf(c Check) (dialect.Columns, error) {
	if c.onTarget {
		return l.batch.Stored.With(slices.Concat(l.storage.Columns, l.columns.Target)...).Pick(c.columns...)
	}
	return l.batch.Columns.Pick(c.columns...)
}

// checkChecks finds checks that name unknown columns.
func (l *load) checkChecks() error {
	var problems fault.List
	for _, c := range l.model.Checks {
		_, err := l.checkColumnsOf(c)
		problems.Add("Checks: "+c.name, err)
	}
	return problems.Err()
}

// checkQuery returns a query for the offenders of a check among some rows.
func (l *load) checkQuery(c Check, rows string) string {
	columns, _ := l.checkColumnsOf(c)
	query, named := c.offenders(l.q, columns), checked+" AS "+dialect.Subquery(rows)
	// On some engines an inner WITH cannot see an outer one, so the two are joined.
	if with := leadingWith.FindString(query); with != "" {
		return with + " " + named + "," + query[len(with):]
	}
	return "WITH " + named + "\nSELECT * FROM " + dialect.Subquery(query) + " AS offenders"
}

var leadingWith = regexp.MustCompile(`(?is)^(\s|--[^\n]*\n|/\*([^*]|\*+[^*/])*\*+/)*WITH(\s+RECURSIVE)?\b`)

// accepted returns a query for the rows that a check of the batch looks at.
func (l *load) accepted() string {
	live := ""
	if l.classified.Deletes != "" {
		live = "NOT (" + l.classified.Deletes + ")"
	}
	return "SELECT " + l.q.List("s", l.batch.Columns) + "\nFROM " + l.classified.Verdicts + " AS s" +
		dialect.Where(strategy.Is(revision.Inserted, revision.Updated, revision.Unchanged), live)
}

// canUndo reports whether the written target can be checked and rolled back.
func (l *load) canUndo() bool {
	t := l.q.Traits
	return t.Commit == dialect.InTransaction && l.writes.Swap == "" && (t.DDL == dialect.DDLRollsBack || len(l.columns.Drop) == 0)
}

// checkBefore runs every check that need not, or cannot, wait for the writes.
func (l *load) checkBefore(ctx context.Context) error {
	for _, c := range l.model.Checks {
		var err error
		switch {
		case c.offenders == nil:
			err = l.checkShare(ctx, c, l.shrinkage())
		case !c.onTarget:
			err = l.runCheck(ctx, c, l.accepted())
		case l.writes.Swap != "":
			err = l.runCheck(ctx, c, "SELECT "+l.q.List("s", l.batch.Stored)+" FROM "+l.writes.Swap+" AS s")
		case !l.canUndo():
			l.report.warn(WarnRehearsed, "%s cannot check this write and then undo it, so the target was checked on a copy first", l.q.Name)
			err = l.checkRehearsal(ctx, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *load) checkRehearsal(ctx context.Context, c Check) error {
	steps, err := l.rehearsal()
	if err != nil {
		return err
	}
	if err := l.session.Run(ctx, steps...); err != nil {
		return err
	}
	return l.runCheck(ctx, c, l.scoped("*", l.copies[0]))
}

// checkAfter runs the checks of the written target, before it is committed.
func (l *load) checkAfter(ctx context.Context) error {
	for _, c := range l.model.Checks {
		if c.onTarget && l.canUndo() {
			if err := l.runCheck(ctx, c, l.scoped("*", l.target.Table)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *load) runCheck(ctx context.Context, c Check, rows string) error {
	count := func(query string) (int64, error) {
		return l.session.Count(ctx, "check", "SELECT COUNT(*) FROM "+dialect.Subquery(query)+" AS s")
	}
	n, err := count(l.checkQuery(c, rows))
	if err != nil || n == 0 {
		return err
	}
	what := "batch"
	if c.onTarget {
		what = "target"
	}
	if !c.counts {
		return l.failCheck(c, "%s in the %s", plural(n, "offender"), what)
	}
	if n, err = count(rows); err != nil {
		return err
	}
	return l.failCheck(c, "the %s has %s", what, plural(n, "row"))
}

// shrinkage returns how many rows the load takes from the target.
func (l *load) shrinkage() int64 {
	// Inserted rows make up for removed ones only where they take their place.
	lost := l.counts.Removed + l.counts.Closed
	if l.fresh || l.counts.Closed > 0 || l.strategy.Unit != strategy.EachRow {
		lost = max(0, lost-l.counts.Inserted)
	}
	return lost + l.counts.Deleted
}

func (l *load) checkShare(ctx context.Context, c Check, lost int64) error {
	if lost == 0 {
		return nil
	}
	had, err := l.session.Count(ctx, "check", "SELECT COUNT(*)\nFROM "+l.q.Table(l.target.Table)+" AS t"+dialect.Where(l.batch.Scope.And(l.storage.Current.Rows).On("t")))
	if err != nil || float64(lost) <= c.maxShare*float64(had) {
		return err
	}
	return l.failCheck(c, "%d of the target's %s would go", lost, plural(had, "row"))
}

func (l *load) failCheck(c Check, format string, args ...any) error {
	message := "the check " + c.name + " failed: " + fmt.Sprintf(format, args...)
	if c.warns {
		l.report.warn(WarnCheck, "%s", message)
		return nil
	}
	return fault.New(ErrCheck, "%s; correct the source, or make the check only Warn", message)
}
