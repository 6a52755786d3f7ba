package commit

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/incremental/incremental/internal/conn"
)

// MaxConflicts bounds how often work that lost to a concurrent writer is redone.
const MaxConflicts = 20

// Pause waits before the given retry, counted from 0: a random time that grows
// to at most two seconds, so that rivals fall out of step.
func Pause(ctx context.Context, retry int) error {
	limit := min(4*time.Millisecond<<min(retry, 10), 2*time.Second)
	timer := time.NewTimer(limit/4 + rand.N(limit*3/4))
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// retry runs a statement that commits alone, again if it loses to another.
func retry(ctx context.Context, c *conn.Conn, step, statement string) error {
	for attempt := 0; ; attempt++ {
		err := c.Exec(ctx, step, statement)
		if !conn.Contended(err) || attempt == MaxConflicts {
			return err
		}
		if err := Pause(ctx, attempt); err != nil {
			return err
		}
	}
}
