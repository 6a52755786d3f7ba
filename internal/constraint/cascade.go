package constraint

import (
	"context"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/check"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/strategy"
)

// Cascades refuses a load that deletes rows and inserts them again, if that takes
// other rows with them. The steps run before the writes, and the assertions after.
//
// A row that goes for good takes its children with it, as the other table asks.
func (s Set) Cascades(load strategy.Load, writes []strategy.Step) (steps []strategy.Step, after []check.Assertion) {
	q := load.SQL
	for i, k := range s.Children {
		if !k.Cascades {
			continue // the engine itself refuses
		}
		from, to := k.columns()
		children := sqlb.Select{Distinct: true, From: q.Table(k.Table) + " AS c"}
		for j := range from {
			children.Items = append(children.Items, q.Ref("c", from[j])+" AS "+q.Ref("", to[j]))
		}
		step, referred := load.Stash(fmt.Sprint("referred_", i), children.SQL(q))
		children.Items = append(children.Items, workcol.Found.As("1"))
		orphaned := sqlb.Select{
			Items: q.Refs("s", to),
			From:  referred + " AS s",
			Joins: []string{
				"JOIN " + q.Table(load.Target.Table) + " AS t ON " + q.Match("t", "s", to, false),
				"LEFT JOIN " + children.Relation(q) + " AS c ON " + q.Match("c", "s", to, false),
			},
			Where: []string{workcol.Found.Of("c") + " IS NULL"},
		}.SQL(q)
		steps, after = append(steps, step), append(after, k.refuse(orphaned))
	}
	for _, write := range writes {
		for _, e := range write.Effects {
			for _, k := range s.Self {
				if k.Cascades && e.Action == dialect.Deletes {
					stashes, returned := k.selfCascade(load, e.Stored, len(steps))
					steps, after = append(steps, stashes...), append(after, k.refuse(returned))
				}
			}
		}
	}
	return steps, after
}

// selfCascade returns the steps that find those of some rows to delete to which a row
// that stays refers, and the query for the ones that are then in the target again. The
// number sets its work tables apart.
func (k ForeignKey) selfCascade(load strategy.Load, deleted string, number int) (steps []strategy.Step, returned string) {
	q, table := load.SQL, load.SQL.Table(load.Target.Table)
	from, to := k.columns()
	references := func(relation, weight string) sqlb.Select {
		rows := sqlb.Select{From: relation + " AS c"}
		for i := range from {
			rows.Items = append(rows.Items, q.Ref("c", from[i])+" AS "+q.Ref("", to[i]))
		}
		rows.Items = append(rows.Items, colNumber.As(weight))
		return rows
	}
	staying := references(table, "1")
	staying.UnionAll = []sqlb.Select{references(dialect.Subquery(deleted), "-1")}
	first, referred := load.Stash(fmt.Sprint("referred_self_", number), sqlb.Select{
		Items: q.Refs("s", to), From: staying.Relation(q) + " AS s", GroupBy: q.Refs("s", to), Having: []string{"SUM(" + colNumber.Ref() + ") > 0"},
	}.SQL(q))
	among := func(keys, relation string) string {
		return sqlb.Select{Items: q.Refs("s", to), From: keys + " AS s", Joins: []string{"JOIN " + relation + " AS t ON " + q.Match("t", "s", to, false)}}.SQL(q)
	}
	second, parents := load.Stash(fmt.Sprint("parents_", number), among(referred, dialect.Subquery(deleted)))
	return []strategy.Step{first, second}, among(parents, table)
}

// refuse returns the assertion that a query has no rows which have lost their children.
func (k ForeignKey) refuse(orphaned string) check.Assertion {
	message := fmt.Sprintf("the load deletes rows and inserts them again, which through %s would delete or change the rows of %v that refer to them; "+
		"use a strategy with a Key that has a unique index, such as Merge, which updates rows in place", k.Name, k.Table)
	return check.Assertion{Offenders: orphaned, Message: message, Test: func(ctx context.Context, c *conn.Conn) ([]outcome.Warning, error) {
		if lost, err := c.Exists(ctx, "guard", orphaned); !lost {
			return nil, err
		}
		return nil, fault.New(fault.ErrProtected, "%s", message)
	}}
}
