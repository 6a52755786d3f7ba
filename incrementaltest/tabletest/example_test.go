package tabletest_test

import (
	"fmt"
	"time"

	"github.com/incremental/incremental/incrementaltest/tabletest"
)

func ExampleClock() {
	clock := tabletest.NewClock(time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC))
	now := clock.Now // for incremental.Config's Clock
	fmt.Println(now())
	clock.Advance(36 * time.Hour)
	fmt.Println(now())
	// Output:
	// 2026-03-01 00:00:00 +0000 UTC
	// 2026-03-02 12:00:00 +0000 UTC
}
