package simulation

import (
	"slices"

	"github.com/incremental/incremental"
)

// Lookback is how many arrivals, or days, a selector reads again.
const Lookback = 2

// Rules describe the model under test.
type Rules struct {
	Selector Selector
	Strategy Strategy

	// Snapshot makes the source show only the latest revision of each key that
	// is not deleted. If false, it shows every change.
	Snapshot bool

	NullKeys    bool // some changes have no key
	OtherWriter bool // another program writes the target during some loads
}

// Row is a row of the source or the target.
type Row struct {
	ID, Rev, N int
	Seq        int // the arrival
	Day        int
	Deleted    bool

	Filled  bool // it has a value in the column that comes and goes
	Flagged int  // the revision that soft-deleted it, or 0
	Until   int  // the revision that ends a version, or 0
}

func (r Row) sameRevision(other Row) bool { return r.ID == other.ID && r.Rev == other.Rev }

// World is the source, and what the loads so far should have made of it.
type World struct {
	Rules
	Log   []Row // every change, in the order of arrival
	Today int
	Wide  bool // the source has the column that comes and goes

	Exists     bool // the target does
	TargetWide bool
	Rejected   map[int]bool // the revisions of the rows that had no key

	kept     []Row // what the strategy remembers
	progress progress
	visited  map[[2]int]bool // each key with each day that it was seen in
}

// NewWorld returns a world with no rows and no target.
func NewWorld(rules Rules) *World {
	return &World{Rules: rules, Rejected: map[int]bool{}, visited: map[[2]int]bool{}}
}

// Write adds a change to the log.
func (w *World) Write(c Change) { w.Log = append(w.Log, w.rowOf(c)) }

// rowOf returns the row with which a change would arrive now.
func (w *World) rowOf(c Change) Row {
	r := Row{ID: c.ID, Rev: c.Rev, N: c.N, Day: max(0, w.Today-c.Age), Deleted: c.Deleted}
	if i := slices.IndexFunc(w.Log, r.sameRevision); i >= 0 {
		r = w.Log[i]
	}
	r.Seq = max(1, len(w.Log)+1-c.Lag)
	return r
}

// OthersRow returns the row that the other writer stores during a load, if it does. It
// stores only the newest revision of a key, and only in a table that stays as it is. So
// the result is the same wherever its write falls among the run's.
func (w *World) OthersRow(l Load) (r Row, ok bool) {
	r = w.rowOf(l.Written)
	r.Filled = w.Wide
	newer := slices.ContainsFunc(w.Log, func(other Row) bool { return other.ID == r.ID && other.Rev > r.Rev })
	return r, l.WriterAt > 0 && r.ID != 0 && !r.Deleted && !newer && w.Exists && !l.Refresh && w.Wide == w.TargetWide
}

// Store notes a row that the other writer has stored.
func (w *World) Store(r Row) {
	w.kept = distinct(append(w.kept, r))
	w.Log = append(w.Log, r)
}

// Source returns the rows that the source shows.
func (w *World) Source() []Row {
	return where(w.Log, func(r Row) bool {
		replaced := func(other Row) bool { return other.ID == r.ID && other.Rev > r.Rev }
		return !w.Snapshot || !r.Deleted && !slices.ContainsFunc(w.Log, replaced)
	})
}

// Target returns the rows that the target should have.
func (w *World) Target() []Row { return w.Strategy.show(w.kept) }

// Run makes one undisturbed run, and returns what it should count.
func (w *World) Run(l Load) (c incremental.Counts) {
	fresh := l.Refresh || !w.Exists
	if fresh {
		if w.Exists {
			c.Removed = int64(len(w.Target()))
		}
		w.kept, w.progress = nil, progress{}
	}
	if w.Wide != w.TargetWide {
		for i := range w.kept {
			w.kept[i].Filled = false
		}
	}
	w.Exists, w.TargetWide = true, w.Wide

	read := w.choose(l.Window, fresh)
	var batch []Row
	for _, r := range where(w.Source(), read) {
		c.Candidates++
		if r.Filled = w.Wide; r.ID != 0 {
			batch = append(batch, r)
			continue
		}
		c.Rejected++
		w.Rejected[r.Rev] = true
	}
	w.kept = w.Strategy.apply(w.kept, batch, read, &c)
	return c
}

func where(rows []Row, keep func(Row) bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool { return !keep(r) })
}
