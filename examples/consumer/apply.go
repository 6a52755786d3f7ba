package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

type event struct {
	Table, Op string
	LSN       int64
	Row       map[string]any
}

// large has the columns that an update leaves out if they have not changed.
var large = map[string][]string{"notes": {"body"}}

// apply loads some messages into their tables.
func apply(ctx context.Context, runner *incremental.Runner, tx *sql.Tx, messages []string) error {
	tables := map[string][]map[string]any{}
	for _, message := range messages {
		var e event
		decoder := json.NewDecoder(strings.NewReader(message))
		decoder.UseNumber()
		if err := decoder.Decode(&e); err != nil {
			return err
		}
		row := map[string]any{"_lsn": e.LSN, "_op": e.Op}
		maps.Copy(row, e.Row)
		tables[e.Table] = append(tables[e.Table], row)
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		report, err := runner.RunTx(ctx, tx, incremental.Model{
			Target: incremental.Table{Name: name}, Source: incremental.Slice(tables[name]),
			Omit: []string{"_op"}, OnSchemaChange: incremental.AppendNewColumns,
			Strategy: strategy.Merge{
				Key: []string{"id"}, Revision: revision.Greatest("_lsn"), Partial: revision.Partial{Columns: large[name]},
				Tombstone: revision.Tombstone{Column: "_op", Value: "d"}, Truncate: revision.Tombstone{Column: "_op", Value: "t"},
			},
		})
		if err != nil {
			return err
		}
		fmt.Printf("  %s: %v\n", name, report.Counts)
	}
	return nil
}
