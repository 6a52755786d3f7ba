// Package fault holds the sentinel errors that several packages share. The
// root package exports and documents them.
package fault

import (
	"errors"
	"fmt"
	"slices"
)

// The kinds of failure.
var (
	ErrModel         = errors.New("invalid model")
	ErrUnsupported   = errors.New("not supported by the dialect")
	ErrData          = errors.New("invalid data")
	ErrSchema        = errors.New("schema change")
	ErrCheck         = errors.New("check failed")
	ErrProtected     = errors.New("protected model")
	ErrFormat        = errors.New("unreadable state")
	ErrBusy          = errors.New("target is busy")
	ErrConflict      = errors.New("conflict with another run")
	ErrUnknownCommit = errors.New("outcome of commit unknown")
)

// ErrOvertaken is the kind of ErrConflict in which another writer of the target, who is
// no run, seems to have changed what a commit had read.
var ErrOvertaken = New(ErrConflict, "another writer changed the target")

// New returns an error of the given kind, whose text is the message alone.
func New(kind error, format string, args ...any) error {
	return &kinded{kind, fmt.Errorf(format, args...)}
}

type kinded struct{ kind, cause error }

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.cause} }

// Is reports whether err is of one of the kinds.
func Is(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

// Retryable reports whether the call that failed with err may well succeed if it
// is made again.
func Retryable(err error) bool { return Is(err, ErrBusy, ErrConflict, ErrUnknownCommit) }

// InModel marks an error from a strategy or a selector as the model's fault,
// unless it has a kind that such an error may have.
func InModel(err error) error {
	if err == nil || Is(err, ErrModel, ErrUnsupported, ErrData) {
		return err
	}
	return New(ErrModel, "%w", err)
}

// List gathers the problems of a model, so that all are reported at once.
type List []error

// If records a problem with a field when wrong is true.
func (l *List) If(wrong bool, field, format string, args ...any) {
	if wrong {
		l.Add(field, fmt.Errorf(format, args...))
	}
}

// Add records err, if it is not nil, as a problem with a field. With no field,
// err names its own.
func (l *List) Add(field string, err error) {
	switch {
	case err == nil:
	case field == "":
		*l = append(*l, err)
	default:
		*l = append(*l, fmt.Errorf("%s: %w", field, err))
	}
}

// Names records a problem if names holds an empty or a repeated name.
func (l *List) Names(field string, names []string) {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		l.If(name == "", field, "a column name is empty")
		l.If(name != "" && seen[name], field, "%q is listed twice", name)
		seen[name] = true
	}
}

// Err returns the problems as one error of kind ErrModel, or nil.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	return &kinded{ErrModel, errors.Join(l...)}
}
