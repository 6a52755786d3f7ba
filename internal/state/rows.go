package state

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/strategy"
)

// row is a row of the state's table, as it is read.
type row struct {
	ID       string `db:"id"`
	Format   int64  `db:"format"`
	Version  int64  `db:"version"`
	Token    string `db:"token"`
	HasRows  int64  `db:"has_rows"`
	Document string `db:"document"`
}

// rows returns the latest row that has each of two ids. One that is not there is zero.
func (st *Store) rows(ctx context.Context, first, second string) (a, b row, err error) {
	if !st.exists {
		return a, b, nil
	}
	found, err := conn.Select[row](ctx, st.s.Conn, "read state", st.sql(stateTable,
		`SELECT "id", "format", "version", "token", "has_rows", "document" FROM %[1]s WHERE "id" IN (%[3]s, %[4]s) ORDER BY "version"`,
		st.q.String(first), st.q.String(second)))
	for _, r := range found {
		if r.ID == first {
			a = r
		} else {
			b = r
		}
	}
	return a, b, err
}

func tooNew(format int64) error {
	return fault.New(fault.ErrFormat, "the state is in format %d, and has something that this version of the library does not know; upgrade it", format)
}

// Read returns the model's state, which has no version if the model has none.
func (st *Store) Read(ctx context.Context) (s State, err error) {
	own, head, err := st.rows(ctx, st.ID(), st.logID())
	if err != nil {
		return s, err
	}
	if s.Log, err = head.log(); err != nil || own.ID == "" {
		s.Logged = s.Log.Exists()
		return s, err
	}
	s.Version, s.HasRows, s.Logged = own.Version, own.HasRows == 1, strings.HasPrefix(own.Token, loggedPrefix)
	switch err := json.Unmarshal([]byte(own.Document), &s.Document); {
	case own.Format > s.format():
		return State{}, tooNew(own.Format)
	case err != nil:
		return State{}, fault.New(fault.ErrFormat, "the row %s of %s is damaged; delete it to adopt the target anew: %w", st.ID(), stateTable, err)
	}
	return s, nil
}

// Save commits a state, and with it writes that are no run's and leave the target alone.
func (st *Store) Save(ctx context.Context, next State, writes ...strategy.Step) error {
	if err := st.Create(ctx); err != nil {
		return err
	}
	claim, err := st.Claim(next, nil)
	if err != nil {
		return err
	}
	return st.s.Commit(ctx, commit.Change{Claim: claim, WriteSet: commit.WriteSet{Writes: writes}})
}

// Claim returns the claim that stores next, provided that the stored version is still
// next.Version. If a log is given, the claim stores that too, on the same condition.
func (st *Store) Claim(next State, log *Log) (commit.Claim, error) {
	document, err := json.Marshal(next.Document)
	if err != nil {
		return commit.Claim{}, fault.New(fault.ErrData, "the progress cannot be stored: %w", err)
	}
	// Half is room for escaping, which an intent does twice.
	if limit := st.q.Traits.MaxStatement / 2; limit > 0 && len(document) > limit {
		return commit.Claim{}, fault.New(fault.ErrUnsupported,
			"the progress takes %d bytes, and on %s it can have %d; select fewer, coarser partitions", len(document), st.q.Name, limit)
	}
	own := row{ID: st.ID(), Format: next.format(), Version: next.Version, Token: st.s.Token, Document: string(document)}
	if next.HasRows {
		own.HasRows = 1
	}
	if next.Logged {
		own.Token = loggedPrefix + own.Token
	}
	claim := st.claim(own, st.target(), st.model, st.scope)
	if log == nil {
		return claim, nil
	}
	head, err := st.claimLog(*log)
	claim.Steps, claim.Lost = append(head.Steps, claim.Steps...), claim.Lost+"\nUNION ALL\n"+head.Lost
	return claim, err
}

// claim returns the claim that stores a row as the version after its own.
func (st *Store) claim(r row, target, model, scope string) commit.Claim {
	q, id, token := st.q, st.q.String(r.ID), st.q.String(r.Token)
	statement := st.sql(stateTable, `UPDATE %[1]s
SET "format" = %[4]d, "version" = %[5]d, "token" = %[6]s, "has_rows" = %[7]d, "document" = %[8]s
WHERE "id" = %[3]s AND "version" < %[5]d`, id, r.Format, r.Version+1, token, r.HasRows, q.String(r.Document))
	if r.Version == 0 {
		r.Version++
		statement = st.insert(r, target, model, scope)
	}
	return commit.Claim{
		Steps: strategy.Steps("progress", statement),
		Won:   st.sql(stateTable, `SELECT 1 FROM %[1]s WHERE "id" = %[3]s AND "token" = %[4]s`, id, token),
		Lost:  st.sql(stateTable, `SELECT 1 FROM %[1]s WHERE "id" = %[3]s AND "token" <> %[4]s`, id, token),
	}
}

// insert returns the statement that adds a row, unless its id is taken.
func (st *Store) insert(r row, target, model, scope string) string {
	text := st.q.String
	return st.sql(stateTable, `INSERT INTO %[1]s ("id", "format", "version", "token", "has_rows", "document", "target", "model", "scope")
SELECT %[3]s, %[4]d, %[5]d, %[6]s, %[7]d, %[8]s, %[9]s, %[10]s, %[11]s
FROM (SELECT COUNT(*) AS n FROM %[1]s WHERE "id" = %[3]s) AS existing
WHERE existing.n = 0`, text(r.ID), r.Format, r.Version, text(r.Token), r.HasRows, text(r.Document), text(target), text(model), text(scope))
}
