package conformance

import (
	"context"
	"database/sql"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func slowWriterTests() []test {
	return []test{
		{"LookbackCatchesALateCommit", lookbackCatchesALateCommit},
		{"CommitSafeWaitsForASlowWriter", commitSafeWaitsForASlowWriter},
		{"CommitSafeLosesNoRowToConcurrentWriters", commitSafeLosesNoRowToConcurrentWriters},
		{"CommitSafeRefusesAnOldSnapshot", commitSafeRefusesAnOldSnapshot},
	}
}

func lookbackCatchesALateCommit(e *env) {
	m := sequenced(e, row{42, 42, "b"})
	m.Select, m.Strategy = watermark.HighWater{Column: "seq", Lookback: watermark.Units(1)}, strategy.Append{}
	e.load(m)
	e.insert("s", row{41, 41, "a"}, row{40, 40, "too late"})
	e.loads(m, counts{Inserted: 1, Unchanged: 1})
	e.want("t", "id", "41", "42")
}

// followsSeq returns a model that copies the new rows of "s", by its column seq.
func followsSeq(e *env, target string, commitSafe bool) incremental.Model {
	return incremental.Model{
		Target: e.table(target), Source: e.from("s"),
		Select: watermark.HighWater{Column: "seq", CommitSafe: commitSafe}, Strategy: strategy.Append{Key: []string{"seq"}},
	}
}

// refusesCommitSafe reports whether the engine cannot have the option, and then
// checks that it says so.
func refusesCommitSafe(e *env) bool {
	if e.q.Writers() != "" {
		return false
	}
	e.fails(followsSeq(e, "safe", true), incremental.ErrUnsupported, "CommitSafe")
	return true
}

func commitSafeWaitsForASlowWriter(e *env) {
	if refusesCommitSafe(e) {
		return
	}
	e.create("s", []string{"seq int"})
	plain, safe := followsSeq(e, "plain", false), followsSeq(e, "safe", true)
	slow, err := e.db.BeginTx(e.Context(), nil)
	e.check(err)
	_, err = slow.ExecContext(e.Context(), e.sql("INSERT INTO {s} VALUES (41)"))
	e.check(err)
	e.insert("s", row{42})
	e.load(plain)
	for range 3 {
		equal(e, "the mark while the writer is open", e.load(safe).Mark, watermark.Value{})
	}
	e.want("safe", "", "42")

	e.check(slow.Commit())
	e.load(plain)
	e.want("plain", "", "42")
	e.loads(safe, counts{Inserted: 1, Unchanged: 1})
	e.want("safe", "", "41", "42")

	// Any other transaction on the server may hold the mark for a while.
	for deadline := time.Now().Add(time.Minute); e.load(safe).Mark != watermark.Int(42); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.Fatal("the mark is still held, though the writer has ended")
		}
	}
}

func commitSafeLosesNoRowToConcurrentWriters(e *env) {
	if refusesCommitSafe(e) {
		return
	}
	const writers = 8
	each := 100
	if full() {
		each = 375
	}
	e.exec("CREATE TABLE {s} (seq BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY)")
	plain, safe := followsSeq(e, "plain", false), followsSeq(e, "safe", true)

	var group sync.WaitGroup
	e.Cleanup(group.Wait)
	failures, finished, pool := make([]error, writers), make(chan struct{}), e.connect()
	pool.SetMaxIdleConns(writers)
	for i := range writers {
		random := rand.New(rand.NewPCG(1, uint64(i)))
		group.Go(func() {
			for n := 0; n < each && failures[i] == nil; n++ {
				failures[i] = commitSlowly(e.Context(), pool, e.sql("INSERT INTO {s} DEFAULT VALUES"), time.Duration(random.IntN(100))*time.Millisecond)
			}
		})
	}
	go func() {
		group.Wait()
		close(finished)
	}()

	var runs int
	var mark watermark.Value
	for writing := true; writing; runs++ {
		select {
		case <-finished:
			writing = false
		default:
		}
		e.load(plain)
		mark = e.load(safe).Mark
	}
	e.check(errors.Join(failures...))
	written := writers * each
	e.Logf("%d writers, %d rows, %d runs: a plain mark lost %d, and CommitSafe %d with its mark at %v",
		writers, written, runs, written-len(e.rows("plain")), written-len(e.rows("safe")), mark)
	equal(e, "the rows under CommitSafe", e.rows("safe"), e.rows("s"))
	if len(e.rows("plain")) == written {
		e.Fatal("a plain mark lost nothing, so the writers never raced with a run")
	}
}

// commitSlowly runs a statement in a transaction that then stays open for a while.
func commitSlowly(ctx context.Context, db *sql.DB, statement string, delay time.Duration) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, statement); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	time.Sleep(delay)
	return tx.Commit()
}

func commitSafeRefusesAnOldSnapshot(e *env) {
	if refusesCommitSafe(e) || usesLeases(e) {
		return
	}
	e.create("s", []string{"seq int"}, row{1})
	tx, err := e.db.BeginTx(e.Context(), &sql.TxOptions{Isolation: sql.LevelRepeatableRead})
	e.check(err)
	_, err = e.runner.RunTx(e.Context(), tx, followsSeq(e, "safe", true))
	e.check(tx.Rollback())
	equal(e, "whether it is refused", errors.Is(err, incremental.ErrUnsupported), true)
}
