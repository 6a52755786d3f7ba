// Package workcol names the columns that the library adds to a user's columns in
// work tables and queries. It declares those that several packages share; a
// package declares its own as constants of type [Name].
package workcol

import "strconv"

// Prefix starts the name of every such column, and of every CTE. No source
// column may start with it.
const Prefix = "_inc_"

// Name is the name of a work column. It is plain, so SQL need not quote it.
type Name string

// The columns that dialect.SQL.Lookup adds to those of the table that it searches.
const (
	// Found is 1 if the table has a row with the key.
	Found Name = Prefix + "found"

	// Address locates that row, if the table has row addresses.
	Address Name = Prefix + "address"
)

// Refusal says why a row from outside the database is invalid, or is NULL. A batch has the
// column only if one of its values could not be converted, and that value is then NULL.
const Refusal Name = Prefix + "refusal"

// Absent lists, with commas, the columns of a strategy's Spec.Partial that a row leaves out. A
// batch has it if its source can tell such a column from a NULL, as one of maps can.
const Absent Name = Prefix + "absent"

// String returns the bare name.
func (n Name) String() string { return string(n) }

// Of returns the column qualified by an alias.
func (n Name) Of(alias string) string { return alias + "." + string(n) }

// Ref returns the column qualified by s, the alias of the rows being worked on.
func (n Name) Ref() string { return n.Of("s") }

// Is returns the condition that the column of s equals value.
func (n Name) Is(value int) string { return n.Ref() + " = " + strconv.Itoa(value) }

// As returns the select item that defines the column as expr.
func (n Name) As(expr string) string { return expr + " AS " + string(n) }

// Nth returns the name of one of a numbered series of columns, such as _inc_set_0.
func (n Name) Nth(i int) Name { return n + "_" + Name(strconv.Itoa(i)) }
