package strategy

import (
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
)

// Append adds rows and never changes a stored one. It adds no row twice: rows
// that a selector or a window reads again are matched against the target. With no
// selector, window or Key, every row of every batch is inserted.
type Append struct {
	// Key identifies a row. A row whose key is stored is unchanged, or stale if
	// its payload differs. With no Key, rows are matched on all their columns,
	// as a multiset, so true duplicates are kept.
	Key []string

	// NullSafe lets a key hold NULL, which then equals NULL.
	NullSafe bool
}

// Spec implements [Strategy].
func (a Append) Spec() (Spec, error) {
	var problems fault.List
	problems.Names("Append.Key", a.Key)
	problems.If(a.NullSafe && len(a.Key) == 0, "Append.NullSafe", "there is no Key")
	keyed := len(a.Key) > 0
	return Spec{Name: "Append", Key: a.Key, NullSafe: a.NullSafe, AddsOnly: true, Fills: keyed, SinglePass: keyed, Lock: LockNothing}, problems.Err()
}

func (a Append) resolve(l Load) (keyed, error) {
	return byKey(l, "Append.Key", a.Key, a.NullSafe, revision.KeepStored)
}

// Storage implements [Strategy].
func (a Append) Storage(l Load) (Storage, error) {
	if err := checkStorage(a); err != nil {
		return Storage{}, err
	}
	if len(a.Key) == 0 {
		return Storage{}, nil
	}
	k, err := a.resolve(l)
	return keyStorage(k), err
}

// Classify implements [Strategy].
func (a Append) Classify(l Load) (Classification, error) {
	if err := checkClassify(a, l); err != nil {
		return Classification{}, err
	}
	if len(a.Key) == 0 {
		return classifyCopies(l)
	}
	k, err := a.resolve(l)
	if err != nil {
		return Classification{}, err
	}
	return classifier{k}.classify(k.actions()...), nil
}

// Write implements [Strategy].
func (a Append) Write(l Load, s Summary) (Writes, error) {
	if err := checkWrite(a, l); err != nil {
		return Writes{}, err
	}
	if len(a.Key) == 0 {
		return writeCopies(l, s)
	}
	k, err := a.resolve(l)
	if err != nil {
		return Writes{}, err
	}
	return Writes{Steps: keyedWriter{k, s}.upsert()}, nil
}
