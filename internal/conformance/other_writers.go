package conformance

import (
	"context"
	"database/sql"
	"iter"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func otherWriterTests() []test {
	return []test{
		{"OthersNewerRevisionStays", othersNewerRevisionStays},
		{"OthersChangeIsNotLostToAnExpression", othersChangeIsNotLostToAnExpression},
		{"OthersUncommittedKeyIsNotDoubled", othersUncommittedKeyIsNotDoubled},
		{"TargetFilledAsARunBeginsGetsEveryRow", targetFilledAsARunBeginsGetsEveryRow},
		{"TargetEmptiedWhileTheSourceIsReadLoadsAnew", targetEmptiedWhileTheSourceIsReadLoadsAnew},
	}
}

// headStart is how long a test lets another writer go first, if that must wait for a lock.
const headStart = 150 * time.Millisecond

// meanwhile starts some work, and gives it a head start. The group waits for its end.
func meanwhile(group *sync.WaitGroup, work func()) {
	done := make(chan struct{})
	group.Go(func() {
		defer close(done)
		work()
	})
	select {
	case <-done:
	case <-time.After(headStart):
	}
}

// loadBeside runs a model. Once the batch has been classified, another writer runs a statement.
func loadBeside(e *env, m incremental.Model, inTx bool, statement string) {
	e.Helper()
	if e.q.Traits.Concurrency != dialect.SeesCommits {
		e.Skip("the engine itself keeps writers apart")
	}
	var others sync.WaitGroup
	var once sync.Once
	var othersErr error
	runner := e.newRunner(e.db, incremental.Config{OnProgress: func(p incremental.Progress) {
		if p.Step == "tally" {
			once.Do(func() { meanwhile(&others, func() { _, othersErr = e.db.ExecContext(e.Context(), e.sql(statement)) }) })
		}
	}})
	run := runner.Run
	if inTx {
		run = func(ctx context.Context, m incremental.Model, _ ...incremental.Option) (incremental.Report, error) {
			tx, err := e.db.BeginTx(ctx, &sql.TxOptions{Isolation: e.q.Traits.Isolation})
			e.check(err)
			report, err := runner.RunTx(ctx, tx, m)
			e.check(tx.Commit())
			return report, err
		}
	}
	_, err := run(e.Context(), m)
	if others.Wait(); err != nil {
		e.Fatal(explain(err))
	}
	e.check(othersErr)
}

func othersNewerRevisionStays(e *env) {
	tables := map[string]string{"MadeByARun": ""}
	if e.q.Traits.Indexes {
		tables["NoIndex"] = "CREATE TABLE {t} (id BIGINT, rev BIGINT, value VARCHAR(10))"
		tables["SecondUnique"] = "CREATE TABLE {t} (id BIGINT PRIMARY KEY, rev BIGINT, value VARCHAR(10) UNIQUE)"
	}
	for name, create := range tables {
		e.sub(name, func(e *env) {
			if create != "" {
				e.exec(create)
			}
			m, _ := changes(e, row{1, 1, "a", nil}, row{2, 1, "b", nil}, row{3, 1, "c", nil})
			e.load(m)
			e.replace("s", row{1, 2, "ours", nil}, row{3, 2, "d", nil})
			beside := func(inTx bool, statement string, want ...string) {
				e.Helper()
				if e.q.Traits.Commit != dialect.ByStatement {
					loadBeside(e, m, inTx, statement)
				} else { // the run cannot undo its other writes, so it fails and the next goes on
					besideByStatement(e, m, statement)
				}
				e.want("t", "", want...)
			}
			beside(false, "UPDATE {t} SET rev = 9, value = 'theirs' WHERE id = 1", "1 9 theirs", "2 1 b", "3 2 d")
			if !e.q.Traits.Indexes {
				return
			}

			// If the other has had to wait for the run, it finds the row gone or there already.
			const unlessStored = " FROM (SELECT COUNT(*) AS n FROM {t} WHERE id = 4) AS found WHERE n = 0"
			e.replace("s", row{2, 2, nil, "D"}, row{4, 2, "e", nil})
			if create == tables["NoIndex"] {
				e.replace("s", row{4, 2, "e", nil})
				beside(false, "INSERT INTO {t} (id, rev, value) SELECT 4, 2, 'e'"+unlessStored, "1 9 theirs", "2 1 b", "3 2 d", "4 2 e")
				return
			}
			beside(true, "UPDATE {t} SET rev = 9 WHERE id = 2", "1 9 theirs", "2 9 b", "3 2 d", "4 2 e")
			e.replace("s", row{5, 2, "ours", nil}, row{6, 9, "f", nil})
			beside(false, "INSERT INTO {t} (id, rev, value) VALUES (5, 9, 'new'), (6, 1, 'old')", "1 9 theirs", "2 9 b", "3 2 d", "4 2 e", "5 9 new", "6 9 f")
		})
	}
}

// besideByStatement is like loadBeside, on an engine where the run must be made again.
func besideByStatement(e *env, m incremental.Model, statement string) {
	var once sync.Once
	runner := e.newRunner(e.db, incremental.Config{OnProgress: func(p incremental.Progress) {
		if p.Step == "tally" {
			once.Do(func() { e.exec(statement) })
		}
	}})
	if _, err := runner.Run(e.Context(), m); !incremental.Retryable(err) {
		e.Fatalf("got the error %s, want one that is retryable", explain(err))
	}
	e.load(m)
}

func othersChangeIsNotLostToAnExpression(e *env) {
	if e.q.LockRows(true) == "" || e.q.Traits.Commit != dialect.InTransaction {
		e.Skip("the engine locks no rows")
	}
	e.create("s", []string{"id int", "rev int", "n int"}, row{1, 1, 10})
	m := modelOf(e, strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Set: map[string]string{"n": "t.n + s.n"}})
	e.load(m)
	e.replace("s", row{1, 2, 5})
	loadBeside(e, m, false, "UPDATE {t} SET n = n + 100")
	e.want("t", "", "1 2 115")
}

func othersUncommittedKeyIsNotDoubled(e *env) {
	if e.q.LockRows(true) == "" || e.q.Traits.Commit != dialect.InTransaction {
		e.Skip("the engine cannot wait for another writer's rows")
	}
	id := []string{"id"}
	for name, s := range map[string]strategy.Strategy{
		"Merge": strategy.Merge{Key: id}, "Append": strategy.Append{Key: id}, "DeleteInsert": strategy.DeleteInsert{Key: id},
	} {
		e.sub(name, func(e *env) {
			e.create("t", []string{"id int"})
			e.create("s", []string{"id int"})
			for key := range 2 { // into an empty target, and then into one that has rows
				e.insert("s", row{key})
				tx, err := e.db.BeginTx(e.Context(), nil)
				e.check(err)
				_, err = tx.ExecContext(e.Context(), e.sql("INSERT INTO {t} SELECT MAX(id) FROM {s}"))
				e.check(err)
				var run sync.WaitGroup
				meanwhile(&run, func() { _, err = e.runner.Run(e.Context(), modelOf(e, s)) })
				e.check(tx.Commit())
				run.Wait()
				e.check(err)
				equal(e, "the rows", e.rows("t"), e.rows("s"))
			}
		})
	}
}

type sequencedRow struct {
	ID  int64 `db:"id"`
	Seq int64 `db:"seq"`
}

// disturbed returns a model whose source in Go has the keys from 1 to n, and runs
// *statement, if that is set, while it is first read.
func disturbed(e *env, n *int64, statement *string) incremental.Model {
	if e.q.Traits.Concurrency == dialect.OneWriter {
		e.Skip("nobody else can write during a run")
	}
	return incremental.Model{
		Target: e.table("t"), Strategy: strategy.Merge{Key: []string{"id"}}, Select: watermark.HighWater{Column: "seq"},
		Source: incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[sequencedRow, error] {
			return func(yield func(sequencedRow, error) bool) {
				if *statement != "" {
					e.exec(*statement)
					*statement = ""
				}
				for i := range *n {
					if !yield(sequencedRow{i + 1, i + 1}, nil) {
						return
					}
				}
			}
		}),
	}
}

func targetFilledAsARunBeginsGetsEveryRow(e *env) {
	e.create("t", []string{"id int", "seq int"})
	n, statement := int64(3), "INSERT INTO {t} VALUES (3, 3)"
	m := disturbed(e, &n, &statement)
	wantMode(e, e.loads(m, counts{Inserted: 2, Unchanged: 1}), incremental.ModeIncremental, "another writer filled")
	e.want("t", "id", "1", "2", "3")

	// The mark of rows that are gone does not come back into force.
	e.exec("DELETE FROM {t} WHERE 1 = 1")
	statement = "INSERT INTO {t} VALUES (3, 3)"
	e.load(m)
	e.want("t", "id", "1", "2", "3")
}

func targetEmptiedWhileTheSourceIsReadLoadsAnew(e *env) {
	n, statement := int64(2), ""
	m := disturbed(e, &n, &statement)
	e.load(m)
	n, statement = 4, "DELETE FROM {t} WHERE 1 = 1"
	wantMode(e, e.loads(m, counts{Inserted: 4}), incremental.ModeInitial, "emptied")
	e.want("t", "id", "1", "2", "3", "4")
}
