package engines

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/watermark"
)

// pgxCopy is a Config.Bulk that uses COPY.
func pgxCopy(ctx context.Context, conn *sql.Conn, table incremental.Table, columns []string, rows iter.Seq2[[]any, error]) error {
	next, stop := iter.Pull2(rows)
	defer stop()
	return conn.Raw(func(driverConn any) error {
		_, err := driverConn.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table.Schema, table.Name}, columns,
			pgx.CopyFromFunc(func() ([]any, error) {
				row, err, _ := next()
				return row, err
			}))
		return err
	})
}

// ticket has strings and bytes for columns of an engine's own types.
type ticket struct {
	ID, Mood, Price string
	Doc             []byte
	At, Wall, Day   time.Time
}

func tickets() []ticket {
	at := time.Date(2026, 1, 2, 23, 0, 0, 1000, time.FixedZone("", -5*3600))
	return []ticket{{"0b7e1c1e-3a52-4c5f-9d6e-0123456789ab", "calm", "12345678901234567890.12", []byte(`{"a": 1}`), at, at, at}}
}

func TestPostgresTakesGoStringsForItsOwnTypes(t *testing.T) {
	for _, c := range []struct {
		name, driver string
		config       incremental.Config
	}{{"pgx", "pgx", incremental.Config{}}, {"pq", "postgres", incremental.Config{}}, {"COPY", "pgx", incremental.Config{Bulk: pgxCopy}}} {
		t.Run(c.name, func(t *testing.T) {
			h := postgresHost(t, c.driver)
			h.exec("CREATE TYPE @mood AS ENUM ('calm')",
				"CREATE TABLE @t (id uuid PRIMARY KEY, mood @mood, price numeric(22,2), doc json, at timestamptz, wall timestamp, day date)")
			m := h.merge(incremental.Slice(tickets()))
			m.Location = time.FixedZone("", 3600)
			h.loads(c.config, m, 1, 0)
			h.loads(c.config, m, 0, 1)
			h.want("SELECT concat_ws('|', id, mood, price, doc, at AT TIME ZONE 'UTC', wall, day) FROM @t",
				`0b7e1c1e-3a52-4c5f-9d6e-0123456789ab|calm|12345678901234567890.12|{"a": 1}|2026-01-03 04:00:00.000001|2026-01-03 05:00:00.000001|2026-01-02`)
		})
	}
}

func TestMySQLTakesGoStringsForItsOwnTypes(t *testing.T) {
	h := mysqlHost(t)
	h.exec("CREATE TABLE @t (id char(36) PRIMARY KEY, mood enum('calm'), price decimal(22,2), doc json, at timestamp(6), wall datetime(6), day date)")
	m := h.merge(incremental.Slice(tickets()))
	h.loads(incremental.Config{}, m, 1, 0)
	h.loads(incremental.Config{}, m, 0, 1)
	h.want("SELECT concat_ws('|', mood, price, doc, unix_timestamp(at), wall, day) FROM @t",
		`calm|12345678901234567890.12|{"a": 1}|1767412800.000001|2026-01-03 04:00:00.000001|2026-01-02`)
}

func TestPostgresCopiesThroughTheBulkHook(t *testing.T) {
	type reading struct {
		ID   int
		Blob []byte
	}
	h, copies, broken := postgresHost(t, "pgx"), 0, errors.New("the feed broke")
	h.db.SetMaxOpenConns(1)
	config := incremental.Config{Bulk: func(ctx context.Context, conn *sql.Conn, table incremental.Table, columns []string, rows iter.Seq2[[]any, error]) error {
		copies++
		return pgxCopy(ctx, conn, table, columns, rows)
	}}
	m := h.merge(incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[reading, error] {
		return func(yield func(reading, error) bool) {
			for i := range 20_000 {
				if !yield(reading{i, []byte{0, byte(i)}}, nil) {
					return
				}
			}
			if broken != nil {
				yield(reading{}, broken)
			}
		}
	}))
	if _, err := h.run(config, m); !errors.Is(err, broken) {
		t.Fatalf("got %v, want the feed's error", err)
	}
	broken = nil
	h.loads(config, m, 20_000, 0)
	h.want("SELECT count(*) FROM @t WHERE get_byte(blob, 1) = id % 256", "20000")

	// The next work table has the same name and other types.
	m = h.merge(incremental.Pages(func(context.Context, watermark.Range, string) ([]struct{ ID, Blob string }, string, error) {
		return []struct{ ID, Blob string }{{"a", "b"}}, "", nil
	}))
	m.Target.Name = "paged"
	h.loads(config, m, 1, 0)
	m.Target.Name, m.Source = "sliced", incremental.Slice([]struct{ ID, Blob string }{{"a", "b"}})
	h.loads(config, m, 1, 0)
	if copies != 3 {
		t.Errorf("got %d copies, want 3", copies)
	}
}
