package incrementalpgx

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/incremental/incremental/internal/panics"
)

var (
	// errAborted goes to the server's log in place of the source's error, which may quote a row.
	errAborted = errors.New("the client's rows failed")

	errCopyEnded = errors.New("incrementalpgx.Bulk: the COPY ended before the last row")
)

// copying runs one COPY at a time, of what is written to it.
//
// The COPY gets the second goroutine, so that the rows are read outside Conn.Raw. After a
// panic or a driver.ErrBadConn there, Raw would wait for ever for an open sql.Tx to end.
type copying struct {
	conn *sql.Conn

	pipe    *io.PipeWriter // closing it completes the COPY
	running sync.WaitGroup
	err     error
	relay   panics.Relay // pgx calls the host's code, such as OnNotice
}

func (c *copying) start(ctx context.Context, statement string) {
	var r *io.PipeReader
	r, c.pipe = io.Pipe()
	c.running.Go(func() {
		defer r.CloseWithError(errCopyEnded)
		defer c.relay.Catch()
		c.err = withPgConn(c.conn, func(pg *pgconn.PgConn) error {
			_, err := pg.CopyFrom(ctx, r, statement)
			return err
		})
	})
}

func (c *copying) Write(data []byte) (int, error) { return c.pipe.Write(data) }

// end aborts the COPY unless it was completed, and waits for it. It returns the error of the
// writing, which it is given, or else the COPY's.
func (c *copying) end(ctx context.Context, err error) error {
	c.pipe.CloseWithError(errAborted) // does nothing after Close
	c.running.Wait()
	c.relay.Resume()
	if c.err == nil || err != nil && !errors.Is(err, errCopyEnded) {
		return err
	}
	// pgx may report the end of ctx as a failed write, or as the server's error.
	if ended := ctx.Err(); ended != nil && !errors.Is(c.err, ended) {
		return fmt.Errorf("%w: %w", ended, c.err)
	}
	return c.err
}
