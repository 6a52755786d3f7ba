package conformance

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
)

func onlyPassingFailuresAreRetryable(e *env) {
	m, _ := changes(e, row{1, 1, "a", nil})
	e.load(m)

	// A rival's call ends while a run holds the target.
	var busy error
	var once sync.Once
	holder := e.newRunner(e.connect(), incremental.Config{OnProgress: func(p incremental.Progress) {
		if p.Step != "inspect" {
			return
		}
		once.Do(func() {
			patience := time.Second
			if e.slow() {
				patience = 10 * time.Second
			}
			ctx, cancel := context.WithTimeout(e.Context(), patience)
			defer cancel()
			_, busy = e.runner.Run(ctx, m)
		})
	}})
	_, err := holder.Run(e.Context(), m)
	e.check(err)
	if !errors.Is(busy, incremental.ErrBusy) || !incremental.Retryable(busy) {
		e.Errorf("got the error %v, want a retryable ErrBusy", busy)
	}
	e.load(m)

	e.insert("s", row{nil, 2, "no key", nil})
	badModel, badQuery := m, m
	badModel.Strategy, badQuery.Source = strategy.Merge{Key: []string{"absent"}}, e.from("absent")
	for _, err := range []error{e.failure(m, incremental.ErrData, "id=NULL"), e.failure(badModel, incremental.ErrModel, "absent"), e.failure(badQuery, nil, ""), nil} {
		if incremental.Retryable(err) {
			e.Errorf("%v is retryable", err)
		}
	}
}
