package revision

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
)

// Change is one version of the row with a given key, or its deletion.
type Change[K comparable, R, V any] struct {
	Key      K
	Revision R
	Value    V // ignored in an incoming delete
	Deleted  bool

	// Truncate makes the change a delete of every key that has a lower revision. It needs
	// only its Revision, and a Resolver with Compare.
	Truncate bool
}

// Resolver holds the winning change of each key. It is not safe for
// concurrent use, and its fields must not change after the first Apply.
//
// The zero Resolver has no revision order: a later batch wins over an earlier
// one, and deletes do not hold back later changes.
type Resolver[K comparable, R, V any] struct {
	// Compare orders revisions, as [cmp.Compare] does. A struct with a
	// comparison of its fields makes a revision of several columns.
	Compare func(a, b R) int

	// Valid reports whether a revision is usable. If nil, all are.
	Valid func(R) bool

	// Equal compares payloads. If nil, [reflect.DeepEqual] does, to which a NaN
	// differs from itself.
	Equal func(a, b V) bool

	// OnTie settles conflicts. The zero value rejects them.
	OnTie Tie

	// Soft keeps a deleted row, with its latest payload and Deleted set.
	Soft bool

	// Partial lists the parts of a payload that a change may leave out. It needs Compare.
	Partial []Column[V]

	index     map[K]int
	slots     []slot[K, R, V]
	truncates []R // in rising order
}

// slot is all that is known of one key.
type slot[K comparable, R, V any] struct {
	row      Change[K, R, V]
	valueAt  R    // the revision that row.Value came with
	known    bool // row holds a change
	hasValue bool
	conflict bool         // the current batch disagrees with itself at its greatest revision
	leader   int          // 1 + the position of the current batch's best change, or 0
	parts    *parts[R, V] // if the Resolver has Partial
}

// NewResolver returns a Resolver for ordered revisions and comparable
// payloads. It rejects a NaN revision.
func NewResolver[K comparable, R cmp.Ordered, V comparable]() *Resolver[K, R, V] {
	return &Resolver[K, R, V]{
		Compare: cmp.Compare[R],
		Valid:   func(r R) bool { return !isNaN(r) },
		Equal:   func(a, b V) bool { return a == b || isNaN(a) && isNaN(b) && sameText(a, b) },
	}
}

// Apply resolves a batch and returns the verdict of each change, in order.
// Only a key's greatest revision is set against what is stored, so if that is
// rejected as a conflict, the batch leaves the key as it was.
func (r *Resolver[K, R, V]) Apply(batch []Change[K, R, V]) []Verdict {
	places := r.place(batch)
	verdicts := make([]Verdict, len(batch))
	contested := make([]int, 0, min(len(batch), len(r.slots)))
	anyConflict := false
	var truncates []int
	for i, at := range places {
		switch at {
		case nowhere:
			verdicts[i] = Rejected
			continue
		case everywhere:
			truncates = append(truncates, i)
			continue
		}
		verdicts[i] = Superseded
		if s := &r.slots[at]; s.leader == 0 {
			s.leader, s.row.Key = i+1, batch[i].Key
			contested = append(contested, at)
		} else {
			r.challenge(s, batch, i)
			anyConflict = anyConflict || s.conflict
		}
	}
	truncated, sweeps := r.rememberTruncates(batch, truncates, verdicts)
	if anyConflict {
		r.rejectConflicts(batch, places, verdicts)
	}
	for _, at := range contested {
		s := &r.slots[at]
		if i := s.leader - 1; verdicts[i] != Rejected {
			verdicts[i] = r.settle(s, &batch[i], truncated)
		}
	}
	touched := slices.Values(contested)
	if sweeps {
		touched = maps.Values(r.index)
	}
	if len(r.truncates) > 0 {
		r.truncate(touched)
	}
	if r.Soft {
		r.keepPayloads(batch, places, verdicts)
	}
	if len(r.Partial) > 0 {
		r.gatherParts(batch, places, verdicts)
		r.assemble(touched, verdicts)
	}
	for _, at := range contested {
		r.slots[at].leader, r.slots[at].conflict = 0, false
	}
	return verdicts
}

// The places of changes that have no slot.
const (
	nowhere    = -1 // it is invalid
	everywhere = -2 // it is a truncate
)

// place returns the position of each change's slot, and adds those that are
// new. As a pass of its own, its cache misses do not wait on those of the slots.
func (r *Resolver[K, R, V]) place(batch []Change[K, R, V]) []int {
	if r.index == nil {
		r.index = make(map[K]int)
	}
	places := make([]int, len(batch))
	for i := range batch {
		c := &batch[i]
		unordered := r.Compare == nil && (c.Truncate || len(r.Partial) > 0)
		if unordered || !c.Truncate && isNaN(c.Key) || r.Valid != nil && !r.Valid(c.Revision) {
			places[i] = nowhere
			continue
		} else if c.Truncate {
			places[i] = everywhere
			continue
		}
		at, ok := r.index[c.Key]
		if !ok {
			at = len(r.index)
			r.index[c.Key] = at
		}
		places[i] = at
	}
	if n := len(r.index); n > cap(r.slots) {
		// Doubling copies less than append's growth by a quarter.
		r.slots = slices.Grow(r.slots, max(n-len(r.slots), len(r.slots)))
	}
	r.slots = r.slots[:len(r.index)]
	return places
}

// challenge sets batch[i] against the best change of its key so far.
func (r *Resolver[K, R, V]) challenge(s *slot[K, R, V], batch []Change[K, R, V], i int) {
	c, leader := &batch[i], &batch[s.leader-1]
	switch order := r.order(c.Revision, leader.Revision); {
	case order > 0:
		s.leader, s.conflict = i+1, false
	case order < 0 || r.same(c, leader):
	case r.OnTie == TakeIncoming:
		s.leader = i + 1
	case r.OnTie == Reject:
		s.conflict = true
	}
}

// rejectConflicts rejects every party to a conflict that could have won.
func (r *Resolver[K, R, V]) rejectConflicts(batch []Change[K, R, V], places []int, verdicts []Verdict) {
	for i := range batch {
		if places[i] < 0 || r.againstTruncate(batch[i].Revision) < 0 {
			continue
		}
		s := &r.slots[places[i]]
		if s.conflict && r.order(batch[i].Revision, batch[s.leader-1].Revision) == 0 &&
			(!s.known || r.order(batch[i].Revision, s.row.Revision) >= 0) {
			verdicts[i] = Rejected
		}
	}
}

// settle sets a batch's winner against what is stored. It gets the verdict truncated if it
// is below a truncate.
func (r *Resolver[K, R, V]) settle(s *slot[K, R, V], c *Change[K, R, V], truncated Verdict) Verdict {
	cut := r.againstTruncate(c.Revision)
	if cut < 0 && (!s.hasValue || r.order(c.Revision, s.row.Revision) >= 0) {
		return truncated
	}
	// With no revisions, a delete has no way to hold back a later change.
	if s.known && (r.Compare != nil || !s.row.Deleted) {
		switch order := r.order(c.Revision, s.row.Revision); {
		case order < 0:
			return Stale
		case order > 0, cut == 0 && s.row.Deleted && !c.Deleted:
		case r.repeats(c, s):
			return Unchanged
		case r.OnTie == KeepStored:
			return Stale
		case r.OnTie == Reject && r.Compare != nil:
			return Rejected
		}
	}
	wasLive := s.known && !s.row.Deleted
	s.known, s.row.Revision, s.row.Deleted = true, c.Revision, c.Deleted
	if !c.Deleted {
		s.row.Value, s.valueAt, s.hasValue = c.Value, c.Revision, true
		if wasLive {
			return Updated
		}
		return Inserted
	}
	if !r.Soft {
		s.row.Value, s.hasValue = *new(V), false
	}
	if wasLive {
		return Deleted
	}
	return Unchanged
}

// keepPayloads gives each soft-deleted row its latest payload, which may have
// come with the delete or after it.
func (r *Resolver[K, R, V]) keepPayloads(batch []Change[K, R, V], places []int, verdicts []Verdict) {
	for i := range batch {
		c := &batch[i]
		if c.Deleted || c.Truncate || verdicts[i] != Stale && verdicts[i] != Superseded {
			continue
		}
		s := &r.slots[places[i]]
		if s.row.Deleted && r.order(c.Revision, s.row.Revision) < 0 && (!s.hasValue || r.order(c.Revision, s.valueAt) > 0) {
			s.row.Value, s.valueAt, s.hasValue = c.Value, c.Revision, true
		}
	}
}

func (r *Resolver[K, R, V]) order(a, b R) int {
	if r.Compare == nil {
		return 0
	}
	return r.Compare(a, b)
}

func (r *Resolver[K, R, V]) same(a, b *Change[K, R, V]) bool {
	if a.Deleted || b.Deleted {
		return a.Deleted == b.Deleted
	}
	return r.equal(a.Value, b.Value)
}

func (r *Resolver[K, R, V]) equal(a, b V) bool {
	if r.Equal == nil {
		return reflect.DeepEqual(a, b)
	}
	return r.Equal(a, b)
}

// Get returns the row with the given key, if there is one. With Soft set, it
// may be a deleted one.
func (r *Resolver[K, R, V]) Get(key K) (Change[K, R, V], bool) {
	if at, ok := r.index[key]; ok && r.slots[at].hasValue {
		return r.slots[at].row, true
	}
	return Change[K, R, V]{}, false
}

// Rows yields the rows, in the order in which their keys were first seen.
func (r *Resolver[K, R, V]) Rows() iter.Seq[Change[K, R, V]] {
	return func(yield func(Change[K, R, V]) bool) {
		for i := range r.slots {
			if r.slots[i].hasValue && !yield(r.slots[i].row) {
				return
			}
		}
	}
}

// Prune forgets hard deletes with a revision below the given one, and returns
// how many. An older change can then bring such a key back. With no revision
// order it forgets them all. Unless Soft is set, truncates are forgotten too, and not counted.
func (r *Resolver[K, R, V]) Prune(below R) int {
	old := func(revision R) bool { return r.Compare == nil || r.Compare(revision, below) < 0 }
	if !r.Soft {
		r.truncates = slices.DeleteFunc(r.truncates, old)
	}
	r.slots = slices.DeleteFunc(r.slots, func(s slot[K, R, V]) bool { return !s.known })
	before := len(r.slots)
	r.slots = slices.DeleteFunc(r.slots, func(s slot[K, R, V]) bool {
		return s.row.Deleted && !s.hasValue && old(s.row.Revision)
	})
	clear(r.index)
	for at := range r.slots {
		s := &r.slots[at]
		if r.index[s.row.Key] = at; s.parts != nil && !s.row.Deleted {
			s.parts.deletes = slices.DeleteFunc(s.parts.deletes, old)
		}
	}
	return before - len(r.slots)
}

// isNaN reports whether x is, or holds, a floating-point NaN.
func isNaN[T comparable](x T) bool {
	return x != x //nolint:gocritic // only NaN differs from itself
}

// sameText compares values that == cannot, because they hold a NaN.
func sameText[T any](a, b T) bool { return fmt.Sprintf("%#v", a) == fmt.Sprintf("%#v", b) }
