package measure

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/sqlb"
)

// Samples describes the first rows s of a relation, in the order of their keys.
type Samples struct {
	From   string
	Key    dialect.Columns
	Reason string // an expression, or "" for none
	Limit  int
}

// Read names the rows, and returns how many the relation has in all.
func (m Samples) Read(ctx context.Context, c *conn.Conn) (samples []outcome.Sample, total int64, err error) {
	q := c.SQL
	query := sqlb.Select{
		Items: append([]string{"COUNT(*) OVER ()", cmp.Or(m.Reason, "''")}, KeyItems(q, m.Key)...),
		From:  m.From + " AS s", Limit: m.Limit,
	}
	for _, column := range m.Key {
		query.OrderBy = append(query.OrderBy, q.Exact(q.Ref("s", column), column))
	}
	rows, err := c.Values(ctx, "sample", query.SQL(q.SQL))
	if err != nil || len(rows) == 0 {
		return nil, 0, err
	}
	for _, row := range rows {
		samples = append(samples, outcome.Sample{Key: KeyText(m.Key, row[2:]), Reason: Text(row[1]).String})
	}
	total, err = Integer(rows[0][0])
	return samples, total, err
}

// KeyItems returns the expressions that select a key of s for KeyText.
func KeyItems(q hostsql.SQL, key dialect.Columns) []string {
	items := q.Refs("s", key)
	for i, c := range key {
		if !q.UntypedColumns() && q.Type(c).Class != dialect.Nested {
			items[i] = q.Text(items[i], c)
		}
	}
	return items
}

// KeyText spells a key for a message, such as "shop=7, bin=NULL".
func KeyText(key dialect.Columns, values []any) string {
	parts := make([]string, len(key))
	for i, value := range values {
		text := Text(value)
		if !text.Valid {
			text.String = "NULL"
		}
		parts[i] = fmt.Sprintf("%s=%.100s", key[i].Name, strings.ToValidUTF8(text.String, "?"))
	}
	return strings.Join(parts, ", ")
}

// Text returns a value that a driver gave, as it prints.
func Text(value any) sql.NullString {
	switch v := value.(type) {
	case nil:
		return sql.NullString{}
	case []byte:
		return sql.NullString{String: string(v), Valid: true}
	default:
		return sql.NullString{String: fmt.Sprint(v), Valid: true}
	}
}

// Integer returns a count that a driver gave.
func Integer(value any) (int64, error) {
	var n sql.NullInt64
	err := n.Scan(value)
	return n.Int64, err
}
