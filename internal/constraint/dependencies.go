package constraint

import (
	"cmp"
	"context"
	"fmt"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
)

// Order reads, once the steps of Find have run, which rows must wait for which.
func (x *Differences) Order(ctx context.Context, c *conn.Conn) (Order, error) {
	var all []dependency
	for _, u := range x.unique {
		found, err := x.handovers(ctx, c, u)
		if err != nil {
			return Order{}, err
		}
		all = append(all, found...)
	}
	for i, k := range x.self {
		found, err := x.references(ctx, c, k, fmt.Sprint("parents_", i))
		if err != nil {
			return Order{}, err
		}
		all = append(all, found...)
	}
	o := order(all)
	var err error
	o.steady, err = x.steady(ctx, c)
	return o, err
}

// steady returns the columns that no update changes. Some engines refuse to write
// a column that is referred to, even with the value that it has.
func (x *Differences) steady(ctx context.Context, c *conn.Conn) (steady dialect.Columns, err error) {
	q, columns := x.q, x.updatable()
	if len(columns) == 0 || !x.constrained {
		return nil, nil
	}
	query := sqlb.Select{From: x.newRows() + " AS s", Joins: []string{x.lookUp(x.key)}, Where: []string{workcol.Found.Is(1)}}
	for _, column := range columns {
		query.Items = append(query.Items, sqlb.CountIf(q.Differ(q.Exact(q.Ref("s", column), column), q.Exact(q.Ref("t", column), column))))
	}
	_, rows, err := c.Texts(ctx, "order", query.SQL(q.SQL))
	for i, column := range columns {
		if len(rows) > 0 && rows[0][i].String == "0" {
			steady = append(steady, column)
		}
	}
	return steady, err
}

// values returns a query for the rows of a work table: each one's number, whether it
// is or was in the target, and some expressions on it.
func values(table, found string, exprs []string, where ...string) sqlb.Select {
	rows := sqlb.Select{Items: []string{colNumber.Ref(), workcol.Found.As(found)}, From: table + " AS s", Where: where}
	for i, expr := range exprs {
		rows.Items = append(rows.Items, colValue.Nth(i).As(expr))
	}
	return rows
}

// pairs returns the rows of two queries of values that have the same values.
func (x *Differences) pairs(ctx context.Context, c *conn.Conn, a, b sqlb.Select, parts int) ([][2]row, error) {
	on := []string{colNumber.Of("a") + " <> " + colNumber.Of("b")}
	for i := range parts {
		on = append(on, colValue.Nth(i).Of("a")+" = "+colValue.Nth(i).Of("b"))
	}
	b.Distinct = true // as in leaving
	query := sqlb.Select{
		Items: []string{colNumber.Of("a"), workcol.Found.Of("a"), colNumber.Of("b"), workcol.Found.Of("b")},
		From:  a.Relation(x.q.SQL) + " AS a", Joins: []string{"JOIN " + b.Relation(x.q.SQL) + " AS b ON " + dialect.And(on...)},
	}
	rows, err := c.Values(ctx, "order", query.SQL(x.q.SQL))
	pairs := make([][2]row, len(rows))
	for i, r := range rows {
		for side := range pairs[i] {
			n, nErr := measure.Integer(r[2*side])
			found, foundErr := measure.Integer(r[2*side+1])
			if err := cmp.Or(nErr, foundErr); err != nil {
				return nil, fmt.Errorf("order: %w", err)
			}
			switch {
			case n < 0:
				pairs[i][side] = row{n, deleting}
			case found == 1:
				pairs[i][side] = row{n, updating}
			default:
				pairs[i][side] = row{n, inserting}
			}
		}
	}
	return pairs, err
}

// handovers finds the rows that take a unique value which another gives up.
func (x *Differences) handovers(ctx context.Context, c *conn.Conn, u Unique) (all []dependency, err error) {
	parts, covered := append(x.q.Keys("s", u.Columns), u.Expressions...), ""
	if u.Predicate != "" {
		covered = "(" + u.Predicate + ")"
	}
	pairs, err := x.pairs(ctx, c, values(x.oldRows(), "1", parts, covered), values(x.newRows(), workcol.Found.Ref(), parts, covered), len(parts))
	for _, p := range pairs {
		all = append(all, dependency{first: p[0], then: p[1], unique: u.Name})
	}
	return all, err
}

// references finds the rows that refer to one which is inserted, and those that
// referred to one which is deleted. The parents are kept in a work table of their own,
// because MySQL cannot read a temporary one twice in a query.
func (x *Differences) references(ctx context.Context, c *conn.Conn, k ForeignKey, role string) (all []dependency, err error) {
	q := x.q
	from, to := k.columns()
	both := values(x.newRows(), "0", q.Keys("s", to), workcol.Found.Is(0))
	both.UnionAll = []sqlb.Select{values(x.oldRows(), "1", q.Keys("s", to), colNumber.Ref()+" < 0")}
	step, parents := x.load.Stash(role, both.SQL(q.SQL))
	if err := c.Run(ctx, step); err != nil {
		return nil, err
	}

	arriving, err := x.pairs(ctx, c, values(x.newRows(), workcol.Found.Ref(), q.Keys("s", from)), sqlb.Rows(parents, workcol.Found.Is(0)), len(to))
	if err != nil {
		return nil, err
	}
	for _, p := range arriving {
		// A statement inserts rows in the order of their numbers.
		child, parent := p[0], p[1]
		all = append(all, dependency{first: parent, then: child, child: child, together: !k.ByRow || parent.n < child.n})
	}
	leaving, err := x.pairs(ctx, c, values(x.oldRows(), "1", q.Keys("s", from)), sqlb.Rows(parents, workcol.Found.Is(1)), len(to))
	for _, p := range leaving {
		child, parent := p[0], p[1]
		all = append(all, dependency{first: child, then: parent, child: child, together: !k.ByRow})
	}
	return all, err
}
