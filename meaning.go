package incremental

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/strategy"
)

// meaning returns the parts of the state that say what stored rows mean.
func (l *load) meaning() (key, order, selector, definition string) {
	list := func(names ...string) string { return strings.ToLower(strings.Join(names, ", ")) }
	if l.model.Select != nil {
		selector = l.selector.Name + " on " + list(l.selector.Columns...)
	}
	if !within([]string{l.selector.Cursor}, append([]string{""}, l.selector.Columns...)) {
		selector += " by " + list(l.selector.Cursor)
	}
	sorted := slices.SortedFunc(slices.Values(l.strategy.Key), func(a, b string) int { return cmp.Compare(list(a), list(b)) })
	return list(sorted...), list(l.strategy.Order...), selector, digest.Of(l.origin.definition)
}

// checkMeaning compares the model with the one that wrote the stored rows.
func (l *load) checkMeaning() error {
	if !l.fresh && l.state.Protected && !l.strategy.Protected {
		return fault.New(ErrSchema, "the target holds a history, which %s would overwrite; change the strategy back, or run a FullRefresh", l.strategy.Name)
	}
	if l.fresh || l.strategy.Unit == strategy.WholeTable && !l.strategy.Protected {
		return nil
	}
	key, order, selector, definition := l.meaning()
	var changed []string
	for _, part := range [][3]string{{"key", l.state.Key, key}, {"revision", l.state.Order, order}, {"selector", l.state.Selector, selector}} {
		if part[1] != "" && part[2] != "" && part[1] != part[2] {
			changed = append(changed, fmt.Sprintf("the %s changed from (%s) to (%s)", part[0], part[1], part[2]))
		}
	}
	if order == "" && l.state.Order != "" && key != "" {
		changed = append(changed, fmt.Sprintf("the revision (%s) was removed", l.state.Order))
	}
	for _, name := range l.state.Maintained {
		// Rows that a flag marks as deleted would pass for live ones.
		if l.target.Columns.Has(name) && !l.storage.Columns.Has(name) && !l.batch.Stored.Has(name) {
			changed = append(changed, fmt.Sprintf("the strategy no longer maintains the target's column %q", name))
		}
	}
	switch redefined := l.state.Definition != "" && l.state.Definition != definition; {
	case len(changed) > 0:
		return fault.New(ErrSchema, "%s; change it back, or run a FullRefresh", strings.Join(changed, ", and "))
	case redefined && l.model.StrictSource:
		return fault.New(ErrSchema, "the source's query changed, and StrictSource is set; change it back, or run a FullRefresh")
	case redefined:
		l.report.warn(WarnRedefined, "the source's query changed; rows loaded before keep their old meaning until they are loaded again, as by a FullRefresh")
	}
	return nil
}
