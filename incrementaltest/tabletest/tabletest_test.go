package tabletest_test

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest/tabletest"
)

func TestImportsNeitherTheSuiteNorTheRunner(t *testing.T) {
	const module = "github.com/incremental/incremental"
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", ".")
	list.Stderr = os.Stderr
	output, err := list.Output()
	imported := strings.Fields(string(output))
	if err != nil || !slices.Contains(imported, module+"/dialect") {
		t.Fatalf("go list gave %q and the error %v", imported, err)
	}
	for _, path := range []string{module, module + "/internal/conformance", module + "/internal/script", "github.com/DATA-DOG/go-sqlmock"} {
		if slices.Contains(imported, path) {
			t.Errorf("tabletest depends on %s", path)
		}
	}
}

// errorSpy keeps what is given to Errorf, in place of failing the test.
type errorSpy struct {
	testing.TB
	said string
}

func (s *errorSpy) Errorf(format string, args ...any) { s.said += fmt.Sprintf(format, args...) }

// Package incrementaltest tests the details of both helpers, through its wrappers.
func TestEqualFindsWhatSeedWrote(t *testing.T) {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	db.SetMaxOpenConns(1)

	type loan struct {
		ID     int64  `db:"id"`
		Status string `db:"status"`
	}
	d, loans := dialect.SQLite(), dialect.Table{Name: "loans"}
	tabletest.Seed(t, db, d, loans, []loan{{1, "out"}, {2, "returned"}})
	tabletest.Equal(t, db, d, loans, []loan{{2, "returned"}, {1, "out"}})

	spy := &errorSpy{TB: t}
	tabletest.Equal(spy, db, d, loans, []loan{{1, "out"}})
	if !strings.Contains(spy.said, "returned") {
		t.Errorf("the extra row was not reported: %q", spy.said)
	}
}

func TestClockIsSafeForConcurrentUse(t *testing.T) {
	var clock tabletest.Clock
	var running sync.WaitGroup
	for range 10 {
		running.Go(func() { clock.Advance(time.Hour) })
		running.Go(func() { clock.Now() })
	}
	running.Wait()
	if got := clock.Now().Sub(time.Time{}); got != 10*time.Hour {
		t.Errorf("the clock moved by %v, want 10h", got)
	}
}
