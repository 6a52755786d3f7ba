package session

import "context"

// Do observes work that reaches the connection in another way, such as through a
// prepared statement, as it would a statement of the session's own.
func (s *Session) Do(ctx context.Context, step, statement string, work func(context.Context) error) error {
	ctx, done := s.observe(ctx, step, statement)
	return done(work(ctx))
}
