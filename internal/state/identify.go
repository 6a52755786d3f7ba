package state

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/strategy"
)

// reserved starts the name of every table that is the library's own.
const reserved = "_incremental_"

// identify gives an identity to the library's tables in the schema that an earlier
// version made without one, if the server would otherwise refuse to change their rows.
// Where DDL commits, only altering a table needs one, and package target sees to that.
func (st *Store) identify(ctx context.Context) error {
	if !st.identityRequired || st.q.Traits.DDL != dialect.DDLRollsBack {
		return nil
	}
	lacking, err := catalog.Unidentified(ctx, st.s.Conn, st.s.Target)
	if err != nil {
		return err
	}
	// The state goes first. Every run reads it, so once it is locked none is using the rest.
	statements := lacking[stateTable]
	for _, name := range slices.Sorted(maps.Keys(lacking)) {
		if name != stateTable && strings.HasPrefix(name, reserved) {
			statements = append(statements, lacking[name]...)
		}
	}
	err = st.s.Define(ctx, strategy.Steps("create state", statements...)...)
	st.identityRequired = err != nil
	return err
}
