package engines

import (
	"errors"
	"testing"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/watermark"
)

// pull returns a model that follows the table s of another host by its column at.
func (h host) pull(from host) incremental.Model {
	m := h.merge(incremental.Remote(from.db, from.dialect, incremental.Query(from.sql("SELECT * FROM @s"))))
	m.Select = watermark.HighWater{Column: "at"}
	return m
}

func TestRemoteMySQLToPostgres(t *testing.T) {
	from, to := mysqlHost(t), postgresHost(t, "pgx")
	from.db.SetMaxOpenConns(1)
	from.exec("SET time_zone = '+05:30'",
		`CREATE TABLE @s (id bigint unsigned, price decimal(40,20), at timestamp(6) NULL, wall datetime(6), day date,
			data varbinary(9), note varchar(9), mood enum('calm'), doc json, ratio double, flag tinyint(1))`,
		`INSERT INTO @s VALUES (18446744073709551615, 12345678901234567890.12345678901234567891, '2026-01-02 05:30:00.000001',
			'1000-01-01 00:00:00.999999', '9999-12-31', x'00ff27', '😀''', 'calm', '{"a": 1}', 0.1, 1)`,
		"INSERT INTO @s (id, at) VALUES (1, '2026-01-01 05:30:00')",
		"SET SESSION TRANSACTION READ ONLY")
	m := to.pull(from)
	to.loads(incremental.Config{}, m, 2, 0)
	to.want("SELECT concat_ws('|', id, price, at AT TIME ZONE 'UTC', wall, day, data, note, mood, doc -> 'a', ratio, flag) FROM @t ORDER BY id",
		"1|2026-01-01 00:00:00",
		`18446744073709551615|12345678901234567890.12345678901234567891|2026-01-02 00:00:00.000001|1000-01-01 00:00:00.999999|9999-12-31|\x00ff27|😀'|calm|1|0.1|1`)

	// A zero date cannot be loaded, so the run succeeds only if MySQL leaves it out.
	from.exec("SET SESSION TRANSACTION READ WRITE", "SET sql_mode = ''",
		"INSERT INTO @s (id, at, day) VALUES (2, '2026-01-02 05:30:00', '0000-00-00'), (3, '2026-01-02 05:30:00.000002', NULL)")
	to.loads(incremental.Config{Bulk: pgxCopy}, m, 1, 1)
	m.Select = nil
	if _, err := to.run(incremental.Config{}, m); !errors.Is(err, incremental.ErrData) {
		t.Fatalf("got %v, want the zero date refused", err)
	}
}

func TestRemoteSQLiteToPostgres(t *testing.T) {
	from, to := sqliteHost(t), postgresHost(t, "pgx")
	from.exec("CREATE TABLE @s (id INTEGER, price DECIMAL(12,2), at TIMESTAMP, day DATE, data BLOB, note TEXT, flag BOOLEAN, ratio REAL)",
		`INSERT INTO @s VALUES (9223372036854775807, 1234567890.12, '2026-01-01T19:00:00.000001-05:00', '2026-01-02', x'00ff27', '007', 1, 0.1),
			(1, 5, '2026-01-01 23:00:00', NULL, x'', '', 0, NULL)`)
	m := to.pull(from)
	to.loads(incremental.Config{}, m, 2, 0)
	to.want("SELECT concat_ws('|', id, price, at, day, data, note, flag, ratio) FROM @t ORDER BY id",
		`1|5.00|2026-01-01 23:00:00|\x||f`, `9223372036854775807|1234567890.12|2026-01-02 00:00:00.000001|2026-01-02|\x00ff27|007|t|0.1`)

	// As text the first is after the mark and the second before it, and as times the reverse.
	from.exec("INSERT INTO @s (id, at, day) VALUES (2, '2026-01-02 03:00:00+09:00', 'never'), (3, '2026-01-01 20:00:00-05:00', NULL)")
	to.loads(incremental.Config{}, m, 1, 1)
}

func TestRemotePostgresToSQLite(t *testing.T) {
	from, to := postgresHost(t, "postgres"), sqliteHost(t)
	from.exec("CREATE TABLE @s (id int, price numeric, at timestamptz)", "INSERT INTO @s VALUES (1, 0.1, '2026-01-02 09:00:00.000001+09')")
	m := to.pull(from)
	to.loads(incremental.Config{}, m, 1, 0)
	to.want("SELECT price || '|' || at FROM @t", "0.1|2026-01-02 00:00:00.000001")

	for _, change := range []string{"price = 0.1234567890123456789", "price = 1, at = 'infinity'"} {
		from.exec("UPDATE @s SET " + change)
		if _, err := to.run(incremental.Config{}, m); !errors.Is(err, incremental.ErrData) {
			t.Errorf("with %s, got %v, want the value refused", change, err)
		}
	}
}
