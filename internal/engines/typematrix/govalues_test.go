package typematrix

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
)

// goValue is a value from Go and what it plainly means.
type goValue struct {
	value    any
	means    meaning
	required bool // it may not be refused
}

// meaning is the text of a value in its column's family, or one of the types below.
type meaning any

type (
	nothing   struct{} // no stored value equals it, so it must be refused
	ownInsert string   // whatever the engine stores for this literal
)

func arrives(value any, means meaning) goValue   { return goValue{value, means, true} }
func mayArrive(value any, means meaning) goValue { return goValue{value, means, false} }
func refused(value any) goValue                  { return goValue{value, nothing{}, false} }

// goColumn is an existing column and the values to put in it. An engine with no type in it is left out.
type goColumn struct {
	types  nearest
	family family
	values []goValue
}

// modelZone is Model.Location, and is no session's zone.
var modelZone = time.FixedZone("", 3*3600)

var goColumns = []goColumn{
	{asBigint, exact, slices.Concat(spelledNumbers, []goValue{
		arrives(int8(math.MinInt8), "-128"), arrives(uint32(math.MaxUint32), "4294967295"),
		arrives(int64(math.MinInt64), "-9223372036854775808"), arrives(uint64(math.MaxInt64), "9223372036854775807"),
		mayArrive(uint64(math.MaxInt64+1), "9223372036854775808"), mayArrive("9223372036854775808", "9223372036854775808"),
		arrives(10.0, "10"), mayArrive(10.99, ownInsert("10.99")), mayArrive(-10.99, ownInsert("-10.99")), mayArrive(1e19, "1e19"),
		refused(math.NaN()), mayArrive(math.Inf(1), "Infinity"),
	})},
	{asSmallint, exact, []goValue{arrives(32767, "32767"), mayArrive(32768, "32768"), mayArrive(-32769, "-32769"), mayArrive(uint16(65535), "65535")}},
	{asUnsigned, exact, []goValue{arrives(uint(7), "7"), mayArrive(uint64(math.MaxUint64), "18446744073709551615"), mayArrive(-1, "-1")}},
	{asMoney, exact, slices.Concat(spelledNumbers, []goValue{
		arrives(10.99, "10.99"), arrives("-0.01", "-0.01"), mayArrive("12345678901234567.89", "12345678901234567.89"),
		mayArrive("1e30", "1e30"), mayArrive(math.NaN(), "NaN"),
	})},
	{asDouble, double, slices.Concat(spelledNumbers, []goValue{
		arrives(0.30000000000000004, "0.30000000000000004"), arrives(math.MaxFloat64, "1.7976931348623157e308"),
		arrives(math.SmallestNonzeroFloat64, "5e-324"), arrives(float32(1.5), "1.5"),
		mayArrive(math.NaN(), "NaN"), mayArrive(math.Inf(-1), "-Infinity"),
	})},
	{asBool, exact, []goValue{
		arrives(true, "1"), arrives(false, "0"), arrives(1, "1"), arrives(0, "0"), arrives("1", "1"), arrives("0", "0"),
		mayArrive("true", "1"), mayArrive("TRUE", "1"), mayArrive("t", "1"), mayArrive("yes", "1"), mayArrive("on", "1"),
		mayArrive("false", "0"), mayArrive("No", "0"), refused("maybe"),
	}},
	{nearest{"timestamptz", "timestamp(6)", "", "timestamptz", ""}, instant, spelledTimes},
	{asTimestamp, wall, spelledTimes},
	{asDate, wall, []goValue{arrives("2026-01-02", "2026-01-02"), arrives(time.Date(2026, 1, 2, 0, 0, 0, 0, modelZone), "2026-01-02"), refused("2026-13-01")}},
	{asText, text, []goValue{
		arrives("007", "007"), arrives("", ""), arrives("😀 ", "😀 "), arrives("a\\b\tc\n'", "a\\b\tc\n'"),
		mayArrive("a\x00b", "a\x00b"), mayArrive("a\xffb", "a\xffb"), mayArrive(7, "7"),
	}},
	{nearest{"varchar(3)", "varchar(3)", "varchar(3)", "varchar(3)", ""}, text, []goValue{arrives("é😀c", "é😀c"), mayArrive("abcd", "abcd")}},
	{nearest{"@mood", "enum('calm')", "", "enum('calm')", ""}, text, []goValue{arrives("calm", "calm"), refused("angry")}},
	{asBytes, binary, []goValue{arrives([]byte{0, 0xff}, "\x00\xff"), arrives([]byte{}, ""), arrives([]byte(`\x41`), `\x41`)}},
	{nearest{postgres: "text[]"}, other, []goValue{
		arrives([]string{"a", "b"}, "{a,b}"), arrives([]string{}, "{}"), arrives([]string{"", "NULL", `a,"b\`}, `{"","NULL","a,\"b\\"}`),
	}},
	{nearest{duckdb: "varchar[]"}, other, []goValue{arrives([]string{"a", "b"}, "[a, b]"), arrives([]string{"", "NULL", "a,b"}, "['', 'NULL', 'a,b']")}},
	{nearest{postgres: "uuid", duckdb: "uuid", mariadb: "uuid"}, other, []goValue{
		arrives([16]byte([]byte("012345G7a9abcdef")), "30313233-3435-4737-6139-616263646566"),
		arrives([16]byte{0: 0xff, 6: 0x40, 8: 0x80, 15: 1}, "ff000000-0000-4000-8000-000000000001"),
		arrives("0B7E1C1E-3A52-4C5F-9D6E-0123456789AB", "0b7e1c1e-3a52-4c5f-9d6e-0123456789ab"), refused("n/a"),
	}},
}

var spelledNumbers = []goValue{
	arrives(7, "7"), arrives("12", "12"), mayArrive(" 12 ", "12"), mayArrive("+5", "5"), mayArrive("010", "10"), mayArrive("1e3", "1000"),
	mayArrive("1.50", "1.5"), mayArrive("1,000", "1000"), refused(""), refused("n/a"), refused("12abc"),
}

// A meaning with no offset is in modelZone.
var spelledTimes = func() []goValue {
	const eight = "2026-01-02 08:00:00Z"
	at := time.Date(2026, 1, 2, 10, 0, 0, 0, time.FixedZone("EET", 2*3600))
	return []goValue{
		arrives(at, eight), arrives(at.Add(123456789), "2026-01-02 08:00:00.123456789Z"),
		arrives("2026-01-02T10:00:00+02:00", eight), arrives("2026-01-02 10:00:00+02:00", eight), arrives("2026-01-02T08:00:00Z", eight),
		arrives("2026-01-02T02:30:00.000001-05:30", "2026-01-02 08:00:00.000001Z"),
		mayArrive("2026-01-02 10:00:00+02", eight), mayArrive("2026-01-02 10:00:00+0200", eight), mayArrive("2026-01-02 08:00:00Z", eight),
		mayArrive("2026-01-02t08:00:00z", eight), mayArrive("2026-01-02 08:00:00 UTC", eight),
		mayArrive(at.String(), eight), mayArrive(at.Format(time.RFC1123Z), eight), mayArrive("2026-01-02T10:00+02:00", eight),
		arrives("2026-01-02", "2026-01-02"), arrives("2026-01-02 11:00:00", eight), arrives("2026-01-02T11:00:00", eight),
		mayArrive("2026-01-02 11:00", eight), refused("2026-13-01 00:00:00"), refused("n/a"),
	}
}()

// goShape makes a source of the values that it can hold, and returns their indexes, which are their ids less one.
type goShape struct {
	name   string
	source func(values []goValue, ddl string) (incremental.Source, []int)
}

var goShapes = []goShape{
	{"[]any", func(values []goValue, ddl string) (incremental.Source, []int) {
		var rows [][]any
		var held []int
		for i, v := range values {
			rows, held = append(rows, []any{i + 1, v.value}), append(held, i)
		}
		return incremental.Slice(rows, dialect.Column{Name: "id", Type: "integer"}, dialect.Column{Name: "v", Type: ddl}), held
	}},
	field[string](), field[float64](), field[uint64](), field[[]string](), field[[16]byte](),
}

func field[T any]() goShape {
	type record struct {
		ID int
		V  T
	}
	return goShape{fmt.Sprintf("field %T", *new(T)), func(values []goValue, _ string) (incremental.Source, []int) {
		var rows []record
		var held []int
		for i, v := range values {
			if typed, ok := v.value.(T); ok {
				rows, held = append(rows, record{i + 1, typed}), append(held, i)
			}
		}
		return incremental.Slice(rows), held
	}}
}

func TestRemoteGoValues(t *testing.T) {
	for _, e := range engines {
		for _, h := range hooks(e) {
			name := "go-" + e.name + h.suffix
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				db := open(t, e, targetEnd)
				for _, c := range goColumns {
					ddl := e.pick(c.types)
					if ddl == "" || !chosen(ddl) {
						continue
					}
					for _, shape := range goShapes {
						for _, fault := range db.takes(h, shape, ddl, c.family, c.values) {
							t.Errorf("%s %s [%s] %s", name, shape.name, ddl, fault)
						}
					}
				}
			})
		}
	}
}

// takes loads the values together or, if that fails, one at a time.
func (db database) takes(h hook, shape goShape, ddl string, f family, values []goValue) (faults []string) {
	source, held := shape.source(values, db.sql(ddl))
	if len(held) == 0 {
		return nil
	}
	l := newLoad(db, h.config, db.create("t", column{"v", ddl}), source)
	l.model.Location = modelZone
	if err := l.run(); err != nil {
		if len(held) == 1 {
			return []string{fmt.Sprintf("%v: the run failed: %s", values[held[0]], oneLine(err))}
		}
		for _, i := range held {
			faults = append(faults, db.takes(h, shape, ddl, f, values[i:i+1])...)
		}
		if len(faults) == 0 {
			faults = append(faults, "the run failed, but only with all the values: "+oneLine(err))
		}
		return faults
	}
	o := l.outcome()
	for _, i := range held {
		if fault := o.fault(db.goCell(i+1, ddl, f, values[i])); fault != "" {
			faults = append(faults, fmt.Sprintf("%v: %s", values[i], fault))
		}
	}
	return faults
}

func (v goValue) String() string { return fmt.Sprintf("%T(%q)", v.value, fmt.Sprint(v.value)) }

const timeLayout = time.DateTime + ".999999999"

func (db database) goCell(id int, ddl string, f family, v goValue) cell {
	var want reading
	description := "a refusal"
	switch means := v.means.(type) {
	case string:
		want = reading{family: f, text: means, zone: modelZone}
		description = want.String()
		if at, ok := parseTime(want); ok && f == instant {
			description = at.UTC().Format(timeLayout)
		} else if ok && f == wall {
			description = at.In(modelZone).Format(timeLayout)
		}
	case ownInsert:
		want = db.stores(ddl, string(means))
		description = want.String()
	}
	return cell{id, "v", description, func(got reading) bool {
		if got.family == wall {
			got.zone = modelZone
		}
		// SQLite's own INSERT keeps text that means nothing in the column as it is.
		if db.name == sqlite.name && !v.required && got.family == text && v.value == any(got.text) {
			return true
		}
		return v.means != nothing{} && equal(want, got)
	}, v.required}
}
