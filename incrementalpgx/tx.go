package incrementalpgx

import (
	"context"
	"database/sql"
	"errors"

	"github.com/jackc/pgx/v5"
)

var errNotOwner = errors.New("incrementalpgx.WithTx: Commit and Rollback of the *sql.Tx leave the " +
	"transaction open; end the pgx.Tx after WithTx returns")

// WithTx calls use with a *sql.Tx whose statements run in tx, for
// [github.com/incremental/incremental.Runner.RunTx]. It returns the error of use.
// The transaction may come from a pgx.Conn or a pgxpool.Pool, and may be a nested one.
//
// A Runner still needs a *sql.DB. A host that has only a pgxpool.Pool gets one from
// [github.com/jackc/pgx/v5/stdlib.OpenDBFromPool].
//
// WithTx neither commits nor rolls back: end tx after it returns. If use calls Commit or
// Rollback on the *sql.Tx, that call fails and so does WithTx. When use returns, the
// *sql.Tx is closed with its rows and statements, and nothing stays prepared.
//
// Queries stream their rows, with the values that pgx's stdlib driver gives. Until the
// rows are closed, neither transaction can run another statement.
//
// WithTx does not start if ctx has ended. After that, each statement obeys its own context.
// If that ends during the statement, pgx by default closes the connection, and tx is lost.
func WithTx(ctx context.Context, tx pgx.Tx, use func(*sql.Tx) error) (err error) {
	if tx == nil {
		return errors.New("incrementalpgx.WithTx: the transaction is nil; begin one, or use Run")
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// The *sql.Tx outlives ctx, so that a cancelled load can roll back to its savepoint.
	lasting := context.WithoutCancel(ctx)
	db := sql.OpenDB(connector{&txConn{tx: tx, cleanup: lasting, prepared: map[string]bool{}}})
	defer func() { err = also(err, db.Close()) }()

	sqlTx, err := db.BeginTx(lasting, nil)
	if err != nil {
		return err
	}
	defer func() {
		// Rollback only closes what use left open. It finds the *sql.Tx done if use ended it.
		if errors.Is(sqlTx.Rollback(), sql.ErrTxDone) && !errors.Is(err, errNotOwner) {
			err = also(err, errNotOwner)
		}
	}()
	return use(sqlTx)
}

// also joins two errors, and leaves the first as it is if the second is nil.
func also(first, second error) error {
	if second == nil {
		return first
	}
	return errors.Join(first, second)
}
