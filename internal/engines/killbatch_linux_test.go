package engines

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementalpgx"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// copierVariable, set to the schemas of a source and a target, makes the test binary a process
// that copies one into the other.
const copierVariable = "INCREMENTAL_COPIER"

const (
	copiedRows  = 1_000_000
	copiedBatch = 10_000
	rowsPerLine = 100 // a copier prints a line each time that it has uploaded so many
)

// copyInBatches loads the table s of one host into the table t of another. The target has no
// key, so nothing in it would stop a row from being doubled.
func copyInBatches(from, to host) {
	m := to.pull(from)
	m.Select, m.Strategy = watermark.HighWater{Column: "seq", Batch: copiedBatch}, strategy.Append{}
	var sent int
	_, err := to.run(incremental.Config{
		OnProgress: func(p incremental.Progress) { fmt.Println(p.Step) },
		Bulk: func(ctx context.Context, conn *sql.Conn, table incremental.Table, columns []string, rows iter.Seq2[[]any, error]) error {
			return incrementalpgx.Bulk(ctx, conn, table, columns, func(yield func([]any, error) bool) {
				for row, err := range rows {
					if sent++; sent%rowsPerLine == 0 {
						fmt.Println("rows")
					}
					if !yield(row, err) {
						return
					}
				}
			})
		},
	}, m)
	to.must(err)
}

func TestRemoteLoadInBatchesOutlivesKills(t *testing.T) {
	if fromSchema, toSchema, ok := strings.Cut(os.Getenv(copierVariable), " "); ok {
		open := func(variable, schema string) host {
			return openHost(t, dialect.Postgres(), incrementaltest.Database{
				Driver: "pgx", DSN: withOptions(dsn(t, variable), "application_name="+toSchema), Schema: schema,
			})
		}
		copyInBatches(open("INCREMENTAL_POSTGRES15_DSN", fromSchema), open("INCREMENTAL_POSTGRES_DSN", toSchema))
		return
	}
	const kills = 20
	from, to := otherPostgresHost(t), postgresHost(t, "pgx")
	rows := fmt.Sprintf("SELECT id, id / 3 AS seq, md5(id::text) AS note FROM generate_series(1, %d) AS id", copiedRows)
	from.exec("CREATE TABLE @s AS "+rows, "CREATE INDEX ON @s (seq)", "ANALYZE @s")
	to.exec("CREATE TABLE @t AS "+rows+" WITH NO DATA", "CREATE INDEX ON @t (seq)")

	random := rand.New(rand.NewPCG(1, 2))
	var stored, mostRepeated int
	for life := range kills + 1 {
		lines := -1
		if life < kills { // each batch prints a little more than a line for every rowsPerLine
			lines = random.IntN(copiedRows / rowsPerLine / (kills + 1))
		}
		sent := runCopier(from, to, lines, time.Duration(random.IntN(20))*time.Millisecond)

		// Its last statement, which may be COMMIT, goes on without it.
		for to.count("SELECT count(*) FROM pg_stat_activity WHERE application_name = '"+to.schema+"'") > 0 {
			time.Sleep(5 * time.Millisecond)
		}
		before := stored
		stored = to.count("SELECT count(*) FROM @t")
		to.want(fmt.Sprintf("SELECT count(DISTINCT id) FROM @t WHERE id <= %d", stored), fmt.Sprint(stored))
		if repeated := sent - (stored - before); life < kills {
			mostRepeated = max(mostRepeated, repeated)
		} else if repeated > copiedBatch {
			t.Errorf("the last run sent %d rows to store %d", sent, stored-before)
		}
	}
	to.want("SELECT count(*) FROM ((TABLE @t EXCEPT ALL "+rows+") UNION ALL ("+rows+" EXCEPT ALL TABLE @t)) AS wrong", "0")
	if mostRepeated > copiedBatch+rowsPerLine {
		t.Errorf("a kill lost the work of %d rows, and a batch has %d", mostRepeated, copiedBatch)
	}
	t.Logf("%d kills; the most rows that one left to be sent again: %d", kills, mostRepeated)
}

// runCopier starts a copier, and kills it a while after it has printed so many lines, or never
// if that is negative. It returns how many rows it uploaded.
func runCopier(from, to host, lines int, while time.Duration) (sent int) {
	copier := exec.CommandContext(to.Context(), os.Args[0], "-test.run=^"+to.Name()+"$")
	copier.Env, copier.Stderr = append(os.Environ(), copierVariable+"="+from.schema+" "+to.schema), os.Stderr
	copier.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := copier.StdoutPipe()
	to.must(err)
	to.must(copier.Start())
	var said []string
	for scanner, n := bufio.NewScanner(output), 0; scanner.Scan(); n++ {
		if scanner.Text() == "rows" {
			sent += rowsPerLine
		} else {
			said = append(said[max(0, len(said)-5):], scanner.Text())
		}
		if n == lines {
			time.Sleep(while)
			to.must(copier.Process.Kill())
		}
	}
	if err := copier.Wait(); lines < 0 && err != nil || lines >= 0 && copier.ProcessState.Exited() {
		to.Fatalf("the copier ended by itself with %v, after %q", err, said)
	}
	return sent
}
