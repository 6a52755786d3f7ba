// Package state keeps each model's progress and history, in tables beside its
// target. What it writes is the stored format, described in docs/format.md.
package state

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// The versions of the stored tables.
const (
	Format = 1

	// laterFormat is that of rows which a version that knows no followers, truncates or
	// partial updates would damage.
	laterFormat = 2
)

const (
	stateTable   = "_incremental_state"
	historyTable = "_incremental_runs"
)

// State is one model's row.
type State struct {
	Version int64 // counts commits; 0 if there is no row
	HasRows bool  // the last run left rows in the target
	Document

	Log    Log  // of the target
	Logged bool // the log has all that the model's commits have changed
}

// Loaded reports whether a run has loaded the target.
func (s State) Loaded() bool { return len(s.Columns) > 0 }

// Document is the part of the state that is stored as JSON.
type Document struct {
	Progress watermark.Progress `json:"progress,omitzero"`

	// Columns are those that the last run loaded, in the source's types. There
	// are none until a run has loaded.
	Columns dialect.Columns `json:"columns,omitempty"`

	// Unfilled gives, for each column added later, the history that still lacks it.
	Unfilled map[string]watermark.Ranges `json:"unfilled,omitempty"`

	// Key, Order and Selector say what the stored rows, tombstones and marks mean.
	Key      string `json:"key,omitempty"`
	Order    string `json:"order,omitempty"`
	Selector string `json:"selector,omitempty"`

	Protected bool `json:"protected,omitempty"` // the rows are a history

	Stream bool `json:"stream,omitempty"` // the strategy remembers truncates or partial updates

	// Refresh is the model's refresh policy, unless that is the default.
	Refresh string `json:"refresh,omitempty"`

	// Maintained names the target's columns that the strategy fills by itself.
	Maintained []string `json:"maintained,omitempty"`

	Definition string    `json:"definition,omitempty"` // a digest of the source
	Arguments  string    `json:"arguments,omitempty"`  // a digest of its arguments
	Redefined  time.Time `json:"redefined,omitzero"`   // when it changed with no refresh

	Tables    Tables    `json:"tables,omitzero"`
	Following Following `json:"following,omitzero"`

	Runs   int64     `json:"runs,omitempty"` // that have finished
	Recent []Figures `json:"recent,omitempty"`
	Paging *Paging   `json:"paging,omitempty"`
}

// format returns the least format that can hold the document.
func (d Document) format() int64 {
	if d.Following.Definition != "" || d.Stream {
		return laterFormat
	}
	return Format
}

// Tables has the engine's ids of a target and of the state's own table. An id is "" if it
// is not known.
type Tables struct {
	Target string `json:"target,omitempty"`
	State  string `json:"state,omitempty"`
}

// Replaced reports whether another table has taken the target's name since t was
// stored. If the state's table is another too, both were restored or copied together.
func (t Tables) Replaced(now Tables) bool {
	return t.Target != "" && now.Target != "" && t.Target != now.Target && t.State == now.State
}

// Figures are the size of one run.
type Figures struct {
	Duration   time.Duration `json:"duration"`
	Candidates int64         `json:"candidates"`
}

// Store reads and writes the state of one model.
type Store struct {
	s            *commit.Session
	q            hostsql.SQL
	of           dialect.Table // the target
	model, scope string
	exists       bool
	tableID      string

	identityRequired bool // and Create has not yet seen to it
}

// Open finds the state tables of the session's target. It creates nothing.
func Open(ctx context.Context, s *commit.Session, model, scope string) (*Store, error) {
	st := &Store{s: s, q: s.Conn.SQL, of: s.Target, model: model, scope: scope}
	// The state table is created last, so it stands for both.
	table, err := catalog.Table(ctx, s.Conn, "find state", s.Target.Named(stateTable))
	st.exists, st.tableID, st.identityRequired = len(table.Columns) > 0, table.ID, table.IdentityRequired
	return st, err
}

// TableID returns the engine's id of the state's table, as Open found it.
func (st *Store) TableID() string { return st.tableID }

// NoteTables stores a claimed document again, if the tables' ids have changed since. It
// is for a commit that has created or altered a table, and needs a transaction.
func (st *Store) NoteTables(ctx context.Context, claimed Document) error {
	target, err := catalog.Table(ctx, st.s.Conn, "progress", st.of)
	if err != nil || target.ID == "" {
		return err
	}
	own, err := catalog.Table(ctx, st.s.Conn, "progress", st.of.Named(stateTable))
	now := Tables{Target: target.ID, State: own.ID}
	if err != nil || now == claimed.Tables {
		return err
	}
	claimed.Tables = now
	document, err := json.Marshal(claimed)
	if err != nil {
		return err
	}
	return st.s.Conn.Exec(ctx, "progress", st.sql(stateTable, `UPDATE %[1]s SET "document" = %[3]s WHERE "id" = %[2]s`, st.q.String(string(document))))
}

func (st *Store) target() string { return commit.Key(st.q, st.of) }

// ID identifies the model's rows in every table that it shares with others.
func (st *Store) ID() string { return digest.Of(st.target(), st.scope) + digest.Of(st.model) }

func (st *Store) table(name string) string { return st.q.Table(st.of.Named(name)) }

// sql fills in a statement. In format, "name" is an identifier, and %[1]s and
// %[2]s are the table and the model's id.
func (st *Store) sql(table, format string, args ...any) string {
	parts := strings.Split(format, `"`)
	for i := 1; i < len(parts); i += 2 {
		parts[i] = st.q.Quote(parts[i])
	}
	return fmt.Sprintf(strings.Join(parts, ""), append([]any{st.table(table), st.q.String(st.ID())}, args...)...)
}

// Create makes the state tables if they do not exist, and else readies them for writing.
func (st *Store) Create(ctx context.Context) error {
	if st.exists {
		return st.identify(ctx)
	}
	q := st.q
	var statements []string
	if q.Traits.DDL == dialect.DDLRollsBack {
		// First runs of different targets would race.
		statements = q.Lock(st.of.Named(stateTable))
	}
	text, integer := q.Column("", dialect.Type{Class: dialect.Text}), q.Column("", dialect.Type{Class: dialect.Integer})
	create := func(name string, indexed int, columns ...dialect.Column) {
		statements = append(statements, q.Create(dialect.Create{
			Table: st.of.Named(name), Columns: columns, IfNotExists: true, Identified: true,
			Indexes: []dialect.Index{{Name: name + "_id", Columns: columns[:indexed], Unique: name == stateTable}},
		})...)
	}
	create(historyTable, 2, text.Named("id"), integer.Named("position"), text.Named("run_id"), integer.Named("failed"), text.Named("report"))
	create(stateTable, 1, text.Named("id"), text.Named("target"), text.Named("model"), text.Named("scope"),
		integer.Named("format"), integer.Named("version"), text.Named("token"), integer.Named("has_rows"), text.Named("document"))
	steps := strategy.Steps("create state", statements...)
	if q.Traits.DDL == dialect.DDLRollsBack {
		// A rival may have created them while this run waited, and be using them:
		// creating an index, even one that exists, would wait for its commit.
		locks := len(q.Lock(st.of))
		if err := st.s.Conn.Run(ctx, steps[:locks]...); err != nil {
			return err
		}
		again, err := Open(ctx, st.s, st.model, st.scope)
		if steps = steps[locks:]; err != nil || again.exists {
			st.exists = again.exists
			return err
		}
	}
	err := st.s.Define(ctx, steps...)
	// With no lock, a run can lose the race for each table in turn, and then finds it there.
	for races := len(steps); races > 0 && err != nil && q.Traits.DDL == dialect.DDLAlwaysCommits && ctx.Err() == nil; races-- {
		err = st.s.Define(ctx, steps...)
	}
	st.exists = err == nil
	return err
}

// NoteRows returns the step that sets HasRows if a query has a row.
func (st *Store) NoteRows(query string) strategy.Step {
	return strategy.Step{Name: "progress", SQL: st.sql(stateTable, `UPDATE %s SET "has_rows" = 1 WHERE "id" = %s AND EXISTS (%s)`, query)}
}

// Side returns the table that is kept for a role, by one model or, if model is "",
// by all. All scopes share it.
func Side(q hostsql.SQL, target dialect.Table, model, role string) dialect.Table {
	key := commit.Key(q, target)
	return target.Named(digest.Fit(q.Traits.MaxName, "_incremental_"+role+"_"+strings.ToLower(key), "_"+digest.Of(key, model)[:8]))
}
