package watermark

import (
	"cmp"
	"maps"
	"slices"

	"github.com/incremental/incremental/internal/fault"
)

const (
	maxPartitions = 100_000 // in the source
	defaultBatch  = 1000
)

// Partitions selects the source partitions (dates, regions, ingestion batches)
// that have not been loaded, in whatever order they appear. Each run groups the
// source by Columns to find them. A source may have up to 100,000.
//
// A partition that leaves the source stays in the target, and is loaded again if
// it comes back. A window bounds the first column, and restates the partitions in it.
type Partitions struct {
	// Columns are the source columns whose values make a partition.
	Columns []string

	// Version names a column whose greatest value changes when a partition does.
	// Such a partition is loaded again. So is one whose version is a time after the clock.
	Version string

	// Count loads a partition again when its number of rows changes. With
	// neither Version nor Count, each partition is loaded once.
	Count bool

	// Batch is the most partitions that commit together. If zero, it is 1,000.
	// A first run and a full refresh are always one commit.
	Batch int
}

// Spec implements [Selector].
func (p Partitions) Spec() (Spec, error) {
	var problems fault.List
	problems.If(len(p.Columns) == 0, "Partitions.Columns", "name the columns that make a partition")
	problems.Names("Partitions.Columns", p.Columns)
	problems.If(p.Batch < 0 || p.Batch > maxGroups, "Partitions.Batch", "must be from 0 to %d", maxGroups)
	return Spec{Name: "Partitions", Field: "Columns", Columns: slices.Clone(p.Columns)}, problems.Err()
}

// Probes implements [Selector].
func (p Partitions) Probes(run Run) []Probe {
	if run.Window != nil {
		return nil
	}
	return []Probe{{Group: p.Columns, Max: p.Version, Count: p.Count, Limit: maxPartitions}}
}

// Select implements [Selector].
func (p Partitions) Select(run Run, answers [][]Partition) ([]Selection, error) {
	if _, err := p.Spec(); err != nil {
		return nil, err
	}
	if run.Window != nil {
		return run.window(p.Columns[0]), nil
	}
	found := slices.Concat(answers...)
	if len(found) > maxPartitions {
		return nil, fault.New(fault.ErrModel, "Partitions.Columns: the source has more than %d partitions; use coarser columns, HighWater or Intervals", maxPartitions)
	}
	slices.SortFunc(found, func(a, b Partition) int { return slices.CompareFunc(a.Values, b.Values, Value.Compare) })
	future := map[string]bool{}
	for i, now := range found {
		// It would hide every change until then, so it is not remembered.
		if ahead := now.Max.kind.temporal() && now.Max.time.After(run.Now) || now.Max == Text("infinity"); ahead && !run.Now.IsZero() {
			found[i].Max, future[now.key()] = Value{}, true
		}
	}
	if run.Fresh {
		// With no Columns every row is read, and Partitions is only for Advance.
		return []Selection{{Partitions: found}}, nil
	}

	loaded := make(map[string]Partition, len(run.Progress.Partitions))
	for _, old := range run.Progress.Partitions {
		loaded[old.key()] = old
	}
	due := slices.DeleteFunc(found, func(now Partition) bool {
		old, ok := loaded[now.key()]
		delete(loaded, now.key())
		return ok && !future[now.key()] && (p.Version == "" || old.Max.Compare(now.Max) == 0) && (!p.Count || old.Rows == now.Rows)
	})
	size := cmp.Or(p.Batch, defaultBatch)
	if run.Atomic {
		size = maxPartitions
	}
	selections := inBatches(p.Columns, due, size)
	selections[0].Gone = slices.Collect(maps.Values(loaded))
	return selections, nil
}

// inBatches returns the selections of some partitions. There is at least one.
func inBatches(columns []string, partitions []Partition, size int) (selections []Selection) {
	for batch := range slices.Chunk(partitions, size) {
		selections = append(selections, Selection{Columns: columns, Partitions: batch, Declared: true})
	}
	if len(selections) == 0 {
		return []Selection{{Columns: columns, Declared: true}}
	}
	return selections
}

// Advance implements [Selector].
func (Partitions) Advance(run Run, s Selection, _ Outcome) Progress {
	outdated := map[string]bool{}
	for _, p := range slices.Concat(s.Partitions, s.Gone) {
		outdated[p.key()] = true
	}
	kept := slices.DeleteFunc(slices.Clone(run.Progress.Partitions), func(p Partition) bool { return outdated[p.key()] })
	return Progress{Partitions: append(kept, s.Partitions...)}
}
