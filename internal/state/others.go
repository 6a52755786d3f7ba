package state

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/strategy"
)

// GoSource is the definition of every source in Go, which has no text to compare.
const GoSource = "Go"

// Other is another model that may have rows in this one's scope of the target.
type Other struct {
	Name, Scope string
	Within      bool // all of its scope lies in this model's
	HasRows     bool
	Document

	id string
}

// String names the model for a message.
func (o Other) String() string {
	name := "the model with no name"
	if o.Name != "" {
		name = fmt.Sprintf("the model %q", o.Name)
	}
	if o.Scope != "" {
		name += " in the scope " + o.Scope
	}
	return name
}

// Others returns the other models of the target whose scopes overlap this one's.
func (st *Store) Others(ctx context.Context) ([]Other, error) {
	if !st.exists {
		return nil, nil
	}
	type row struct {
		ID       string `db:"id"`
		Model    string `db:"model"`
		Scope    string `db:"scope"`
		HasRows  int64  `db:"has_rows"`
		Document string `db:"document"`
	}
	rows, err := conn.Select[row](ctx, st.s.Conn, "read state", st.sql(stateTable,
		`SELECT "id", "model", "scope", "has_rows", "document" FROM %s WHERE "id" <> %s AND "target" = %s%s ORDER BY "model", "scope"`,
		st.q.String(st.target()), st.notSiblings()))
	var others []Other
	own := parseScope(st.scope)
	for _, r := range rows {
		theirs := parseScope(r.Scope)
		if own.excludes(theirs) {
			continue
		}
		other := Other{Name: r.Model, Scope: r.Scope, Within: own.holds(theirs), HasRows: r.HasRows == 1, id: r.ID}
		if other.Document, err = othersDocument(r.Document); err != nil {
			return nil, err
		}
		others = append(others, other)
	}
	return others, err
}

// notSiblings returns a further condition that leaves out the scopes which start with
// this one's first column and another value. There may be very many of those.
func (st *Store) notSiblings() string {
	first := scopePair.FindStringSubmatch(st.scope)
	if first == nil {
		return ""
	}
	startsWith := func(prefix string) string {
		return fmt.Sprintf("SUBSTRING(%s, 1, %d) = %s", st.q.Quote("scope"), len(prefix), st.q.String(prefix))
	}
	return " AND " + dialect.Or(sqlb.Not(startsWith(first[1]+"=")), startsWith(first[0]))
}

// scope maps the columns of a scope to their values, both as they are stored.
type scope map[string]string

var scopePair = regexp.MustCompile(`("(?:[^"\\]|\\.)*")=("(?:[^"\\]|\\.)*")`)

func parseScope(text string) scope {
	s := scope{}
	for _, pair := range scopePair.FindAllStringSubmatch(text, -1) {
		s[pair[1]] = pair[2]
	}
	return s
}

// excludes reports whether no row can be in both scopes.
func (s scope) excludes(other scope) bool {
	for column, value := range s {
		if theirs, ok := other[column]; ok && theirs != value {
			return true
		}
	}
	return false
}

// holds reports whether every row of the other scope is in s.
func (s scope) holds(other scope) bool {
	for column, value := range s {
		if other[column] != value {
			return false
		}
	}
	return true
}

// OthersColumns returns the columns that other models, in any scope, last loaded
// into the target.
func (st *Store) OthersColumns(ctx context.Context) (dialect.Columns, error) {
	documents, err := conn.Select[string](ctx, st.s.Conn, "read state",
		st.sql(stateTable, `SELECT "document" FROM %s WHERE "id" <> %s AND "target" = %s`, st.q.String(st.target())))
	var columns dialect.Columns
	for _, text := range documents {
		d, err := othersDocument(text)
		if err != nil {
			return nil, err
		}
		columns = columns.With(d.Columns...)
	}
	return columns, err
}

func othersDocument(text string) (d Document, err error) {
	if err = json.Unmarshal([]byte(text), &d); err != nil {
		err = fault.New(fault.ErrFormat, "another model's row of %s is damaged; delete it: %w", stateTable, err)
	}
	return d, err
}

// Forget returns the steps that make other models start over.
func (st *Store) Forget(others []Other) (steps []strategy.Step) {
	const idsInStatement = 1000
	for some := range slices.Chunk(others, idsInStatement) {
		ids := make([]string, len(some))
		for i, other := range some {
			ids[i] = st.q.String(other.id)
		}
		steps = append(steps, strategy.Steps("progress", st.sql(stateTable, `DELETE FROM %s WHERE "id" <> %s AND "id" IN (%s)`, strings.Join(ids, ", ")))...)
	}
	return steps
}
