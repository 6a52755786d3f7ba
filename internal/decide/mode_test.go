package decide_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/schema"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// situation is all that a decision depends on.
type situation struct {
	decide.Model
	decide.Request
	decide.Facts
}

var (
	id    = dialect.Column{Name: "id", Type: "bigint"}
	value = dialect.Column{Name: "value", Type: "text"}
)

// situationWith returns that of a merge whose target has been loaded, after some changes.
func situationWith(t *testing.T, changes ...func(*situation)) situation {
	t.Helper()
	columns := dialect.Columns{id, value}
	s := situation{
		Model: decide.Model{SQL: hostsql.For(dialect.Postgres()), Strategy: strategy.Merge{Key: []string{"id"}}},
		Facts: decide.Facts{Target: dialect.Target{Table: dialect.Table{Name: "t"}, Columns: columns}, Occupied: true, Source: columns},
	}
	s.State.Columns, s.State.HasRows = columns, true
	for _, change := range changes {
		change(&s)
	}
	var err error
	if s.Spec, err = s.Strategy.Spec(); err != nil {
		t.Fatal(err)
	}
	return s
}

func noTable(s *situation)    { s.Target.Columns, s.Occupied = nil, false }
func noRows(s *situation)     { s.Occupied = false }
func noState(s *situation)    { s.State.Columns, s.State.HasRows = nil, false }
func leftEmpty(s *situation)  { s.Occupied, s.State.HasRows = false, false }
func markSet(s *situation)    { s.State.Progress.Mark = watermark.Int(7) }
func markReset(s *situation)  { s.State.Selector = "HighWater on id" }
func replaced(s *situation)   { s.Replaced = true }
func wasEmpty(s *situation)   { s.WasEmpty = true }
func shared(s *situation)     { s.Others = []state.Other{{Name: "other"}} }
func refresh(s *situation)    { s.Refresh = true }
func window(s *situation)     { s.Window = true }
func continues(s *situation)  { s.Continues = true }
func rebuilds(s *situation)   { s.RebuildOnChange = true }
func newColumn(s *situation)  { s.Source = s.Source.With(value.Named("more")) }
func lostColumn(s *situation) { s.Source = dialect.Columns{id} }

func namedPartitions(s *situation) {
	s.Strategy = strategy.InsertOverwrite{Partition: []string{"id"}, Values: [][]watermark.Value{{watermark.Int(1)}}}
}

type changes = []func(*situation)

func TestModeFollowsFromTheFacts(t *testing.T) {
	for _, c := range []struct {
		name         string
		changes      changes
		mode, reason string
		adopt        bool
	}{
		{"loaded", nil, decide.Incremental, "has been loaded before", false},
		{"loaded, with no rows", changes{leftEmpty}, decide.Incremental, "has been loaded before", false},
		{"loaded and shared", changes{shared}, decide.Incremental, "has been loaded before", false},
		{"a window", changes{window}, decide.Incremental, "a window", false},

		{"no table", changes{noTable, noState}, decide.Initial, "does not exist", false},
		{"no table to refresh", changes{noTable, noState, refresh}, decide.Initial, "does not exist", false},
		{"dropped", changes{noTable}, decide.Initial, "was dropped", false},
		{"dropped between two commits", changes{noTable, continues}, decide.Initial, "was dropped", false},
		{"emptied", changes{noRows}, decide.Initial, "was emptied", false},
		{"emptied, with a window", changes{noRows, window}, decide.Initial, "was emptied", false},
		{"made by hand", changes{noRows, noState}, decide.Initial, "is empty", false},

		{"rows and no state", changes{noState}, decide.Incremental, "so it is adopted", true},
		{"rows and no state, with a window", changes{noState, window}, decide.Incremental, "so it is adopted", true},
		{"rows and a mark", changes{noState, markSet}, decide.Incremental, "where its mark was set", false},
		{"rows and a mark that was reset", changes{noState, markReset}, decide.Incremental, "where its mark was set", false},
		{"another model's rows", changes{noState, shared}, decide.Incremental, "is shared", false},

		{"replaced", changes{replaced}, decide.Incremental, "was replaced", false},
		{"replaced by an empty table", changes{replaced, noRows}, decide.Initial, "was emptied", false},
		{"filled by another writer", changes{noState, wasEmpty}, decide.Incremental, "another writer filled", false},

		{"a refresh", changes{refresh}, decide.FullRefresh, "was asked for", false},
		{"a refresh of an empty table", changes{refresh, noRows}, decide.FullRefresh, "was asked for", false},
		{"a refresh of rows with no state", changes{refresh, noState}, decide.FullRefresh, "was asked for", false},
		{"a refresh's second commit", changes{refresh, continues}, decide.Incremental, "has been loaded before", false},

		{"a new column", changes{newColumn}, decide.Incremental, "has been loaded before", false},
		{"no change to rebuild on", changes{rebuilds}, decide.Incremental, "has been loaded before", false},
		{"a change to rebuild on", changes{rebuilds, newColumn}, decide.FullRefresh, `"more" is new`, false},
		{"a change to rebuild on, and no state", changes{rebuilds, newColumn, noState}, decide.FullRefresh, `"more" is new`, false},
		{"a window cannot rebuild", changes{rebuilds, newColumn, window}, decide.Incremental, "a window", false},
		{"a later commit cannot rebuild", changes{rebuilds, newColumn, continues}, decide.Incremental, "has been loaded before", false},
		{"named partitions cannot rebuild", changes{rebuilds, newColumn, namedPartitions}, decide.Incremental, "has been loaded before", false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := situationWith(t, c.changes...)
			got := decide.Choose(s.Model, s.Request, s.Facts)
			if got.Mode != c.mode || !strings.Contains(got.Reason, c.reason) || got.Adopt != c.adopt {
				t.Errorf("got %s (%s), adopting: %t; want %s (%s), adopting: %t", got.Mode, got.Reason, got.Adopt, c.mode, c.reason, c.adopt)
			}

			// A run looks for other models only if the choice that it makes without them asks.
			alone := s.Facts
			alone.Others = nil
			if first := decide.Choose(s.Model, s.Request, alone); first.Reason != got.Reason && !first.AsksOthers() {
				t.Errorf("the choice depends on other models, and does not ask for them")
			}
		})
	}
}

func TestColumnThatAnotherModelLoadsIsKept(t *testing.T) {
	s := situationWith(t, lostColumn, func(s *situation) { s.OnChange = schema.Rules{Add: true, Drop: true} })
	if first := decide.Choose(s.Model, s.Request, s.Facts); !first.AsksOthersColumns() || !first.Columns.Drop.Has("value") {
		t.Fatalf("the choice drops %v, and asks what others need: %t", first.Columns.Drop, first.AsksOthersColumns())
	}
	s.OthersColumns = dialect.Columns{value}
	if drop := decide.Choose(s.Model, s.Request, s.Facts).Columns.Drop; len(drop) > 0 {
		t.Errorf("the choice drops %v", drop)
	}
}

func TestChoiceThatCouldLoseRowsIsRefused(t *testing.T) {
	allowed := func(s *situation) { s.RefreshAllowed = true }
	never := func(s *situation) { s.RefreshNever = true }
	fromGo := func(s *situation) { s.Transient = true }
	history := func(s *situation) { s.State.Protected = true }
	otherKey := func(s *situation) { s.State.Key = "value" }
	otherQuery := func(s *situation) { s.State.Definition = "another" }
	strict := func(s *situation) { s.StrictSource = true }
	for _, c := range []struct {
		name    string
		changes changes
		kind    error
		mention string
	}{
		{"a refresh", changes{refresh}, nil, ""},
		{"a refresh that is forbidden", changes{refresh, never}, fault.ErrProtected, "RefreshNever"},
		{"a refresh from Go", changes{refresh, fromGo}, fault.ErrProtected, "a source in Go"},
		{"a refresh of a history", changes{refresh, history}, fault.ErrProtected, "holds a history"},
		{"a refresh of a shared target", changes{refresh, shared}, fault.ErrProtected, "another model"},
		{"a refresh that is allowed", changes{refresh, fromGo, history, shared, allowed}, nil, ""},
		{"a rebuild that is forbidden", changes{rebuilds, newColumn, never}, fault.ErrProtected, "the schema policy rebuilds"},
		{"a first run, with refreshes forbidden", changes{noTable, never}, nil, ""},

		{"a new column", changes{newColumn}, fault.ErrSchema, "set OnSchemaChange"},
		{"a merge into a history", changes{history}, fault.ErrSchema, "holds a history"},
		{"another key", changes{otherKey}, fault.ErrSchema, "the key changed from (value) to (id)"},
		{"another key, in a refresh", changes{otherKey, refresh}, nil, ""},
		{"another query", changes{otherQuery}, nil, ""},
		{"another query, strictly", changes{otherQuery, strict}, fault.ErrSchema, "StrictSource"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := situationWith(t, c.changes...)
			_, err := decide.Decide(s.Model, s.Request, s.Facts, decide.Choose(s.Model, s.Request, s.Facts))
			if !errors.Is(err, c.kind) || err != nil && !strings.Contains(err.Error(), c.mention) {
				t.Errorf("got the error %v; want %v, mentioning %q", err, c.kind, c.mention)
			}
		})
	}
}
