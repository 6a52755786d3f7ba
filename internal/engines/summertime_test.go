package engines

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/watermark"
)

// clocksGoBack is when Berlin's clocks went from 03:00 to 02:00.
var clocksGoBack = time.Date(2025, time.October, 26, 1, 0, 0, 0, time.UTC)

// inTwoZones opens a new schema in UTC and in Berlin's zone.
func inTwoZones(t *testing.T, variable string) (utc, berlin host) {
	schema := serverHost(t, dialect.MySQL(), "mysql", variable, "").schema
	open := func(zone string) host {
		options := "time_zone=" + url.QueryEscape("'"+zone+"'")
		return openHost(t, dialect.MySQL(), incrementaltest.Database{Driver: "mysql", DSN: withOptions(dsn(t, variable), options), Schema: schema})
	}
	utc, berlin = open("+00:00"), open("SYSTEM")
	if berlin.count(fmt.Sprintf("SELECT FROM_UNIXTIME(%d) = FROM_UNIXTIME(%[1]d - 3600)", clocksGoBack.Unix())) == 0 {
		t.Skip("the server's own zone is not Berlin's, as it is under internal/engines/run")
	}
	return utc, berlin
}

// event is 20 minutes after the clocks went back for each of its ID.
type event struct {
	ID int
	At time.Time
}

// events gives three in each of the hours that look alike, and one on either side.
func events() (all []event) {
	for id := -4; id <= 3; id++ {
		all = append(all, event{id, clocksGoBack.Add(time.Duration(id) * 20 * time.Minute)})
	}
	return all
}

func (e event) insert() string {
	return fmt.Sprintf("INSERT INTO @s VALUES (%d, '%s')", e.ID, e.At.Format(time.DateTime))
}

// exactEvents counts those in the table t whose times are right, by an engine's function for Unix time.
func exactEvents(seconds string) string {
	return fmt.Sprintf("SELECT count(*) FROM @t WHERE %s(at) = %d + 1200 * id", seconds, clocksGoBack.Unix())
}

// quarantinesRepeats runs a model that must fail with the way out, and then runs it with a quarantine.
func (h host) quarantinesRepeats(m incremental.Model) incremental.Model {
	h.Helper()
	if _, err := h.run(incremental.Config{}, m); !errors.Is(err, incremental.ErrData) || !strings.Contains(err.Error(), "time_zone") {
		h.Fatalf("got %v, want the repeated hour refused", err)
	}
	m.Quarantine = incremental.Table{Name: "invalid"}
	_, err := h.run(incremental.Config{}, m)
	h.must(err)
	return m
}

func TestMySQLTakesNoRepeatedHourForTheOther(t *testing.T) {
	testUploadInRepeatedHour(t, "INCREMENTAL_MYSQL_DSN")
}

func TestMariaDBTakesNoRepeatedHourForTheOther(t *testing.T) {
	testUploadInRepeatedHour(t, "INCREMENTAL_MARIADB_DSN")
}

func testUploadInRepeatedHour(t *testing.T, variable string) {
	utc, berlin := inTwoZones(t, variable)
	utc.exec("CREATE TABLE @t (id int PRIMARY KEY, at timestamp NULL)")
	m := berlin.quarantinesRepeats(berlin.merge(incremental.Slice(events())))
	utc.want("SELECT count(*) FROM @invalid", "3")
	utc.want(exactEvents("UNIX_TIMESTAMP"), "5")
	utc.loads(incremental.Config{}, m, 3, 5)
	utc.want(exactEvents("UNIX_TIMESTAMP"), "8")
}

func TestMySQLGivesNoRepeatedHourForTheOther(t *testing.T) {
	utc, berlin := inTwoZones(t, "INCREMENTAL_MYSQL_DSN")
	utc.exec("CREATE TABLE @s (id int, at timestamp(3) NULL)")
	for _, e := range events() {
		utc.exec(e.insert())
	}
	to := sqliteHost(t)
	m := to.pull(berlin)
	m.Select = nil
	to.quarantinesRepeats(m)
	to.want("SELECT id FROM @t ORDER BY id", "-4", "3")
	to.loads(incremental.Config{}, to.merge(to.pull(utc).Source), 6, 2)
	to.want(exactEvents("unixepoch"), "8")
}

func TestMariaDBSelectsInARepeatedHour(t *testing.T) {
	for name, index := range map[string]string{"scan": "", "index": ", INDEX (at)"} {
		t.Run(name, func(t *testing.T) {
			utc, berlin := inTwoZones(t, "INCREMENTAL_MARIADB_DSN")
			utc.exec("CREATE TABLE @s (id int, at timestamp NULL" + index + ")")
			far, near := sqliteHost(t), berlin.merge(incremental.Query(utc.sql("SELECT * FROM @s")))
			pulled, all := far.pull(berlin), events()
			near.Select = pulled.Select
			for _, e := range all {
				utc.exec(e.insert())
				_, err := far.run(incremental.Config{}, pulled)
				far.must(err)
				_, err = berlin.run(incremental.Config{}, near)
				berlin.must(err)
			}
			far.want(exactEvents("unixepoch"), "8")
			utc.want(exactEvents("UNIX_TIMESTAMP"), "8")

			far, pulled.Select = sqliteHost(t), watermark.HighWater{Column: "at", Batch: 1}
			far.loads(incremental.Config{}, pulled, 8, 0)
			far.want(exactEvents("unixepoch"), "8")

			for i, e := range all[:len(all)-1] {
				runner, err := incremental.New(sqliteHost(t).db, incremental.Config{Dialect: far.dialect})
				far.must(err)
				report, err := runner.Run(t.Context(), pulled, incremental.Window(watermark.Time(e.At), watermark.Time(all[i+1].At)))
				if far.must(err); report.Counts.Inserted != 1 {
					t.Errorf("the 20 minutes from %v gave %v, want one row", e.At, report.Counts)
				}
			}
		})
	}
}
