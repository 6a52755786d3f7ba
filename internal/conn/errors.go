package conn

import (
	"context"
	"errors"
	"fmt"

	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
)

// Error is the failure of one statement.
type Error struct {
	Step, SQL string
	Err       error
}

func (e *Error) Error() string { return e.Step + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

var errContended = errors.New("lost to a concurrent statement")

// Contended reports whether a driver said that its statement lost to a concurrent
// one, and had no effect. No other error can say so, whatever its text.
func Contended(err error) bool { return errors.Is(err, errContended) }

// FromDriver classifies an error that came straight from a driver. If ctx has
// ended, the result wraps its error too, because drivers word that in their own ways.
func FromDriver(ctx context.Context, q hostsql.SQL, err error) error {
	if err = q.Advise(err); q.Contended(err) {
		err = fault.New(errContended, "%w", err)
	}
	if ended := ctx.Err(); err != nil && ended != nil && !errors.Is(err, ended) {
		err = fmt.Errorf("%w: %w", ended, err)
	}
	return err
}
