package upload

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/session"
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
func Insert(ctx context.Context, s *session.Session, t dialect.Table, columns dialect.Columns, rows Rows) (err error) {
	q := s.SQL
	if limit := q.Traits.MaxParams; limit > 0 && len(columns) > limit {
		return fault.New(fault.ErrUnsupported, "Source: has %d columns, and a statement on %s binds %d values", len(columns), q.Name, limit)
	}
	in := inserter{s: s, columns: columns, head: fmt.Sprintf("INSERT INTO %s (%s)\nVALUES ", q.Table(t), q.List("", columns))}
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
	s       *session.Session
	columns dialect.Columns
	head    string

	stmt   *sql.Stmt
	text   string
	params int
}

// tuple spells the placeholders of a row that follows so many others.
func (in *inserter) tuple(before int) string {
	params := make([]string, len(in.columns))
	for i, c := range in.columns {
		params[i] = in.s.SQL.Param(before+i+1, c)
	}
	return "(" + strings.Join(params, ", ") + ")"
}

func (in *inserter) send(ctx context.Context, args []any) (err error) {
	if len(args) == 0 {
		return nil
	}
	if in.s.SQL.Traits.TypedParams {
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
		in.text, in.params = in.head+strings.Join(tuples, ", "), len(args)
		if in.stmt, err = in.s.Prepare(ctx, Step, in.text); err != nil {
			return err
		}
	}
	return in.s.Do(ctx, Step, in.text, func(ctx context.Context) error {
		_, err := in.stmt.ExecContext(ctx, args...)
		return err
	})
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
				items[i] = in.s.SQL.Param(len(args), in.columns[i])
			}
		}
		tuples = append(tuples, "("+strings.Join(items, ", ")+")")
	}
	return in.s.Exec(ctx, Step, in.head+strings.Join(tuples, ", "), args...)
}

func (in *inserter) close() error {
	stmt := in.stmt
	if in.stmt = nil; stmt == nil {
		return nil
	}
	return stmt.Close()
}

// Copier is a driver's own way to fill a table.
type Copier = func(ctx context.Context, conn *sql.Conn, t dialect.Table, columns []string, rows Rows) error

// Copy fills an empty table through a copier, on the session's own connection.
// A copier that loses rows fails, whatever it returns.
func Copy(ctx context.Context, s *session.Session, t dialect.Table, columns dialect.Columns, rows Rows, copier Copier) error {
	var sent int64
	var started, drained bool
	var failed error
	err := s.Do(ctx, Step, "", func(ctx context.Context) error {
		return copier(ctx, s.Conn(), s.SQL.Fold(t), columns.Names(), func(yield func([]any, error) bool) {
			if started {
				failed = fault.New(fault.ErrModel, "Config.Bulk: it read the rows twice")
				return
			}
			started = true
			for row, err := range bound(s.SQL, columns, true, rows) {
				if sent, failed = sent+1, err; !yield(row, err) {
					return
				}
			}
			drained = true
		})
	})
	if failed != nil || err != nil {
		return cmp.Or(failed, err)
	}
	stored, err := s.Count(ctx, Step, "SELECT COUNT(*) FROM "+s.SQL.Table(t))
	switch {
	case err != nil:
		return err
	case !drained:
		err = errors.New("it returned no error before the last row")
	case stored != sent:
		err = fmt.Errorf("it was given %d rows and stored %d; it must flush before it returns", sent, stored)
	default:
		return nil
	}
	return fault.New(fault.ErrModel, "Config.Bulk: %w", err)
}
