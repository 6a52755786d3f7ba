// Package upload puts rows from outside the database into a work table: it finds their
// columns, converts their values, and sends them in constant memory. A value that cannot
// arrive equal makes its row an invalid one.
package upload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/outcome"
)

// Step names the statements of an upload.
const Step = "upload"

const (
	chunkBytes = 4 << 20 // bounds the memory that the rows on their way hold

	// maxMisfits is how many rows that the engine refuses are searched for, each by several
	// statements, when one would fail the run.
	maxMisfits = 100
)

// Request describes an upload.
type Request struct {
	Table   dialect.Table
	Columns dialect.Columns
	Bulk    Copier // nil if rows are to be inserted

	Exact       string   // the column, if any, whose values are needed before it rounds them
	Key         []string // names a row in an error
	Quarantines bool     // an invalid row does not fail the run
}

// Result is a work table that has been filled.
type Result struct {
	Table    dialect.Table
	Notes    Notes
	Distinct bool // no two rows have one key, as their order has shown
	Warnings []outcome.Warning
}

// Load makes a work table of rows.
func Load(ctx context.Context, s *commit.Session, r Request, rows Rows) (_ Result, err error) {
	q := s.Conn.SQL
	u := upload{Request: r, session: s, notes: NotesOn(q, r.Columns, r.Exact), keys: risingIn(q, r.Columns, r.Key)}
	u.rounding, u.exact = u.notes.rounding(q), slices.Index(r.Columns, u.notes.Of)
	for i, c := range r.Columns {
		u.converters = append(u.converters, newConverter(q, c))
		if q.Traits.UnixInstants && q.Type(c).Class == dialect.Instant {
			u.repeats = append(u.repeats, repeats{conn: s.Conn, place: i, column: c, changes: map[time.Time]bool{}})
		}
	}
	if u.plain, err = newTable(ctx, s, r.Bulk, r.Table, r.Columns); err != nil {
		return Result{}, err
	}
	defer func() { err = cmp.Or(err, u.close()) }()

	n := 0
	for row, err := range rows {
		if n++; err != nil {
			return Result{}, fmt.Errorf("source: %w", err)
		}
		size := u.plain.inserter.size(u.add(row))
		if room := u.plain.inserter.room; size > room && r.Bulk == nil {
			return Result{}, fault.New(fault.ErrData, "source: row %d takes %d bytes, and a statement on %s can have %d", n, size, q.Name, room)
		}
		if u.size += size; u.size >= chunkBytes {
			if err := u.flush(ctx); err != nil {
				return Result{}, err
			}
		}
	}
	return u.finish(ctx)
}

// upload is the state of one Load. Its rows have a value for each column, and then those of
// the notes. Most uploads need no notes, so the rows that do go to a table of their own.
type upload struct {
	Request
	session    *commit.Session
	converters []*converter
	repeats    []repeats

	keys rising

	notes    Notes
	rounding rounding
	exact    int // the place of notes.Of, or -1

	plain, noted         *table // the second is nil until it is needed
	plainRows, notedRows [][]any
	values               []any // holds the rows
	size                 int
	misfits              int
}

// add converts a row, and keeps it for the next flush.
func (u *upload) add(source []any) []any {
	n := len(u.Columns)
	if cap(u.values)-len(u.values) < n+2 {
		u.values = make([]any, 0, 2*cap(u.values)+n+2)
	}
	u.values = u.values[:len(u.values)+n+2]
	row := u.values[len(u.values)-n-2:]
	row[n], row[n+1] = nil, nil
	for i, c := range u.converters {
		row[i] = c.convert(source[i])
		if refused, ok := row[i].(Refused); ok {
			u.refuse(row, i, refused)
		}
	}
	if u.keys.see(row); u.exact >= 0 {
		row[n+1] = u.rounding.exact(source[u.exact], row[u.exact])
	}
	if row[n] == nil && row[n+1] == nil {
		u.plainRows = append(u.plainRows, row)
	} else {
		u.notedRows = append(u.notedRows, row)
	}
	return row
}

// refuse takes a value from a row, and notes why.
func (u *upload) refuse(row []any, place int, r Refused) {
	n, reason := len(u.Columns), r.in(u.Columns[place])
	if earlier, ok := row[n].(string); ok {
		reason = earlier + ". Also " + reason
	}
	if row[place], row[n] = nil, reason; place == u.exact {
		row[n+1] = nil
	}
}

// setAside is given the rows in which the engine has found misfits.
func (u *upload) setAside(row []any, places []int) error {
	key, n := u.keyOf(row), len(u.Columns)
	for _, i := range places {
		switch {
		case i < n:
			u.refuse(row, i, u.converters[i].misfit(row[i]))
		case i == n:
			row[i] = "a value does not fit its column"
		default:
			row[i] = nil
		}
	}
	if u.misfits++; u.misfits > maxMisfits && !u.Quarantines {
		return fault.New(fault.ErrData, "more than %d invalid rows, such as (%s) %s. To load the other rows, set Model.Quarantine", maxMisfits, key, row[n])
	}
	u.notedRows = append(u.notedRows, row)
	return nil
}

func (u *upload) keyOf(row []any) string {
	key, _ := u.Columns.Pick(u.Key...)
	if len(key) == 0 {
		key = u.Columns[:1]
	}
	parts := make([]string, len(key))
	for i, c := range key {
		parts[i] = c.Name + "=" + quoted(row[slices.Index(u.Columns, c)])
	}
	return strings.Join(parts, ", ")
}

func (u *upload) flush(ctx context.Context) (err error) {
	if err := u.refuseRepeats(ctx); err != nil {
		return err
	}
	if err := u.plain.put(ctx, u.plainRows, u.setAside); err != nil {
		return err
	}
	if len(u.notedRows) > 0 && u.noted == nil {
		if u.noted, err = newTable(ctx, u.session, u.Bulk, u.Table.Named(u.Table.Name+"_noted"), u.Columns.With(u.notes.Columns()...)); err != nil {
			return err
		}
	}
	for len(u.notedRows) > 0 { // a row that the engine refuses comes back with fewer values
		rows := u.notedRows
		u.notedRows = nil
		if err := u.noted.put(ctx, rows, u.setAside); err != nil {
			return err
		}
	}
	u.plainRows, u.values, u.size = u.plainRows[:0], u.values[:0], 0
	return nil
}

// finish sends the last rows, and gathers all in one table.
func (u *upload) finish(ctx context.Context) (Result, error) {
	if err := u.flush(ctx); err != nil {
		return Result{}, err
	}
	result := Result{Table: u.Table, Distinct: u.keys.place >= 0 && u.noted == nil}
	for _, c := range u.converters {
		if c.doubt != "" {
			result.Warnings = append(result.Warnings, outcome.Warning{Kind: outcome.WarnAmbiguous, Message: c.doubt})
		}
	}
	if err := u.plain.finish(ctx); err != nil || u.noted == nil {
		return result, err
	}
	if err := u.noted.finish(ctx); err != nil {
		return Result{}, err
	}
	result.Table, result.Notes = u.noted.name, u.notes
	if u.plain.stored == 0 {
		return result, nil
	}
	c := u.session.Conn
	return result, c.Exec(ctx, Step, c.SQL.Insert(u.noted.name, u.Columns, c.SQL.Table(u.Table)))
}

func (u *upload) close() error {
	if u.noted == nil {
		return u.plain.inserter.close()
	}
	return cmp.Or(u.plain.inserter.close(), u.noted.inserter.close())
}
