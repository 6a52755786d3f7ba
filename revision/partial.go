package revision

import (
	"iter"
	"slices"
)

// Column is a part of a payload that a change may leave out. It holds what the greatest
// revision gave it since the key's last delete, or else what it holds in the zero V.
type Column[V any] struct {
	// Given reports whether an incoming payload has the part.
	Given func(V) bool

	// Copy returns the payload to, with the part as it is in from. It must change neither.
	Copy func(to, from V) V
}

// parts is what a key's partial changes have said.
type parts[R, V any] struct {
	given   []giver[R, V] // for each column
	deletes []R
	before  V // the payload after the last batch
}

// giver is the change that last gave a column.
type giver[R, V any] struct {
	revision R
	payload  V
	known    bool
}

// repeats reports whether a change agrees with the stored one in all that both have.
func (r *Resolver[K, R, V]) repeats(c *Change[K, R, V], s *slot[K, R, V]) bool {
	if s.parts == nil || c.Deleted || s.row.Deleted {
		return r.same(c, &s.row)
	}
	incoming := c.Value
	for i, column := range r.Partial {
		if !column.Given(c.Value) || !s.parts.given[i].known {
			incoming = column.Copy(incoming, s.row.Value)
		}
	}
	return r.equal(incoming, s.row.Value)
}

// gatherParts notes what each change of a batch gives, or that it is a delete.
func (r *Resolver[K, R, V]) gatherParts(batch []Change[K, R, V], places []int, verdicts []Verdict) {
	for i, at := range places {
		if at < 0 || verdicts[r.slots[at].leader-1] == Rejected {
			continue
		}
		c, s := &batch[i], &r.slots[at]
		if s.parts == nil {
			s.parts = &parts[R, V]{given: make([]giver[R, V], len(r.Partial))}
		}
		if c.Deleted {
			if n, known := slices.BinarySearchFunc(s.parts.deletes, c.Revision, r.Compare); !known {
				s.parts.deletes = slices.Insert(s.parts.deletes, n, c.Revision)
			}
			continue
		}
		for n, column := range r.Partial {
			last := &s.parts.given[n]
			if !column.Given(c.Value) {
				continue
			}
			if order := r.Compare(c.Revision, last.revision); !last.known || order > 0 || order == 0 && r.OnTie == TakeIncoming {
				*last = giver[R, V]{c.Revision, c.Value, true}
			}
		}
	}
}

// assemble gives the rows in some slots their columns. A late change that alters a live row
// has updated it.
func (r *Resolver[K, R, V]) assemble(places iter.Seq[int], verdicts []Verdict) {
	for at := range places {
		s := &r.slots[at]
		if s.parts == nil {
			continue
		}
		for n, column := range r.Partial {
			last := &s.parts.given[n]
			if last.known && (!s.hasValue || r.endsBetween(s.parts.deletes, last.revision, s.valueAt)) {
				*last = giver[R, V]{}
			}
			if s.hasValue {
				s.row.Value = column.Copy(s.row.Value, last.payload)
			}
		}
		if i := s.leader - 1; i >= 0 && s.hasValue && !s.row.Deleted &&
			(verdicts[i] == Stale || verdicts[i] == Unchanged) && !r.equal(s.parts.before, s.row.Value) {
			verdicts[i] = Updated
		}
		s.parts.before = s.row.Value
	}
}

// endsBetween reports whether a delete or a truncate came after one revision of a key, and
// left a later one.
func (r *Resolver[K, R, V]) endsBetween(deletes []R, earlier, later R) bool {
	first := func(ends []R) (end R, ok bool) {
		n, equal := slices.BinarySearchFunc(ends, earlier, r.Compare)
		if equal {
			n++
		}
		if n < len(ends) {
			return ends[n], true
		}
		return end, false
	}
	deleted, anyDelete := first(deletes)
	truncated, anyTruncate := first(r.truncates)
	return anyDelete && r.Compare(deleted, later) < 0 || anyTruncate && r.Compare(truncated, later) <= 0
}
