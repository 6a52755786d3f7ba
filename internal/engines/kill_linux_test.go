package engines

import (
	"bufio"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// loaderVariable, set to a DSN, makes the test binary a loader process.
const loaderVariable = "INCREMENTAL_LOADER"

// victim is a model, with the queries that give its rows and what they should be
// once the changes up to $1 are loaded.
type victim struct {
	name      string
	strategy  strategy.Strategy
	got, want string
}

func victims() []victim {
	id, deletes := []string{"id"}, revision.Tombstone{Column: "op", Value: "D"}
	return []victim{{
		// With no key, nothing in the table would stop a row from being doubled.
		"appended", strategy.Append{},
		"SELECT id, seq, n FROM appended",
		"SELECT id, seq, n FROM changes WHERE seq <= $1",
	}, {
		"merged", strategy.Merge{Key: id, Revision: revision.Greatest("seq"), Tombstone: deletes},
		"SELECT id, seq, n FROM merged",
		"SELECT id, seq, n FROM (SELECT DISTINCT ON (id) * FROM changes WHERE seq <= $1 ORDER BY id, seq DESC) AS c WHERE op = 'U'",
	}, {
		"versions", strategy.SCD2{Key: id, Time: "seq", ByTime: true, Tombstone: deletes},
		"SELECT id, _valid_from, _valid_until, n FROM versions",
		"SELECT id, seq, next, n FROM (SELECT *, LEAD(seq) OVER (PARTITION BY id ORDER BY seq) AS next FROM changes WHERE seq <= $1) AS c WHERE op = 'U'",
	}}
}

func (v victim) model() incremental.Model {
	return incremental.Model{
		Target: incremental.Table{Name: v.name}, Source: incremental.Query("SELECT * FROM changes"),
		Select: watermark.HighWater{Column: "seq", Lookback: watermark.Units(10)}, Strategy: v.strategy,
		Refresh: incremental.RefreshAllowed,
	}
}

// loadForever adds changes and loads them, and prints each step as it comes.
func loadForever(t *testing.T, dsn string) {
	db, err := sql.Open("pgx", dsn+"&application_name=loader")
	if err != nil {
		t.Fatal(err)
	}
	runner, err := incremental.New(db, incremental.Config{
		Dialect: dialect.Postgres(), OnProgress: func(p incremental.Progress) { fmt.Println(p.Step) },
	})
	if err != nil {
		t.Fatal(err)
	}
	for all := victims(); ; {
		var options []incremental.Option
		if rand.N(20) == 0 {
			options = append(options, incremental.FullRefresh())
		}
		_, err := db.ExecContext(t.Context(), `INSERT INTO changes
			SELECT random(1, 200), (SELECT COALESCE(MAX(seq), 0) FROM changes) + i, random(1, 1000), CASE WHEN random() < 0.2 THEN 'D' ELSE 'U' END
			FROM generate_series(1, 20) AS i`)
		if err == nil {
			_, err = runner.Run(t.Context(), all[rand.N(len(all))].model(), options...)
		}
		if err != nil {
			fmt.Printf("error: %q\n", err)
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func TestPostgresLosesNoRowToKillsAndRestarts(t *testing.T) {
	if dsn := os.Getenv(loaderVariable); dsn != "" {
		loadForever(t, dsn)
	}
	kills := 10
	if os.Getenv("INCREMENTAL_FULL") == "1" {
		kills = 200
	}
	server := startOwnPostgres(t)
	_, err := server.db.ExecContext(t.Context(), "CREATE TABLE changes (id int, seq bigint PRIMARY KEY, n int, op text)")
	server.check(err)
	runner, err := incremental.New(server.db, incremental.Config{Dialect: dialect.Postgres()})
	server.check(err)

	lastSteps, restarts := map[string]int{}, 0
	for kill := range kills {
		restart := kill%5 == 2
		if restart {
			restarts++
		}
		step := killLoader(t, server, restart)
		lastSteps[step]++
		// Its last statement, which may be COMMIT, goes on without it.
		server.await("SELECT COUNT(*) = 0 FROM pg_stat_activity WHERE application_name = 'loader'")
		for _, v := range victims() {
			status, err := runner.Status(t.Context(), v.model())
			server.check(err)
			if status.Loaded {
				v.holdsUpTo(server, status.Mark.String(), fmt.Sprintf("kill %d, in the step %q", kill+1, step))
			}
		}
	}

	var last string
	server.check(server.db.QueryRowContext(t.Context(), "SELECT MAX(seq) FROM changes").Scan(&last))
	for _, v := range victims() {
		_, err := runner.Run(t.Context(), v.model())
		server.check(err)
		v.holdsUpTo(server, last, "the last run")
	}
	t.Logf("%d kills, %d restarts, %s changes; the kills by step: %v", kills, restarts, last, lastSteps)
}

// killLoader starts a loader and kills it at a random moment, and returns the
// step that it had reached. It may first restart the server under it.
func killLoader(t *testing.T, server *ownPostgres, restart bool) (step string) {
	loader := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	loader.Env, loader.Stderr = append(os.Environ(), loaderVariable+"="+server.dsn()), os.Stderr
	loader.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := loader.StdoutPipe()
	server.check(err)
	server.check(loader.Start())
	lines := bufio.NewScanner(output)
	next := func() string {
		if !lines.Scan() {
			t.Fatalf("the loader ended by itself after %q: %v", step, loader.Wait())
		}
		step = lines.Text()
		return step
	}
	awaitRandomMoment := func() {
		for range 1 + rand.N(60) {
			if strings.HasPrefix(next(), "error") {
				t.Fatalf("the loader failed undisturbed: %s", step)
			}
		}
		time.Sleep(rand.N(2 * time.Millisecond))
	}

	awaitRandomMoment()
	if restart {
		server.crash()
		for !strings.HasPrefix(next(), "error") {
			continue
		}
		server.start()
		// The same process must get going again. A commit from before the crash
		// is not reported after an error.
		for deadline := time.Now().Add(time.Minute); next() != "done"; {
			if time.Now().After(deadline) {
				t.Fatalf("the loader does not recover from a restart: %s", step)
			}
		}
		awaitRandomMoment()
	}
	server.check(loader.Process.Kill())
	for lines.Scan() {
		step = lines.Text()
	}
	if err := loader.Wait(); loader.ProcessState.Exited() {
		t.Fatalf("the loader ended before it was killed: %v", err)
	}
	return step
}

// holdsUpTo checks that the target has the changes up to a mark, and no others.
func (v victim) holdsUpTo(server *ownPostgres, mark, after string) {
	var lost, extra int
	query := fmt.Sprintf("SELECT (SELECT COUNT(*) FROM (%[1]s EXCEPT ALL %[2]s) AS l), (SELECT COUNT(*) FROM (%[2]s EXCEPT ALL %[1]s) AS e)", v.want, v.got)
	server.check(server.db.QueryRowContext(server.t.Context(), query, mark).Scan(&lost, &extra))
	if lost+extra > 0 {
		server.t.Fatalf("after %s, %s at the mark %s has lost %d rows and has %d too many", after, v.name, mark, lost, extra)
	}
}
