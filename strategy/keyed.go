package strategy

import (
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
)

// keyed is a strategy that keeps one row for each key, with its columns found in a
// load. A [classifier] gives its verdicts, and a [keyedWriter] its writes.
type keyed struct {
	Load
	key      dialect.Columns
	nullSafe bool
	order    dialect.Columns // the revision
	compared dialect.Columns // the payload that an update writes

	batchTie  revision.Tie // between rows of the batch
	storedTie revision.Tie // between a row and a stored one

	reinserts bool // a changed row is deleted and inserted, and not updated

	deletes string          // the condition that a row is a delete, or ""
	flag    dialect.Columns // the soft-delete flag, or none
	filter  dialect.Filter  // where in the target to look
	trusted bool            // nothing outside the filter may be read
	set     []dialect.Assignment

	watched dialect.Columns // Load.Watched, if the verdicts can tell their values
}

// byKey resolves a strategy that has a key and no revision.
func byKey(l Load, field string, key []string, nullSafe bool, storedTie revision.Tie) (keyed, error) {
	var problems fault.List
	k := keyed{Load: l, key: pickStored(&problems, l, field, key...), nullSafe: nullSafe, storedTie: storedTie}
	k.compared = l.Stored.Without(k.key)
	return k, problems.Err()
}

// keyStorage returns the storage of a strategy that byKey resolved.
func keyStorage(k keyed) Storage {
	return Storage{Index: k.key, Unique: true, Current: Current{Latest: Merge{Key: k.key.Names(), NullSafe: k.nullSafe}}}
}

// soft reports whether a delete sets a flag and leaves the row.
func (k keyed) soft() bool { return len(k.flag) > 0 }

// keepsTombstones reports whether deletes are remembered in a side table.
func (k keyed) keepsTombstones() bool { return k.deletes != "" && len(k.order) > 0 }

// sides returns the side tables that the strategy needs.
func (k keyed) sides() []Side {
	if !k.keepsTombstones() {
		return nil
	}
	return []Side{{Role: Tombstones, Columns: plain(k.key, k.order, k.kept()), Index: k.key}}
}

// verdicts returns the relation that the classifier gives.
func (k keyed) verdicts() string {
	if k.judgesOnRead() {
		return classifier{k}.verdictsOnRead()
	}
	return k.SQL.Table(k.work("verdicts"))
}

// judgesOnRead reports whether a row's verdict is found each time that it is read. With nothing
// stored to compare it with, that is cheaper than a copy of the batch.
func (k keyed) judgesOnRead() bool {
	return k.Fresh && k.Settled && k.SQL.Traits.Indexes && !k.SQL.Traits.OpensOnce
}

// kept returns a colKept for each revision column, if deletes are soft.
func (k keyed) kept() dialect.Columns {
	if !k.soft() {
		return nil
	}
	columns := make(dialect.Columns, len(k.order))
	for i, c := range k.order {
		columns[i] = c.Named(colKept.Nth(i).String())
	}
	return columns
}

// setFlag returns the assignment of the soft-delete flag, or none if there is no flag.
func (k keyed) setFlag(deleted bool) []dialect.Assignment {
	if !k.soft() {
		return nil
	}
	flag, value := k.flag[0], dialect.False
	if deleted {
		value = dialect.True
	}
	if k.SQL.Type(flag).Class == dialect.Integer {
		value = sqlb.Bit(value)
	}
	return []dialect.Assignment{{Column: flag, Value: value}}
}

// unflagged returns the filter for the target's rows that are not soft-deleted.
func (k keyed) unflagged() dialect.Filter {
	if !k.soft() {
		return nil
	}
	return func(alias string) string {
		return "NOT COALESCE(" + k.SQL.Ref(alias, k.flag[0]) + ", " + dialect.False + ")"
	}
}

// older returns the condition that the revision of s is below that of an alias.
func (k keyed) older(alias string) string {
	return k.below(k.SQL.Refs("s", k.order), k.SQL.Refs(alias, k.order))
}

// sameRevision returns the condition that s and an alias have the same revision.
func (k keyed) sameRevision(alias string) string {
	q, terms := k.SQL, make([]string, len(k.order))
	for i, column := range k.order {
		terms[i] = q.Order(q.Ref("s", column), column) + " = " + q.Order(q.Ref(alias, column), column)
	}
	return dialect.And(terms...)
}

// below returns the condition that the revision a is below b, column by column.
func (k keyed) below(a, b []string) string {
	var terms, equal []string
	for i, c := range k.order {
		x, y := k.SQL.Order(a[i], c), k.SQL.Order(b[i], c)
		terms = append(terms, dialect.And(append(equal, x+" < "+y)...))
		equal = append(equal, x+" = "+y)
	}
	return dialect.Or(terms...)
}

// newestFirst returns two sort orders for one key's rows. The second goes on from
// the revision to the payload, so that a tie goes the same way on every run.
func (k keyed) newestFirst() (byRevision, byPayload []string) {
	for _, c := range k.order {
		byRevision = append(byRevision, k.SQL.Order(k.SQL.Ref("s", c), c)+" DESC")
	}
	blank := ""
	if k.deletes != "" {
		blank = isDelete
	}
	byPayload = append(slices.Clone(byRevision), colDeleted.Ref()+" DESC")
	for _, expr := range exact(k.Load, k.Stored.Without(k.key, k.order, k.flag), blank) {
		byPayload = append(byPayload, expr+" DESC")
	}
	return byRevision, byPayload
}
