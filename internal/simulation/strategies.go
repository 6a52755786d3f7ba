package simulation

import (
	"cmp"
	"slices"

	"github.com/incremental/incremental"
)

// Strategy says how a batch changes the target.
type Strategy interface {
	// apply returns what is remembered after a batch, which is all that met read.
	apply(kept, batch []Row, read func(Row) bool, c *incremental.Counts) []Row

	// show returns the target's rows.
	show(kept []Row) []Row
}

// plain is a strategy that remembers nothing but the target's rows.
type plain struct{}

func (plain) show(kept []Row) []Row { return kept }

// Replace puts the batch in place of all that was read.
type Replace struct{ plain }

func (Replace) apply(kept, batch []Row, read func(Row) bool, c *incremental.Counts) []Row {
	c.Inserted += int64(len(batch))
	c.Removed += int64(len(where(kept, read)))
	return append(slices.DeleteFunc(kept, read), batch...)
}

// Regroup replaces each day that was read, unless it came out the same.
type Regroup struct{ plain }

func (Regroup) apply(kept, batch []Row, read func(Row) bool, c *incremental.Counts) []Row {
	ofDay := func(rows []Row, day int) []Row {
		return slices.SortedFunc(slices.Values(where(rows, func(r Row) bool { return r.Day == day })), func(a, b Row) int { return a.Seq - b.Seq })
	}
	differs := func(r Row) bool { return !slices.Equal(ofDay(kept, r.Day), ofDay(batch, r.Day)) }
	changed := where(batch, differs)
	c.Unchanged += int64(len(batch) - len(changed))
	return Replace{}.apply(slices.Clone(kept), changed, func(r Row) bool { return read(r) && differs(r) }, c)
}

// Multiset adds the copies of a row that the target lacks.
type Multiset struct{ plain }

func (Multiset) apply(kept, batch []Row, _ func(Row) bool, c *incremental.Counts) []Row {
	unmatched := slices.Clone(kept)
	for _, r := range batch {
		if i := slices.IndexFunc(unmatched, func(old Row) bool { return old.sameRevision(r) && old.Seq == r.Seq }); i >= 0 {
			c.Unchanged++
			unmatched = slices.Delete(unmatched, i, i+1)
		} else {
			c.Inserted++
			kept = append(kept, r)
		}
	}
	return kept
}

// EveryRevision keeps one row for each revision of each key.
type EveryRevision struct{ plain }

func (EveryRevision) apply(kept, batch []Row, _ func(Row) bool, c *incremental.Counts) []Row {
	rows := distinct(batch)
	c.Superseded += int64(len(batch) - len(rows))
	for _, r := range rows {
		switch old, known := find(kept, r); {
		case !known:
			c.Inserted++
		case r.Filled != old.Filled:
			c.Updated++
		default:
			c.Unchanged++
		}
	}
	return distinct(slices.Concat(batch, kept))
}

// Latest keeps the greatest revision of each key. It remembers every revision.
type Latest struct {
	Soft          bool // a deleted key keeps its last row
	DeleteMissing bool
}

func (l Latest) apply(kept, batch []Row, read func(Row) bool, c *incremental.Counts) []Row {
	stored, winners := greatest(kept), greatest(batch)
	c.Superseded += int64(len(batch) - len(winners))
	for id, r := range winners {
		old, known := stored[id]
		switch live := known && !old.Deleted; {
		case r.Rev < old.Rev:
			c.Stale++
		case r.Deleted && live:
			c.Deleted++
		case r.Deleted, r.Rev == old.Rev && r.Filled == old.Filled:
			c.Unchanged++
		case live:
			c.Updated++
		default:
			c.Inserted++
		}
	}
	for id, old := range stored {
		if _, seen := winners[id]; l.DeleteMissing && !seen && read(old) {
			c.Removed++
			kept = where(kept, func(r Row) bool { return r.ID != id })
		}
	}
	return distinct(slices.Concat(batch, kept))
}

func (l Latest) show(kept []Row) (rows []Row) {
	latest := greatest(kept)
	for id, r := range greatest(where(kept, func(r Row) bool { return !r.Deleted })) {
		if latest[id].Deleted {
			r.Flagged = latest[id].Rev
		}
		if l.Soft || r.Flagged == 0 {
			rows = append(rows, r)
		}
	}
	return rows
}

// History keeps a version for each run of revisions with the same N.
type History struct{}

func (h History) apply(kept, batch []Row, _ func(Row) bool, c *incremental.Counts) []Row {
	all := distinct(slices.Concat(batch, kept))
	before, after := h.show(kept), h.show(all)
	ends := func(r Row) bool {
		return r.Deleted && slices.ContainsFunc(after, func(v Row) bool { return v.ID == r.ID && v.Until == r.Rev })
	}
	for i, r := range batch {
		old, known := find(kept, r)
		_, repeated := find(batch[:i], r)
		_, started := find(before, r)
		_, starts := find(after, r)
		switch {
		case repeated && !known:
			c.Superseded++
		case repeated, known && old.Filled == r.Filled:
			c.Unchanged++
		case starts && started:
			c.Updated++
		case starts:
			c.Inserted++
		case ends(r) && !known:
			c.Deleted++
		default:
			c.Unchanged++
		}
	}
	for _, old := range before {
		now, stays := find(after, old)
		end, _ := find(all, Row{ID: now.ID, Rev: now.Until})
		switch {
		case !stays:
			c.Removed++
		case old.Until == 0 && now.Until != 0 && !end.Deleted:
			c.Closed++
		}
	}
	return all
}

func (History) show(kept []Row) (versions []Row) {
	for _, r := range distinct(kept) {
		if n := len(versions) - 1; n >= 0 && versions[n].ID == r.ID && versions[n].Until == 0 {
			if !r.Deleted && r.N == versions[n].N {
				continue
			}
			versions[n].Until = r.Rev
		}
		if !r.Deleted {
			versions = append(versions, r)
		}
	}
	return versions
}

// distinct returns the first row of each revision, sorted by key and revision.
func distinct(rows []Row) []Row {
	sorted := slices.SortedStableFunc(slices.Values(rows), func(a, b Row) int { return cmp.Or(a.ID-b.ID, a.Rev-b.Rev) })
	return slices.CompactFunc(sorted, Row.sameRevision)
}

func find(rows []Row, revision Row) (Row, bool) {
	if i := slices.IndexFunc(rows, revision.sameRevision); i >= 0 {
		return rows[i], true
	}
	return Row{}, false
}

// greatest returns the greatest revision of each key.
func greatest(rows []Row) map[int]Row {
	byKey := map[int]Row{}
	for _, r := range rows {
		if r.Rev > byKey[r.ID].Rev {
			byKey[r.ID] = r
		}
	}
	return byKey
}
