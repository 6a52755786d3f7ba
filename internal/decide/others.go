package decide

import (
	"fmt"
	"slices"

	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/plural"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// The values of state.Document.Refresh.
const (
	refreshAllowed = "allowed"
	refreshNever   = "never"
)

// Sharing is what a commit does to the other models of its target.
type Sharing struct {
	Forget   []state.Other // their rows are gone, so they must read their sources anew
	Warnings []outcome.Warning
}

// removesByAbsence reports whether a strategy removes rows that are not in its batch.
func removesByAbsence(s strategy.Spec) bool { return s.Absence || s.Unit != strategy.EachRow }

// MayRemoveOthers reports whether a load with these counts may take rows that another
// model wrote. A fresh start has looked for other models already.
func (d Decision) MayRemoveOthers(c outcome.Counts) bool {
	return !d.Fresh() && d.Removes() && c.Removed+c.Closed > 0
}

// ShareFresh returns what a fresh start does to other models.
func ShareFresh(f Facts, d Decision) (s Sharing) {
	// A first run of a scope that never had rows says nothing of a wider one's.
	lostRows := d.Occupied || !d.Exists || f.State.HasRows
	for _, other := range f.Others {
		if d.Fresh() && other.HasRows && (other.Within || lostRows) {
			s.Forget = append(s.Forget, other)
		}
	}
	return s
}

// ShareRemoval returns what becomes of other models when a load removes rows that are
// not in its batch. Nothing says whose rows those are. If it has read the whole of its
// source, it has removed all of theirs that it does not have itself.
func ShareRemoval(m Model, read watermark.Selection, others []state.Other) (s Sharing, err error) {
	others = slices.DeleteFunc(slices.Clone(others), func(o state.Other) bool { return !o.HasRows })
	if len(others) == 0 {
		return s, nil
	}
	if whole := m.Spec.Unit == strategy.WholeTable || m.Spec.Absence && read.All(); !whole {
		s.Warnings = outcome.Warn(outcome.WarnShared,
			"%s replaced rows of a target that %s loads too, and some may have been that model's; give each model a Scope", m.Spec.Name, list(others))
		return s, nil
	}
	if protected := slices.DeleteFunc(slices.Clone(others), canReload); len(protected) > 0 && !m.RefreshAllowed {
		return s, fault.New(fault.ErrProtected, "%s would remove the rows of %s, which may not be able to load them again; "+
			"give each model a Scope, or set Refresh to RefreshAllowed if you mean it", m.Spec.Name, list(protected))
	}
	s.Forget = others
	s.Warnings = outcome.Warn(outcome.WarnShared, "%s removed the rows of %s, which will read its source anew; give each model a Scope", m.Spec.Name, list(others))
	return s, nil
}

// canReload reports whether another model's refresh policy let it be rebuilt when it last ran.
func canReload(o state.Other) bool {
	fromGo := o.Definition == digest.Of(state.GoSource)
	return o.Refresh == refreshAllowed || o.Refresh != refreshNever && !o.Protected && !fromGo
}

func list(others []state.Other) string {
	if more := len(others) - 1; more > 0 {
		return fmt.Sprintf("%v (and %s)", others[0], plural.Of(more, "other"))
	}
	return others[0].String()
}
