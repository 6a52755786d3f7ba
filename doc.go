// Package incremental keeps a SQL table up to date by loading only what changed.
//
//	runner, err := incremental.New(db, incremental.Config{Dialect: dialect.Postgres()})
//	...
//	report, err := runner.Run(ctx, incremental.Model{
//		Target: incremental.Table{Schema: "mart", Name: "loans"},
//		Source: incremental.Query(`SELECT loan_id, returned_at, updated_seq, op FROM loan_changes`),
//		Select: watermark.HighWater{Column: "updated_seq", Lookback: watermark.Units(5)},
//		Strategy: strategy.Merge{
//			Key:       []string{"loan_id"},
//			Revision:  revision.Greatest("updated_seq"),
//			Tombstone: revision.Tombstone{Column: "op", Value: "D"},
//		},
//	})
//
// A load is three separate contracts, and each has a package: which rows to read
// ([watermark]), which version of a row wins ([revision]) and how the table
// changes ([strategy]). [dialect] spells the SQL, and a [Runner] runs them together.
//
// A model can follow the tables that its query reads, and then recomputes only the rows
// that their changes affect. See [Input] and [Runner.RunAll].
//
// # Promises
//
//   - It converges. With a revision, any order, batching or repetition of the
//     changes that the selector delivers gives the table that one rebuild gives,
//     while tombstones are kept and equal revisions agree.
//   - It is safe to rerun, after a crash, a cancellation or an overlapping run.
//     Progress commits with the data or, where the engine cannot do that, after it.
//   - It accounts for every row. See [Counts].
//   - Nothing is silent. Every run states its mode and why, and nothing is rebuilt
//     or dropped unless the model asks for it.
//   - It costs what changed. A merge does not rewrite unchanged rows.
package incremental
