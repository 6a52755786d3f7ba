package run

import (
	"context"
	"errors"
	"time"

	"github.com/incremental/incremental/internal/commit"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hold"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/selection"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/state"
	"github.com/incremental/incremental/watermark"
)

// position is how far a run has come. Each commit returns the next.
type position struct {
	outcome outcome.Outcome
	queue   selection.Queue // still to be loaded
	began   time.Time       // when the run first held the target, by the real clock

	fetch   source.Fetch // must be made before the next commit can be
	fetched bool         // one was made for the next commit

	targetless bool // the last commit had no rows to create the target from

	// These outlast a commit that fails.
	lastRead *source.LastRead
	stream   *source.Stream
	races    races // of the next commit

	progress watermark.Progress // as the run found it
}

// races is what the attempts at one commit have lost to other writers of the target.
type races struct {
	lost     int
	wasEmpty bool // the target was, until one of them filled it
}

// after returns the races once an attempt has ended with an error, or with none.
func (r races) after(err error) races {
	if errors.Is(err, fault.ErrOvertaken) {
		r.lost, r.wasEmpty = r.lost+1, r.wasEmpty || errors.Is(err, hold.ErrFilled)
	}
	return r
}

// Run makes the job's commits. After a failure, the outcome has what the run had
// found by then.
func (j Job) Run(ctx context.Context) (_ outcome.Outcome, err error) {
	at := position{lastRead: new(source.LastRead), stream: new(source.Stream)}
	defer at.stream.Close()
	defer func() {
		if at.stream.Disordered() && at.outcome.Commits > 0 {
			err = errors.Join(err, j.rewind(ctx, at.progress))
		}
	}()
	for {
		var next position
		var lastErr error
		err := j.Locked(ctx, func(ctx context.Context, h source.Access) error {
			next, lastErr = j.commit(ctx, h, at)
			at.races = at.races.after(lastErr)
			return lastErr
		})
		switch {
		case fault.Retryable(err), err != nil && !errors.Is(err, lastErr): // what an attempt found is void
			return at.outcome, err
		case err != nil:
			return next.outcome, err
		case next.fetch != nil:
			if err := next.fetch(ctx, j); err != nil {
				return next.outcome, err
			}
			at.fetched = true
		case next.queue.Len() > 0: // some selectors ask for several commits
			at = next
		default:
			return next.outcome, nil
		}
	}
}

// commit makes one attempt at the commit that follows a position.
func (j Job) commit(ctx context.Context, h source.Access, at position) (position, error) {
	next := position{outcome: at.outcome.Clone(), began: at.began, lastRead: at.lastRead, stream: at.stream, progress: at.progress}
	out := &next.outcome
	if out.Commits == 0 {
		next.began = time.Now()
		var err error
		if out.Recalled, err = j.recall(ctx, h.Store); err != nil || out.Recalled != "" {
			return next, err
		}
	}
	in, fetch, err := j.startLoad(ctx, h, source.ToLoad, at, out)
	if next.fetch = fetch; err != nil || fetch != nil {
		return next, err
	}
	if out.Commits == 0 {
		next.progress = j.selectorRun(in.facts, in.decision).Progress
	}
	next.targetless = in.found.Shapeless
	p := pipeline{model: j.Model, exec: live{h, out, j.Model.AllowDropped}, out: out}
	if next.queue, next.fetch, err = j.newLoad(next.began).runOrSkip(ctx, p, in); err != nil || next.fetch != nil {
		return next, err
	}
	j.Observer.Committed(ctx, out.Commits, out.Counts.Candidates)
	return next, nil
}

// rewind takes back the progress of a run's commits, and leaves their rows.
func (j Job) rewind(ctx context.Context, to watermark.Progress) error {
	return j.Locked(ctx, func(ctx context.Context, h source.Access) error {
		h.State.Progress = to
		return h.Store.Save(ctx, h.State)
	})
}

// recall returns the report of a run that had this one's id and succeeded, or "".
func (j Job) recall(ctx context.Context, store *state.Store) (string, error) {
	if !j.Options.Recall {
		return "", nil
	}
	reports, err := store.Succeeded(ctx, j.Options.RunID)
	if err != nil || len(reports) == 0 {
		return "", err
	}
	return reports[0], nil
}

// RecordFailure adds the report of a run that failed to the history, even if ctx
// has ended.
func (j Job) RecordFailure(ctx context.Context, report []byte) error {
	patience := time.Minute
	if ctx.Err() != nil {
		patience = time.Second
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	return j.inSession(ctx, false, func(ctx context.Context, s *commit.Session) error {
		store, err := state.Open(ctx, s, j.Model.Name, j.Model.ScopeKey)
		if err != nil {
			return err
		}
		if err := store.Create(ctx); err != nil {
			return err
		}
		if err := s.Conn.Run(ctx, store.Record(j.Options.RunID, true, report), store.Prune(j.History)); err != nil {
			return err
		}
		return s.Finish(ctx)
	})
}
