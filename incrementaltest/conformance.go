package incrementaltest

import (
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conformance"
)

// Database says how to reach one test's own schema. The caller imports the driver.
type Database struct {
	Driver, DSN string // as for [database/sql.Open]

	// Catalog and Schema name an empty schema that the test may fill.
	Catalog, Schema string

	// Slow says that each statement is a job on a cluster. Tests then make fewer runs.
	Slow bool
}

// Conformance runs the library's behavioural tests on an engine, as subtests
// that go test's -run and -skip flags can choose among. It calls open once for
// each; open should arrange, with t.Cleanup, for the schema to be dropped.
//
// Where a dialect's traits say that it cannot do something, the suite checks for
// a clear refusal before any write. The tests on the retail data set run if
// INCREMENTAL_RETAIL_DIR names its folder. With INCREMENTAL_FULL=1, the
// exhaustive and the random tests try more cases.
func Conformance(t *testing.T, d dialect.Dialect, open func(t *testing.T) Database) {
	t.Helper()
	conformance.Run(t, d, func(t *testing.T) conformance.Database { return conformance.Database(open(t)) })
}
