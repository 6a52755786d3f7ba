package incremental

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Slice is a source of rows that are in memory. They must not change during a run.
//
// T is a struct with sqlx db tags, or a pointer to one. A field may be of a basic
// type, a [time.Time], bytes, a [database/sql/driver.Valuer] such as
// [database/sql.Null], an [encoding.TextMarshaler], or a pointer to one of these.
// Embedded structs are flattened, and other structs, maps and slices become JSON.
// A field takes the type of the target's column if it can, and else the engine's
// usual one; columns override that.
//
// T may also be []any, and then columns declare the row.
func Slice[T any](rows []T, columns ...dialect.Column) Source {
	return Rows(func(context.Context, watermark.Range) iter.Seq2[T, error] { return each(rows) }, columns...)
}

// Rows is a source that streams rows, of a type that [Slice] takes, in constant
// memory. After an error nothing is loaded or recorded.
//
// read is given the range that the selector wants, which is zero for every row.
// It may yield more, and the rest is filtered out. It is called while the run
// holds the target and a connection: once for each commit, and again if that is
// retried.
func Rows[T any](read func(ctx context.Context, r watermark.Range) iter.Seq2[T, error], columns ...dialect.Column) Source {
	return Source{newGoSource(read, columns)}
}

func each[T any](rows []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// goSource is a source whose rows a function of the host gives.
type goSource struct {
	fields upload.Fields
	read   func(context.Context, watermark.Range) upload.Rows
	err    error
}

var errNoFunction = errors.New("the function is nil")

func newGoSource[T any](read func(context.Context, watermark.Range) iter.Seq2[T, error], columns dialect.Columns) goSource {
	if read == nil {
		return goSource{err: errNoFunction}
	}
	shape, err := upload.ShapeOf[T](columns)
	return goSource{fields: shape.Fields, err: err, read: func(ctx context.Context, r watermark.Range) upload.Rows {
		if rows := read(ctx, r); rows != nil {
			return shape.Rows(rows)
		}
		return func(yield func([]any, error) bool) {
			yield(nil, fault.New(ErrModel, "the function returned a nil iterator"))
		}
	}}
}

// A function has no text to compare, so all have one definition.
func (s goSource) describe() (sourceSpec, error) {
	return sourceSpec{definition: "Go", fromGo: true}, s.err
}

func (s goSource) columns(_ context.Context, l *load) (dialect.Columns, error) {
	return s.fields.Columns(l.q, l.target.Columns)
}

func (s goSource) query(ctx context.Context, l *load, selection watermark.Selection) (string, []any, error) {
	query, err := l.uploadOnce(ctx, selection, func(yield func([]any, error) bool) { s.read(ctx, span(selection))(yield) })
	return query, nil, err
}

// span returns one range that holds all of a selection.
func span(s watermark.Selection) watermark.Range {
	if len(s.Ranges) == 0 || len(s.Partitions) > 0 {
		return watermark.Range{}
	}
	return watermark.Range{From: s.Ranges[0].From, To: s.Ranges[len(s.Ranges)-1].To}
}

func selectsNothing(s watermark.Selection) bool {
	return !s.All() && len(s.Ranges) == 0 && len(s.Partitions) == 0 && s.Nulls == nil
}

// uploadOnce puts a selection's rows in a work table, and returns a query on it.
// It does not read them if an earlier upload of the load holds every row.
func (l *load) uploadOnce(ctx context.Context, s watermark.Selection, rows upload.Rows) (query string, err error) {
	if l.everyRow != "" {
		return l.everyRow, nil
	}
	table := l.nextUpload()
	query = l.selectFrom(table)
	if probe := s.Declared && len(s.Columns) == 0; l.planning && !probe {
		return query, nil
	}
	if selectsNothing(s) {
		rows = each[[]any](nil)
	}
	if err = l.upload(ctx, table, rows); err == nil && s.All() {
		l.everyRow = query
	}
	return query, err
}

func (l *load) bulk() bool { return l.config.Bulk != nil && l.session.Conn() != nil }

// nextUpload names a work table to upload to.
func (l *load) nextUpload() Table {
	l.uploads++
	name := fmt.Sprint(l.batch.Work.Name, "_rows", l.uploads)
	if l.bulk() && l.q.Traits.Temporary {
		// A driver may remember the types of an earlier table of the name, as pgx does.
		name += "_" + l.session.Token
	}
	return l.batch.Work.Named(name)
}

func (l *load) selectFrom(t Table) string {
	return "SELECT " + l.q.List("", l.source) + " FROM " + l.q.Table(t)
}

// upload makes a work table of the source's columns, and fills it.
func (l *load) upload(ctx context.Context, t Table, rows upload.Rows) error {
	if err := l.session.Run(ctx, strategy.Step{Name: upload.Step, SQL: l.q.CreateWork(t, l.source), Creates: t}); err != nil {
		return err
	}
	if l.bulk() {
		return upload.Copy(ctx, l.session, t, l.source, rows, l.config.Bulk)
	}
	return upload.Insert(ctx, l.session, t, l.source, rows)
}
