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
	"github.com/incremental/incremental/internal/fault"
)

// Step names the statements of an upload.
const Step = "upload"

const (
	chunkBytes = 4 << 20 // bounds the memory that a statement's values hold
	valueBytes = 32      // is the most that a number, or the framing of a value, takes
)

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

// Insert adds rows to a table by multi-row INSERTs, in constant memory.
func Insert(ctx context.Context, c *conn.Conn, t dialect.Table, columns dialect.Columns, rows Rows) (err error) {
	q := c.SQL
	if limit := q.Traits.MaxParams; limit > 0 && len(columns) > limit {
		return fault.New(fault.ErrUnsupported, "Source: has %d columns, and a statement on %s binds %d values", len(columns), q.Name, limit)
	}
	in := inserter{conn: c, columns: columns, head: fmt.Sprintf("INSERT INTO %s (%s)\nVALUES ", q.Table(t), q.List("", columns))}
	defer func() { err = cmp.Or(err, in.close()) }()

	full := max(1, chunkParams(q.Traits)/len(columns)) * len(columns)
	room := cmp.Or(q.Traits.MaxStatement, math.MaxInt) - len(in.head)
	spelled := len(in.tuple(full))
	args, size, n := make([]any, 0, full), 0, 0
	for row, err := range bound(q, columns, false, rows) {
		if n++; err != nil {
			return err
		}
		need := spelled + rowBytes(row, q.Traits.Temporary)
		if need > room {
			return fault.New(fault.ErrData, "source: row %d takes %d bytes, and a statement on %s can have %d", n, need, q.Name, room)
		}
		if len(args) == full || size+need > min(room, chunkBytes) {
			if err := in.send(ctx, args); err != nil {
				return err
			}
			args, size = args[:0], 0
		}
		args, size = append(args, row...), size+need
	}
	return in.send(ctx, args)
}

// rowBytes returns the most that a row's values add to a statement. Where there
// is no session to bind them in, the driver writes them into its text.
func rowBytes(row []any, session bool) int {
	size := valueBytes * len(row)
	for _, value := range row {
		switch v := value.(type) {
		case string:
			if size += len(v); !session {
				size += strings.Count(v, "'") + strings.Count(v, `\`)
			}
		case []byte:
			if size += len(v); !session {
				size += len(v)
			}
		}
	}
	return size
}

// inserter keeps one statement prepared for as long as chunks are of its size.
// Even a statement that runs once is prepared, because a driver's own cache would
// reuse it for a later work table of the same name and other types.
type inserter struct {
	conn    *conn.Conn
	columns dialect.Columns
	head    string

	stmt   *conn.Prepared
	params int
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
	if len(args) == 0 {
		return nil
	}
	if in.conn.SQL.Traits.TypedParams {
		return in.sendWithoutNulls(ctx, args)
	}
	if len(args) != in.params {
		if err := in.close(); err != nil {
			return err
		}
		var tuples []string
		for before := 0; before < len(args); before += len(in.columns) {
			tuples = append(tuples, in.tuple(before))
		}
		in.params = len(args)
		if in.stmt, err = in.conn.Prepare(ctx, Step, in.head+strings.Join(tuples, ", ")); err != nil {
			return err
		}
	}
	return in.stmt.Exec(ctx, args...)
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
