package strategy

// TruncateInsert replaces every row and keeps the table, with its indexes,
// grants and views. It uses DELETE, because TRUNCATE commits on some engines
// and shows an empty table to older snapshots on others.
type TruncateInsert struct{}

// Spec implements [Strategy].
func (TruncateInsert) Spec() (Spec, error) {
	return Spec{Name: "TruncateInsert", Unit: WholeTable, Fills: true}, nil
}

// Storage implements [Strategy].
func (TruncateInsert) Storage(Load) (Storage, error) { return Storage{}, nil }

// Classify implements [Strategy].
func (t TruncateInsert) Classify(l Load) (Classification, error) {
	if err := checkClassify(t, l); err != nil {
		return Classification{}, err
	}
	return l.InsertAll(), nil
}

// Write implements [Strategy].
func (t TruncateInsert) Write(l Load, s Summary) (Writes, error) {
	if err := checkWrite(t, l); err != nil {
		return Writes{}, err
	}
	return replaceSelected(l, s)
}
