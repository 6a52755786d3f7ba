package engines

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/formattest"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// snapshots is a source of customers, and a clock, for tables that dbt and the library take turns at.
type snapshots struct {
	site
	now *time.Time
}

func newSnapshots(t *testing.T, tables ...string) snapshots {
	s := snapshots{newSite(t, dialect.Postgres(), postgres(t, "pgx", "INCREMENTAL_POSTGRES_DSN", "")(t)), new(time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC))}
	var err error
	s.runner, err = incremental.New(s.db, incremental.Config{Dialect: dialect.Postgres(), Clock: func() time.Time { return *s.now }})
	s.check(err)
	s.exec("CREATE TABLE @.customers (id int PRIMARY KEY, city text, updated_at timestamp)")
	for _, table := range tables {
		s.exec("CREATE TABLE @." + table + ` (id int, city text, updated_at timestamp,
			dbt_scd_id text, dbt_updated_at timestamp, dbt_valid_from timestamp, dbt_valid_to timestamp)`)
	}
	return s
}

func timestamp(t time.Time) string {
	return "TIMESTAMP '" + t.Format("2006-01-02 15:04:05.999999") + "'"
}

// byDbt does to a table what dbt's snapshot does on PostgreSQL, with the timestamp strategy
// and invalidated hard deletes. Like dbt, it finds the versions to end by their ids.
func (s snapshots) byDbt(table string) {
	s.Helper()
	s.exec(fmt.Sprintf(`UPDATE @.%[1]s AS v SET dbt_valid_to = ended.at
		FROM (
			SELECT o.dbt_scd_id, COALESCE(c.updated_at, %[2]s) AS at
			FROM @.%[1]s AS o LEFT JOIN @.customers AS c USING (id)
			WHERE o.dbt_valid_to IS NULL AND (c.id IS NULL OR c.updated_at > o.dbt_valid_from)
		) AS ended
		WHERE v.dbt_scd_id = ended.dbt_scd_id AND v.dbt_valid_to IS NULL`, table, timestamp(*s.now)),
		fmt.Sprintf(`INSERT INTO @.%[1]s
		SELECT c.*, md5(concat(c.id, '|', c.updated_at)), c.updated_at, c.updated_at, NULL
		FROM @.customers AS c
		WHERE c.id NOT IN (SELECT id FROM @.%[1]s WHERE dbt_valid_to IS NULL)`, table))
}

// byUs loads a table with the model of docs/history.md.
func (s snapshots) byUs(table string) {
	s.Helper()
	m := s.model(table, `SELECT c.*, c.updated_at AS dbt_updated_at,
		md5(c.id::text || '|' || c.updated_at::text) AS dbt_scd_id
		FROM @.customers AS c`, strategy.SCD2{
		Key: []string{"id"}, Time: "updated_at", ByTime: true, CloseByClock: true, OnTie: revision.KeepStored,
		ValidFrom: "dbt_valid_from", ValidUntil: "dbt_valid_to", Current: "-",
	})
	m.Audit = []string{"dbt_scd_id", "dbt_updated_at"}
	s.load(m)
}

// One table is only ever dbt's. The other changes hands, and must stay equal to it.
func TestPostgresTakesTurnsWithDbt(t *testing.T) {
	s, random := newSnapshots(t, "theirs", "shared"), rand.New(rand.NewPCG(1, 0))
	for day := range 24 {
		for id := range 30 {
			at := timestamp(s.now.Add(time.Duration(1+random.Int64N(80_000_000_000)) * time.Microsecond))
			switch random.IntN(6) {
			case 0, 1:
				s.exec(fmt.Sprintf(`INSERT INTO @.customers VALUES (%d, 'city %d', %s)
					ON CONFLICT (id) DO UPDATE SET city = excluded.city, updated_at = excluded.updated_at`, id, random.IntN(3), at))
			case 2:
				s.exec(fmt.Sprint("DELETE FROM @.customers WHERE id = ", id))
			case 3: // dbt does not see a change with no new time
				s.exec(fmt.Sprint("UPDATE @.customers SET city = 'unseen' WHERE id = ", id))
			}
		}
		*s.now = s.now.AddDate(0, 0, 1)
		s.byDbt("theirs")
		if day/4%2 == 0 {
			s.byDbt("shared")
		} else {
			s.byUs("shared")
		}
		s.want("SELECT v::text FROM @.shared AS v", formattest.Texts(t, s.db, s.sql("SELECT v::text FROM @.theirs AS v"))...)
	}
	// The story had both ways for a version to end.
	s.want("SELECT DISTINCT (dbt_valid_to::time = '00:00')::text FROM @.shared WHERE dbt_valid_to IS NOT NULL", "false", "true")
}

// dbt would start this key again at its old time, and so overlap its first version.
func TestPostgresHandsDbtAKeyThatCameBack(t *testing.T) {
	s := newSnapshots(t, "shared")
	day := func(run func(table string), changes ...string) {
		*s.now = s.now.AddDate(0, 0, 1)
		s.exec(changes...)
		run("shared")
	}
	const arrives = "INSERT INTO @.customers VALUES (1, 'Oslo', '2025-01-01')"
	day(s.byDbt, arrives, "INSERT INTO @.customers VALUES (2, 'Rome', '2025-01-01')")
	day(s.byDbt, "DELETE FROM @.customers WHERE id = 1")
	day(s.byUs, arrives)
	day(s.byDbt)
	day(s.byUs)
	day(s.byDbt, "UPDATE @.customers SET city = 'Bern', updated_at = '2025-01-06' WHERE id = 1")
	s.want("SELECT concat_ws(' ', city, dbt_valid_from::date, dbt_valid_to::date) FROM @.shared WHERE id = 1",
		"Oslo 2025-01-01 2025-01-03", "Oslo 2025-01-04 2025-01-06", "Bern 2025-01-06")
}

// Under dbt's check strategy the times are the run's, so the source gives new ones every time.
func TestPostgresFillsDbtsColumnsByTheClock(t *testing.T) {
	s := newSnapshots(t, "shared")
	m := s.model("shared", `SELECT c.*, localtimestamp AS dbt_updated_at,
		md5(c.id::text || '|' || localtimestamp::text) AS dbt_scd_id
		FROM @.customers AS c`, strategy.SCD2{
		Key: []string{"id"}, CloseMissing: true, ValidFrom: "dbt_valid_from", ValidUntil: "dbt_valid_to", Current: "-",
	})
	m.Audit = []string{"dbt_scd_id", "dbt_updated_at"}
	s.exec("INSERT INTO @.customers VALUES (1, NULL, NULL)")
	for _, city := range []string{"Oslo", "Oslo", "Bern"} {
		s.exec("UPDATE @.customers SET city = '" + city + "'")
		*s.now = s.now.AddDate(0, 0, 1)
		s.load(m)
	}
	s.want("SELECT city FROM @.shared WHERE dbt_scd_id = md5(concat(id, '|', dbt_updated_at))", "Oslo", "Bern")
}
