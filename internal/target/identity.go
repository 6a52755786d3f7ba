package target

import (
	"context"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/strategy"
)

// Identity is what a load must do so that the server can identify the rows of its
// tables, which replication needs. The zero Identity knows nothing of the server.
type Identity struct {
	// create says that a table which the catalog lacks is to be made Identified.
	create bool

	// beforeWrites identifies the target's rows, if they could not change otherwise.
	beforeWrites []string

	// beforeAlter identifies, by name, the tables that could not be altered otherwise.
	beforeAlter map[string][]string
}

// Steps returns the steps that must precede the target's writes.
func (id Identity) Steps() []strategy.Step { return strategy.Steps("alter", id.beforeWrites...) }

// InspectIdentity finds what the server requires. It leaves out a target that a run
// is not known to have made, because a user's table is never altered for this.
func InspectIdentity(ctx context.Context, c *conn.Conn, d decide.Decision) (Identity, error) {
	target, ask := d.Load.Target, c.SQL.IdentityRequired()
	required := target.IdentityRequired
	if !d.Exists {
		answer, err := c.Count(ctx, "inspect", ask)
		if err != nil {
			return Identity{}, err
		}
		required = answer == 1
	}
	id := Identity{create: required || ask == ""}
	// Where DDL commits, it is altering a table that needs an identity, and not writing it.
	toWrite := c.SQL.Traits.DDL == dialect.DDLRollsBack
	if !required || !toWrite && !d.Fresh() && len(d.Columns.Changes)+len(d.Columns.Add) == 0 {
		return id, nil
	}
	lacking, err := catalog.Unidentified(ctx, c, target.Table)
	if err != nil {
		return id, err
	}
	if name := target.Table.Name; len(lacking[name]) > 0 {
		if ours, err := madeByRun(ctx, c, d); err != nil {
			return id, err
		} else if !ours {
			delete(lacking, name)
		}
	}
	if toWrite {
		id.beforeWrites = lacking[target.Table.Name]
		return id, nil
	}
	id.beforeAlter = map[string][]string{}
	for _, t := range append(d.Sides(), target) {
		id.beforeAlter[t.Table.Name] = lacking[t.Table.Name]
	}
	return id, nil
}

// madeByRun reports whether a run created the target, as the name of an index shows,
// or the strategy makes it anew on every run.
func madeByRun(ctx context.Context, c *conn.Conn, d decide.Decision) (bool, error) {
	if d.Spec.Rebuilds && d.Load.Scope == nil {
		return true, nil
	}
	table := d.Load.Target.Table
	indexes, err := catalog.Indexes(ctx, c, table)
	return slices.ContainsFunc(indexes, func(index catalog.Index) bool { return d.Indexes.Named(table, index.Name, index.Columns) }), err
}

// newTarget describes the target as this load would create it.
func (t Tables) newTarget() dialect.Create {
	c := t.Decision.Create
	c.Identified = t.Survey.Identity.create || t.SQL.IdentityRequired() == ""
	return c
}
