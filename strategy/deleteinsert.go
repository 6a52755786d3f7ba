package strategy

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/effect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
)

// DeleteInsert deletes the target rows that have the batch's keys or groups, and
// inserts the batch, atomically. Set either Key or Group.
type DeleteInsert struct {
	// Key identifies a row. Rows that have not changed are left alone, and
	// differing rows for one key are invalid.
	Key []string

	// NullSafe lets a key hold NULL, which then equals NULL.
	NullSafe bool

	// Group names columns that many rows share. Each group in the batch replaces
	// the stored one whole. NULL is a value like any other.
	Group []string

	// WholeGroups promises that whenever the selector delivers a row of a group,
	// it delivers them all. Without it, a selector must be on Group's columns.
	WholeGroups bool
}

// Spec implements [Strategy].
func (d DeleteInsert) Spec() (Spec, error) {
	var problems fault.List
	problems.If((len(d.Key) == 0) == (len(d.Group) == 0), "DeleteInsert.Key", "set either Key, for unique rows, or Group")
	problems.Names("DeleteInsert.Key", d.Key)
	problems.Names("DeleteInsert.Group", d.Group)
	if len(d.Key) > 0 {
		return Spec{Name: "DeleteInsert", Key: d.Key, NullSafe: d.NullSafe, Reinserts: true, Fills: true, SinglePass: true, Lock: LockNothing}, problems.Err()
	}
	return Spec{Name: "DeleteInsert", Unit: EachGroup, Group: d.Group, Column: first(d.Group), WholeGroups: d.WholeGroups, Fills: true}, problems.Err()
}

func (d DeleteInsert) keyed(l Load) (keyed, error) {
	k, err := byKey(l, "DeleteInsert.Key", d.Key, d.NullSafe, revision.TakeIncoming)
	k.reinserts = true
	return k, err
}

func (d DeleteInsert) grouped(l Load) (grouped, error) {
	return byGroup(l, "DeleteInsert.Group", d.Group, 0)
}

// Storage implements [Strategy].
func (d DeleteInsert) Storage(l Load) (Storage, error) {
	if err := checkStorage(d); err != nil {
		return Storage{}, err
	}
	if len(d.Key) == 0 {
		g, err := d.grouped(l)
		return Storage{Index: g.by}, err
	}
	k, err := d.keyed(l)
	return keyStorage(k), err
}

// Classify implements [Strategy].
func (d DeleteInsert) Classify(l Load) (Classification, error) {
	if err := checkClassify(d, l); err != nil {
		return Classification{}, err
	}
	if len(d.Key) == 0 {
		g, err := d.grouped(l)
		if err != nil {
			return Classification{}, err
		}
		return g.classify()
	}
	k, err := d.keyed(l)
	if err != nil {
		return Classification{}, err
	}
	return classifier{k}.classify(toUpdate, Is(revision.Inserted, revision.Updated)), nil
}

// Write implements [Strategy].
func (d DeleteInsert) Write(l Load, s Summary) (Writes, error) {
	if err := checkWrite(d, l); err != nil {
		return Writes{}, err
	}
	if len(d.Key) == 0 {
		g, err := d.grouped(l)
		if err != nil {
			return Writes{}, err
		}
		return g.write(s)
	}
	k, err := d.keyed(l)
	if err != nil {
		return Writes{}, err
	}
	return replaceRows(keyedWriter{k, s})
}

// replaceRows returns the writes that delete the stored rows that have changed, and
// insert the new and the changed ones.
func replaceRows(w keyedWriter) (Writes, error) {
	q, s := w.SQL, w.summary
	changed := s.needed(Is(revision.Inserted, revision.Updated))
	if q.Traits.Commit == dialect.ByStatement && changed != "" {
		if err := checkVerdicts(s); err != nil {
			return Writes{}, err
		}
		return Writes{Steps: verified("write", effect.Replace(q, dialect.Replace{
			Into: w.Target, Where: w.Scope, By: w.key, NullSafe: w.nullSafe,
			From: s.Rows(revision.Inserted, revision.Updated), Columns: w.Stored,
		}, s.size(changed)))}, nil
	}
	remove := w.write("write", dialect.Merge{On: w.onTarget(), Delete: s.needed(toUpdate)})
	insert := w.write("write", dialect.Merge{On: w.onKey(), Insert: changed, Values: q.Assign(w.Stored)})
	return Writes{Steps: append(remove, insert...)}, nil
}
