package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/incremental/incremental/watermark"
)

// Settled selects the deliveries that have stopped growing: those whose number of
// rows is new, and is the same as the run before saw. A first run reads everything.
type Settled struct {
	// Column names a delivery, such as a file that is copied in row by row.
	Column string
}

// delivery is what Settled remembers of one delivery between runs.
type delivery struct {
	Seen   int64 `json:"seen"`   // its rows at the last run
	Loaded int64 `json:"loaded"` // its rows when it was last loaded
}

// Spec implements [watermark.Selector].
func (s Settled) Spec() (watermark.Spec, error) {
	spec := watermark.Spec{Name: "Settled", Field: "Column", Columns: []string{s.Column}}
	if s.Column == "" {
		return spec, errors.New("Settled.Column: name the column that tells deliveries apart")
	}
	return spec, nil
}

// Probes implements [watermark.Selector]. It asks for the size of each delivery.
func (s Settled) Probes(watermark.Run) []watermark.Probe {
	return []watermark.Probe{{Group: []string{s.Column}, Count: true}}
}

// Select implements [watermark.Selector].
func (s Settled) Select(run watermark.Run, answers [][]watermark.Partition) ([]watermark.Selection, error) {
	if run.Window != nil {
		return nil, errors.New("a window cannot bound Settled, which chooses its deliveries by itself")
	}
	var before map[string]delivery
	if state := run.Progress.State; state != nil {
		if err := json.Unmarshal(state, &before); err != nil {
			return nil, fmt.Errorf("the state of Settled is damaged; reset the mark: %w", err)
		}
	}

	due, after := watermark.Selection{Columns: []string{s.Column}, Declared: true}, map[string]delivery{}
	for _, found := range answers[0] {
		name := found.Values[0].String()
		d := before[name]
		if run.Fresh || found.Rows == d.Seen && found.Rows != d.Loaded {
			due.Partitions, d.Loaded = append(due.Partitions, found), found.Rows
		}
		d.Seen = found.Rows
		after[name] = d
	}
	if run.Fresh {
		due = watermark.Selection{}
	}

	var err error
	due.State, err = json.Marshal(after) // for Advance
	return []watermark.Selection{due}, err
}

// Advance implements [watermark.Selector]. What it returns commits with the rows.
func (Settled) Advance(_ watermark.Run, loaded watermark.Selection, _ watermark.Outcome) watermark.Progress {
	return watermark.Progress{State: loaded.State}
}
