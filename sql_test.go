package incremental_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// TestSQLIsAsRecorded compares each strategy's SQL, in each dialect and mode, with
// its file in testdata/sql. Run it with -update to rewrite them, and read the diff.
func TestSQLIsAsRecorded(t *testing.T) {
	id, day, byRev := []string{"id"}, []string{"day"}, watermark.HighWater{Column: "rev"}
	rev, since := revision.Greatest("rev"), watermark.Range{From: watermark.Int(7)}
	secondDay := watermark.Range{From: watermark.Date(2026, time.March, 2), To: watermark.Date(2026, time.March, 3)}
	loads := []struct {
		name     string
		strategy strategy.Strategy
		selector watermark.Selector
		read     watermark.Range // by an incremental run
	}{
		{"append", strategy.Append{}, byRev, since},
		{"append_by_key", strategy.Append{Key: id}, byRev, since},
		{"merge", strategy.Merge{Key: id, Revision: rev, Tombstone: revision.Tombstone{Column: "op", Value: "D"}}, byRev, since},
		{"merge_soft_deletes", strategy.Merge{Key: id, Revision: rev, Tombstone: revision.Tombstone{Column: "op", Value: "D", Flag: "gone"}, DeleteMissing: true}, nil, watermark.Range{}},
		{"merge_stream", strategy.Merge{
			Key: id, Revision: rev, Partial: revision.Partial{Columns: day},
			Tombstone: revision.Tombstone{Column: "op", Value: "D"}, Truncate: revision.Tombstone{Column: "op", Value: "T"},
		}, byRev, since},
		{"deleteinsert_by_key", strategy.DeleteInsert{Key: id}, byRev, since},
		{"deleteinsert_by_group", strategy.DeleteInsert{Group: day}, nil, watermark.Range{}},
		{"insertoverwrite", strategy.InsertOverwrite{Partition: day}, nil, secondDay},
		{"timeinterval", strategy.TimeInterval{Column: "day"}, nil, secondDay},
		{"truncateinsert", strategy.TruncateInsert{}, nil, watermark.Range{}},
		{"createreplace", strategy.CreateReplace{}, nil, watermark.Range{}},
		{"scd2", strategy.SCD2{Key: id, Time: "rev"}, byRev, since},
		{"scd2_snapshots", strategy.SCD2{Key: id, Time: "rev", CloseMissing: true}, nil, watermark.Range{}},
		{"scd2_corrected", strategy.SCD2{Key: id, Time: "day", CloseByClock: true, OnTie: revision.TakeIncoming}, nil, watermark.Range{}},
	}
	for _, d := range []dialect.Dialect{
		dialect.SQLite(), dialect.Postgres(), dialect.DuckDB(), dialect.MySQL(), dialect.Trino(),
		dialect.Snowflake(), dialect.BigQuery(), dialect.Redshift(), dialect.Databricks(),
	} {
		q, target := dialect.For(d), incremental.Table{Schema: "mart", Name: "loans"}
		column := func(name string, class dialect.Class) dialect.Column {
			return q.Column(name, dialect.Type{Class: class})
		}
		columns := dialect.Columns{column("id", dialect.Integer), column("day", dialect.Date), column("rev", dialect.Integer), column("op", dialect.Text)}
		for _, load := range loads {
			t.Run(q.Name+"/"+load.name, func(t *testing.T) {
				m := incremental.Model{
					Target: target, Source: incremental.Query("SELECT * FROM " + q.Table(target.Named("changes"))),
					Select: load.selector, Strategy: load.strategy, Refresh: incremental.RefreshAllowed,
				}
				var scripts []string
				for _, in := range []incremental.Inputs{{Range: load.read}, {Mode: incremental.ModeInitial}, {Mode: incremental.ModeFullRefresh}} {
					in.Columns, in.Now = columns, time.Date(2026, time.March, 9, 0, 0, 0, 0, time.UTC)
					plan, err := incremental.Compile(d, m, in)
					if err != nil {
						t.Fatal(err)
					}
					scripts = append(scripts, plan.String())
				}
				compareWithFile(t, fmt.Sprintf("testdata/sql/%s/%s.sql", strings.ToLower(q.Name), load.name), strings.Join(scripts, "\n\n"))
			})
		}
	}
}

func compareWithFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; run with -update, and read the change (-file +now):\n%s", path, diff)
	}
}
