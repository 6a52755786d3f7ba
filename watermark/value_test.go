package watermark_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	_ "time/tzdata" // the same zones on every machine

	"pgregory.net/rapid"

	"github.com/incremental/incremental/watermark"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// at reads a time as watermark.Parse does.
func at(s string) watermark.Value { return must(watermark.Parse(watermark.KindTime, s)) }

func decimal(s string) watermark.Value { return must(watermark.Decimal(s)) }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error %v, want one with %q", err, part)
		}
	}
}

func TestParseGivesTheCanonicalValue(t *testing.T) {
	for _, test := range []struct {
		kind       watermark.Kind
		text, want string // want is "" for an error
	}{
		{watermark.KindInt, "+010", "10"},
		{watermark.KindInt, "1e3", "1000"},
		{watermark.KindInt, "18446744073709551615", "18446744073709551615"},
		{watermark.KindInt, "1.5", ""},
		{watermark.KindInt, "0x10", ""},
		{watermark.KindInt, "", ""},
		{watermark.KindDecimal, "-12.50", "-12.5"},
		{watermark.KindDecimal, "-0.0", "0"},
		{watermark.KindDecimal, ".5e-20", "0.000000000000000000005"},
		{watermark.KindDecimal, "1/3", ""},
		{watermark.KindDecimal, "NaN", ""},
		{watermark.KindDecimal, "1e999999999", ""},
		{watermark.KindDate, "2024-02-29", "2024-02-29"},
		{watermark.KindDate, "2026-02-29", ""},
		{watermark.KindTime, "2026-01-01 06:00:00.000000001-05:00", "2026-01-01T11:00:00.000000001Z"},
		{watermark.KindTime, "2026-01-01 06:00:00", "2026-01-01T06:00:00Z"},
		{watermark.KindTime, "2026-01-01", "2026-01-01T00:00:00Z"},
		{watermark.KindTime, "9999-12-31T23:00:00-05:00", ""},
		{"float", "1", ""},
	} {
		v, err := watermark.Parse(test.kind, test.text)
		if (err != nil) != (test.want == "") || err == nil && (v.String() != test.want || v.Kind() != test.kind) {
			t.Errorf("Parse(%s, %q) = %v, %v, want %q", test.kind, test.text, v, err, test.want)
		}
	}
}

func TestValuesAreOrderedByWhatTheyMean(t *testing.T) {
	ascending := []watermark.Value{
		{},
		decimal("-1e30"), watermark.Int(math.MinInt64), watermark.Int(0), decimal("0.1"), watermark.Int(9), decimal("10"),
		watermark.Int(math.MaxInt64 - 1), watermark.Int(math.MaxInt64), decimal("9223372036854775808"),
		watermark.Text(""), watermark.Text("10"), watermark.Text("9"), watermark.Text("Z"), watermark.Text("a"),
		watermark.Time(time.Time{}), at("2026-01-01T00:30:00+01:00"), watermark.Date(2026, 1, 1), at("2026-01-01T00:00:00.000000001Z"),
	}
	for i, a := range ascending {
		for j, b := range ascending {
			if got, want := a.Compare(b), min(max(i-j, -1), 1); got != want {
				t.Errorf("%v against %v = %d, want %d", a, b, got, want)
			}
		}
	}
}

func TestOneInstantIsOneValue(t *testing.T) {
	now := time.Now()
	if a, b := watermark.Time(now), watermark.Time(time.Unix(0, now.UnixNano()).In(time.FixedZone("", 19800))); a != b {
		t.Errorf("%#v != %#v", a, b)
	}
}

func TestIntIsOnlyAWholeNumberThatFits(t *testing.T) {
	for v, want := range map[watermark.Value]int64{
		watermark.Int(-7): -7, decimal("7.0"): 7, decimal("7.5"): 0, decimal("1e19"): 0, watermark.Text("7"): 0, {}: 0,
	} {
		if got, ok := v.Int(); got != want || ok != (want != 0) {
			t.Errorf("%v gives %d, %t", v, got, ok)
		}
	}
}

func TestValuesRoundTripThroughJSON(t *testing.T) {
	times := rapid.Custom(func(t *rapid.T) time.Time {
		const first, last = -62167219200, 253402300799 // of the years 0 and 9999
		return time.Unix(rapid.Int64Range(first, last).Draw(t, "s"), rapid.Int64Range(0, 999_999_999).Draw(t, "ns")).UTC()
	})
	values := rapid.OneOf(
		rapid.Just(watermark.Value{}),
		rapid.Map(rapid.Int64(), watermark.Int),
		rapid.Map(rapid.String(), watermark.Text),
		rapid.Map(rapid.StringMatching(`-?[0-9]{1,40}\.[0-9]{0,40}`), decimal),
		rapid.Map(times, watermark.Time),
		rapid.Map(times, func(t time.Time) watermark.Value { return watermark.Date(t.Date()) }),
	)
	rapid.Check(t, func(t *rapid.T) {
		want, got := values.Draw(t, "value"), watermark.Int(1)
		if err := json.Unmarshal(must(json.Marshal(want)), &got); err != nil || got != want {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func TestWhatJSONWouldChangeIsNotStored(t *testing.T) {
	_, err := json.Marshal(watermark.Text("\xff"))
	wantError(t, err, "UTF-8")
	_, err = json.Marshal(watermark.Date(10000, 1, 1))
	wantError(t, err, "year 10000")
}

func TestStoredProgressKeepsItsFormat(t *testing.T) {
	const stored = `{"mark":{"int":"9007199254740993"},"held":{"mark":{"decimal":"1.5"},"writers":["3/7"]},` +
		`"done":[{"from":{"time":"2026-01-01T00:00:00.5Z"},"to":null}],` +
		`"partitions":[{"values":[{"date":"2026-01-02"},null],"max":{"text":""},"rows":2}]}`
	var p watermark.Progress
	if err := json.Unmarshal([]byte(stored), &p); err != nil {
		t.Fatal(err)
	}
	if got := string(must(json.Marshal(p))); got != stored || p.Mark != watermark.Int(1<<53+1) {
		t.Errorf("got %s", got)
	}
}

func FuzzStoredMark(f *testing.F) {
	for _, seed := range []string{
		`null`, `{}`, `42`, `{"int":42}`, `{"int":"-42"}`, `{"int":"1","text":"a"}`, `{"decimal":"1e-999"}`,
		`{"text":"\u0000'"}`, `{"date":"0000-01-01"}`, `{"time":"2026-01-01 06:00:00.123456789+05:30"}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored string) {
		var mark, again watermark.Value
		if json.Unmarshal([]byte(stored), &mark) != nil {
			return
		}
		if err := json.Unmarshal(must(json.Marshal(mark)), &again); err != nil || again != mark || again.Compare(mark) != 0 {
			t.Fatalf("%v came back as %v, %v", mark, again, err)
		}
		for _, lookback := range []watermark.Lookback{{}, watermark.Units(math.MaxInt64), watermark.Duration(math.MaxInt64)} {
			next, err := watermark.HighWater{Lookback: lookback}.Next(mark)
			if err == nil && !mark.IsZero() && !next.Contains(mark) {
				t.Fatalf("%v leaves out the mark %v", next, mark)
			}
		}
	})
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}
