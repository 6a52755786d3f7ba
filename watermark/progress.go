package watermark

import "slices"

// Progress is what a selector remembers between runs. The zero Progress is
// that of a model that has never run.
type Progress struct {
	Mark       Value       `json:"mark,omitzero"`        // the greatest cursor value loaded
	Held       *Held       `json:"held,omitempty"`       // a greater mark that is not safe yet
	Done       Ranges      `json:"done,omitempty"`       // the finished intervals
	Partitions []Partition `json:"partitions,omitempty"` // the loaded partitions

	// State is for a selector from another package, which chooses its encoding. It is
	// stored as it is, and commits with the rows.
	State []byte `json:"state,omitempty"`
}

// Held is a mark that becomes safe once the given transactions have ended.
type Held struct {
	Mark    Value    `json:"mark"`
	Writers []string `json:"writers,omitempty"`
}

// holdBack returns the progress of a run that read from a mark, and may not pass a row that a
// transaction in flight has yet to commit.
func holdBack(run Run, mark Value, seen Outcome) Progress {
	if held := run.Progress.Held; held != nil {
		if slices.ContainsFunc(held.Writers, func(w string) bool { return slices.Contains(run.Writers, w) }) {
			return Progress{Mark: mark, Held: held}
		}
		// They had all ended before this run read from the old mark, so it saw their rows.
		mark = later(mark, held.Mark)
	}
	return Progress{Mark: mark, Held: &Held{Mark: seen.Max, Writers: seen.Writers}}
}

// later returns the greater mark. The database orders text, and a run reads
// from the old mark up, so for text the one just seen is the greater.
func later(mark, seen Value) Value {
	if seen.kind == KindText || seen.Compare(mark) > 0 {
		return seen
	}
	return mark
}
