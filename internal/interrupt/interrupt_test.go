package interrupt_test

import (
	"errors"
	"path/filepath"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/internal/interrupt"
)

func TestFaultDecidesWhatTakesEffect(t *testing.T) {
	// The statements are BEGIN, INSERT 1, COMMIT and INSERT 10.
	for fault, want := range map[interrupt.Fault]int{
		{}:                                11,
		{At: 2}:                           10,
		{At: 2, After: true}:              11,
		{At: 2, After: true, Crash: true}: 0,
		{At: 3, Crash: true}:              0,
		{At: 3, After: true}:              11,
		{At: 3, After: true, Crash: true}: 1,
	} {
		t.Run(fault.String(), func(t *testing.T) {
			ctx := t.Context()
			db, err := interrupt.Open("sqlite", filepath.Join(t.TempDir(), "test.db"))
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			if _, err := db.ExecContext(ctx, "CREATE TABLE t (n INTEGER)"); err != nil {
				t.Fatal(err)
			}

			db.Arm(fault)
			tx, err := db.BeginTx(ctx, nil)
			if err != nil {
				t.Fatal(err)
			}
			_, first := tx.ExecContext(ctx, "INSERT INTO t VALUES (1)")
			commit := tx.Commit()
			_, second := db.ExecContext(ctx, "INSERT INTO t VALUES (10)")
			if err := errors.Join(first, commit, second); errors.Is(err, interrupt.ErrInjected) != (fault.At > 0) {
				t.Errorf("the statements gave the error %v", err)
			}

			db.Arm(interrupt.Fault{})
			var got int
			if err := db.QueryRowContext(ctx, "SELECT COALESCE(SUM(n), 0) FROM t").Scan(&got); err != nil || got != want {
				t.Errorf("the sum is %d, %v; want %d", got, err, want)
			}
		})
	}
}
