package dialect

// Action is what a statement does to rows.
type Action int

// The actions.
const (
	Inserts Action = iota
	Updates
	Deletes
)

// Effect is what a statement must do to some rows of a table. A host compares it with
// the number of rows that the driver reports. If that differs or cannot be trusted, the
// host reads the rows back.
type Effect struct {
	Table  Table
	Action Action

	// Rows is how many rows there are. If Count is set, it is a query for that number. A
	// host runs that just before the statement or, for an insert or an update, just after.
	Rows  int64
	Count string

	// Stored is a query on Table. After an insert or an update, it has one row for each
	// that was written. Before a delete it has the rows to delete, and afterwards none.
	Stored string

	// Touched is a query on Table that has each row which the statement changes: as it was,
	// before a load's writes, and as it is, after them. It may have other rows too. If it is
	// empty, the models that follow the table recompute all their rows.
	Touched string

	// Cumulative says that Stored also has rows from before an insert.
	Cumulative bool
}
