package conformance

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func uploadTests() []test {
	return []test{
		{"UploadsKeepWithinTheLimits", uploadsKeepWithinTheLimits},
		{"AThousandColumnsUpload", aThousandColumnsUpload},
		{"MegabyteValuesUpload", megabyteValuesUpload},
		{"BytesThatTheHostReusesAreKept", bytesThatTheHostReusesAreKept},
		{"BulkHookFillsTheWorkTable", bulkHookFillsTheWorkTable},
	}
}

func uploadsKeepWithinTheLimits(e *env) {
	d := e.dialect.Definition()
	d.Traits.MaxParams, d.Traits.MaxStatement = 7, 10_000
	d.Spelling.Unnest = nil // with arrays, a statement has as many parameters as a row
	e.dialect = d
	db, runner := interruptible(e)
	e.runner = runner

	long := strings.Repeat("x", 6000)
	e.loads(mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}, {2, 1, "b"}, {3, 1, long}, {4, 1, long}, {5, 1, "c"}, {6, 1, "d"}})), counts{Inserted: 6})
	var sizes []int
	for _, s := range db.Statements() {
		if s.Step == upload.Step && strings.HasPrefix(s.SQL, "INSERT") {
			sizes = append(sizes, strings.Count(s.SQL, "), (")+1)
		}
	}
	equal(e, "the rows in each statement", sizes, []int{2, 1, 2, 1})

	var wide dialect.Columns
	for _, name := range strings.Fields("id a b c d e f g") {
		wide = append(wide, e.column(name+" int"))
	}
	m := mergeFrom(e, incremental.Slice([][]any{}, wide...))
	m.Target = e.table("u")
	e.fails(m, incremental.ErrUnsupported, "binds 7 values")
	e.fails(mergeFrom(e, incremental.Slice([]goRow{{7, 1, long + long}})), incremental.ErrData, "row 1 takes")
}

func bytesThatTheHostReusesAreKept(e *env) {
	type line struct {
		ID   byte
		Data []byte
	}
	e.load(mergeFrom(e, incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[line, error] {
		return func(yield func(line, error) bool) {
			for buffer := []byte("a"); buffer[0] < 'c' && yield(line{buffer[0], buffer}, nil); {
				buffer[0]++
			}
		}
	})))
	equal(e, "the bytes", blobsOf(e, "t", "data"), []string{"a", "b"})
}

func aThousandColumnsUpload(e *env) {
	columns, rows := dialect.Columns{e.column("id int")}, make([][]any, 70) // more values than any engine binds at once
	if e.slow() {
		rows = rows[:3]
	}
	for i := 1; i < 1000; i++ {
		columns = append(columns, e.q.Column(fmt.Sprint("c", i), dialect.Type{Class: dialect.Decimal, Size: 9}))
	}
	var want []string
	for i := range rows {
		for j := range columns {
			rows[i] = append(rows[i], i+j)
		}
		want = append(want, fmt.Sprint(i, i+500, i+999))
	}
	m := incremental.Model{Target: e.table("t"), Source: incremental.Slice(rows, columns...), Strategy: strategy.Append{}}
	if limit := e.q.Traits.MaxParams; limit > 0 && limit < len(columns) {
		e.fails(m, incremental.ErrUnsupported, "binds")
		return
	}
	e.loads(m, counts{Inserted: int64(len(rows))})
	e.want("t", "id c500 c999", want...)
}

func megabyteValuesUpload(e *env) {
	type document struct {
		ID   int
		Text string
		Blob []byte
	}
	// Together the rows are more than a statement can hold, where that is feasible.
	limit, size := e.q.Traits.MaxStatement, 3<<20
	if limit > 0 {
		size = min(size, limit/8)
	}
	rows, texts, blobs := make([]document, 5), make([]string, 5), make([]string, 5)
	for i := range rows {
		texts[i], blobs[i] = strings.Repeat("é'"+fmt.Sprint(i), size/4), strings.Repeat(string([]byte{0xff, byte(i)}), size/2)
		rows[i] = document{i, texts[i], []byte(blobs[i])}
	}
	e.loads(incremental.Model{Target: e.table("t"), Source: incremental.Slice(rows), Strategy: strategy.Append{}}, counts{Inserted: 5})
	equal(e, "whether the values are whole", slices.Equal(blobsOf(e, "t", "text"), texts) && slices.Equal(blobsOf(e, "t", "blob"), blobs), true)
}

func bulkHookFillsTheWorkTable(e *env) {
	calls, drop := 0, false
	e.runner = e.newRunner(e.db, incremental.Config{
		Bulk: func(ctx context.Context, conn *sql.Conn, t incremental.Table, columns []string, rows iter.Seq2[[]any, error]) error {
			calls++
			equal(e, "the columns", columns, []string{e.q.FoldName("id"), e.q.FoldName("rev"), e.q.FoldName("value")})
			for r, err := range rows {
				if err != nil {
					break // and says nothing of it
				}
				if !drop {
					_, err = conn.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%d, %d, '%s by hook')", e.q.Table(t), r[0], r[1], r[2]))
					e.check(err)
				}
			}
			return nil
		},
	})
	broken := error(nil)
	m := mergeFrom(e, incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[goRow, error] {
		return yieldAll([]goRow{{1, 1, "a"}}, broken)
	}))
	e.loads(m, counts{Inserted: 1})
	if t := e.q.Traits; t.Commit != dialect.InTransaction && !t.Temporary {
		equal(e, "the calls on an engine with no sessions", calls, 0)
		return
	}
	e.want("t", "", "1 1 a by hook")
	drop = true
	e.fails(m, incremental.ErrModel, "given 1 rows and stored 0")
	broken = errors.New("the feed broke")
	e.fails(m, broken, "the feed broke")
}
