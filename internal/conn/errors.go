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

	contended bool
}

func (e *Error) Error() string { return e.Step + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Is lets [Contended] find e.
func (e *Error) Is(target error) bool { return e.contended && target == errContended }

var errContended = errors.New("lost to a concurrent statement")

// Contended reports whether a driver said that its statement lost to a concurrent
// one, and had no effect. No other error can say so, whatever its text.
func Contended(err error) bool { return errors.Is(err, errContended) }

// FromDriver classifies an error that came straight from a driver, and is no statement's.
func FromDriver(ctx context.Context, q hostsql.SQL, err error) error {
	if q.Contended(err) {
		return fault.New(errContended, "%w", err)
	}
	return withContext(ctx, err)
}

// withContext makes a driver's error wrap that of a context which has ended, because
// drivers word that in their own ways.
func withContext(ctx context.Context, err error) error {
	if ended := ctx.Err(); ended != nil && !errors.Is(err, ended) {
		return fmt.Errorf("%w: %w", ended, err)
	}
	return err
}
