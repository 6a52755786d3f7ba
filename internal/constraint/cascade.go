package constraint

import (
	"context"
	"fmt"

	"github.com/incremental/incremental/internal/check"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/strategy"
)

// Cascades refuses a load that deletes rows and inserts them again, if that takes
// rows from another table. The steps run before the writes, and the assertions after.
//
// A row that goes for good takes its children with it, as the other table asks.
func (s Set) Cascades(load strategy.Load) (steps []strategy.Step, after []check.Assertion) {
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
		message := fmt.Sprintf("the load deletes rows and inserts them again, which through %s would delete or change the rows of %v that refer to them; "+
			"use a strategy with a Key that has a unique index, such as Merge, which updates rows in place", k.Name, k.Table)
		steps = append(steps, step)
		after = append(after, check.Assertion{Offenders: orphaned, Message: message, Test: func(ctx context.Context, c *conn.Conn) ([]outcome.Warning, error) {
			if lost, err := c.Exists(ctx, "guard", orphaned); !lost {
				return nil, err
			}
			return nil, fault.New(fault.ErrProtected, "%s", message)
		}})
	}
	return steps, after
}
