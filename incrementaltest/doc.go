// Package incrementaltest helps to test code that uses package incremental.
//
// On a real database, for which SQLite in memory will often do:
//
//   - [Seed] fills a table from structs, and [Equal] compares one with structs.
//   - [Clock] fixes the time of runs.
//   - [Converges] checks that a model is safe to rerun and gives what a rebuild
//     gives, however its rows arrive.
//   - [Follows] checks that followers equal their rebuilds, however their inputs
//     change.
//
// With no database, [ExpectRun] and [ExpectFailure] set go-sqlmock up for a run,
// so that a test does not depend on the SQL that the library writes.
//
// [Conformance] is for the authors of dialects.
//
// The package imports no driver. Seed, Equal and Clock are also in package
// [tabletest], which does not compile the conformance suite or go-sqlmock.
package incrementaltest
