//go:build cgo

package engines

import (
	"errors"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
)

func duckdbHost(t *testing.T) host {
	return openHost(t, dialect.DuckDB(), incrementaltest.Database{Driver: "duckdb", DSN: "?autoinstall_known_extensions=false", Schema: "main"})
}

func TestRemotePostgresToDuckDB(t *testing.T) {
	from, to := postgresHost(t, "pgx"), duckdbHost(t)
	from.db.SetMaxOpenConns(1)
	from.exec("SET TIME ZONE 'Asia/Tokyo'",
		"CREATE TABLE @s (id int, price numeric(38,18), loose numeric, at timestamptz, wall timestamp, day date, data bytea, ref uuid, tags int[], flag bool)",
		`INSERT INTO @s VALUES (1, 12345678901234567890.123456789012345678, 0.5, '2026-01-02 09:00:00.000001', '2026-03-08 02:30:00.999999',
			'0001-01-01', '\x00ff27', '0b7e1c1e-3a52-4c5f-9d6e-0123456789ab', '{1,2}', true)`)
	m := to.pull(from)
	to.loads(incremental.Config{}, m, 1, 0)
	to.want(`SELECT concat_ws('|', id, price, loose, epoch_us("at"), wall, day, hex(data), ref, tags, flag) FROM @t`,
		"1|12345678901234567890.123456789012345678|0.500000000|1767312000000001|2026-03-08 02:30:00.999999|0001-01-01|00FF27|0b7e1c1e-3a52-4c5f-9d6e-0123456789ab|{1,2}|true")

	// DuckDB would round the first, so the run succeeds only if PostgreSQL leaves it out.
	from.exec("INSERT INTO @s (id, at, loose) VALUES (2, '2026-01-02 09:00:00', 1e-12), (3, '2026-01-02 09:00:00.000002', 1)")
	to.loads(incremental.Config{}, m, 1, 1)
	m.Select = nil
	if _, err := to.run(incremental.Config{}, m); !errors.Is(err, incremental.ErrData) {
		t.Fatalf("got %v, want the decimal refused", err)
	}
}

func TestDuckDBTakesGoStringsForItsOwnTypes(t *testing.T) {
	h := duckdbHost(t)
	h.exec(`CREATE TABLE @t (id UUID, mood ENUM('calm'), price DECIMAL(22,2), doc JSON, "at" TIMESTAMPTZ, wall TIMESTAMP, day DATE)`)
	m := h.merge(incremental.Slice(tickets()))
	h.loads(incremental.Config{}, m, 1, 0)
	h.loads(incremental.Config{}, m, 0, 1)
	h.want(`SELECT concat_ws('|', id, mood, price, doc, epoch_us("at"), wall, day) FROM @t`,
		`0b7e1c1e-3a52-4c5f-9d6e-0123456789ab|calm|12345678901234567890.12|{"a": 1}|1767412800000001|2026-01-03 04:00:00.000001|2026-01-02`)
}
