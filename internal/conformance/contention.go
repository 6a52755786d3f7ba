package conformance

import (
	"context"
	"errors"
	"iter"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Only a driver can say that a statement lost to another, so rows and sources that
// hold the same words are not tried again.
func wordsOfContentionInTheDataAreNoConflict(e *env) {
	type change struct {
		ID    string `db:"id"`
		Value int    `db:"value"`
	}
	signs := append([]string{"140001"}, e.dialect.Definition().Spelling.Contention...)
	if e.slow() {
		signs = signs[:2]
	}
	for _, sign := range signs {
		failure := errors.New(sign)
		for kind, last := range map[error]error{incremental.ErrData: nil, failure: failure} {
			reads := 0
			m := tableModel(e, strategy.Merge{Key: []string{"id"}})
			m.Source = incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[change, error] {
				reads++
				return func(yield func(change, error) bool) { _ = yield(change{sign, 1}, nil) && yield(change{sign, 2}, last) }
			})
			if err := e.failure(m, kind, sign); reads != 1 || incremental.Retryable(err) {
				e.Errorf("the source was read %d times, and the error is retryable: %t: %v", reads, incremental.Retryable(err), err)
			}
		}
	}
}
