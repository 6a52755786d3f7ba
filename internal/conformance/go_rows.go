package conformance

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"net/netip"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func goRowTests() []test {
	return append([]test{
		{"StructFieldsOfEveryKindLoad", structFieldsOfEveryKindLoad},
		{"DeclaredColumnsAndOverridesSetTypes", declaredColumnsAndOverridesSetTypes},
		{"FieldsTakeTheTargetsTypes", fieldsTakeTheTargetsTypes},
		{"ANewFieldIsASchemaChange", aNewFieldIsASchemaChange},
		{"KeysFromGoDifferByCase", keysFromGoDifferByCase},
		{"RowsIsGivenTheSelectedRange", rowsIsGivenTheSelectedRange},
		{"AnErrorPartWayRecordsNothing", anErrorPartWayRecordsNothing},
		{"RowsAreReadOnceAndPlanReadsOnlyForAProbe", rowsAreReadOnceAndPlanReadsOnlyForAProbe},
		{"BadRowsAreNamed", badRowsAreNamed},
	}, mapTests()...)
}

// goRow is the usual row from Go.
type goRow struct {
	ID    int64  `db:"id"`
	Rev   int64  `db:"rev"`
	Value string `db:"value"`
}

// mergeFrom returns a model that merges a source into "t" by id.
func mergeFrom(e *env, source incremental.Source) incremental.Model {
	return incremental.Model{Target: e.table("t"), Source: source, Strategy: strategy.Merge{Key: []string{"id"}}}
}

// yieldAll yields the rows, and then the error if there is one.
func yieldAll[T any](rows []T, err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, r := range rows {
			if !yield(r, nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

// blobsOf returns a column of bytes, in the order of the ids.
func blobsOf(e *env, table, column string) (all []string) {
	e.Helper()
	for _, r := range e.texts(e.sql(fmt.Sprintf(`SELECT "%s" FROM {%s} ORDER BY "%s"`, e.q.FoldName(column), table, e.q.FoldName("id")))) {
		all = append(all, r[0])
	}
	return all
}

// trafficLight is a number in Go and a word in the database.
type trafficLight int

func (l trafficLight) Value() (driver.Value, error) {
	if l > 1 {
		return nil, errors.New("no such light")
	}
	return []string{"red", "green"}[l], nil
}

func structFieldsOfEveryKindLoad(e *env) {
	type Audit struct{ By string }
	type base struct {
		ID int32 `db:"id"`
	}
	type everything struct {
		base
		*Audit
		Count   *uint16             `db:"count"`
		Ratio   float32             `db:"ratio"`
		Open    bool                `db:"open"`
		Note    sql.NullString      `db:"note"`
		Seen    sql.Null[time.Time] `db:"seen"`
		At      time.Time           `db:"at"`
		Light   trafficLight        `db:"light"`
		Address *netip.Addr         `db:"address"`
		Blob    []byte              `db:"blob"`
		Raw     json.RawMessage     `db:"raw"`
		Tags    []int               `db:"tags"`
		Skipped func()              `db:"-"`
	}
	at := time.Date(2026, 3, 1, 9, 30, 0, 123456000, time.FixedZone("", -5*3600))
	m := mergeFrom(e, incremental.Slice([]*everything{{
		base{1}, &Audit{"o'n\\é?"}, new(uint16(7)), 0.1, true, sql.NullString{Valid: true}, sql.Null[time.Time]{V: at, Valid: true}, at,
		1, new(netip.MustParseAddr("127.0.0.1")), []byte{0, 0xff, '\''}, json.RawMessage(`"x"`), []int{1}, nil,
	}, {base: base{2}, At: at.Add(time.Hour), Blob: []byte{}}, {base: base{3}, At: at}}))
	e.loads(m, counts{Inserted: 3})
	equal(e, "the columns", strings.ToLower(strings.Join(e.columns("t").Names(), " ")), "id by count ratio open note seen at light address blob raw tags")
	e.want("t", "id by count open note seen at light address raw tags",
		`1 o'n\é? 7 1  2026-03-01T14:30:00.123456Z 2026-03-01T14:30:00.123456Z green 127.0.0.1 "x" [1]`,
		"2 NULL NULL 0 NULL NULL 2026-03-01T15:30:00.123456Z red NULL NULL NULL",
		"3 NULL NULL 0 NULL NULL 2026-03-01T14:30:00.123456Z red NULL NULL NULL")
	equal(e, "the floats", blobsOf(e, "t", "ratio"), []string{"0.1", "0", "0"})
	equal(e, "the bytes", blobsOf(e, "t", "blob"), []string{"\x00\xff'", "", "NULL"})
	equal(e, "the schema changes", e.loads(m, counts{Unchanged: 3}).Schema, nil)
}

func declaredColumnsAndOverridesSetTypes(e *env) {
	price, day := e.column("price money"), e.column("day date")
	m := mergeFrom(e, incremental.Slice([][]any{{1, "10.25", "2026-01-02"}, {uint8(2), nil, (*time.Time)(nil)}}, e.column("id int"), price, day))
	e.loads(m, counts{Inserted: 2})
	e.want("t", "", "1 10.25 2026-01-02", "2 NULL NULL")

	type sale struct {
		ID    int
		Price string
		Day   time.Time
	}
	late := time.Date(2026, 1, 2, 23, 0, 0, 0, time.FixedZone("", -5*3600))
	m.Target, m.Source = e.table("u"), incremental.Slice([]sale{{1, "10.25", late}}, price, day)
	e.loads(m, counts{Inserted: 1})
	e.want("u", "", "1 10.25 2026-01-02")
	equal(e, "the columns", e.columns("u"), e.columns("t"))
	equal(e, "the class of the price", e.q.Type(e.columns("u")[1]).Class, dialect.Decimal)
}

func fieldsTakeTheTargetsTypes(e *env) {
	e.create("t", []string{"id int", "price money", "at instant", "wall time", "day date"})
	type sale struct {
		ID, Price, At string
		Wall          time.Time
		Day           any
	}
	at := time.Date(2026, 1, 2, 9, 0, 0, 0, time.UTC)
	m := mergeFrom(e, incremental.Slice([]sale{{"1", "10.25", "2026-01-02T04:00:00-05:00", at, at}}))
	e.loads(m, counts{Inserted: 1})
	e.want("t", "", "1 10.25 2026-01-02T09:00:00Z 2026-01-02T09:00:00Z 2026-01-02")
	equal(e, "the schema changes", e.loads(m, counts{Unchanged: 1}).Schema, nil)
}

func aNewFieldIsASchemaChange(e *env) {
	m := mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}}))
	e.load(m)
	type wider struct {
		goRow
		Extra int
	}
	m.Source = incremental.Slice([]wider{{goRow{2, 1, "b"}, 9}})
	e.fails(m, incremental.ErrSchema, e.q.FoldName("extra")+`" is new`)
	e.fails(m, incremental.ErrProtected, "a source in Go", incremental.FullRefresh())
	m.OnSchemaChange = incremental.AppendNewColumns
	e.load(m)
	e.want("t", "", "1 1 a NULL", "2 1 b 9")
}

func keysFromGoDifferByCase(e *env) {
	m := mergeFrom(e, incremental.Slice([]goRow{{1, 1, "a"}, {2, 1, "A"}}))
	m.Strategy = strategy.Merge{Key: []string{"value"}}
	e.loads(m, counts{Inserted: 2})
	e.loads(m, counts{Unchanged: 2})
}

func rowsIsGivenTheSelectedRange(e *env) {
	rows := []goRow{{1, 10, "a"}, {2, 20, "b"}}
	var asked []string
	m := mergeFrom(e, incremental.Rows(func(_ context.Context, r watermark.Range) iter.Seq2[goRow, error] {
		asked = append(asked, r.String())
		return yieldAll(rows, nil)
	}))
	m.Select = watermark.HighWater{Column: "rev", Lookback: watermark.Units(5)}
	e.loads(m, counts{Inserted: 2})
	rows = append(rows, goRow{3, 30, "c"}, goRow{4, 2, "late"})
	e.loads(m, counts{Inserted: 1, Unchanged: 1})
	e.loads(m, counts{Inserted: 1}, incremental.Window(watermark.Int(0), watermark.Int(10)))
	equal(e, "the ranges", asked, []string{"[…, …)", "[15, …)", "[0, 10)"})
	e.want("t", "id", "1", "2", "3", "4")
}

func anErrorPartWayRecordsNothing(e *env) {
	rows, broken := []goRow{{0, 0, "first"}}, error(nil)
	m := mergeFrom(e, incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[goRow, error] { return yieldAll(rows, broken) }))
	m.Select = watermark.HighWater{Column: "rev"}
	e.load(m)
	for i := range int64(1000) { // more than one statement's worth
		rows = append(rows, goRow{i + 1, i + 1, "more"})
	}
	broken = errors.New("the feed broke")
	e.fails(m, broken, "source: the feed broke")
	broken = nil
	report := e.loads(m, counts{Inserted: 1000, Unchanged: 1})
	equal(e, "the start of the range", report.Range.From, watermark.Int(0))
	equal(e, "the work tables left", e.tables("_incremental_work"), nil)
}

func rowsAreReadOnceAndPlanReadsOnlyForAProbe(e *env) {
	rows, calls := []goRow{{1, 1, "a"}}, 0
	m := mergeFrom(e, incremental.Rows(func(context.Context, watermark.Range) iter.Seq2[goRow, error] {
		calls++
		return yieldAll(rows, nil)
	}))
	plan := func() incremental.Plan {
		p, err := e.runner.Plan(e.Context(), m)
		e.check(err)
		return p
	}
	equal(e, "the mode", plan().Mode, incremental.ModeInitial)
	equal(e, "the calls by a plan", calls, 0)

	m.Select = watermark.Partitions{Columns: []string{"value"}}
	e.load(m)
	rows = append(rows, goRow{2, 1, "b"})
	equal(e, "the selection", plan().Selected, "value = [b]")
	e.loads(m, counts{Inserted: 1})
	equal(e, "the calls by two runs and a plan", calls, 3)
}

func badRowsAreNamed(e *env) {
	type lit struct {
		ID    int
		Light trafficLight
	}
	id := e.column("id int")
	for _, c := range []struct {
		source  incremental.Source
		kind    error
		mention string
	}{
		{incremental.Slice([]int{1}), incremental.ErrModel, "a row is a struct"},
		{incremental.Slice([][]any{{1}}), incremental.ErrModel, "columns declared"},
		{incremental.Slice([]struct{ C chan int }{}), incremental.ErrModel, "the field C"},
		{incremental.Slice([]goRow{}, e.column("nothing int")), incremental.ErrModel, `"nothing" does not name`},
		{incremental.Rows[goRow](nil), incremental.ErrModel, "nil"},
		{incremental.Slice([][]any{{1}, {1, 2}}, id), incremental.ErrData, "row 2: it has 2 values for 1 columns"},
		{incremental.Slice([]*goRow{nil}), incremental.ErrData, "row 1: it is nil"},
		{incremental.Slice([]lit{{1, 2}}), incremental.ErrData, `row 1: column "light": no such light`},
		{incremental.Slice([][]any{{uint64(math.MaxUint64)}}, id), nil, ""},
	} {
		e.fails(mergeFrom(e, c.source), c.kind, c.mention)
	}
}
