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
		if t := e.q.Traits; t.Commit == dialect.InTransaction && t.DDL != dialect.DDLAlwaysCommits && !e.leased() {
			test(e)
			return
		}
		e.failsIn(new(sql.Tx), mergeFrom(e, incremental.Slice([]goRow{})), incremental.ErrUnsupported, "cannot be atomic")
	}
}

func (e *env) begin() *sql.Tx {
	tx, err := e.db.BeginTx(e.Context(), nil)
	e.check(err)
	e.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func (e *env) execIn(tx *sql.Tx, text string) {
	e.Helper()
	_, err := tx.ExecContext(e.Context(), e.sql(text))
	e.check(err)
}

func (e *env) loadIn(tx *sql.Tx, m incremental.Model, options ...incremental.Option) incremental.Report {
	e.Helper()
	report, err := e.runner.RunTx(e.Context(), tx, m, options...)
	if err != nil {
		e.Fatal(explain(err))
	}
	return report
}

func (e *env) failsIn(tx *sql.Tx, m incremental.Model, kind error, mention string) {
	e.Helper()
	if _, err := e.runner.RunTx(e.Context(), tx, m); !errors.Is(err, kind) || !strings.Contains(err.Error(), mention) {
		e.Fatalf("got the error %s\nwant %v, mentioning %q", explain(err), kind, mention)
	}
}

func runTxEndsWithTheCallersTransaction(e *env) {
	e.eachStrategyCase(func(e *env, d strategyCase) {
		m := d.start(e)
		e.load(m)
		d.advance(e)
		e.db.SetMaxOpenConns(1) // so that RunTx can use nothing but the transaction
		before, progress := e.contents(), e.rows(stateTable)
		unchanged := func() {
			equal(e, "the tables after a rollback", e.contents(), before)
			equal(e, "the state after a rollback", e.rows(stateTable), progress)
		}

		tx := e.begin()
		if spec, _ := m.Strategy.Spec(); spec.Rebuilds && e.q.Traits.DDL != dialect.DDLRollsBack {
			e.failsIn(tx, m, incremental.ErrUnsupported, "would commit the caller's transaction")
			e.check(tx.Rollback())
			unchanged()
			return
		}
		e.loadIn(tx, m)
		e.loadIn(tx, m, incremental.FullRefresh())
		e.check(tx.Rollback())
		unchanged()

		tx = e.begin()
		e.loadIn(tx, m)
		e.loadIn(tx, m)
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
		tx := e.begin()
		e.execIn(tx, `UPDATE {offsets} SET "position" = 1`)
		e.loadIn(tx, batch(goRow{1, 1, "a"}))
		e.loadIn(tx, batch(goRow{2, 2, "b"}))
		e.execIn(tx, `UPDATE {offsets} SET "position" = "position" + 1`)
		e.check(end(tx))
	}
	e.want("t", "id", "0", "1", "2")
	e.want("offsets", "", "2")
}

func runTxCreatesATargetOnlyIfThatIsAtomic(e *env) {
	e.create("offsets", []string{"position int"}, row{0})
	m := mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}}))
	tx := e.begin()
	e.execIn(tx, `UPDATE {offsets} SET "position" = 1`)
	if e.q.Traits.DDL == dialect.DDLRollsBack {
		e.loadIn(tx, m)
		equal(e, "the counts of a second call", e.loadIn(tx, m).Counts, counts{Candidates: 1, Unchanged: 1})
	} else {
		e.failsIn(tx, m, incremental.ErrUnsupported, "load once with Run")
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

	tx := e.begin()
	e.execIn(tx, `UPDATE {offsets} SET "position" = 1`)
	e.failsIn(tx, broken, errOutage, "")
	e.failsIn(tx, paged, incremental.ErrUnsupported, "Pages commits each page")
	if e.q.Traits.Savepoints { // this one fails after it has written
		e.failsIn(tx, checked, incremental.ErrCheck, "")
	}
	e.loadIn(tx, batch(goRow{2, 2, "b"}))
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
	tx := e.begin()
	e.loadIn(tx, m)
	committed := make(chan error, 1)
	time.AfterFunc(200*time.Millisecond, func() { committed <- tx.Commit() })
	e.loads(m, counts{Unchanged: 1})
	e.check(<-committed)
	e.want("t", "id", "0", "1")
}

func runTxOnAStaleSnapshotDoublesNothing(e *env) {
	m := unindexed(e)
	tx := e.begin()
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
		tx := e.begin()
		equal(e, "whether a first call is a repeat", e.loadIn(tx, m, id).Repeated, false)
		equal(e, "whether a second call is a repeat", e.loadIn(tx, m, id).Repeated, true)
		e.check(end(tx))
	}
	e.want("t", "id", "0", "1")
}
