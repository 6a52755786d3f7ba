package upload

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
)

// valueBytes is the most that a number, or the framing of a value, takes.
const valueBytes = 32

// chunkParams returns how many parameters a statement should have.
func chunkParams(t dialect.Traits) int {
	best := 2048
	switch {
	case !t.Temporary || t.DDL == dialect.DDLAlwaysCommits: // each statement is a job on a cluster
		best = 16384
	case t.Dynamic: // there is no round trip to spare, and drivers bind in quadratic time
		best = 128
	}
	return min(best, cmp.Or(t.MaxParams, best))
}

// inserter adds converted rows to a table by statements that fit the engine's limits.
//
// It keeps one prepared for as long as it can be used again. Even a statement that runs
// once is prepared, because a driver's own cache would reuse it for a later work table
// of the same name and other types.
type inserter struct {
	conn    *conn.Conn
	columns dialect.Columns
	binders []binder
	head    string
	arrays  string // the query for rows that are bound as arrays, or "" if they cannot be

	rows    int // the most in a statement
	room    int // the bytes that they may take
	spelled int // the bytes of a row's placeholders

	stmt   *conn.Prepared
	params int
	args   []any
}

func newInserter(c *conn.Conn, t dialect.Table, columns dialect.Columns) *inserter {
	q := c.SQL
	in := &inserter{conn: c, columns: columns, head: fmt.Sprintf("INSERT INTO %s (%s)\n", q.Table(t), q.List("", columns))}
	items := make([]string, len(columns))
	for i, column := range columns {
		in.binders, items[i] = append(in.binders, newBinder(q, column)), q.Unnest(i+1, column)
	}
	if slices.Contains(items, "") {
		in.head += "VALUES "
		in.rows = max(1, chunkParams(q.Traits)/len(columns))
		in.spelled = len(in.tuple(in.rows * len(columns)))
	} else {
		in.arrays, in.rows = "SELECT "+strings.Join(items, ", "), math.MaxInt
	}
	in.room = cmp.Or(q.Traits.MaxStatement, math.MaxInt) - len(in.head) - len(in.arrays)
	return in
}

// size returns the most that a row adds to a statement. Its values are escaped in an array,
// and where there is no session to bind them in.
func (in *inserter) size(row []any) int {
	escaped := in.arrays != "" || !in.conn.SQL.Traits.Temporary
	size := in.spelled + valueBytes*len(in.columns)
	for _, value := range row[:len(in.columns)] {
		switch v := value.(type) {
		case string:
			switch size += len(v); {
			case in.arrays != "":
				size += min(len(v), 1<<20) // counting is slow, and the limit is far above this
			case escaped:
				size += strings.Count(v, "'") + strings.Count(v, `\`)
			}
		case []byte:
			if size += len(v); escaped {
				size += len(v)
			}
		}
	}
	return size
}

// insert adds rows, each of which fits a statement. A row may have more values than the
// table has columns.
func (in *inserter) insert(ctx context.Context, b batch) error {
	if b.arrays != nil {
		return in.send(ctx, b.arrays)
	}
	for rows := b.rows; len(rows) > 0; {
		n, size := 1, in.size(rows[0])
		for ; n < min(len(rows), in.rows); n++ {
			if size += in.size(rows[n]); size > in.room {
				break
			}
		}
		if err := in.send(ctx, in.bind(rows[:n])); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// tuple spells the placeholders of a row that follows so many others.
func (in *inserter) tuple(before int) string {
	params := make([]string, len(in.columns))
	for i, c := range in.columns {
		params[i] = in.conn.SQL.Param(before+i+1, c)
	}
	return "(" + strings.Join(params, ", ") + ")"
}

func (in *inserter) send(ctx context.Context, args []any) (err error) {
	if in.conn.SQL.Traits.TypedParams {
		return in.sendWithoutNulls(ctx, args)
	}
	if in.stmt == nil || len(args) != in.params {
		if err := in.close(); err != nil {
			return err
		}
		var tuples []string
		for before := 0; in.arrays == "" && before < len(args); before += len(in.columns) {
			tuples = append(tuples, in.tuple(before))
		}
		in.params = len(args)
		if in.stmt, err = in.conn.Prepare(ctx, Step, in.head+in.arrays+strings.Join(tuples, ", ")); err != nil {
			return err
		}
	}
	return in.stmt.Exec(ctx, args...)
}

// bind returns the arguments of the statement for some rows. The next call may overwrite them.
func (in *inserter) bind(rows [][]any) []any {
	if in.arrays != "" {
		return in.spell(rows, new([]byte))
	}
	in.args = in.args[:0]
	for _, row := range rows {
		for i := range in.binders {
			in.args = append(in.args, in.binders[i].bind(row[i]))
		}
	}
	return in.args
}

// spell returns the text of an array for each column of some rows. It changes only the buffer,
// and so may run beside a statement.
func (in *inserter) spell(rows [][]any, buffer *[]byte) (arrays []any) {
	for i := range in.binders {
		text := (*buffer)[:0]
		for _, row := range rows {
			text = in.binders[i].appendElement(append(text, ','), row[i])
		}
		text[0] = '{' // in place of the first comma
		text = append(text, '}')
		arrays, *buffer = append(arrays, string(text)), text
	}
	return arrays
}

// sendWithoutNulls writes each NULL into the statement, and binds the rest.
func (in *inserter) sendWithoutNulls(ctx context.Context, values []any) error {
	var tuples []string
	var args []any
	for row := range slices.Chunk(values, len(in.columns)) {
		items := make([]string, len(row))
		for i, value := range row {
			if items[i] = "NULL"; value != nil {
				args = append(args, value)
				items[i] = in.conn.SQL.Param(len(args), in.columns[i])
			}
		}
		tuples = append(tuples, "("+strings.Join(items, ", ")+")")
	}
	return in.conn.Exec(ctx, Step, in.head+strings.Join(tuples, ", "), args...)
}

func (in *inserter) close() error {
	stmt := in.stmt
	if in.stmt = nil; stmt == nil {
		return nil
	}
	return stmt.Close()
}
