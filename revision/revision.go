// Package revision decides which version of a row wins.
//
// A [Policy] and a [Tombstone] describe the rules to a SQL strategy. A
// [Resolver] applies the same rules in memory, with no database:
//
//   - The greatest revision of a key wins, within a batch and against what is stored.
//   - An equal revision with an equal payload changes nothing. With another payload it
//     is a conflict, which is rejected unless a [Tie] picks a side.
//   - A delete is a revision like any other. It is remembered, even for a key never
//     seen, so an older change cannot bring the key back and a newer one can.
//   - A truncate is a delete of every key that has a lower revision.
//   - A column that rows may leave out holds what the greatest revision gave it since the
//     key's last delete.
//
// So any order, batching or repetition of the same changes gives the same rows.
package revision

import (
	"errors"
	"fmt"
	"slices"
)

// Policy orders the versions of a row. The zero Policy has no order: the
// source wins over the target.
type Policy struct {
	columns []string
	ordered bool
	tie     Tie
}

// Greatest returns the policy under which the greatest value of the columns
// wins. Later columns break ties in earlier ones.
func Greatest(columns ...string) Policy {
	return Policy{columns: slices.Clone(columns), ordered: true}
}

// OnTie returns a copy of p that settles conflicts by tie.
func (p Policy) OnTie(tie Tie) Policy {
	p.tie = tie
	return p
}

// Columns returns the revision columns, most significant first.
func (p Policy) Columns() []string { return slices.Clone(p.columns) }

// Tie returns how p settles conflicts.
func (p Policy) Tie() Tie { return p.tie }

// Validate reports what is wrong with p, if anything.
func (p Policy) Validate() error {
	switch {
	case p.ordered && len(p.columns) == 0:
		return errors.New("revision.Greatest needs at least one column")
	case p.tie < Reject || p.tie > TakeIncoming:
		return fmt.Errorf("unknown tie %d; use Reject, KeepStored or TakeIncoming", p.tie)
	}
	return nil
}

// Tie settles a conflict: two different payloads for one key at one revision.
//
// When both are in the same batch, a Resolver takes the first for KeepStored
// and the last for TakeIncoming. SQL rows have no order, so a strategy picks
// by their values, the same way on every run.
type Tie int

// The ways to settle a conflict.
const (
	Reject       Tie = iota // the incoming rows are invalid
	KeepStored              // the incoming row is stale
	TakeIncoming            // the incoming row replaces the stored one
)

// Tombstone says which source rows are deletes. Such a row needs only its key
// and revision. The zero Tombstone marks no row.
type Tombstone struct {
	// Column is the source column that marks a delete.
	Column string

	// Value is the string, bool or integer in Column that means "deleted".
	// Text matches in any letter case and with spaces around it. If Value is
	// nil, any value marks a delete, as in a deleted_at column, except NULL,
	// false, zero, and text that is empty or says "0", "f", "false", "n" or "no".
	Value any

	// Flag names a boolean target column and makes deletes soft: the row stays,
	// with its last payload and the delete's revision, and Flag is set. If it
	// is empty, the row is removed.
	Flag string
}

// Validate reports what is wrong with t, if anything.
func (t Tombstone) Validate() error {
	switch t.Value.(type) {
	case nil:
		return nil
	case string, bool, int, int32, int64:
		if t.Column == "" {
			return errors.New("a Value needs a Column to be found in")
		}
		return nil
	default:
		return fmt.Errorf("a Value is a string, a bool or an int, not %T", t.Value)
	}
}

// Partial says which columns a row may leave out, as a change stream does with a large value
// that has not changed. Each holds the value of the greatest revision that gave one since the
// key's last delete, or else NULL. With the zero Partial, every row gives every column.
type Partial struct {
	// Columns names them. Unless Absent is set, NULL in one means that it is left out.
	Columns []string

	// Absent names a source column that lists, with commas, those of Columns that the row leaves
	// out. NULL in the others is then a value. Letter case and spaces in the list do not count.
	Absent string
}
