package source

import (
	"iter"
	"slices"

	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// Stream cuts one read of rows from Go into batches, and so outlasts a commit. The zero
// Stream is ready for use, and must be closed.
type Stream struct {
	next func() ([]any, error, bool) // nil until it is opened
	stop func()

	head     []any           // a row that was read, and belongs to the next batch
	last     watermark.Value // the cursor of the last row that was read
	nulls    [][]any         // the rows with no cursor so far
	disorder bool

	latest *cutBatch
}

// cutBatch is what is known of a batch, once its rows have been read.
type cutBatch struct {
	commits int // that the call had made before it
	from    watermark.Value

	first, greatest watermark.Value
	cut             Cut
	rows            [][]any // if they were fetched ahead
	fetched         bool
}

// describe says what the batch has of its cursor. Text is in the order of its bytes, which
// the target's database may not share.
func (b *cutBatch) describe(rows *Rows) {
	rows.Cut, rows.Greatest = b.cut, b.greatest
	rows.Ordered = b.greatest.Kind() == watermark.KindText
}

// streamRequest asks a Stream for a batch.
type streamRequest struct {
	Batch
	commits int
	within  watermark.Range
	read    func() upload.Rows // starts at the range

	column string
	place  int
	cursor func(any) watermark.Value
}

// Close ends the read.
func (s *Stream) Close() {
	if s.stop != nil {
		s.stop()
	}
}

// Disordered reports whether a row came after one with a greater cursor. The batches before
// may then have moved the mark past rows that they lacked.
func (s *Stream) Disordered() bool { return s.disorder }

// fetched returns the batch, if its rows are in memory.
func (s *Stream) fetched(r streamRequest) *cutBatch {
	if b := s.latest; b != nil && b.fetched && b.commits == r.commits && b.from == r.within.From {
		return b
	}
	return nil
}

// fetch reads a batch into memory.
func (s *Stream) fetch(r streamRequest) error {
	b, rows := s.batch(r)
	for row, err := range rows {
		if err != nil {
			return err
		}
		b.rows = append(b.rows, slices.Clone(row))
	}
	b.fetched = true
	return nil
}

// batch goes on from the last batch if that was committed, and else starts the read again.
func (s *Stream) batch(r streamRequest) (*cutBatch, upload.Rows) {
	var owed watermark.Value
	switch before := s.latest; {
	case before != nil && r.Resumes && before.commits == r.commits-1:
	case before != nil && before.commits == r.commits && before.from == r.within.From:
		owed = before.first
		fallthrough
	default:
		s.Close()
		*s = Stream{}
		s.next, s.stop = iter.Pull2(r.read())
	}
	b := &cutBatch{commits: r.commits, from: r.within.From}
	s.latest = b
	return b, func(yield func([]any, error) bool) {
		defer func() {
			if !owed.IsZero() { // however often the commit is tried
				b.first = owed
			}
		}()
		wanted := true
		err := s.each(r, b, func(row []any) bool {
			wanted = yield(row, nil)
			return wanted
		})
		if err == nil && !owed.IsZero() && (b.first.IsZero() || b.first.Compare(owed) > 0) {
			err = fault.New(fault.ErrData, "the commit had to start again, and the function did not repeat its rows from %s = %v on; %s", r.column, owed, useSlice)
		}
		if err != nil && wanted {
			yield(nil, err)
		}
	}
}

func (s *Stream) each(r streamRequest, b *cutBatch, yield func([]any) bool) error {
	for counted := 0; ; {
		row, err := s.take()
		if err != nil {
			return err
		} else if row == nil {
			break
		}
		switch v := r.cursor(row[r.place]); {
		case row[r.place] == nil:
			s.nulls = append(s.nulls, slices.Clone(row))
			continue
		case v.IsZero(): // the load will judge it
		case v.Compare(s.last) < 0:
			s.disorder = true
			return fault.New(fault.ErrData, "a row with %s = %.80v came after one with %.80v; yield rows in the cursor's order, or remove HighWater.Batch", r.column, v, s.last)
		case counted >= r.Rows && r.Splits(s.last, v):
			s.head, b.cut = slices.Clone(row), Cut{Next: v, Exact: true}
			return nil
		case below(v, r.within.From):
			s.last = v
			continue
		default:
			if s.last, b.greatest = v, v; b.first.IsZero() {
				b.first = v
			}
			if !below(v, r.From) {
				counted++
			}
		}
		if !yield(row) {
			return nil
		}
	}
	for _, row := range s.nulls {
		if !yield(row) {
			break
		}
	}
	return nil
}

// take returns the next row, or nil after the last.
func (s *Stream) take() (row []any, err error) {
	if row, s.head = s.head, nil; row == nil {
		row, err, _ = s.next()
	}
	return row, err
}

func below(v, bound watermark.Value) bool {
	return v.Kind().Comparable(bound.Kind()) && v.Compare(bound) < 0
}
