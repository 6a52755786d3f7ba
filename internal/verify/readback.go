package verify

import (
	"context"
	"fmt"
	"strconv"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/plural"
	"github.com/incremental/incremental/internal/sqlb"
)

const stepName = "verify"

// expectation is an effect with its figures.
type expectation struct {
	dialect.Effect
	rows   int64
	later  bool  // rows is not known, and Count is to be run after the statement
	before int64 // the rows that Stored had, if it is cumulative
}

// miss is an effect that a statement did not have.
type miss struct {
	Action dialect.Action `db:"action"`
	Found  int64          `db:"found"`
	Wanted int64          `db:"wanted"`

	Displaced int64 // rows that the statement deleted unasked
}

func (m miss) doubled() bool { return m.Action == dialect.Inserts && m.Found > m.Wanted }

func (m miss) String() string {
	switch {
	case m.Displaced > 0:
		return "the target's conflict clause deleted " + plural.Of(m.Displaced, "other row")
	case m.Action == dialect.Deletes:
		return "the target still has " + plural.Of(m.Found, "row") + " that the run deleted"
	case m.Action == dialect.Updates:
		return fmt.Sprintf("the run updated %s, and the target shows %d", plural.Of(m.Wanted, "row"), m.Found)
	default:
		return fmt.Sprintf("the run inserted %s, and the target shows %d", plural.Of(m.Wanted, "row"), m.Found)
	}
}

func countStored(q dialect.SQL, e dialect.Effect) string {
	return sqlb.Select{Items: []string{"COUNT(*) AS n"}, From: dialect.Subquery(e.Stored) + " AS t"}.SQL(q)
}

// misses returns the query for the misses among some expectations.
func misses(q dialect.SQL, expected []expectation) string {
	each := make([]sqlb.Select, len(expected))
	for i, x := range expected {
		found, differs, wanted := "s.n", " <> ", strconv.FormatInt(x.rows, 10)
		switch {
		case x.Action == dialect.Deletes:
			wanted = "0"
		case x.later:
			wanted = dialect.Subquery(x.Count)
		}
		if x.Cumulative { // other writers may have added rows too
			found, differs = fmt.Sprint("s.n - ", x.before), " < "
		}
		as := func(value, name string) string { return value + " AS " + q.Quote(name) }
		each[i] = sqlb.Select{
			Items: []string{as(strconv.Itoa(int(x.Action)), "action"), as(found, "found"), as(wanted, "wanted")},
			From:  dialect.Subquery(countStored(q, x.Effect)) + " AS s",
			Where: []string{found + differs + wanted},
		}
	}
	return sqlb.UnionAll(each...).SQL(q)
}

func readBack(ctx context.Context, c *conn.Conn, expected []expectation) ([]miss, error) {
	return conn.Select[miss](ctx, c, stepName, misses(c.SQL.SQL, expected))
}

// explain returns the error for a miss.
func (v Verifier) explain(m miss) error {
	// No other writer can take away a row that has just been inserted.
	if v.Contested && (m.Action != dialect.Inserts || m.doubled()) {
		return fault.New(fault.ErrOvertaken, "another writer changed the target: %v", m)
	}
	return Dropped(m.String())
}

// Dropped returns the error for writes that the engine did not make.
func Dropped(what string) error {
	return fault.New(fault.ErrData, "%s; look for a row-level security policy, a trigger, a rule or a conflict clause on it, "+
		"or set Model.AllowDropped if writes are dropped on purpose", what)
}
