package incremental

import (
	"cmp"
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
)

// decide settles the mode, the columns and the storage. It needs no database
// beyond asking whether another model shares the target.
func (l *load) decide(ctx context.Context) error {
	reason, err := l.chooseMode(ctx)
	if err != nil {
		return err
	}
	l.planColumns()
	if refused := l.columns.Refused(); refused != "" && l.model.OnSchemaChange == RebuildOnChange && l.mayRebuild() {
		l.mode, l.fresh, l.adopt = ModeFullRefresh, true, false
		reason = "the schema policy rebuilds on a change: " + refused
		l.planColumns()
	}
	if err := l.considerOthers(ctx); err != nil {
		return err
	}
	if l.report.Commits == 0 {
		l.report.Mode, l.report.Reason = l.mode, reason
	}
	for _, c := range l.columns.Changes {
		if change := (SchemaChange{c.Column, c.From, c.To, cmp.Or(c.Action, "refused")}); !slices.Contains(l.report.Schema, change) {
			l.report.Schema = append(l.report.Schema, change)
		}
	}
	for _, check := range []func() error{l.checkRefresh, l.checkColumns, l.describeBatch, l.checkMeaning} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// considerOthers looks for other models of the target, if the load would take
// their rows or their columns.
func (l *load) considerOthers(ctx context.Context) (err error) {
	switch {
	case l.store == nil:
	case l.fresh:
		l.shared, err = l.store.Shared(ctx)
	case len(l.columns.Drop) > 0:
		var needed dialect.Columns
		needed, err = l.store.OthersColumns(ctx)
		l.planColumns(needed...)
	}
	return err
}

// mayRebuild reports whether the run is one that could read the whole source.
func (l *load) mayRebuild() bool {
	return l.window == nil && len(l.strategy.Only.Columns) == 0 && l.report.Commits == 0
}

func (l *load) chooseMode(ctx context.Context) (reason string, err error) {
	loaded := len(l.state.Columns) > 0
	l.mode, l.fresh = ModeInitial, true
	switch {
	case !l.exists() && loaded:
		return "the target was dropped", nil
	case !l.exists():
		return "the target does not exist", nil
	case l.refresh && l.report.Commits == 0:
		l.mode = ModeFullRefresh
		return "a full refresh was asked for", nil
	case !l.occupied && l.state.HasRows:
		return "the target was emptied", nil
	case !l.occupied && !loaded:
		return "the target is empty", nil
	}
	l.mode, l.fresh = ModeIncremental, false
	switch {
	case loaded && l.window != nil:
		return "a window was asked for", nil
	case loaded:
		return "the target has been loaded before", nil
	case !l.state.Progress.Mark.IsZero() || l.state.Selector != "":
		return "the target is adopted from where its mark was set", nil
	case l.store == nil:
		return "the target exists", nil
	}
	// Another model's rows say nothing of this one's progress.
	if shared, err := l.store.Shared(ctx); shared || err != nil {
		return "the target is shared, and this model has not loaded it before", err
	}
	l.adopt = true
	return "the target has rows and no state, so it is adopted", nil
}

func (l *load) checkRefresh() error {
	if l.mode != ModeFullRefresh || l.model.Refresh == RefreshAllowed {
		return nil
	}
	why := "Refresh is RefreshNever"
	switch {
	case l.model.Refresh == RefreshNever:
	case l.strategy.Protected:
		why = l.strategy.Name + " keeps history that the source may not have"
	case l.state.Protected:
		why = "the target holds a history"
	case l.shared:
		why = "another model has rows in the target"
	case l.origin.fromGo:
		why = "a source in Go may not give every row again"
	default:
		return nil
	}
	if !l.refresh {
		why += " (" + l.report.Reason + ")"
	}
	return fault.New(ErrProtected, "a full refresh is refused because %s; set Refresh to RefreshAllowed if you mean it", why)
}
