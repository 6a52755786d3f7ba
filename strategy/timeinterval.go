package strategy

import (
	"github.com/incremental/incremental/internal/fault"
)

// TimeInterval replaces a half-open range of a date or time column: the run's
// window, or what its selector reads. The same bounds filter the source and the
// delete, so no row is inserted outside them, and a range with no rows is cleared.
type TimeInterval struct {
	// Column places a row in time. A selector must be on the same column.
	Column string
}

// Spec implements [Strategy].
func (t TimeInterval) Spec() (Spec, error) {
	var problems fault.List
	problems.If(t.Column == "", "TimeInterval.Column", "name the date or time column")
	return Spec{Name: "TimeInterval", Unit: EachRange, Group: []string{t.Column}, Column: t.Column, Fills: true}, problems.Err()
}

// Storage implements [Strategy].
func (t TimeInterval) Storage(l Load) (Storage, error) {
	problems := problemsOf(t)
	index := pickStored(&problems, l, "TimeInterval.Column", t.Column)
	return Storage{Index: index}, problems.Err()
}

// Classify implements [Strategy]. It goes by the load's selection, and not by Column, unless
// it is given slices.
func (t TimeInterval) Classify(l Load) (Classification, error) {
	if len(l.Slices) > 0 {
		return t.byValue().Classify(l)
	}
	if err := batchProblems(nil, l).Err(); err != nil {
		return Classification{}, err
	}
	return classifySelected(l)
}

// Write implements [Strategy]. It goes by what Classify does.
func (t TimeInterval) Write(l Load, s Summary) (Writes, error) {
	if len(l.Slices) > 0 {
		return t.byValue().Write(l, s)
	}
	if err := targetProblems(nil, l).Err(); err != nil {
		return Writes{}, err
	}
	return replaceSelected(l, s)
}

func (t TimeInterval) byValue() Strategy { return DeleteInsert{Group: []string{t.Column}} }
