package source

import (
	"context"
	"errors"
	"iter"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// funcSource is a source whose rows a function of the host gives.
type funcSource struct {
	fields upload.Fields
	read   func(context.Context, watermark.Range) upload.Rows
	err    error
}

var errNoFunction = errors.New("the function is nil")

// Func returns a source that streams rows from a function.
func Func[T any](read func(context.Context, watermark.Range) iter.Seq2[T, error], columns dialect.Columns) Source {
	if read == nil {
		return funcSource{err: errNoFunction}
	}
	shape, err := upload.ShapeOf[T](columns)
	return funcSource{fields: shape.Fields, err: err, read: func(ctx context.Context, r watermark.Range) upload.Rows {
		return func(yield func([]any, error) bool) {
			if rows := read(ctx, r); rows != nil {
				shape.Rows(rows)(yield)
			} else {
				yield(nil, fault.New(fault.ErrModel, "the function returned a nil iterator"))
			}
		}
	}}
}

// Each yields the rows of a slice.
func Each[T any](rows []T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (s funcSource) Spec() (Spec, error) {
	return Spec{Definition: state.GoSource, Transient: true}, s.err
}

func (s funcSource) Open(_ context.Context, env Env) (Reader, error) { return s.open(env) }

func (s funcSource) open(env Env) (*uploader, error) {
	columns, err := s.fields.Columns(env.Session.Conn.SQL, env.Target.Columns)
	rows := func(ctx context.Context, r Request) (upload.Rows, error) {
		within := span(r.Selection)
		return env.Last.watch(s.read(ctx, within), within, env.Commits), nil
	}
	return &uploader{access: env.Access, purpose: env.Purpose, columns: columns, rows: rows}, err
}

// span returns one range that holds all of a selection.
func span(s watermark.Selection) watermark.Range {
	if len(s.Ranges) == 0 || len(s.Partitions) > 0 {
		return watermark.Range{}
	}
	return watermark.Range{From: s.Ranges[0].From, To: s.Ranges[len(s.Ranges)-1].To}
}
