package strategy

import (
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
)

// Append adds rows and never changes a stored one. It adds no row twice: what a
// selector or a window reads again is matched against the target. With neither
// of those and no Key, each batch is taken as new.
type Append struct {
	// Key identifies a row. A row whose key is stored is unchanged, or stale if
	// its payload differs. With no Key, rows are matched on all their columns,
	// as a multiset, so true duplicates are kept.
	Key []string

	// NullSafe lets a key hold NULL, which then equals NULL.
	NullSafe bool
}

// Spec implements [Strategy].
func (a Append) Spec() (Spec, error) {
	var problems fault.List
	problems.Names("Append.Key", a.Key)
	problems.If(a.NullSafe && len(a.Key) == 0, "Append.NullSafe", "there is no Key")
	keyed := len(a.Key) > 0
	return Spec{Name: "Append", Key: a.Key, NullSafe: a.NullSafe, AddsOnly: true, Fills: keyed, SinglePass: keyed}, problems.Err()
}

// byKey returns the classifier of a strategy that has a key and nothing more.
func byKey(l Load, field string, key []string, nullSafe bool, against revision.Tie) (keyed, error) {
	var problems fault.List
	k := keyed{Load: l, key: l.pickStored(&problems, field, key...), nullSafe: nullSafe, against: against}
	k.compared = l.Stored.Without(k.key)
	return k, problems.Err()
}

func (k keyed) storage() Storage {
	return Storage{Index: k.key, Unique: true, Current: Current{Latest: Merge{Key: k.key.Names(), NullSafe: k.nullSafe}}}
}

func (a Append) resolve(l Load) (keyed, error) {
	return byKey(l, "Append.Key", a.Key, a.NullSafe, revision.KeepStored)
}

// Storage implements [Strategy].
func (a Append) Storage(l Load) (Storage, error) {
	if len(a.Key) == 0 {
		return Storage{}, nil
	}
	k, err := a.resolve(l)
	return k.storage(), err
}

// Classify implements [Strategy].
func (a Append) Classify(l Load) (Classification, error) {
	if len(a.Key) > 0 {
		k, err := a.resolve(l)
		return k.classify(k.actions()...), err
	}
	all := l.InsertAll()
	if !matchesRows(l) {
		return all, nil
	}
	counted, err := countCopies(l, all.Verdicts, VerdictColumn, ReasonColumn)
	// Of n equal rows in the batch, as many as the target has are there already.
	copyNumber := "s._inc_copy"
	if !l.Rereads {
		copyNumber += " + s._inc_stored"
	}
	step, table := l.Stash("verdicts", fmt.Sprintf(
		"SELECT %s, s.%s, %s AS _inc_number,\n  CASE WHEN %s AND %[3]s <= s._inc_stored THEN %[5]s ELSE s.%[6]s END AS %[6]s\nFROM %s AS s",
		l.SQL.List("s", l.Columns), ReasonColumn, copyNumber, Is(revision.Inserted), name(revision.Unchanged), VerdictColumn, counted))
	return Classification{Steps: []Step{step}, Verdicts: table, Tally: all.Tally}, err
}

// matchesRows reports whether rows with no key must be counted in the target:
// because they may have been read before, or so that the insert can be repeated.
func matchesRows(l Load) bool {
	return l.Rereads && !l.Fresh || l.SQL.Traits.Commit == dialect.ByStatement
}

// countCopies returns the rows of a relation with two more columns: _inc_copy
// numbers equal rows from 1, and _inc_stored is how many the target has. It
// sorts them together, because no engine can join on every type of column.
func countCopies(l Load, relation string, carried ...string) (string, error) {
	q := l.SQL
	read, err := l.selected()
	incoming, stored := q.Refs("s", l.Columns), q.Refs("t", l.Columns)
	for i, c := range l.Columns {
		if !l.Stored.Has(c.Name) {
			stored[i] = "NULL"
		}
	}
	for _, name := range carried {
		incoming, stored = append(incoming, "s."+name), append(stored, "NULL")
	}
	both := fmt.Sprintf("SELECT %s, 0 AS _inc_old FROM %s AS s", commas(incoming...), relation)
	if !l.Fresh {
		both += fmt.Sprintf("\nUNION ALL\nSELECT %s, 1 FROM %s AS t%s", commas(stored...), q.Table(l.Target.Table), dialect.Where(read.On("t")))
	}
	equal := l.exact(l.Stored.Without(l.Unfilled), "")
	counted := layer(both,
		"SUM(s._inc_old) "+over(equal)+" AS _inc_stored",
		"ROW_NUMBER() "+over(equal, slices.Concat([]string{"s._inc_old"}, l.exact(l.Unfilled, ""))...)+" AS _inc_copy")
	return dialect.Subquery("SELECT * FROM " + dialect.Subquery(counted) + " AS s WHERE s._inc_old = 0"), err
}

// Write implements [Strategy].
func (a Append) Write(l Load, s Summary) (Writes, error) {
	if len(a.Key) > 0 {
		k, err := a.resolve(l)
		return Writes{Steps: k.upsert(s)}, err
	}
	if !s.Any(Is(revision.Inserted)) {
		return Writes{}, nil
	}
	rows := s.Rows(revision.Inserted)
	if l.SQL.Traits.Commit == dialect.ByStatement {
		// Count again as the rows go in, so that a repeat finds them there.
		l.Fresh = false
		counted, err := countCopies(l, rows, "_inc_number")
		if err != nil {
			return Writes{}, err
		}
		rows = dialect.Subquery("SELECT * FROM " + counted + " AS s WHERE s._inc_number > s._inc_stored")
	}
	return Writes{Steps: Steps("write", l.SQL.Insert(l.Target.Table, l.Stored, rows))}, nil
}
