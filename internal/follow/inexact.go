package follow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/names"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/sqlb"
)

// inexact says why an input's values might pick other rows in the target than they affect in
// the query, or is "".
func (c *Choice) inexact(ctx context.Context, env Env) (string, error) {
	for _, s := range c.slices {
		for i, stored := range s.stored {
			switch given := s.source[i]; {
			case rounds(s.q, stored, given):
				return fmt.Sprintf("%q is of type %s, which rounds the query's %s, so it cannot pick a slice", stored.Name, stored.Type, given.Type), nil
			case stored.Collation != given.Collation:
				return fmt.Sprintf("%q has another collation than in the query, so it cannot pick a slice", stored.Name), nil
			}
		}
		if loose, err := s.looselyCollated(ctx, env); err != nil || loose {
			return fmt.Sprintf("%v is followed on a column whose collation %s does not pass on, so it cannot pick a slice", s.input, s.q.Name), err
		}
	}
	return "", nil
}

// rounds reports whether a column can store another value than it is given. Text, bytes or an
// integer that is too large for a column of its own class is refused instead.
func rounds(q hostsql.SQL, stored, given dialect.Column) bool {
	class := q.Type(stored).Class
	refuses := class == q.Type(given).Class && (class == dialect.Text || class == dialect.Bytes || class == dialect.Integer)
	return !refuses && !q.Holds(stored, given)
}

// looselyCollated reports whether the input, the query or the target takes different texts in the
// slice's columns to be equal, on an engine whose logs and work tables would not.
func (s slice) looselyCollated(ctx context.Context, env Env) (bool, error) {
	q := s.q
	if !q.HidesCollations() {
		return false, nil
	}
	rows, err := env.Whole.Read(ctx, source.Request{})
	if err != nil {
		return false, err
	}
	with := sqlb.NewWith(q.SQL)
	query := with.Add("query", sqlb.Rows(dialect.Subquery(rows.Query)))
	anyLoose := dialect.Or(loose(q, q.Table(s.input), s.on), loose(q, query, s.source), loose(q, q.Table(env.Decision.Load.Target.Table), s.stored))
	return env.Session.Conn.Exists(ctx, stepName, with.Query(sqlb.Select{Items: []string{"1"}, Where: []string{anyLoose}}), rows.Args...)
}

// checkIdentity refuses a target whose key or group has a collation that its description
// lacks. Rows would be compared by one rule, and written by another.
func checkIdentity(ctx context.Context, env Env) error {
	d, q := env.Decision, env.Session.Conn.SQL
	if !q.HidesCollations() || !d.Exists {
		return nil
	}
	identity := slices.Concat(d.Spec.Key, d.Spec.Group)
	unknown := slices.DeleteFunc(slices.Clone(env.Facts.Target.Columns), func(c dialect.Column) bool { return c.Collation != "" || !names.Has(identity, c.Name) })
	hidden, err := env.Session.Conn.Exists(ctx, stepName, "SELECT 1 WHERE "+loose(q, q.Table(d.Load.Target.Table), unknown))
	if hidden {
		return fault.New(fault.ErrModel, "Target: (%s) has a collation that %s shows only through an index; create one on it", strings.Join(identity, ", "), q.Name)
	}
	return err
}

// loose returns the condition that one of a relation's columns ignores letter case or trailing
// spaces. It reads no row: a union compares in the collation of its first query.
func loose(q hostsql.SQL, relation string, columns dialect.Columns) string {
	terms := make([]string, len(columns))
	for i, c := range columns {
		none := sqlb.Select{Items: []string{q.Ref("s", c)}, From: relation + " AS s", Where: []string{dialect.False}}
		spellings := none.SQL(q.SQL) + "\nUNION SELECT 'a' UNION SELECT 'A' UNION SELECT 'a '"
		terms[i] = "(SELECT COUNT(*) FROM " + dialect.Subquery(spellings) + " AS s) < 3"
	}
	return dialect.Or(terms...)
}
