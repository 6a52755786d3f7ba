package incrementaltest

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/script"
)

// Call describes the call of Run or RunTx that the code under test will make.
type Call struct {
	Config  incremental.Config
	Model   incremental.Model
	Options []incremental.Option

	// Columns are those that a Query or a Template would give. A source in Go
	// knows its own.
	Columns dialect.Columns

	// InTx says that the call is RunTx. The test itself expects the beginning and
	// the end of the transaction.
	InTx bool
}

// ExpectRun adds to mock the expectations of a run that succeeds with the given
// counts, on a target that has rows. Candidates may be left zero. The report has
// no mark and no samples. If the run makes several commits, the first has all the rows.
//
// The expectations come from a rehearsal of the call, so the function of a
// source in Go is called, and must give the same rows again. They check the
// order and the kind of the statements, and that they name the target, but not
// the rest of their text or their arguments. The mock must match in order and
// by regular expression, as it does by default. A source of Pages is refused.
func ExpectRun(t testing.TB, mock sqlmock.Sqlmock, call Call, counts incremental.Counts) {
	t.Helper()
	c := &counts
	sum := c.Inserted + c.Updated + c.Deleted + c.Unchanged + c.Stale + c.Superseded + c.Rejected
	if c.Candidates != 0 && c.Candidates != sum {
		t.Fatalf("ExpectRun: Candidates is %d, and the verdicts add up to %d", c.Candidates, sum)
	}
	c.Candidates = sum

	exchanges, err := script.Run(call).Succeed(t.Context(), counts)
	if errors.Is(err, script.ErrNoColumns) {
		t.Fatalf("ExpectRun: no database describes the source's query; set Call.Columns")
	} else if err != nil {
		t.Fatalf("ExpectRun: %v", err)
	}
	expect(mock, call, exchanges)
}

// ExpectFailure is like [ExpectRun], for a run in which the database fails with
// cause before any row is read. Call.Columns is not needed. The run's error wraps
// cause, so that may also be a sentinel such as [incremental.ErrData] or, for
// one that is retryable, [incremental.ErrUnknownCommit].
func ExpectFailure(t testing.TB, mock sqlmock.Sqlmock, call Call, cause error) {
	t.Helper()
	if cause == nil {
		t.Fatal("ExpectFailure: the cause is nil; use ExpectRun")
	}
	exchanges, err := script.Run(call).Fail(t.Context(), cause)
	if err != nil {
		t.Fatalf("ExpectFailure: %v", err)
	}
	expect(mock, call, exchanges)
}

func expect(mock sqlmock.Sqlmock, call Call, exchanges []script.Exchange) {
	q := dialect.For(call.Config.Dialect)
	for _, x := range exchanges {
		text := pattern(q, call.Model.Target, x.SQL)
		switch x.Kind {
		case script.Begin:
			mock.ExpectBegin()
		case script.Commit:
			mock.ExpectCommit()
		case script.Rollback:
			mock.ExpectRollback()
		case script.Prepare:
			mock.ExpectPrepare(text)
		case script.Exec:
			mock.ExpectExec(text).WillReturnResult(sqlmock.NewResult(0, x.Affected)).WillReturnError(x.Err)
		case script.Query:
			columns := make([]*sqlmock.Column, len(x.Columns))
			for i, c := range x.Columns {
				columns[i] = sqlmock.NewColumn(c.Name).OfType(c.Type, "")
			}
			mock.ExpectQuery(text).WillReturnRows(sqlmock.NewRowsWithColumnDefinition(columns...).AddRows(x.Rows...)).WillReturnError(x.Err)
		}
	}
}

var firstWord = regexp.MustCompile(`\w+`)

// pattern matches what a statement has in common with its like in another run,
// whose tokens and times differ.
func pattern(q dialect.SQL, target incremental.Table, statement string) string {
	text := `^\W*` + firstWord.FindString(statement)
	name := q.Fold(target).Name
	for _, spelling := range []string{q.Quote(name), q.String(name)} {
		if strings.Contains(statement, spelling) {
			return text + ".*" + regexp.QuoteMeta(spelling)
		}
	}
	return text
}
