package strategy

import (
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/watermark"
)

// InsertOverwrite replaces whole partitions: those that the batch has rows
// for, and those that the run names by Values, a window or its selector. The
// table need not be partitioned by the engine.
type InsertOverwrite struct {
	// Partition names the columns whose values make a partition.
	Partition []string

	// Grain cuts the first Partition column, a time, into partitions: an instant
	// in UTC, and a time with no zone as it is written. If zero, each value is one.
	Grain watermark.Grain

	// Values names the partitions to replace, each by one value for each column.
	// Only their rows are read, and one that has none is cleared.
	Values [][]watermark.Value

	// WholeGroups promises that whenever the selector delivers a row of a
	// partition, it delivers them all. Without it, a selector must be on the
	// Partition columns.
	WholeGroups bool
}

// Spec implements [Strategy].
func (o InsertOverwrite) Spec() (Spec, error) {
	var problems fault.List
	problems.If(len(o.Partition) == 0, "InsertOverwrite.Partition", "name the columns that make a partition")
	problems.Names("InsertOverwrite.Partition", o.Partition)
	problems.If(o.Grain < 0 || o.Grain > watermark.Year, "InsertOverwrite.Grain", "choose Hour, Day, Week, Month or Year")
	spec := Spec{
		Name: "InsertOverwrite", Unit: EachGroup, Group: o.Partition, Grain: o.Grain,
		Column: first(o.Partition), WholeGroups: o.WholeGroups, Fills: true,
	}
	for _, values := range o.Values {
		problems.If(len(values) != len(o.Partition), "InsertOverwrite.Values", "%v does not have one value for each Partition column", values)
		spec.Only = watermark.Selection{
			Columns: o.Partition, Declared: true,
			Partitions: append(spec.Only.Partitions, watermark.Partition{Values: values}),
		}
	}
	return spec, problems.Err()
}

func (o InsertOverwrite) resolve(l Load) (grouped, error) {
	return byGroup(l, "InsertOverwrite.Partition", o.Partition, o.Grain)
}

// Storage implements [Strategy].
func (o InsertOverwrite) Storage(l Load) (Storage, error) {
	if err := checkStorage(o); err != nil {
		return Storage{}, err
	}
	g, err := o.resolve(l)
	return Storage{Index: g.by}, err
}

// Classify implements [Strategy].
func (o InsertOverwrite) Classify(l Load) (Classification, error) {
	if err := checkClassify(o, l); err != nil {
		return Classification{}, err
	}
	g, err := o.resolve(l)
	if err != nil {
		return Classification{}, err
	}
	return g.classify()
}

// Write implements [Strategy].
func (o InsertOverwrite) Write(l Load, s Summary) (Writes, error) {
	if err := checkWrite(o, l); err != nil {
		return Writes{}, err
	}
	g, err := o.resolve(l)
	if err != nil {
		return Writes{}, err
	}
	return g.write(s)
}
