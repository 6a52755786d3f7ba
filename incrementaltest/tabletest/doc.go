// Package tabletest fills and compares tables in tests, and fixes the time of runs.
//
//   - [Seed] fills a table from structs, and [Equal] compares one with structs.
//   - [Clock] stands still until the test moves it.
//
// Package incrementaltest has the same helpers among others. Import this one if
// you need no more: it does not compile the conformance suite or go-sqlmock, and
// it imports no driver. An incremental.Table is a [dialect.Table], so a model's
// Target can be passed as it is.
package tabletest
