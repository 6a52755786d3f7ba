package incremental

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/strategy"
)

// detour is DDL that goes around a change to the target's columns.
type detour struct {
	lift, restore []string // the objects that are in the way of a new type
	drop          []string // indexes on an old key, and side tables' copies of dropped columns
	create        []dialect.Index
}

// newIndex names an index for its run too, because a table that was renamed or
// is about to be replaced keeps the names of its own.
func (l *load) newIndex(t Table, columns dialect.Columns, unique bool) dialect.Index {
	suffix := "_" + digest.Of(l.report.RunID, l.now.String(), fmt.Sprint(columns, unique))[:6]
	return dialect.Index{Name: l.indexName(t, columns.Names(), suffix), Columns: columns, Unique: unique}
}

var indexSuffix = regexp.MustCompile(`_[0-9a-f]{6}$`)

func (l *load) indexName(t Table, columns []string, suffix string) string {
	return digest.Fit(l.q.Traits.MaxName, strings.Join(append([]string{t.Name}, columns...), "_"), suffix)
}

// keyIndex returns the index by which runs find the target's rows, if they need one.
func (l *load) keyIndex() (dialect.Index, bool) {
	key := l.batch.ScopeColumns.With(l.storage.Index...)
	// An engine enforces a key across partitions only if it includes their columns.
	unique := l.storage.Unique && within(l.model.Layout.Partition, key.Names())
	return l.newIndex(l.target.Table, key, unique), len(key) > 0
}

// findIndex looks at the target's indexes: for one that finds rows or, before a
// fresh start, for those that must change.
func (l *load) findIndex(ctx context.Context) (err error) {
	switch {
	case !l.q.Traits.Indexes || !l.exists():
		return nil
	case l.fresh:
		return l.do(ctx, l.findDependents, l.findOldKey)
	}
	// Rows are looked for by the key, of which the index may be an extension.
	key, _ := l.batch.Stored.Pick(l.strategy.Key...)
	if len(key) == 0 {
		key = l.storage.Index
	}
	l.index, err = catalog.Indexes(ctx, l.session, l.target.Table, l.batch.ScopeColumns, key)
	l.batch.Target.Indexed = l.index.Finds
	if len(key) > 0 && !l.index.Finds && l.strategy.Unit != strategy.WholeTable {
		l.report.warn(WarnNoIndex, "the target has no index on (%s), so every run scans it; create one", strings.Join(key.Names(), ", "))
	}
	return err
}

// findDependents plans to set aside what would keep a column from a new type.
func (l *load) findDependents(ctx context.Context) error {
	query := l.q.Dependents(l.target.Table)
	if query == "" || len(l.columns.Reset) == 0 {
		return nil
	}
	_, rows, err := l.session.Texts(ctx, "indexes", query)
	for _, row := range rows {
		l.detour.lift, l.detour.restore = append(l.detour.lift, row[0].String), append(l.detour.restore, row[1].String)
	}
	return err
}

// findOldKey plans to replace the index that a run made for an earlier key, which
// would refuse rows that the new key allows. Indexes that others made stay.
func (l *load) findOldKey(ctx context.Context) error {
	query := l.q.Indexes(l.target.Table)
	if query == "" || len(l.model.Scope) > 0 {
		return nil
	}
	_, rows, err := l.session.Texts(ctx, "indexes", query)
	columns, unique := map[string][]string{}, map[string]bool{}
	for _, row := range rows {
		name := row[0].String
		columns[name], unique[name] = append(columns[name], row[2].String), row[1].String == "1"
	}
	want, needed := l.keyIndex()
	var ours, served bool
	for name, on := range columns {
		suffix := indexSuffix.FindString(name)
		own := suffix != "" && strings.EqualFold(name, l.indexName(l.target.Table, on, suffix))
		same := len(on) == len(want.Columns) && within(on, want.Columns.Names())
		if ours = ours || own; own && unique[name] && (!same || !want.Unique) {
			l.detour.drop = append(l.detour.drop, l.q.DropIndex(l.target.Table, name))
		} else if same {
			served = true
		}
	}
	slices.Sort(l.detour.drop)
	if ours && needed && !served {
		// Where DDL commits, the index is built while the old rows are still there.
		want.Unique = want.Unique && l.q.Traits.DDL == dialect.DDLRollsBack
		l.detour.create = []dialect.Index{want}
	}
	return err
}
