package decide

import (
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/schema"
)

// The modes.
const (
	Initial     = "initial"
	Incremental = "incremental"
	FullRefresh = "full refresh"
)

// Choice is a commit's mode, and what becomes of the target's columns.
type Choice struct {
	Mode, Reason string
	Adopt        bool // the target has rows, and nothing is known of how they came
	Anew         bool // its rows are kept, and the stored progress does not describe them
	Columns      schema.Plan
}

// Fresh reports whether nothing that is stored counts.
func (c Choice) Fresh() bool { return c.Mode != Incremental }

// AsksOthers reports whether the choice depends on Facts.Others, or has to respect it.
func (c Choice) AsksOthers() bool { return c.Fresh() || c.Adopt }

// AsksOthersColumns reports whether the choice depends on Facts.OthersColumns.
func (c Choice) AsksOthersColumns() bool { return !c.Fresh() && len(c.Columns.Drop) > 0 }

// Choose returns the mode of a commit, and plans the target's columns.
func Choose(m Model, r Request, f Facts) Choice {
	c := chooseMode(r, f)
	c.Columns = planColumns(m, f, c)
	readsAll := !r.Window && len(m.Spec.Only.Columns) == 0 && !r.Continues
	if refused := c.Columns.Refused(); refused != "" && m.RebuildOnChange && readsAll {
		c = Choice{Mode: FullRefresh, Reason: "the schema policy rebuilds on a change: " + refused}
		c.Columns = planColumns(m, f, c)
	}
	return c
}

func chooseMode(r Request, f Facts) Choice {
	switch loaded := f.State.Loaded(); {
	case !f.Exists() && loaded:
		return Choice{Mode: Initial, Reason: "the target was dropped"}
	case !f.Exists():
		return Choice{Mode: Initial, Reason: "the target does not exist"}
	case r.Refresh && !r.Continues:
		return Choice{Mode: FullRefresh, Reason: "a full refresh was asked for"}
	case !f.Occupied && f.State.HasRows:
		return Choice{Mode: Initial, Reason: "the target was emptied"}
	case !f.Occupied && !loaded:
		return Choice{Mode: Initial, Reason: "the target is empty"}
	case f.Replaced:
		return Choice{Mode: Incremental, Reason: "the target was replaced by another table, so the source is read anew", Anew: true}
	case r.WasEmpty:
		return Choice{Mode: Incremental, Reason: "another writer filled the empty target as the run began", Anew: loaded}
	case loaded && r.Window:
		return Choice{Mode: Incremental, Reason: "a window was asked for"}
	case loaded:
		return Choice{Mode: Incremental, Reason: "the target has been loaded before"}
	case !f.State.Progress.Mark.IsZero() || f.State.Selector != "":
		return Choice{Mode: Incremental, Reason: "the target is adopted from where its mark was set"}
	case len(f.Others) > 0: // another model's rows say nothing of this one's progress
		return Choice{Mode: Incremental, Reason: "the target is shared, and this model has not loaded it before"}
	default:
		return Choice{Mode: Incremental, Reason: "the target has rows and no state, so it is adopted", Adopt: true}
	}
}

// checkRefresh refuses a full refresh that could lose what the source no longer has.
func checkRefresh(m Model, r Request, f Facts, c Choice) error {
	if c.Mode != FullRefresh || m.RefreshAllowed {
		return nil
	}
	var why string
	switch {
	case m.RefreshNever:
		why = "Refresh is RefreshNever"
	case m.Spec.Protected:
		why = m.Spec.Name + " keeps history that the source may not have"
	case f.State.Protected:
		why = "the target holds a history"
	case len(f.Others) > 0:
		why = "another model has rows in the target"
	case m.Transient:
		why = "a source in Go may not give every row again"
	default:
		return nil
	}
	if !r.Refresh {
		why += " (" + c.Reason + ")"
	}
	return fault.New(fault.ErrProtected, "a full refresh is refused because %s; set Refresh to RefreshAllowed if you mean it", why)
}
