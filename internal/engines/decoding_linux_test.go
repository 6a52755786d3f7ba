package engines

import (
	"bufio"
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
)

// consumerVariable, set to a DSN, makes the test binary a process that applies a slot's changes.
const consumerVariable = "INCREMENTAL_CONSUMER"

var changeColumns = []dialect.Column{{Name: "lsn", Type: "bigint"}, {Name: "step", Type: "bigint"}, {Name: "op", Type: "text"}, {Name: "unchanged", Type: "text"}}

// model returns the one that loads a relation's rows into its copy.
func (r *relation) model() incremental.Model {
	types := map[uint32]string{20: "bigint", 25: "text", 1700: "numeric"}
	var columns []dialect.Column
	for i, name := range r.columns {
		columns = append(columns, dialect.Column{Name: name, Type: types[r.types[i]]})
	}
	return incremental.Model{
		Target: incremental.Table{Schema: "copy", Name: r.name},
		Source: incremental.Slice(r.rows, slices.Concat(columns, changeColumns)...),
		Omit:   []string{"op", "unchanged"},
		Strategy: strategy.Merge{
			Key: r.columns[:1], Revision: revision.Greatest("lsn", "step"),
			Tombstone: revision.Tombstone{Column: "op", Value: "d"},
			Truncate:  revision.Tombstone{Column: "op", Value: "t"},
			Partial:   revision.Partial{Columns: r.columns[1:], Absent: "unchanged"},
		},
	}
}

// consume applies some whole transactions and stores the offset, in one transaction. It takes no
// notice of that offset, and moves the slot seldom, so that most changes come several times.
func consume(h host, runner *incremental.Runner) {
	ctx, stream := h.Context(), pgoutput{relations: map[uint32]*relation{}}
	rows, err := h.db.QueryContext(ctx,
		"SELECT data FROM pg_logical_slot_peek_binary_changes('slot', NULL, $1, 'proto_version', '1', 'publication_names', 'app')", 1+rand.N(300))
	h.must(err)
	defer rows.Close()
	for rows.Next() {
		var data []byte
		h.must(rows.Scan(&data))
		h.must(stream.read(data))
	}
	h.must(rows.Err())

	tx, err := h.db.BeginTx(ctx, nil)
	h.must(err)
	var unchanged int
	for _, r := range stream.relations {
		rand.Shuffle(len(r.rows), func(i, j int) { r.rows[i], r.rows[j] = r.rows[j], r.rows[i] })
		_, err := runner.RunTx(ctx, tx, r.model())
		h.must(err)
		for _, row := range r.rows {
			unchanged += min(1, len(row[len(row)-1].(string)))
		}
	}
	_, err = tx.ExecContext(ctx, "UPDATE copy.offsets SET lsn = GREATEST(lsn, $1), unchanged = unchanged + $2", stream.commit, unchanged)
	h.must(err)
	h.must(tx.Commit())
	fmt.Println("committed")
	if rand.N(3) == 0 && stream.commit > 0 {
		h.exec(fmt.Sprintf("SELECT pg_replication_slot_advance('slot', GREATEST(confirmed_flush_lsn, '0/0'::pg_lsn + %d)) FROM pg_replication_slots", stream.commit))
	}
}

// randomTransaction returns statements on both of the application's tables.
func randomTransaction(random *rand.Rand, n int) (statements []string) {
	const large = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(1, 300))" // too large to stay in its row
	for range 1 + random.IntN(5) {
		id, other := random.IntN(8), random.IntN(8)
		statements = append(statements, []string{
			fmt.Sprintf("INSERT INTO notes VALUES (%d, 'new', %s) ON CONFLICT DO NOTHING", id, large),
			fmt.Sprintf("INSERT INTO notes VALUES (%d, 'new', %s) ON CONFLICT (id) DO UPDATE SET body = excluded.body", id, large),
			fmt.Sprintf("UPDATE notes SET title = 'title %d' WHERE id <= %d", n, id),
			fmt.Sprintf("UPDATE notes SET body = NULL WHERE id = %d", id),
			fmt.Sprintf("UPDATE notes SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM notes WHERE id = %[1]d)", other, id),
			fmt.Sprintf("DELETE FROM notes WHERE id = %d", id),
			fmt.Sprintf("INSERT INTO prices VALUES (%d, %d.50) ON CONFLICT (id) DO UPDATE SET amount = NULLIF(excluded.amount, 7.5)", id, n),
			fmt.Sprintf("UPDATE prices SET id = %d WHERE id = %d AND NOT EXISTS (SELECT FROM prices WHERE id = %[1]d)", other, id),
		}[random.IntN(8)])
	}
	if n%45 == 20 {
		statements = slices.Insert(statements, len(statements)/2, "TRUNCATE notes, prices")
	}
	return append(statements, fmt.Sprintf("INSERT INTO prices VALUES (99, %d) ON CONFLICT (id) DO UPDATE SET amount = excluded.amount", n))
}

func TestPostgresLogicalDecodingOutlivesKillsAndReplays(t *testing.T) {
	open := func(dsn string) host {
		return openHost(t, dialect.Postgres(), incrementaltest.Database{Driver: "pgx", DSN: dsn})
	}
	if dsn := os.Getenv(consumerVariable); dsn != "" {
		h := open(dsn + "&application_name=consumer")
		runner, err := incremental.New(h.db, incremental.Config{Dialect: h.dialect, OnProgress: func(p incremental.Progress) { fmt.Println(p.Step) }})
		for h.must(err); ; {
			consume(h, runner)
		}
	}
	server := startOwnPostgres(t)
	h := open(server.dsn())
	h.exec("CREATE TABLE notes (id bigint PRIMARY KEY, title text, body text)", "CREATE TABLE prices (id bigint PRIMARY KEY, amount numeric)",
		"ALTER TABLE notes REPLICA IDENTITY FULL", // a change of key then has the values that the new row leaves out
		"CREATE SCHEMA copy", "CREATE TABLE copy.offsets AS SELECT 0::bigint AS lsn, 0 AS unchanged",
		"CREATE TABLE copy.notes (LIKE notes INCLUDING ALL, lsn bigint, step bigint)", "CREATE TABLE copy.prices (LIKE prices INCLUDING ALL, lsn bigint, step bigint)",
		"CREATE PUBLICATION app FOR TABLE notes, prices", "SELECT pg_create_logical_replication_slot('slot', 'pgoutput')")
	contents := func(schema string) (text string) {
		h.must(h.db.QueryRowContext(t.Context(), strings.ReplaceAll(`SELECT concat(
			(SELECT string_agg((id, title, md5(body))::text, ' ' ORDER BY id) FROM $.notes), '|',
			(SELECT string_agg((id, amount)::text, ' ' ORDER BY id) FROM $.prices))`, "$", schema)).Scan(&text))
		return text
	}
	type moment struct {
		lsn      int
		contents string
	}
	var history []moment
	note := func() {
		history = append(history, moment{h.count("SELECT pg_current_wal_insert_lsn() - '0/0'"), contents("public")})
	}
	note()

	const kills = 20
	random, reached := rand.New(rand.NewPCG(3, 4)), 0
	for life := 0; reached < len(history)-1 || life < kills; life++ {
		for n := 0; n < 6 && life < kills; n++ {
			h.must(h.transaction(sql.TxOptions{}, randomTransaction(random, len(history))...).Commit())
			note()
		}
		killConsumer(h, server.dsn(), random.IntN(250))
		server.await("SELECT COUNT(*) = 0 FROM pg_stat_activity WHERE application_name = 'consumer'")

		offset := h.count("SELECT lsn FROM copy.offsets")
		reached = slices.IndexFunc(history, func(m moment) bool { return m.lsn > offset })
		if got, want := contents("copy"), history[reached].contents; got != want || life > 10*kills {
			t.Fatalf("after kill %d, at transaction %d of %d, the copy has\n%s\nand the source had\n%s", life+1, reached, len(history)-1, got, want)
		}
	}
	if h.count("SELECT unchanged FROM copy.offsets") == 0 {
		t.Error("the stream left no value out")
	}
}

// killConsumer starts a consumer, and kills it soon after it has printed so many lines.
func killConsumer(h host, dsn string, lines int) {
	ctx, cancel := context.WithTimeout(h.Context(), time.Minute)
	defer cancel()
	consumer := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+h.Name()+"$")
	consumer.Env, consumer.Stderr = append(os.Environ(), consumerVariable+"="+dsn), os.Stderr
	consumer.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := consumer.StdoutPipe()
	h.must(err)
	h.must(consumer.Start())
	var said []string
	for scanner := bufio.NewScanner(output); scanner.Scan(); {
		if said = append(said, scanner.Text()); len(said) == lines+1 {
			time.Sleep(rand.N(2 * time.Millisecond))
			h.must(consumer.Process.Kill())
		}
	}
	if err := consumer.Wait(); consumer.ProcessState.Exited() || ctx.Err() != nil {
		h.Fatalf("the consumer ended with %v, after %q", err, said[max(0, len(said)-6):])
	}
}
