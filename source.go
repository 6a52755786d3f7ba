package incremental

import (
	"context"
	"database/sql"
	"errors"
	"iter"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/watermark"
)

// Source is where a model's rows come from.
type Source struct{ source source.Source }

// Query is a source whose SQL is used as it is, with the arguments bound. The
// selector's filter is put around it.
func Query(sql string, args ...any) Source { return Source{source.Query(sql, args)} }

// Template is like [Query], but its SQL is a [text/template] that can put the
// filter inside, where the engine could not push it:
//
//	{{ .Filter "o.updated_at" }}   the selector's condition on an expression, or TRUE;
//	                               it takes one for each of the selector's columns or,
//	                               in a follower, for each of its own that Follow names
//	{{ .From }}, {{ .To }}         the half-open range of selected dates or times, as literals;
//	                               an open end is in the year 1000 or 9000
//	{{ .This }}                    the target's quoted name
//	{{ if .Incremental }}          the target has rows, and the run may leave some unread
func Template(sql string, args ...any) Source { return Source{source.Template(sql, args)} }

// Slice is a source of rows that are in memory. They must not change during a run, which
// reads them on a goroutine of its own.
//
// T is a struct with sqlx db tags, or a pointer to one. A field may be of a basic
// type, a [time.Time], bytes, a [database/sql/driver.Valuer] such as
// [database/sql.Null], an [encoding.TextMarshaler], or a pointer to one of these.
// Embedded structs are flattened, and other structs, maps and slices become JSON.
// A field takes the type of the target's column if it can, and else the engine's
// usual one; columns override that.
//
// T may also be []any, and then columns declare the row.
//
// Or T is a map whose keys are strings, such as map[string]any. The columns are then the union
// of the keys, in any letter case. Each has the type that columns declare, or else the target's,
// or else the narrowest that holds its values; one that has had only nil waits for a value. A new
// key is a schema change. A missing key is NULL or, in one of Merge.Partial's columns, absent.
func Slice[T any](rows []T, columns ...dialect.Column) Source {
	return Source{source.Slice(rows, columns)}
}

// Rows is a source that streams rows, of a type that [Slice] takes, in constant
// memory. After an error nothing is loaded or recorded.
//
// read is given the range that the selector wants, which is zero for every row.
// It may yield more, and the rest is filtered out. It is called while the run
// holds the target and a connection: once for each commit, and again if that is
// retried. Under HighWater.Batch one call serves all the run's commits. If a new key of a
// map calls for a rebuild, read is called once more, for every row.
func Rows[T any](read func(ctx context.Context, r watermark.Range) iter.Seq2[T, error], columns ...dialect.Column) Source {
	return Source{source.Func(read, columns)}
}

// Pages is a source for a long read, such as from an API, of rows of a type that
// [Slice] takes. fetch is given the selected range, as in [Rows], and a token,
// which is "" for the first page. It returns the next token, or "" after the last.
//
// Each page is fetched with no lock or connection held, and is committed with its
// token to a spool beside the target, so the run after a failure resumes at the
// next page. The target and the mark change only once the last page is in.
//
// Under HighWater.Batch there is no spool: the pages of each batch are held in memory, and the
// run after a failure starts from the mark.
//
// The spool is discarded by [Runner.ResetMark], [Runner.SetMark], a repair, and a run
// that wants another range or other columns. A [FullRefresh] discards it too,
// unless it holds the unfinished read of an earlier one. Maps are kept as they came, and get
// their columns once the last page is in.
func Pages[T any](fetch func(ctx context.Context, r watermark.Range, token string) (rows []T, next string, err error), columns ...dialect.Column) Source {
	return Source{source.Pages(fetch, columns)}
}

// Remote is a source that runs a [Query] or a [Template] on another database,
// which it only reads, and streams the rows to the target's. The selector's
// filter is written in that database's dialect.
//
// Each column gets the target engine's usual type for its class, unless columns
// override it. A value arrives equal, or its row is invalid.
func Remote(db *sql.DB, d dialect.Dialect, query Source, columns ...dialect.Column) Source {
	return Source{source.Remote{DB: db, Dialect: d, Query: query.source, Declared: columns}}
}

// RemoteTx is like [Remote], but reads inside the caller's transaction on the other database,
// which it neither commits nor rolls back. If that has a snapshot, all the models that share it
// see one state of their tables. They cannot run at once, so RunAll takes them in turn.
func RemoteTx(tx *sql.Tx, d dialect.Dialect, query Source, columns ...dialect.Column) Source {
	return Source{source.Remote{Tx: tx, Dialect: d, Query: query.source, Declared: columns}}
}

// TypesOf returns a remote source whose columns are declared as they are in a table of the other
// database: a new target gets their exact types, collations and NOT NULL. Columns that the table
// lacks, or that were declared already, stay as they are. Both databases must have one dialect,
// and the target's must have any enum or other type of the user's.
func (s Source) TypesOf(table Table) Source {
	remote, ok := s.source.(source.Remote)
	if !ok {
		return Source{source.Invalid(errors.New("TypesOf is for Remote and RemoteTx; a query has its own types, and rows from Go declare theirs"))}
	}
	remote.TypesOf = &table
	return Source{remote}
}
