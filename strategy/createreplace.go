package strategy

import "github.com/incremental/incremental/revision"

// CreateReplace builds a new table aside, with the source's columns, and swaps
// it in. What was attached to the old table, such as grants and indexes made by
// hand, goes with it. A load of one scope replaces only that scope's rows.
type CreateReplace struct{}

// Spec implements [Strategy].
func (CreateReplace) Spec() (Spec, error) {
	return Spec{Name: "CreateReplace", Unit: WholeTable, Fills: true, Rebuilds: true}, nil
}

// Storage implements [Strategy].
func (CreateReplace) Storage(Load) (Storage, error) { return Storage{}, nil }

// Classify implements [Strategy].
func (c CreateReplace) Classify(l Load) (Classification, error) {
	if err := checkClassify(c, l); err != nil {
		return Classification{}, err
	}
	return l.InsertAll(), nil
}

// Write implements [Strategy].
func (c CreateReplace) Write(l Load, s Summary) (Writes, error) {
	if err := checkWrite(c, l); err != nil {
		return Writes{}, err
	}
	w, err := replaceSelected(l, s)
	if err != nil {
		return Writes{}, err
	}
	if !l.Fresh && l.Scope == nil {
		w.Steps, w.Swap = nil, s.Rows(revision.Inserted)
	}
	return w, nil
}
