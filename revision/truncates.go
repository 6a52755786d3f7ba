package revision

import (
	"iter"
	"slices"
)

// rememberTruncates gives their verdicts to the truncates, which are at some positions of a
// batch. It returns the verdict of a change below the newest, and whether any is new.
func (r *Resolver[K, R, V]) rememberTruncates(batch []Change[K, R, V], positions []int, verdicts []Verdict) (below Verdict, anyNew bool) {
	below = Stale
	for _, i := range positions {
		at, known := slices.BinarySearchFunc(r.truncates, batch[i].Revision, r.Compare)
		if known {
			continue
		}
		if at == len(r.truncates) {
			below = Superseded
		}
		r.truncates, anyNew = slices.Insert(r.truncates, at, batch[i].Revision), true
	}
	for _, i := range positions {
		if verdicts[i] = Unchanged; r.againstTruncate(batch[i].Revision) < 0 {
			verdicts[i] = below
		}
	}
	return below, anyNew
}

// againstTruncate compares a revision with that of the newest truncate. It is positive if
// there is none.
func (r *Resolver[K, R, V]) againstTruncate(revision R) int {
	if len(r.truncates) == 0 {
		return 1
	}
	return r.Compare(revision, r.truncates[len(r.truncates)-1])
}

// truncate deletes the keys in some slots that are below the newest truncate.
func (r *Resolver[K, R, V]) truncate(places iter.Seq[int]) {
	for at := range places {
		switch s := &r.slots[at]; {
		case s.known && r.againstTruncate(s.row.Revision) >= 0:
		case r.Soft:
			s.known, s.row.Deleted, s.row.Revision = true, true, r.truncates[len(r.truncates)-1]
		default: // the truncate stands for the key's own delete
			*s = slot[K, R, V]{row: Change[K, R, V]{Key: s.row.Key}, leader: s.leader}
		}
	}
}
