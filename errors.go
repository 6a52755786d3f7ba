package incremental

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/fault"
)

// The kinds of failure, for [errors.Is]. An error that is none of them came from
// the database, the source or the context. Beyond the commits that its Report
// counts, a failed run may have taken effect only if it gives ErrUnknownCommit.
var (
	ErrModel         = fault.ErrModel         // the model or the options are wrong
	ErrUnsupported   = fault.ErrUnsupported   // the engine cannot do what is asked
	ErrData          = fault.ErrData          // rows are invalid; see DataError
	ErrSchema        = fault.ErrSchema        // the source's columns or its meaning changed
	ErrCheck         = fault.ErrCheck         // one of Model.Checks failed
	ErrProtected     = fault.ErrProtected     // the model may not be rebuilt
	ErrFormat        = fault.ErrFormat        // the stored state is damaged or too new
	ErrBusy          = fault.ErrBusy          // the context ended while another run held the target
	ErrConflict      = fault.ErrConflict      // concurrent writers kept getting in the way
	ErrUnknownCommit = fault.ErrUnknownCommit // the reply to a commit was lost
)

// Retryable reports whether the same call may well succeed if it is made again.
func Retryable(err error) bool {
	return errors.Is(err, ErrBusy) || errors.Is(err, ErrConflict) || errors.Is(err, ErrUnknownCommit)
}

// StepError is the failure of one statement. The driver's error is in Err.
type StepError struct {
	Step string
	SQL  string
	Err  error
}

func (e *StepError) Error() string { return e.Step + ": " + e.Err.Error() }
func (e *StepError) Unwrap() error { return e.Err }

// DataError says that rows are invalid. It is an [ErrData].
type DataError struct {
	Rows    int64    // how many
	Samples []Sample // the first few
}

func (e *DataError) Error() string {
	var reasons []string
	keys := map[string][]string{}
	for _, s := range e.Samples {
		if keys[s.Reason] == nil {
			reasons = append(reasons, s.Reason)
		}
		if !slices.Contains(keys[s.Reason], s.Key) {
			keys[s.Reason] = append(keys[s.Reason], s.Key)
		}
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("(%s) %s", strings.Join(keys[reason], "; "), reason)
	}
	return fmt.Sprintf("%s: %s", plural(e.Rows, "invalid row"), strings.Join(reasons, ". "))
}

// Is reports whether target is [ErrData].
func (e *DataError) Is(target error) bool { return target == ErrData }

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
