package strategy

import (
	"github.com/incremental/incremental/dialect"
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

func (t TimeInterval) resolve(l Load) (dialect.Columns, error) {
	var problems fault.List
	columns := pickStored(&problems, l, "TimeInterval.Column", t.Column)
	return columns, problems.Err()
}

// Storage implements [Strategy].
func (t TimeInterval) Storage(l Load) (Storage, error) {
	if err := checkStorage(t, l); err != nil {
		return Storage{}, err
	}
	index, err := t.resolve(l)
	return Storage{Index: index}, err
}

// Classify implements [Strategy].
func (t TimeInterval) Classify(l Load) (Classification, error) {
	if err := checkClassify(t, l); err != nil {
		return Classification{}, err
	}
	if _, err := t.resolve(l); err != nil {
		return Classification{}, err
	}
	return classifySelected(l)
}

// Write implements [Strategy].
func (t TimeInterval) Write(l Load, s Summary) (Writes, error) {
	if err := checkWrite(t, l); err != nil {
		return Writes{}, err
	}
	if _, err := t.resolve(l); err != nil {
		return Writes{}, err
	}
	return replaceSelected(l, s)
}
