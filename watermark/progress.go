package watermark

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

// later returns the greater mark. The database orders text, and a run reads
// from the old mark up, so for text the one just seen is the greater.
func later(mark, seen Value) Value {
	if seen.kind == KindText || seen.Compare(mark) > 0 {
		return seen
	}
	return mark
}
