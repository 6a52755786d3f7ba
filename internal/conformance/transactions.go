package conformance

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func transactionTests() []test {
	return []test{
		{"RunTxEndsWithTheCallersTransaction", inCallersTransaction(runTxEndsWithTheCallersTransaction)},
		{"RunTxTwiceCommitsWithTheOffset", inCallersTransaction(runTxTwiceCommitsWithTheOffset)},
		{"RunTxCreatesATargetOnlyIfThatIsAtomic", inCallersTransaction(runTxCreatesATargetOnlyIfThatIsAtomic)},
		{"AFailedRunTxLeavesTheTransactionUsable", inCallersTransaction(aFailedRunTxLeavesTheTransactionUsable)},
		{"ARunWaitsForAnOpenRunTx", inCallersTransaction(aRunWaitsForAnOpenRunTx)},
		{"RunTxOnAStaleSnapshotDoublesNothing", inCallersTransaction(runTxOnAStaleSnapshotDoublesNothing)},
		{"ARolledBackRunIDIsFreeAgain", inCallersTransaction(aRolledBackRunIDIsFreeAgain)},
	}
}

// inCallersTransaction runs a test of RunTx or, where no load can be atomic with
// a transaction, checks that it is refused before the transaction is used.
func inCallersTransaction(test func(*env)) func(*env) {
	return func(e *env) {
		if t := e.q.Traits; t.Commit == dialect.InTransaction && t.DDL != dialect.DDLAlwaysCommits && !usesLeases(e) {
			test(e)
			return
		}
		failsIn(e, new(sql.Tx), mergeFrom(e, incremental.Slice([]goRow{})), incremental.ErrUnsupported, "cannot be atomic")
	}
}

func beginTx(e *env) *sql.Tx {
	tx, err := e.db.BeginTx(e.Context(), nil)
	e.check(err)
	e.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func execIn(e *env, tx *sql.Tx, text string) {
	e.Helper()
	_, err := tx.ExecContext(e.Context(), e.sql(text))
	e.check(err)
}

func loadIn(e *env, tx *sql.Tx, m incremental.Model, options ...incremental.Option) incremental.Report {
	e.Helper()
	report, err := e.runner.RunTx(e.Context(), tx, m, options...)
	if err != nil {
		e.Fatal(explain(err))
	}
	return report
}

func failsIn(e *env, tx *sql.Tx, m incremental.Model, kind error, mention string) {
	e.Helper()
	if _, err := e.runner.RunTx(e.Context(), tx, m); !errors.Is(err, kind) || !strings.Contains(err.Error(), mention) {
		e.Fatalf("got the error %s\nwant %v, mentioning %q", explain(err), kind, mention)
	}
}

func runTxEndsWithTheCallersTransaction(e *env) {
	eachStrategyCase(e, func(e *env, d strategyCase) {
		m := d.start(e)
		e.load(m)
		d.advance(e)
		e.db.SetMaxOpenConns(1) // so that RunTx can use nothing but the transaction
		before, progress := tableContents(e), e.rows(stateTable)
		unchanged := func() {
			equal(e, "the tables after a rollback", tableContents(e), before)
			equal(e, "the state after a rollback", e.rows(stateTable), progress)
		}

		tx := beginTx(e)
		if spec, _ := m.Strategy.Spec(); spec.Rebuilds && e.q.Traits.DDL != dialect.DDLRollsBack {
			failsIn(e, tx, m, incremental.ErrUnsupported, "would commit the caller's transaction")
			e.check(tx.Rollback())
			unchanged()
			return
		}
		loadIn(e, tx, m)
		loadIn(e, tx, m, incremental.FullRefresh())
		e.check(tx.Rollback())
		unchanged()

		tx = beginTx(e)
		loadIn(e, tx, m)
		loadIn(e, tx, m)
		e.check(tx.Commit())
		e.want("t", "id n", d.want...)
	})
}

// consumer loads a first row, and returns the model of any later batch.
func consumer(e *env) func(...goRow) incremental.Model {
	e.create("offsets", []string{"position int"}, row{0})
	batch := func(rows ...goRow) incremental.Model {
		return incremental.Model{Target: e.table("t"), Source: incremental.Slice(rows), Strategy: strategy.Append{}}
	}
	e.load(batch(goRow{0, 0, "first"}))
	return batch
}

func runTxTwiceCommitsWithTheOffset(e *env) {
	batch := consumer(e)
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		e.want("t", "id", "0")
		e.want("offsets", "", "0")
		tx := beginTx(e)
		execIn(e, tx, `UPDATE {offsets} SET "position" = 1`)
		loadIn(e, tx, batch(goRow{1, 1, "a"}))
		loadIn(e, tx, batch(goRow{2, 2, "b"}))
		execIn(e, tx, `UPDATE {offsets} SET "position" = "position" + 1`)
		e.check(end(tx))
	}
	e.want("t", "id", "0", "1", "2")
	e.want("offsets", "", "2")
}

func runTxCreatesATargetOnlyIfThatIsAtomic(e *env) {
	e.create("offsets", []string{"position int"}, row{0})
	m := mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}}))
	tx := beginTx(e)
	execIn(e, tx, `UPDATE {offsets} SET "position" = 1`)
	if e.q.Traits.DDL == dialect.DDLRollsBack {
		loadIn(e, tx, m)
		equal(e, "the counts of a second call", loadIn(e, tx, m).Counts, counts{Candidates: 1, Unchanged: 1})
	} else {
		failsIn(e, tx, m, incremental.ErrUnsupported, "load once with Run")
	}
	e.check(tx.Rollback())
	equal(e, "the tables", e.tables(""), []string{"offsets"})
	e.want("offsets", "", "0")
}

func aFailedRunTxLeavesTheTransactionUsable(e *env) {
	batch := consumer(e)
	broken, paged, checked := batch(), batch(), batch(goRow{1, 1, "a"}, goRow{1, 1, "twice"})
	broken.Source = incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[goRow, error] {
		return yieldAll(make([]goRow, 1000), errOutage)
	})
	paged.Source = (&pagedAPI[goRow]{}).source()
	checked.Checks = []incremental.Check{incremental.Unique("id").OnTarget()}

	tx := beginTx(e)
	execIn(e, tx, `UPDATE {offsets} SET "position" = 1`)
	failsIn(e, tx, broken, errOutage, "")
	failsIn(e, tx, paged, incremental.ErrUnsupported, "Pages commits each page")
	if e.q.Traits.Savepoints { // this one fails after it has written
		failsIn(e, tx, checked, incremental.ErrCheck, "")
	}
	loadIn(e, tx, batch(goRow{2, 2, "b"}))
	e.check(tx.Commit())
	e.want("t", "id", "0", "2")
	e.want("offsets", "", "1")
}

// unindexed returns a model that adds the key 1 to a table that would take it twice.
func unindexed(e *env) incremental.Model {
	e.create("t", []string{"id int", "rev int", "value text"})
	e.load(mergeFrom(e, incremental.Slice([]goRow{{0, 0, "first"}})))
	return mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}}))
}

func aRunWaitsForAnOpenRunTx(e *env) {
	m := unindexed(e)
	tx := beginTx(e)
	loadIn(e, tx, m)
	committed := make(chan error, 1)
	time.AfterFunc(200*time.Millisecond, func() { committed <- tx.Commit() })
	e.loads(m, counts{Unchanged: 1})
	e.check(<-committed)
	e.want("t", "id", "0", "1")
}

func runTxOnAStaleSnapshotDoublesNothing(e *env) {
	m := unindexed(e)
	tx := beginTx(e)
	var n int
	e.check(tx.QueryRowContext(e.Context(), e.sql("SELECT COUNT(*) FROM {t}")).Scan(&n))

	// Where a reader holds writers off, this run commits only after the transaction.
	ended := make(chan error, 1)
	go func() {
		_, err := e.runner.Run(e.Context(), m)
		ended <- err
	}()
	select {
	case err := <-ended:
		ended <- err
	case <-time.After(time.Second):
	}
	if _, err := e.runner.RunTx(e.Context(), tx, m); incremental.Retryable(err) {
		e.check(tx.Rollback())
	} else {
		e.check(errors.Join(err, tx.Commit()))
	}
	e.check(<-ended)
	e.want("t", "id", "0", "1")
}

func aRolledBackRunIDIsFreeAgain(e *env) {
	m, id := consumer(e)(goRow{1, 1, "a"}), incremental.RunID("offset 1")
	for _, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
		tx := beginTx(e)
		equal(e, "whether a first call is a repeat", loadIn(e, tx, m, id).Repeated, false)
		equal(e, "whether a second call is a repeat", loadIn(e, tx, m, id).Repeated, true)
		e.check(end(tx))
	}
	e.want("t", "id", "0", "1")
}
