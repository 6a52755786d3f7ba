package strategy

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// SCD2 keeps every version of each key, with the half-open range of time in
// which it was valid. A key has at most one current version, and no overlaps.
//
// Each source row is an observation of a key at a time. A batch may hold many
// for one key, and a late one takes its place in history, so any order of
// arrival gives the same versions.
type SCD2 struct {
	// Key names the columns that identify an entity, such as a customer, across its
	// versions.
	Key []string

	// NullSafe lets a key hold NULL, which then equals NULL.
	NullSafe bool

	// Time names the column that says when a row's values took effect. If it is
	// empty, every row is observed at the time of the run.
	Time string

	// ByTime starts a version at every new time, even if nothing else changed.
	ByTime bool

	// Compare names the columns whose change starts a version. If empty, it is
	// all but Key and Time. The others keep the values that the version began with.
	Compare []string

	// OnTie settles different rows for one key at one time. If zero, they are invalid.
	// TakeIncoming corrects the history at that time, in every column but those of
	// Model.Audit, and KeepStored makes the row stale. Under either, rows of one batch
	// are chosen among by their values, the same way on every run.
	OnTie revision.Tie

	// CloseMissing takes each distinct time as one complete snapshot, and ends
	// the versions of keys that it lacks. Do not set it with a Time that differs
	// from row to row, such as updated_at: CloseByClock is for that.
	CloseMissing bool

	// CloseByClock takes the batch as the whole source, and ends the versions of
	// keys that it lacks at the time of the run. Versions still start at Time, which
	// the target must store. A key that comes back with a Time no later than its
	// last end starts again at the time of the run.
	CloseByClock bool

	// Tombstone says which rows end their key's version. It has no Flag here.
	Tombstone revision.Tombstone

	// The target's columns for a version's range and for being current. If empty,
	// they are _valid_from, _valid_until and _is_current. A Current of "-" means
	// that there is no such column.
	ValidFrom, ValidUntil, Current string

	// OpenEnd is the end of a current version. If zero, it is NULL.
	OpenEnd watermark.Value
}

// The roles of SCD2's side tables.
const (
	observations = "observations" // the source rows that started no version
	snapshots    = "snapshots"    // the time of each snapshot, under CloseMissing
)

const conflictAtTime = "the key has different rows at the same time; make Time finer, remove the duplicates, or choose a side with SCD2.OnTie"

// Spec implements [Strategy].
func (s SCD2) Spec() (Spec, error) {
	var problems fault.List
	problems.If(len(s.Key) == 0, "SCD2.Key", "name the columns that identify what has versions")
	problems.Names("SCD2.Key", s.Key)
	problems.Names("SCD2.Compare", s.Compare)
	problems.If(s.ByTime && s.Time == "", "SCD2.ByTime", "needs a Time column")
	problems.If(s.CloseByClock && s.Time == "", "SCD2.CloseByClock", "needs a Time column; with none, set CloseMissing")
	problems.If(s.CloseByClock && s.CloseMissing, "SCD2.CloseByClock", "CloseMissing would take each value of Time for a snapshot; remove it")
	problems.Add("SCD2.OnTie", revision.Policy{}.OnTie(s.OnTie).Validate())
	problems.Add("SCD2.Tombstone", s.Tombstone.Validate())
	problems.If(s.Tombstone.Flag != "", "SCD2.Tombstone.Flag", "a delete ends a version and sets no flag; remove it")
	problems.Add("SCD2.OpenEnd", s.OpenEnd.Validate())
	spec := Spec{Name: "SCD2", Key: s.Key, NullSafe: s.NullSafe, Column: s.Time, Protected: true, Fills: s.Time != ""}
	if s.Time != "" {
		spec.Order, spec.Optional = []string{s.Time}, []string{s.Time}
	}
	if s.Tombstone.Column != "" {
		spec.Optional = append(spec.Optional, s.Tombstone.Column)
	}
	switch {
	case s.CloseByClock, s.CloseMissing && s.Time == "":
		spec.Unit = WholeTable
	case s.CloseMissing:
		spec.Unit, spec.Group = EachGroup, spec.Order
	}
	return spec, problems.Err()
}

// Storage implements [Strategy].
func (s SCD2) Storage(l Load) (Storage, error) {
	if err := checkStorage(s); err != nil {
		return Storage{}, err
	}
	h, err := s.resolve(l)
	latest := Merge{Key: s.Key, NullSafe: s.NullSafe, Tombstone: s.Tombstone, Revision: revision.Policy{}.OnTie(s.OnTie)}
	if s.Time != "" {
		latest.Revision = revision.Greatest(s.Time).OnTie(revision.KeepStored)
	}
	current := Current{Rows: h.isCurrent, Ignored: h.carried, Latest: latest, Reload: true}
	if s.Time != "" {
		current.Past = s.past
	}
	if h.hasSnapshots() {
		current.Latest = lastSnapshot{latest, h.time[0]}
	}
	return Storage{Columns: h.added(), Index: h.key.With(h.from), Unique: true, Sides: h.sides(), Current: current}, err
}

// Classify implements [Strategy].
func (s SCD2) Classify(l Load) (Classification, error) {
	if err := checkClassify(s, l); err != nil {
		return Classification{}, err
	}
	h, err := s.resolve(l)
	if err == nil && !l.Fresh {
		err = checkSides(l, h.sides())
	}
	if err != nil {
		return Classification{}, err
	}
	steps, table := h.replay()
	return Classification{Steps: steps, Verdicts: h.rules().explain(l.SQL, table, conflictAtTime), Deletes: isGone, Tally: h.tally()}, nil
}

// Write implements [Strategy].
func (s SCD2) Write(l Load, summary Summary) (Writes, error) {
	if err := checkWrite(s, l); err != nil {
		return Writes{}, err
	}
	h, err := s.resolve(l)
	if err != nil {
		return Writes{}, err
	}
	return historyWriter{h, summary}.writes(), nil
}

// lastSnapshot is a Merge of only the rows at the batch's latest time.
type lastSnapshot struct {
	Merge
	time dialect.Column
}

// Classify implements [Strategy].
func (s lastSnapshot) Classify(l Load) (Classification, error) {
	if err := checkClassify(s, l); err != nil {
		return Classification{}, err
	}
	q := l.SQL
	at := q.Order(q.Ref("s", s.time), s.time)
	timed := sqlb.Extend(l.Batch, colLatest.As(sqlb.Over("MAX("+at+")", nil)))
	l.Batch = sqlb.Rows(timed.Relation(q), at+" = "+colLatest.Ref()).Relation(q)
	return s.Merge.Classify(l)
}
