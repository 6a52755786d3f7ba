package commit

import (
	"context"
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/strategy"
)

func (s *Session) commitInScript(ctx context.Context, c Change) error {
	claim := slices.Concat(c.Claim.Steps, strategy.Steps("commit", s.q.Assert(c.Claim.Lost, staleRun)))
	var writes []strategy.Step
	for _, step := range c.Writes {
		if writes = append(writes, step); c.Missed[step.SQL] != "" {
			writes = append(writes, strategy.Step{SQL: s.q.Assert(c.Missed[step.SQL], ErrMissed.Error())})
		}
	}
	err := s.Conn.Exec(ctx, "commit", s.q.Script(Statements(claim, writes, c.After, c.record())))
	switch {
	case err == nil || conn.Contended(err):
		return err
	case strings.Contains(err.Error(), staleRun):
		return fault.New(fault.ErrConflict, staleRun)
	case strings.Contains(err.Error(), ErrMissed.Error()):
		return ErrMissed
	}
	// A refused script and a lost reply look alike, but the state tells them apart.
	switch won, readErr := s.Conn.Exists(ctx, "commit", c.Claim.Won); {
	case won:
		return nil
	case readErr != nil || unanswered(err): // the script may still be running
		return unknown(err)
	}
	return err
}
