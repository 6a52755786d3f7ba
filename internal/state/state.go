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
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Format is the version of the stored tables.
const Format = 1

const (
	stateTable   = "_incremental_state"
	historyTable = "_incremental_runs"
)

// State is one model's row.
type State struct {
	Version int64 // counts commits; 0 if there is no row
	HasRows bool  // the last run left rows in the target
	Document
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

	// Refresh is the model's refresh policy, unless that is the default.
	Refresh string `json:"refresh,omitempty"`

	// Maintained names the target's columns that the strategy fills by itself.
	Maintained []string `json:"maintained,omitempty"`

	Definition string    `json:"definition,omitempty"` // a digest of the source
	Redefined  time.Time `json:"redefined,omitzero"`   // when it changed with no refresh

	Tables Tables `json:"tables,omitzero"`

	Runs   int64     `json:"runs,omitempty"` // that have finished
	Recent []Figures `json:"recent,omitempty"`
	Paging *Paging   `json:"paging,omitempty"`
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
	model, scope string
	exists       bool
	tableID      string

	identityRequired bool // and Create has not yet seen to it
}

// Open finds the state tables of the session's target. It creates nothing.
func Open(ctx context.Context, s *commit.Session, model, scope string) (*Store, error) {
	st := &Store{s: s, q: s.Conn.SQL, model: model, scope: scope}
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
	target, err := catalog.Table(ctx, st.s.Conn, "progress", st.s.Target)
	if err != nil || target.ID == "" {
		return err
	}
	own, err := catalog.Table(ctx, st.s.Conn, "progress", st.s.Target.Named(stateTable))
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

func (st *Store) target() string { return commit.Key(st.q, st.s.Target) }

// ID identifies the model's rows in every table that it shares with others.
func (st *Store) ID() string { return digest.Of(st.target(), st.scope) + digest.Of(st.model) }

func (st *Store) table(name string) string { return st.q.Table(st.s.Target.Named(name)) }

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
		statements = q.Lock(st.s.Target.Named(stateTable))
	}
	text, integer := q.Column("", dialect.Type{Class: dialect.Text}), q.Column("", dialect.Type{Class: dialect.Integer})
	create := func(name string, indexed int, columns ...dialect.Column) {
		statements = append(statements, q.Create(dialect.Create{
			Table: st.s.Target.Named(name), Columns: columns, IfNotExists: true, Identified: true,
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
		locks := len(q.Lock(st.s.Target))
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

// Read returns the model's state, which is zero if it has none.
func (st *Store) Read(ctx context.Context) (State, error) {
	if !st.exists {
		return State{}, nil
	}
	type row struct {
		Format   int64  `db:"format"`
		Version  int64  `db:"version"`
		HasRows  int64  `db:"has_rows"`
		Document string `db:"document"`
	}
	rows, err := conn.Select[row](ctx, st.s.Conn, "read state",
		st.sql(stateTable, `SELECT "format", "version", "has_rows", "document" FROM %s WHERE "id" = %s ORDER BY "version" DESC`))
	if err != nil || len(rows) == 0 {
		return State{}, err
	}
	if rows[0].Format > Format {
		return State{}, fault.New(fault.ErrFormat, "the state is in format %d, and this version of the library reads up to %d; upgrade it", rows[0].Format, Format)
	}
	s := State{Version: rows[0].Version, HasRows: rows[0].HasRows == 1}
	if err := json.Unmarshal([]byte(rows[0].Document), &s.Document); err != nil {
		return State{}, fault.New(fault.ErrFormat, "the row %s of %s is damaged; delete it to adopt the target anew: %w", st.ID(), stateTable, err)
	}
	return s, nil
}

// Save commits a state, and with it writes that are no run's.
func (st *Store) Save(ctx context.Context, next State, writes ...strategy.Step) error {
	if err := st.Create(ctx); err != nil {
		return err
	}
	claim, err := st.Claim(next)
	if err != nil {
		return err
	}
	return st.s.Commit(ctx, commit.Change{Claim: claim, WriteSet: commit.WriteSet{Writes: writes}})
}

// Claim returns the claim that stores next, provided that the stored version is
// still next.Version.
func (st *Store) Claim(next State) (commit.Claim, error) {
	document, err := json.Marshal(next.Document)
	if err != nil {
		return commit.Claim{}, fault.New(fault.ErrData, "the progress cannot be stored: %w", err)
	}
	// Half is room for escaping, which an intent does twice.
	if limit := st.q.Traits.MaxStatement / 2; limit > 0 && len(document) > limit {
		return commit.Claim{}, fault.New(fault.ErrUnsupported,
			"the progress takes %d bytes, and on %s it can have %d; select fewer, coarser partitions", len(document), st.q.Name, limit)
	}
	q, hasRows := st.q, 0
	if next.HasRows {
		hasRows = 1
	}
	token := q.String(st.s.Token)
	args := []any{Format, next.Version + 1, token, hasRows, q.String(string(document))}
	claim := st.sql(stateTable, `UPDATE %[1]s
SET "format" = %[3]d, "version" = %[4]d, "token" = %[5]s, "has_rows" = %[6]d, "document" = %[7]s
WHERE "id" = %[2]s AND "version" < %[4]d`, args...)
	if next.Version == 0 {
		claim = st.sql(stateTable, `INSERT INTO %[1]s ("id", "format", "version", "token", "has_rows", "document", "target", "model", "scope")
SELECT %[2]s, %[3]d, %[4]d, %[5]s, %[6]d, %[7]s, %[8]s, %[9]s, %[10]s
FROM (SELECT COUNT(*) AS n FROM %[1]s WHERE "id" = %[2]s) AS existing
WHERE existing.n = 0`, append(args, q.String(st.target()), q.String(st.model), q.String(st.scope))...)
	}
	return commit.Claim{
		Step: strategy.Step{Name: "progress", SQL: claim},
		Won:  st.sql(stateTable, `SELECT 1 FROM %s WHERE "id" = %s AND "token" = %s`, token),
		Lost: st.sql(stateTable, `SELECT 1 FROM %s WHERE "id" = %s AND "token" <> %s`, token),
	}, nil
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
