package incrementalpgx

import (
	"github.com/jackc/pgx/v5/pgtype"

	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestValuesAreWrittenInCopysTextFormat(t *testing.T) {
	day := func(year int) time.Time { return time.Date(year, 2, 3, 0, 0, 0, 0, time.UTC) }
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, `\N`},
		{true, "true"},
		{false, "false"},
		{int64(math.MinInt64), "-9223372036854775808"},
		{0.1, "0.1"},
		{1e6, "1000000"},
		{1e21, "1e+21"},
		{5e-324, "5e-324"},
		{math.Copysign(0, -1), "-0"},
		{math.NaN(), "NaN"},
		{math.Inf(1), "Infinity"},
		{math.Inf(-1), "-Infinity"},
		{"", ""},
		{`\N`, `\\N`},
		{`\.`, `\\.`},
		{"a\tb\r\né\\", `a\tb\r\né\\`},
		{[]byte(nil), `\N`},
		{[]byte{}, `\\x`},
		{[]byte{0, '\\', 255}, `\\x005cff`},
		{time.Date(2026, 12, 31, 23, 59, 59, 999_999_999, time.UTC), "2026-12-31 23:59:59.999999999+00"},
		{time.Date(2026, 1, 2, 3, 4, 5, 6000, time.FixedZone("", 3600)), "2026-01-02 02:04:05.000006+00"},
		{day(1), "0001-02-03 00:00:00+00"},
		{day(0), "0001-02-03 BC 00:00:00+00"},
		{day(-4712), "4713-02-03 BC 00:00:00+00"},
		{day(10000), "10000-02-03 00:00:00+00"},
		{day(5874897), "5874897-02-03 00:00:00+00"},
	} {
		got, err := appendRow(nil, []column{{oid: pgtype.ByteaOID}}, []any{c.value})
		if string(got) != c.want+"\n" || err != nil {
			t.Errorf("%#v: got %q, %v; want %q", c.value, got, err, c.want)
		}
	}
}

func TestBytesAreTextOutsideBytea(t *testing.T) {
	got, err := appendRow(nil, []column{{}, {oid: pgtype.ByteaOID}}, []any{[]byte("a\t"), []byte("a\t")})
	if want := `a\t` + "\t" + `\\x6109` + "\n"; string(got) != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFloatsRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := rapid.Float64().Draw(t, "f")
		text := string(appendFloat(nil, f))
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Float64bits(got) != math.Float64bits(f) {
			t.Fatalf("%s gives %v, %v", text, got, err)
		}
	})
}

func TestARowThatCannotBeCopiedSaysWhy(t *testing.T) {
	for want, row := range map[string][]any{
		`column "id": cannot copy a value of type int32; give`: {int32(1)},
		"2 values for 1 columns":                               {nil, nil},
	} {
		if _, err := appendRow(nil, []column{{name: "id"}}, row); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func everyType() ([]column, []any) {
	return []column{6: {oid: pgtype.ByteaOID}}, []any{
		nil, true, int64(1234567), 1234.56, "a name with\ta tab", time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC), []byte("sixteen bytes..."),
	}
}

func TestEncodingAllocatesNothing(t *testing.T) {
	columns, row := everyType()
	buf := make([]byte, 0, 1024)
	if n := testing.AllocsPerRun(100, func() { _, _ = appendRow(buf, columns, row) }); n != 0 {
		t.Errorf("got %v allocations for a row", n)
	}
}
