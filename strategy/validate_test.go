package strategy_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

var (
	id, day, unknown = []string{"id"}, []string{"day"}, []string{"unknown"}

	byRev   = revision.Greatest("rev")
	deleted = revision.Tombstone{Column: "op", Value: "D"}
	march   = watermark.Range{From: watermark.Date(2026, time.March, 1), To: watermark.Date(2026, time.April, 1)}
)

// valid has a strategy for each path through the package.
var valid = []strategy.Strategy{
	strategy.Append{},
	strategy.Append{Key: id},
	strategy.CreateReplace{},
	strategy.DeleteInsert{Key: id},
	strategy.DeleteInsert{Group: day},
	strategy.InsertOverwrite{Partition: day, Grain: watermark.Month},
	strategy.Merge{Key: id, Revision: byRev, Set: map[string]string{"op": "t.op"}, Filter: "t.id > 0"},
	strategy.Merge{Key: id, Revision: byRev, Tombstone: revision.Tombstone{Column: "op", Flag: "gone"}, DeleteMissing: true},
	strategy.SCD2{Key: id},
	strategy.SCD2{Key: id, Time: "day", CloseMissing: true, Tombstone: deleted},
	strategy.TimeInterval{Column: "day"},
	strategy.TruncateInsert{},
}

// call is the arguments of a strategy's methods.
type call struct {
	strategy.Load
	summary strategy.Summary
}

func validCall(d dialect.Dialect) call {
	q := dialect.For(d)
	column := func(name string, class dialect.Class) dialect.Column {
		return q.Column(name, dialect.Type{Class: class})
	}
	columns := dialect.Columns{column("id", dialect.Integer), column("day", dialect.Date), column("rev", dialect.Integer), column("op", dialect.Text)}
	table := func(name string) dialect.Target {
		return dialect.Target{Table: dialect.Table{Name: name}, Columns: columns}
	}
	return call{
		Load: strategy.Load{
			SQL: q, Target: table("target"), Batch: "batch", Columns: columns, Stored: columns, Rereads: true,
			Sides: map[string]dialect.Target{strategy.Tombstones: table("tombstones"), "observations": table("observations"), "snapshots": table("snapshots")},
			Work:  dialect.Table{Name: "work"}, Now: march.To.Time(),
		},
		summary: strategy.Summary{Verdicts: "verdicts"},
	}
}

// errorsOf calls each method that takes a load, and returns its error by its name.
// A panic fails the test.
func errorsOf(t *testing.T, s strategy.Strategy, c call) map[string]error {
	t.Helper()
	defer func() {
		if r := recover(); r != nil {
			t.Errorf("%s: %#v panics: %v", c.SQL.Name, s, r)
		}
	}()
	_, storage := s.Storage(c.Load)
	_, classify := s.Classify(c.Load)
	_, write := s.Write(c.Load, c.summary)
	return map[string]error{"Storage": storage, "Classify": classify, "Write": write}
}

// eachDialect runs a test on dialects that take different paths.
func eachDialect(t *testing.T, test func(*testing.T, call)) {
	for _, d := range []dialect.Dialect{dialect.SQLite(), dialect.Postgres(), dialect.Trino(), dialect.Redshift(), nil} {
		t.Run(dialect.For(d).Name, func(t *testing.T) { test(t, validCall(d)) })
	}
}

func wantModelErrors(t *testing.T, s strategy.Strategy, c call, text string) {
	t.Helper()
	for method, err := range errorsOf(t, s, c) {
		if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), text) {
			t.Errorf("%#v: %s gives %v, want an ErrModel about %s", s, method, err, text)
		}
	}
}

func TestValidStrategiesGiveNoError(t *testing.T) {
	eachDialect(t, func(t *testing.T, c call) {
		for _, s := range valid {
			for method, err := range errorsOf(t, s, c) {
				if err != nil {
					t.Errorf("%#v: %s: %v", s, method, err)
				}
			}
		}
	})
}

func TestUnknownColumnIsAnErrorOfEveryMethod(t *testing.T) {
	eachDialect(t, func(t *testing.T, c call) {
		for field, s := range map[string]strategy.Strategy{
			"Append.Key":                strategy.Append{Key: unknown},
			"DeleteInsert.Key":          strategy.DeleteInsert{Key: unknown},
			"DeleteInsert.Group":        strategy.DeleteInsert{Group: unknown},
			"InsertOverwrite.Partition": strategy.InsertOverwrite{Partition: unknown, Grain: watermark.Day},
			"Merge.Key":                 strategy.Merge{Key: unknown},
			"Merge.Revision":            strategy.Merge{Key: id, Revision: revision.Greatest("unknown"), Tombstone: deleted},
			"Merge.Tombstone.Column":    strategy.Merge{Key: id, Revision: byRev, Tombstone: revision.Tombstone{Column: "unknown", Flag: "gone"}},
			"Merge.Update":              strategy.Merge{Key: id, Update: unknown},
			"Merge.Preserve":            strategy.Merge{Key: id, Preserve: unknown},
			"Merge.Set":                 strategy.Merge{Key: id, Revision: byRev, Set: map[string]string{"unknown": "1"}},
			"SCD2.Key":                  strategy.SCD2{Key: unknown},
			"SCD2.Time":                 strategy.SCD2{Key: id, Time: "unknown", CloseMissing: true},
			"SCD2.Compare":              strategy.SCD2{Key: id, Compare: unknown},
			"SCD2.Tombstone.Column":     strategy.SCD2{Key: id, Tombstone: revision.Tombstone{Column: "unknown"}},
		} {
			wantModelErrors(t, s, c, field+`: "unknown"`)
		}
	})
}

func TestInvalidStrategyIsAnErrorOfEveryMethod(t *testing.T) {
	eachDialect(t, func(t *testing.T, c call) {
		for _, s := range []strategy.Strategy{
			strategy.Append{NullSafe: true},
			strategy.Append{Key: []string{""}},
			strategy.DeleteInsert{},
			strategy.DeleteInsert{Key: id, Group: day},
			strategy.InsertOverwrite{Grain: watermark.Day},
			strategy.InsertOverwrite{Partition: day, Grain: 99},
			strategy.InsertOverwrite{Partition: day, Values: [][]watermark.Value{{}}},
			strategy.Merge{},
			strategy.Merge{Key: id, Revision: revision.Greatest()},
			strategy.Merge{Key: id, Revision: byRev.OnTie(99)},
			strategy.Merge{Key: id, Tombstone: revision.Tombstone{Column: "rev", Value: 1.5}},
			strategy.Merge{Key: id, Set: map[string]string{"op": "s.op"}},
			strategy.SCD2{},
			strategy.SCD2{Key: id, ByTime: true},
			strategy.SCD2{Key: id, OnTie: 9},
			strategy.SCD2{Key: id, CloseByClock: true},
			strategy.SCD2{Key: id, Time: "day", CloseByClock: true, CloseMissing: true},
		} {
			_, err := s.Spec()
			if err == nil {
				t.Fatalf("%#v is valid", s)
			}
			wantModelErrors(t, s, c, err.Error())
		}
	})
}

// A strategy of the user's may embed a TimeInterval for the methods that ignore Column.
func TestTimeIntervalNeedsItsColumnOnlyForStorage(t *testing.T) {
	for _, s := range []strategy.TimeInterval{{}, {Column: "unknown"}} {
		for method, err := range errorsOf(t, s, validCall(dialect.SQLite())) {
			if errors.Is(err, incremental.ErrModel) != (method == "Storage") {
				t.Errorf("%#v: %s gives %v", s, method, err)
			}
		}
	}
}

func TestLoadWithNoColumnsIsAnErrorOfTheMethodThatReadsThem(t *testing.T) {
	eachDialect(t, func(t *testing.T, c call) {
		noBatch, noneStored := c, c
		noBatch.Columns, noneStored.Stored = nil, nil
		for _, s := range valid {
			errorsOf(t, s, call{})
			for field, err := range map[string]error{"Load.Columns": errorsOf(t, s, noBatch)["Classify"], "Load.Stored": errorsOf(t, s, noneStored)["Write"]} {
				if !errors.Is(err, incremental.ErrModel) || !strings.Contains(err.Error(), field) {
					t.Errorf("%#v gives %v, want an ErrModel about %s", s, err, field)
				}
			}
		}
	})
}

func TestMethodsNeedNoMoreOfALoadThanTheyRead(t *testing.T) {
	c := validCall(dialect.SQLite())
	toClassify, toWrite := strategy.Load{SQL: c.SQL, Batch: c.Batch, Columns: c.Columns}, strategy.Load{SQL: c.SQL, Target: c.Target, Stored: c.Stored}
	for _, s := range []strategy.Strategy{strategy.Append{}, strategy.TruncateInsert{}, strategy.CreateReplace{}} {
		_, storage := s.Storage(strategy.Load{})
		_, classify := s.Classify(toClassify)
		_, write := s.Write(toWrite, c.summary)
		if err := errors.Join(storage, classify, write); err != nil {
			t.Errorf("%#v: %v", s, err)
		}
	}
}

// Each fault is an error of a method that depends on it, and makes no method of any
// strategy panic.
func TestBadLoadOrSummaryIsAnError(t *testing.T) {
	var (
		merge    = strategy.Merge{Key: id, Revision: byRev, Tombstone: deleted, DeleteMissing: true}
		monthly  = strategy.InsertOverwrite{Partition: day, Grain: watermark.Month}
		interval = strategy.TimeInterval{Column: "day"}
	)
	selecting := func(s watermark.Selection) func(*call) { return func(c *call) { c.Selection = s } }
	for _, test := range []struct {
		name     string
		spoil    func(*call)
		strategy strategy.Strategy
		method   string
	}{
		{"no batch", func(c *call) { c.Batch = "" }, strategy.TruncateInsert{}, "Classify"},
		{"no target", func(c *call) { c.Target = dialect.Target{} }, merge, "Write"},
		{"an omitted key", func(c *call) { c.Stored = c.Stored[1:] }, merge, "Storage"},
		{"no tombstones to read", func(c *call) { c.Sides = nil }, merge, "Classify"},
		{"no tombstones to write", func(c *call) { c.Sides, c.Fresh = nil, true }, merge, "Write"},
		{"no observations", func(c *call) { c.Sides = nil }, strategy.SCD2{Key: id, Time: "day"}, "Classify"},
		{"no verdicts to append", func(c *call) { c.summary.Verdicts = "" }, strategy.Append{}, "Write"},
		{"no verdicts to swap in", func(c *call) { c.summary.Verdicts = "" }, strategy.CreateReplace{}, "Write"},
		{"no verdicts of groups", func(c *call) { c.summary.Verdicts = "" }, monthly, "Write"},
		{"a group with no values", func(c *call) { c.summary.Groups = []watermark.Partition{{}} }, monthly, "Write"},
		{"ranges of no column", selecting(watermark.Selection{Ranges: watermark.Ranges{march}, Declared: true}), interval, "Write"},
		{"ranges of an unknown column", selecting(watermark.Selection{Columns: unknown, Ranges: watermark.Ranges{march}}), merge, "Classify"},
		{"a partition with no values", selecting(watermark.Selection{Columns: day, Partitions: []watermark.Partition{{}}, Declared: true}), monthly, "Write"},
	} {
		t.Run(test.name, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, c call) {
				test.spoil(&c)
				if errorsOf(t, test.strategy, c)[test.method] == nil {
					t.Errorf("%T.%s gives no error", test.strategy, test.method)
				}
				for _, s := range valid {
					errorsOf(t, s, c)
				}
			})
		})
	}
}
