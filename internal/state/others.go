package state

import (
	"context"
	"encoding/json"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/strategy"
)

// Shared reports whether another model loads the same scope of the target.
func (st *Store) Shared(ctx context.Context) (bool, error) {
	if !st.exists {
		return false, nil
	}
	return st.s.Conn.Exists(ctx, "read state", st.sql(stateTable, `SELECT 1 FROM %s`+others, digest.Of(st.target(), st.scope)))
}

const others = ` WHERE "id" <> %s AND "id" LIKE '%s%%'`

// OthersColumns returns the columns that other models, in any scope, last loaded
// into the target.
func (st *Store) OthersColumns(ctx context.Context) (dialect.Columns, error) {
	documents, err := conn.Select[string](ctx, st.s.Conn, "read state",
		st.sql(stateTable, `SELECT "document" FROM %s WHERE "id" <> %s AND "target" = %s`, st.q.String(st.target())))
	var columns dialect.Columns
	for _, text := range documents {
		var d Document
		if err := json.Unmarshal([]byte(text), &d); err != nil {
			return nil, fault.New(fault.ErrFormat, "another model's row of %s is damaged; delete it: %w", stateTable, err)
		}
		columns = columns.With(d.Columns...)
	}
	return columns, err
}

// ForgetOthers returns the step that makes the other models which had rows in the
// same scope of the target start over.
func (st *Store) ForgetOthers() strategy.Step {
	return strategy.Step{Name: "progress", SQL: st.sql(stateTable, `DELETE FROM %s`+others+` AND "has_rows" = 1`, digest.Of(st.target(), st.scope))}
}
