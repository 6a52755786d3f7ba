package engines

import (
	"math/rand/v2"

	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"iter"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/incrementalpgx"
)

func (h host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

// pinned returns a connection on which some statements have run.
func (h host) pinned(statements ...string) *sql.Conn {
	conn, err := h.db.Conn(h.Context())
	h.must(err)
	h.Cleanup(func() { conn.Close() })
	for _, statement := range statements {
		_, err := conn.ExecContext(h.Context(), h.sql(statement))
		h.must(err)
	}
	return conn
}

// bulk copies rows into the column v of the table t. Its goroutines must end with it.
func (h host) bulk(ctx context.Context, conn *sql.Conn, rows iter.Seq2[[]any, error]) error {
	defer func() {
		stacks := make([]byte, 1<<20)
		for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
			all := string(stacks[:runtime.Stack(stacks, true)])
			if !strings.Contains(all, ").CopyFrom") {
				return
			} else if time.Since(start) > 5*time.Second {
				h.Errorf("a goroutine is left:\n%s", all)
				return
			}
		}
	}()
	return incrementalpgx.Bulk(ctx, conn, incremental.Table{Schema: h.schema, Name: "t"}, []string{"v"}, rows)
}

func rowsOfOneValue(values ...any) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for _, value := range values {
			if !yield([]any{value}, nil) {
				return
			}
		}
	}
}

// rowsWithoutEnd gives the row that next returns for 0, 1, 2 and so on.
func rowsWithoutEnd(next func(i int64) (any, error)) iter.Seq2[[]any, error] {
	return func(yield func([]any, error) bool) {
		for i := int64(0); ; i++ {
			if value, err := next(i); !yield([]any{value}, err) {
				return
			}
		}
	}
}

func pgCode(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.SQLState()
	}
	return ""
}

func TestPostgresBulkStoresWhatALiteralWould(t *testing.T) {
	day := func(year int) time.Time { return time.Date(year, 2, 3, 0, 0, 0, 0, time.UTC) }
	cases := []struct {
		typ     string
		value   any
		literal string
	}{
		{"money", "-100", "'-100'"},
		{"money", int64(-100), "'-100'"},
		{"timetz", "01:02:03.5+05:30", "'01:02:03.5+05:30'"},
		{"@mood[]", `{calm,"a\\b",NULL}`, `ARRAY['calm', 'a\b', NULL]::@mood[]`},
		{"bytea", []byte("\x00\\\n\xff"), `'\x005c0aff'`},
		{"bytea", []byte{}, "''"},
		{"@blob", []byte{0}, `'\x00'`},
		{"text", []byte("a\tb"), `E'a\tb'`},
		{"text", nil, "NULL"},
		{"text", "", "''"},
		{"text", `\N`, `'\N'`},
		{"text", `\.`, `'\.'`},
		{"text", "\n\\.\r\n\t\b'\"é😀\\", `E'\n\\.\r\n\t\b''"é😀\\'`},
		{"text", strings.Repeat("\\é", 100_000), `repeat('\é', 100000)`},
		{"boolean", true, "true"},
		{"bigint", int64(math.MinInt64), "'-9223372036854775808'"},
		{"bigint", 1e15, "1000000000000000"},
		{"float8", math.NaN(), "'NaN'"},
		{"float8", math.Inf(1), "'Infinity'"},
		{"float8", math.Inf(-1), "'-Infinity'"},
		{"float8", math.Copysign(0, -1), "'-0'"},
		{"float8", math.SmallestNonzeroFloat64, "'5e-324'"},
		{"float8", math.MaxFloat64, "'1.7976931348623157e308'"},
		{"float8", math.Nextafter(0.3, 1), "'0.30000000000000004'"},
		{"date", day(12), "make_date(12, 2, 3)"},
		{"date", day(0), "make_date(-1, 2, 3)"},
		{"date", day(0).AddDate(0, 0, 26), "make_date(-1, 2, 29)"},
		{"date", day(5874897), "make_date(5874897, 2, 3)"},
		{"timestamp", day(-43).Add(time.Hour), "'0044-02-03 01:00 BC'"},
		{"timestamp", day(12345).Add(time.Microsecond), "make_timestamp(12345, 2, 3, 0, 0, 0.000001)"},
		{"timestamptz", day(-4712), "'4713-02-03 00:00 UTC BC'"},
		{"timestamptz", day(12345), "make_timestamptz(12345, 2, 3, 0, 0, 0, 'UTC')"},
		{"timestamptz", day(2026).Add(1600), "'2026-02-03 00:00:00.000002 UTC'"},
	}
	h := postgresHost(t, "pgx")
	h.exec(`CREATE TYPE @mood AS ENUM ('calm', 'a\b')`, "CREATE DOMAIN @blob AS bytea")
	for _, style := range []string{"ISO, MDY", "German, DMY", "SQL, YMD"} {
		conn := h.pinned("SET DateStyle = '"+style+"'", "SET TimeZone = 'America/St_Johns'")
		for _, c := range cases {
			h.exec("DROP TABLE IF EXISTS @t", "CREATE TABLE @t (v "+c.typ+")", "INSERT INTO @t VALUES ("+c.literal+")")
			h.must(h.bulk(t.Context(), conn, rowsOfOneValue(c.value)))
			h.want("SELECT count(*) FROM @t GROUP BY v::text -- "+c.typ+" "+c.literal, "2")
		}
	}
}

func TestPostgresBulkQuotesNamesAndNeedsNoSchema(t *testing.T) {
	h := postgresHost(t, "pgx")
	conn := h.pinned("SET search_path = "+h.schema, `CREATE TABLE "a.""B" ("order ""C" int)`)
	for _, rows := range []iter.Seq2[[]any, error]{rowsOfOneValue(), rowsOfOneValue(int64(7))} {
		h.must(incrementalpgx.Bulk(t.Context(), conn, incremental.Table{Name: `a."B`}, []string{`order "C`}, rows))
	}
	h.want(`SELECT * FROM @"a.""B"`, "7")
}

func TestPostgresBulkLoadsWhatInsertsDo(t *testing.T) {
	type reading struct {
		ID   int
		Blob []byte
		At   time.Time
	}
	readings := make([]reading, 10_000)
	for i := range readings {
		readings[i] = reading{i, []byte{0, byte(i)}, time.Unix(int64(i), int64(i))}
	}
	h := postgresHost(t, "pgx")
	h.db.SetMaxOpenConns(1)
	m := h.merge(incremental.Slice(readings))
	h.loads(incremental.Config{Bulk: incrementalpgx.Bulk}, m, 10_000, 0)
	h.loads(incremental.Config{}, m, 0, 10_000)
}

func TestPostgresBulkStoresNothingAfterAFailure(t *testing.T) {
	const late = 50_000 // some chunks in
	broken := fmt.Errorf("the feed broke: %w", driver.ErrBadConn)
	for _, c := range []struct {
		name  string
		at    int64
		pause time.Duration
		fail  func() (any, error)
		want  string // an SQLSTATE, or a part of the error or panic
	}{
		{"first row's error", 0, 0, func() (any, error) { return nil, broken }, "the same error"},
		{"later row's error", late, 0, func() (any, error) { return nil, broken }, "the same error"},
		{"panic", late, 0, func() (any, error) { panic("in the feed") }, "panic: in the feed"},
		{"wrong type", late, 0, func() (any, error) { return int32(1), nil }, `row 50001: column "v": cannot copy a value of type int32`},
		{"refused row", late, 0, func() (any, error) { return "one", nil }, "22P02"},
		{"refused row of a slow source", 1, 20 * time.Millisecond, func() (any, error) { return nil, nil }, "23502"},
		{"bytes that are no text", 1, 0, func() (any, error) { return []byte{0xff}, nil }, "22021"},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := postgresHost(t, "pgx")
			conn := h.pinned("CREATE TABLE @t (v bigint NOT NULL)")
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
			defer cancel()
			tx, err := conn.BeginTx(ctx, nil)
			h.must(err)
			defer func() { _ = tx.Rollback() }()

			got := func() (outcome string) {
				defer func() {
					if value := recover(); value != nil {
						outcome = fmt.Sprint("panic: ", value)
					}
				}()
				err := h.bulk(ctx, conn, rowsWithoutEnd(func(i int64) (any, error) {
					if time.Sleep(c.pause); i == c.at {
						return c.fail()
					}
					return i, nil
				}))
				switch {
				case errors.Is(err, broken):
					return "the same error"
				case pgCode(err) != "":
					return pgCode(err)
				}
				return fmt.Sprint(err)
			}()
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if err := tx.Commit(); !errors.Is(err, pgx.ErrTxCommitRollback) {
				t.Errorf("got %v, want a failed transaction", err)
			}
			h.must(h.bulk(ctx, conn, rowsOfOneValue(int64(-1))))
			h.want("SELECT v FROM @t", "-1")
		})
	}
}

func TestPostgresBulkStopsWithItsContext(t *testing.T) {
	for name, check := range map[string]string{"fast server": "true", "stalled server": "pg_sleep(0.01) IS NOT NULL"} {
		t.Run(name, func(t *testing.T) {
			h := postgresHost(t, "pgx")
			// The server works on through the rows that it was sent, until the timeout.
			conn := h.pinned("CREATE TABLE @t (v bigint CHECK ("+check+"))", "SET statement_timeout = '3s'")
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			start := time.Now()
			err := h.bulk(ctx, conn, rowsWithoutEnd(func(i int64) (any, error) { return i, nil }))
			if took := time.Since(start); !errors.Is(err, context.DeadlineExceeded) || took > 2500*time.Millisecond {
				t.Errorf("got %v after %v", err, took)
			}
			h.want("SELECT count(*) FROM @t", "0")
		})
	}
}

func TestPostgresBulkNeedsPgxAndATable(t *testing.T) {
	unread := func(func([]any, error) bool) { t.Error("the rows were read") }
	h := postgresHost(t, "postgres")
	if err := h.bulk(t.Context(), h.pinned(), unread); err == nil || !strings.Contains(err.Error(), "*pq.conn, not pgx's") {
		t.Errorf("got %v", err)
	}
	h = postgresHost(t, "pgx")
	if err := h.bulk(t.Context(), h.pinned(), unread); pgCode(err) != "42P01" {
		t.Errorf("got %v", err)
	}
}

// pgxHost is a service that has only a pgxpool, of one connection.
type pgxHost struct {
	host
	pool   *pgxpool.Pool
	runner *incremental.Runner
}

func newPgxHost(t *testing.T) pgxHost {
	h := pgxHost{host: postgresHost(t, "pgx")}
	config, err := pgxpool.ParseConfig(dsn(t, "INCREMENTAL_POSTGRES_DSN"))
	h.must(err)
	config.MaxConns = 1
	h.pool, err = pgxpool.NewWithConfig(t.Context(), config)
	h.must(err)
	t.Cleanup(h.pool.Close)
	db := stdlib.OpenDBFromPool(h.pool)
	t.Cleanup(func() { db.Close() })
	h.runner, err = incremental.New(db, incremental.Config{Dialect: h.dialect, Bulk: incrementalpgx.Bulk})
	h.must(err)
	return h
}

// begin begins a transaction on a pool, a connection or another transaction.
func (h pgxHost) begin(on interface {
	Begin(context.Context) (pgx.Tx, error)
}) pgx.Tx {
	tx, err := on.Begin(h.Context())
	h.must(err)
	h.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	return tx
}

func (h pgxHost) runIn(tx pgx.Tx, m incremental.Model) error {
	return incrementalpgx.WithTx(h.Context(), tx, func(sqlTx *sql.Tx) error {
		_, err := h.runner.RunTx(h.Context(), sqlTx, m)
		return err
	})
}

func (h pgxHost) wantNothingPrepared(tx pgx.Tx) {
	h.Helper()
	var n int
	h.must(tx.QueryRow(h.Context(), "SELECT count(*) FROM pg_prepared_statements", pgx.QueryExecModeSimpleProtocol).Scan(&n))
	if n != 0 {
		h.Errorf("%d statements are left prepared", n)
	}
}

func TestPostgresWithTxEndsWithTheHostsTransaction(t *testing.T) {
	for _, from := range []string{"pool", "connection", "nested"} {
		t.Run(from, func(t *testing.T) {
			h, ctx := newPgxHost(t), t.Context()
			h.exec("CREATE TABLE @t (id bigint PRIMARY KEY)", "CREATE TABLE @offsets (id bigint)")
			conn, err := pgx.Connect(ctx, dsn(t, "INCREMENTAL_POSTGRES_DSN"))
			h.must(err)
			t.Cleanup(func() { conn.Close(context.Background()) })

			for id, end := range []func(pgx.Tx, context.Context) error{pgx.Tx.Rollback, pgx.Tx.Commit} {
				var tx, outer pgx.Tx
				switch from {
				case "pool":
					tx = h.begin(h.pool)
				case "connection":
					tx = h.begin(conn)
				default:
					outer = h.begin(h.pool)
					tx = h.begin(outer)
				}
				m := h.merge(incremental.Slice([]struct{ ID int }{{id}}))
				h.must(h.runIn(tx, m))
				_, err := tx.Exec(ctx, h.sql(fmt.Sprintf("INSERT INTO @offsets VALUES (%d)", id)))
				h.must(err)
				h.wantNothingPrepared(tx)
				h.want("SELECT id FROM @t")
				h.must(end(tx, ctx))
				if err := h.runIn(tx, m); !errors.Is(err, pgx.ErrTxClosed) {
					t.Errorf("got %v from a transaction that has ended", err)
				}
				if outer != nil {
					h.must(outer.Commit(ctx))
				}
			}
			h.want("SELECT id FROM @t UNION ALL SELECT id FROM @offsets", "1", "1")
		})
	}
}

func TestPostgresWithTxLoadsRowsOfOtherTypesAndAQuery(t *testing.T) {
	h := newPgxHost(t)
	numbers := h.merge(incremental.Slice([]struct{ ID, V int }{{1, 2}, {3, 4}}))
	words := h.merge(incremental.Slice([]struct{ ID, V string }{{"a", "b"}, {"c", "d"}}))
	queried := h.merge(incremental.Query(h.sql("SELECT id, CAST($1 AS text) AS v FROM @t WHERE v > $2"), "e", 2))
	words.Target.Name, queried.Target.Name = "words", "queried"

	tx := h.begin(h.pool)
	h.must(incrementalpgx.WithTx(t.Context(), tx, func(sqlTx *sql.Tx) error {
		for i, m := range []incremental.Model{numbers, words, queried} {
			report, err := h.runner.RunTx(t.Context(), sqlTx, m)
			if want := []int64{2, 2, 1}[i]; err != nil || report.Counts.Inserted != want {
				t.Errorf("got %v, %v; want %d rows inserted", report, err, want)
			}
		}
		return nil
	}))
	h.wantNothingPrepared(tx)
	h.must(tx.Commit(t.Context()))
	h.want("SELECT t::text FROM @t t UNION SELECT w::text FROM @words w UNION SELECT q::text FROM @queried q ORDER BY 1",
		"(1,2)", "(3,4)", "(3,e)", "(a,b)", "(c,d)")
}

func TestPostgresWithTxLeavesTheTransactionUsableAfterAFailure(t *testing.T) {
	type row struct{ ID, V string }
	h := newPgxHost(t)
	h.exec("CREATE TABLE @t (id text PRIMARY KEY, v numeric CHECK (v > 0))")
	tx := h.begin(h.pool)
	h.must(h.runIn(tx, h.merge(incremental.Slice([]row{{"before", "1"}}))))
	for value, code := range map[string]string{"0": "23514", "-1": "23514"} {
		if err := h.runIn(tx, h.merge(incremental.Slice([]row{{"bad", value}}))); pgCode(err) != code {
			t.Errorf("got %v, want SQLSTATE %s", err, code)
		}
	}

	// A context that ends between statements leaves the connection open.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	runner, err := incremental.New(h.db, incremental.Config{Dialect: h.dialect, OnProgress: func(p incremental.Progress) {
		if p.Step == "upload" {
			cancel()
		}
	}})
	h.must(err)
	err = incrementalpgx.WithTx(ctx, tx, func(sqlTx *sql.Tx) error {
		_, err := runner.RunTx(ctx, sqlTx, h.merge(incremental.Slice([]row{{"cancelled", "1"}})))
		return err
	})
	if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "Rollback") {
		t.Errorf("got %v, want only the cancellation", err)
	}

	h.must(h.runIn(tx, h.merge(incremental.Slice([]row{{"after", "1"}}))))
	h.wantNothingPrepared(tx)
	h.must(tx.Commit(t.Context()))
	h.want("SELECT id FROM @t ORDER BY id", "after", "before")
}

func TestPostgresWithTxRefusesToEndTheTransaction(t *testing.T) {
	h := newPgxHost(t)
	h.exec("CREATE TABLE @t (id int)")
	tx := h.begin(h.pool)
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Commit, (*sql.Tx).Rollback} {
		var ignored error
		err := incrementalpgx.WithTx(t.Context(), tx, func(sqlTx *sql.Tx) error {
			_, err := sqlTx.Exec(h.sql("INSERT INTO @t VALUES (1)"))
			ignored = end(sqlTx)
			return err
		})
		if ignored == nil || !errors.Is(err, ignored) || !strings.Contains(err.Error(), "end the pgx.Tx") {
			t.Errorf("got %v, and then %v", ignored, err)
		}
	}
	h.want("SELECT count(*) FROM @t", "0")
	h.must(tx.Commit(t.Context()))
	h.want("SELECT count(*) FROM @t", "2")
}

func TestPostgresWithTxClosesWhatAPanicLeftOpen(t *testing.T) {
	h := newPgxHost(t)
	tx := h.begin(h.pool)
	defer func() {
		if value := recover(); value != "in use" {
			t.Errorf("got the panic %v", value)
		}
		h.wantNothingPrepared(tx)
	}()
	h.must(incrementalpgx.WithTx(t.Context(), tx, func(sqlTx *sql.Tx) error {
		closedEarly, err := sqlTx.Prepare("SELECT 1")
		h.must(err)
		defer closedEarly.Close() // while the rows keep the connection busy

		stmt, err := sqlTx.Prepare("SELECT generate_series(1, $1::int)") //nolint:sqlclosecheck // left to WithTx
		h.must(err)
		_, err = stmt.Query(10_000) //nolint:rowserrcheck,sqlclosecheck // left to WithTx
		h.must(err)
		panic("in use")
	}))
}

func TestPostgresWithTxReadsAsStdlibDoes(t *testing.T) {
	const query = `SELECT true, 1::int2, 2::int4, $1::int8, 4::oid, 0.1::float4, '-Infinity'::float8, NULL::int, '', ''::bytea, '\x00ff'::bytea,
		1.5::numeric, 1.5::numeric(12,2), 100::numeric(5,-2), 'NaN'::numeric, '-100'::money, 'a'::char(3), 'calm'::@mood, '{calm}'::@mood[], '{1}'::int[],
		'{"a": 1}'::json, '{"a": 1}'::jsonb, '<a/>'::xml, '0b7e1c1e-3a52-4c5f-9d6e-0123456789ab'::uuid, '10.0.0.1'::inet,
		'0044-03-15 BC'::date, 'infinity'::date, '2026-01-02 03:04:05.6'::timestamp(3), '-infinity'::timestamp,
		'2026-01-02 03:04+05'::timestamptz, 'infinity'::timestamptz, '01:02'::time(0), '01:02+03'::timetz, '1 day'::interval day, '1s'::interval(2)`
	h := newPgxHost(t)
	h.exec("CREATE TYPE @mood AS ENUM ('calm')")
	read := func(run func(string, ...any) (*sql.Rows, error), query string) (columns []string) {
		rows, err := run(query, 3)
		h.must(err)
		defer rows.Close()
		types, err := rows.ColumnTypes()
		h.must(err)
		values, into := make([]any, len(types)), make([]any, len(types))
		for i := range into {
			into[i] = &values[i]
		}
		if rows.Next() {
			h.must(rows.Scan(into...))
		}
		h.must(rows.Err())
		for i, c := range types {
			columns = append(columns, fmt.Sprintf("%s %s (%s) %T %#[4]v", c.Name(), c.DatabaseTypeName(), fmt.Sprint(c.DecimalSize()), values[i]))
		}
		return columns
	}
	h.must(incrementalpgx.WithTx(t.Context(), h.begin(h.pool), func(sqlTx *sql.Tx) error {
		for _, query := range []string{h.sql(query), h.sql(query) + " WHERE false"} {
			if diff := cmp.Diff(read(h.db.Query, query), read(sqlTx.Query, query)); diff != "" {
				t.Errorf("-stdlib +WithTx:\n%s", diff)
			}
		}
		return nil
	}))
}

func TestPostgresWithTxStreamsFromAReadOnlyTransaction(t *testing.T) {
	h := newPgxHost(t)
	tx, err := h.pool.BeginTx(t.Context(), pgx.TxOptions{AccessMode: pgx.ReadOnly})
	h.must(err)
	defer func() { _ = tx.Rollback(t.Context()) }()
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	err = incrementalpgx.WithTx(ctx, tx, func(sqlTx *sql.Tx) error {
		// The query would outlast the test if its rows had to arrive before the first was given.
		rows, err := sqlTx.QueryContext(ctx, "SELECT generate_series(1, 1000000000000)")
		h.must(err)
		defer rows.Close()
		for n := 1; rows.Next(); n++ {
			if n == 10_000 {
				cancel()
			}
		}
		return rows.Err()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestPostgresBulkStoresInBinaryWhatTextWould(t *testing.T) {
	h, random := postgresHost(t, "pgx"), rand.New(rand.NewPCG(1, 6))
	const columns = "(id int, n numeric, cents numeric(30,2), at timestamptz, wall timestamp(3), day date, ref uuid"
	// A column of a type that has no binary form sends every row as text.
	conn := h.pinned("CREATE TABLE @binary_rows " + columns + ", last text)")
	h.exec("CREATE TABLE @text_rows " + columns + ", last inet)")
	digits := func(n int) string { return fmt.Sprintf("%018d", random.Int64N(1e18))[:n] }
	var rows [][]any
	for i := range int64(5000) {
		number := []string{"", "-"}[i%2] + digits(1+random.IntN(17)) + "." + digits(random.IntN(18))
		at := time.Unix(random.Int64N(3e11)-6e10, random.Int64N(2e6)*500).UTC()
		ref := fmt.Sprintf("%08x-0000-7000-8000-%012X", random.Uint32(), random.Int64N(1<<48))
		rows = append(rows, []any{i, number, float64(i) / 8, at, at, at.Truncate(24 * time.Hour), ref, nil})
	}
	rows[0][1], rows[4900][1] = "-0.000", "1e3" // from the second on, they go as text
	for _, name := range []string{"binary_rows", "text_rows"} {
		h.must(incrementalpgx.Bulk(t.Context(), conn, incremental.Table{Schema: h.schema, Name: name}, strings.Fields("id n cents at wall day ref last"),
			func(yield func([]any, error) bool) {
				for _, row := range rows {
					if !yield(row, nil) {
						return
					}
				}
			}))
	}
	h.want("SELECT count(*) FROM @binary_rows AS b JOIN @text_rows AS t ON b::text = t::text", "5000")
}
