package decide

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
)

// Unclaimed reports whether the target has rows, and no run has loaded it.
func (f Facts) Unclaimed() bool { return f.Occupied && !f.State.Loaded() }

// CheckAdoption refuses to remove rows from an unclaimed table that a name with no
// schema has found outside the default schema. It may well be the source.
func CheckAdoption(found dialect.Table, defaultSchema string) error {
	if found.Schema == defaultSchema {
		return nil
	}
	return fault.New(fault.ErrModel, "Target.Schema: the name finds %v, which no run has loaded and from which this one could remove rows, "+
		"though a new table would be %v; name the schema that you mean", found, dialect.Table{Catalog: found.Catalog, Schema: defaultSchema, Name: found.Name})
}
