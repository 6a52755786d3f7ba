package strategy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
)

// keyed is the classifier of every strategy that keeps one row for each key.
// It is [revision.Resolver] in SQL, in two stages: judge sets each row against
// what is stored, and rank sets the rows of one key against each other.
//
// Beside the batch's columns, its table has:
//
//	_inc_fault    the rule that the row breaks, or 0
//	_inc_deleted  1 for a tombstone
//	_inc_found    1 if the target has a row with the key
//	_inc_address  that row's address, if the target has them
//	_inc_grave    0 if the key has no tombstone, 2 if it has one at this revision, else 1
//	_inc_kept_N   the revision that the payload of a soft-deleted row came with
//	_inc_set_N    the value of an update expression
type keyed struct {
	Load
	key      dialect.Columns
	nullSafe bool
	order    dialect.Columns // the revision
	compared dialect.Columns // the payload that an update writes

	tie     revision.Tie // between rows of the batch
	against revision.Tie // between a row and a stored one

	deletes string          // the condition for a tombstone, or ""
	flag    dialect.Columns // the soft-delete flag, or none
	filter  dialect.Filter  // where in the target to look
	set     []dialect.Assignment
}

const (
	isDelete = "s._inc_deleted = 1"

	conflictWithRevision = "the key has different rows at the same revision; add a tie-breaking column to Revision, or choose a side with OnTie"
	conflictWithout      = "the key has different rows and nothing to order them by; remove the duplicates, or use Merge with a Revision"
	severalRevisions     = "the key has several new revisions, and a Set expression would see only the last; combine them in the source"
)

func (k keyed) soft() bool { return len(k.flag) > 0 }

// remembers reports whether deletes are kept in a side table.
func (k keyed) remembers() bool { return k.deletes != "" && len(k.order) > 0 }

func (k keyed) rules() rules {
	invalid := k.keyRules(k.key, k.nullSafe, k.order, "revision")
	if len(k.set) > 0 {
		invalid = append(invalid, rule{"FALSE", severalRevisions}) // found by rank
	}
	return invalid
}

// classify returns the steps that fill the table of verdicts.
func (k keyed) classify(tally ...string) Classification {
	judged, extras := k.judge()
	var steps []Step
	first, table := k.Stash("verdicts", judged)
	if k.SQL.Traits.Indexes {
		// Sorting is dear here, and needless when no key is repeated.
		ranked, rankedTable := k.Stash("ranked", k.rank("SELECT * FROM "+table, extras))
		again, _ := k.Stash("verdicts", "SELECT * FROM "+rankedTable)
		steps = []Step{first, ranked, {Name: "ranked", SQL: k.SQL.DropWork(first.Creates)}, again}
		for i := range steps[1:] {
			steps[1+i].When = k.repeats(table)
		}
	} else {
		first, _ = k.Stash("verdicts", k.rank(judged, extras))
		steps = []Step{first}
	}
	conflict := conflictWithout
	if len(k.order) > 0 {
		conflict = conflictWithRevision
	}
	c := Classification{Steps: steps, Verdicts: k.rules().explain(k.SQL, table, conflict), Tally: tally}
	if k.deletes != "" {
		c.Deletes = isDelete
	}
	if k.nullSafe {
		c.Tally = append(c.Tally, k.anyNull(k.key))
	}
	return c
}

// repeats returns a query that has a row if a key may be in a table twice.
func (k keyed) repeats(table string) string {
	key := k.SQL.Keys("s", k.key)
	if len(key) > 1 {
		return fmt.Sprintf("SELECT 1 FROM %s AS s GROUP BY %s HAVING COUNT(*) > 1", table, commas(key...))
	}
	// Counting is cheaper than grouping, which spills to disk. A NULL counts as a repeat.
	return fmt.Sprintf("SELECT 1 FROM (SELECT COUNT(*) - COUNT(DISTINCT %s) AS repeats FROM %s AS s) AS s WHERE repeats > 0", key[0], table)
}

// verdicts returns the name of the table that classify fills.
func (k keyed) verdicts() string { return k.SQL.Table(k.work("verdicts")) }

// judge returns the query that gives each row the verdict that it would have
// if it were alone in the batch, and the names of its further columns.
func (k keyed) judge() (query string, extras []string) {
	q := k.SQL
	var items, joins []string
	add := func(name, expr string) {
		extras = append(extras, name)
		items = append(items, expr+" AS "+name)
	}
	deleted, found, grave := "0", "0", "0"
	if k.deletes != "" {
		deleted = sqlb.Bit(k.deletes)
	}
	if !k.Fresh {
		found = "COALESCE(t._inc_found, 0)"
		joins = append(joins, q.Lookup(dialect.Lookup{
			In: k.Target, Alias: "t", Key: k.key, NullSafe: k.nullSafe, Where: k.Scope.And(k.filter).And(k.Near), Probe: k.Probe,
		}))
		if k.Target.Address != "" {
			add("_inc_address", "t._inc_address")
		}
		for i, a := range k.set {
			add(fmt.Sprint("_inc_set_", i), k.setValue(a))
		}
	}
	add("_inc_found", found)
	if k.remembers() && !k.Fresh {
		grave = fmt.Sprintf("CASE WHEN g._inc_found IS NULL THEN 0 WHEN %s THEN 2 ELSE 1 END", k.sameRevision("g"))
		joins = append(joins, q.Lookup(dialect.Lookup{
			In: k.Sides[Tombstones], Alias: "g", Key: k.key, NullSafe: k.nullSafe, Where: k.Scope, Probe: k.Probe,
		}))
		for i, kept := range k.kept() {
			add(kept.Name, fmt.Sprintf("CASE WHEN g._inc_found = 1 THEN %s ELSE %s END", q.Ref("g", kept), q.Ref("t", k.order[i])))
		}
	}
	if k.remembers() {
		add("_inc_grave", grave)
	}
	batch := fmt.Sprintf("SELECT %s,\n  %s AS _inc_fault,\n  %s AS _inc_deleted\nFROM %s AS s", q.List("s", k.Columns), k.rules().fault(), deleted, k.Batch)
	query = layer(batch, append(items, k.verdict()+" AS "+VerdictColumn)...)
	return strings.Join(append([]string{query}, joins...), "\n"), append(extras, "_inc_deleted")
}

// verdict returns the expression that sets a row s against the target's row t
// and the tombstone g.
func (k keyed) verdict() string {
	var b strings.Builder
	when := func(result string, conditions ...string) {
		if !slices.Contains(conditions, "FALSE") {
			fmt.Fprintf(&b, "\n    WHEN %s THEN %s", dialect.And(conditions...), result)
		}
	}
	either := func(ifDelete, ifLive revision.Verdict) string {
		if k.deletes == "" {
			return name(ifLive)
		}
		return fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", isDelete, name(ifDelete), name(ifLive))
	}
	lost := map[revision.Tie]string{revision.Reject: name(revision.Rejected), revision.KeepStored: name(revision.Stale)}[k.against]

	when(name(revision.Rejected), "s._inc_fault > 0")
	if !k.Fresh {
		live, same := k.live(), k.sameRevision("t")
		when(name(revision.Stale), k.older("t"))
		differs, fills := k.differs()
		when(name(revision.Updated), live, same, "s._inc_deleted = 0", "NOT "+differs, fills)
		when(name(revision.Unchanged), live, same, "s._inc_deleted = 0", "NOT "+differs)
		if lost != "" {
			when(lost, live, same)
		}
		when(either(revision.Deleted, revision.Updated), live)
	}
	if !k.Fresh && k.remembers() {
		when(name(revision.Stale), k.older("g"))
		if lost != "" {
			when(lost, k.sameRevision("g"), "s._inc_deleted = 0")
		}
	}
	return "CASE" + b.String() + "\n    ELSE " + either(revision.Unchanged, revision.Inserted) + "\n  END"
}

// live returns the condition that t is a row, and not a soft-deleted one.
func (k keyed) live() string { return dialect.And("t._inc_found = 1", k.unflagged().On("t")) }

func (k keyed) unflagged() dialect.Filter {
	if !k.soft() {
		return nil
	}
	return func(alias string) string { return "NOT COALESCE(" + k.SQL.Ref(alias, k.flag[0]) + ", FALSE)" }
}

// older returns the condition that the revision of s is below that of an alias.
func (k keyed) older(alias string) string {
	return k.below(k.SQL.Refs("s", k.order), k.SQL.Refs(alias, k.order))
}

// below compares two revisions, column by column.
func (k keyed) below(a, b []string) string {
	var terms, equal []string
	for i, c := range k.order {
		x, y := k.SQL.Order(a[i], c), k.SQL.Order(b[i], c)
		terms = append(terms, dialect.And(append(equal, x+" < "+y)...))
		equal = append(equal, x+" = "+y)
	}
	return dialect.Or(terms...)
}

func (k keyed) sameRevision(alias string) string {
	terms := make([]string, len(k.order))
	for i, c := range k.order {
		terms[i] = k.SQL.Order(k.SQL.Ref("s", c), c) + " = " + k.SQL.Order(k.SQL.Ref(alias, c), c)
	}
	return dialect.And(terms...)
}

// differs returns the conditions that s has another payload than t, and that it
// has a value for a column that was added after t was written.
func (k keyed) differs() (differs, fills string) {
	var differing, filling []string
	for _, c := range k.compared {
		s, t := k.SQL.Ref("s", c), k.SQL.Ref("t", c)
		term := k.SQL.Differ(k.SQL.Exact(s, c), k.SQL.Exact(t, c))
		if k.Unfilled.Has(c.Name) {
			term = dialect.And(t+" IS NOT NULL", term)
			filling = append(filling, dialect.And(t+" IS NULL", s+" IS NOT NULL"))
		}
		differing = append(differing, term)
	}
	return "(" + dialect.Or(differing...) + ")", dialect.Or(filling...)
}

// setValue evaluates an update expression only for a greater revision, so that
// a replay cannot apply it twice.
func (k keyed) setValue(a dialect.Assignment) string {
	old, first := k.SQL.Ref("t", a.Column), k.SQL.Ref("t", a.Column)
	if k.Stored.Has(a.Column.Name) {
		first = k.SQL.Ref("s", a.Column)
	}
	return fmt.Sprintf("CASE WHEN %[1]s AND %[2]s THEN %[3]s WHEN %[1]s THEN %[4]s ELSE %[5]s END",
		k.live(), k.sameRevision("t"), old, dialect.Subquery(a.Value), first)
}

// newestFirst returns the sort order of one key's rows: by revision, and then
// by payload, so that a tie goes the same way on every run.
func (k keyed) newestFirst() (byRevision, byPayload []string) {
	for _, c := range k.order {
		byRevision = append(byRevision, k.SQL.Order(k.SQL.Ref("s", c), c)+" DESC")
	}
	blank := ""
	if k.deletes != "" {
		blank = isDelete
	}
	byPayload = append(slices.Clone(byRevision), "s._inc_deleted DESC")
	for _, expr := range k.exact(k.Stored.Without(k.key, k.order, k.flag), blank) {
		byPayload = append(byPayload, expr+" DESC")
	}
	return byRevision, byPayload
}

// rank returns the query that leaves one winner among the judged rows of a key.
func (k keyed) rank(judged string, extras []string) string {
	rivals := append(k.SQL.Keys("s", k.key), "s._inc_fault")
	byRevision, byPayload := k.newestFirst()
	revisionRank := "1"
	if len(byRevision) > 0 {
		revisionRank = "RANK() " + over(rivals, byRevision...)
	}
	ranked := layer(judged,
		revisionRank+" AS _inc_revision",
		"RANK() "+over(rivals, byPayload...)+" AS _inc_variant",
		"ROW_NUMBER() "+over(rivals, byPayload...)+" AS _inc_place")

	items := []string{"MAX(CASE WHEN s._inc_revision = 1 THEN s._inc_variant END) " + over(rivals) + " AS _inc_variants"}
	rejected, faults := []string{"s._inc_fault > 0"}, "s._inc_fault"
	if k.tie == revision.Reject {
		rejected = append(rejected, dialect.And("s._inc_revision = 1", "s._inc_variants > 1", "NOT ("+k.outdated()+")"))
	}
	if len(k.set) > 0 {
		acts := Is(revision.Inserted, revision.Updated, revision.Deleted)
		items = append(items, "MAX("+sqlb.Bit(dialect.And("s._inc_revision > 1", acts))+") "+over(rivals)+" AS _inc_skips")
		skips := dialect.And("s._inc_skips = 1", acts)
		rejected = append(rejected, skips)
		faults = fmt.Sprintf("CASE WHEN %s THEN %d ELSE s._inc_fault END", skips, len(k.rules()))
	}
	return fmt.Sprintf("SELECT %s, s.%s,\n  %s AS _inc_fault,\n  CASE\n    WHEN %s THEN %s\n    WHEN s._inc_place > 1 THEN %s\n    ELSE s.%[7]s\n  END AS %[7]s\nFROM %s AS s",
		k.SQL.List("s", k.Columns), strings.Join(extras, ", s."), faults,
		dialect.Or(rejected...), name(revision.Rejected), name(revision.Superseded), VerdictColumn,
		dialect.Subquery(layer(ranked, items...)))
}

// outdated is true of a judged row whose revision is below the stored one. A
// conflict among such rows is moot.
func (k keyed) outdated() string {
	if len(k.order) == 0 {
		return "FALSE"
	}
	return Is(revision.Stale)
}

// joins returns the condition that joins a table with the key to the verdicts.
func (k keyed) joins(s Summary) dialect.Filter {
	nullSafe := k.nullSafe && s.Any(k.anyNull(k.key))
	return k.Scope.And(func(alias string) string { return k.SQL.Match(alias, "s", k.key, nullSafe) })
}

// finds returns the condition that joins the target to the verdicts.
func (k keyed) finds(s Summary) dialect.Filter {
	if k.Fresh || k.Target.Address == "" || k.SQL.Traits.Commit == dialect.ByStatement {
		return k.joins(s).And(k.filter).And(k.Near)
	}
	return func(alias string) string { return alias + "." + k.Target.Address + " = s._inc_address" }
}
