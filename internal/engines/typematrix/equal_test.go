package typematrix

import (
	"cmp"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// equal reports whether two readings denote the same value.
func equal(want, got reading) bool {
	if want.family == null || got.family == null {
		return want.family == got.family
	}
	if want.family == binary || got.family == binary {
		// Only SQLite, whose readings have tags, keeps text in a column for bytes or the reverse.
		return want.text == got.text && (want.family == got.family || want.tag != "")
	}
	if want.family == document || got.family == document {
		a, ok := parseJSON(want.text)
		b, _ := parseJSON(got.text)
		return want.text == got.text || ok && reflect.DeepEqual(a, b)
	}
	switch want.family {
	case exact, single, double:
		return slices.ContainsFunc(numbers(want), func(n string) bool { return slices.Contains(numbers(got), n) })
	case wall, instant, clock:
		a, ok := parseTime(want)
		b, readable := parseTime(got)
		if !ok || !readable || got.family == text && want.family != clock {
			return withoutZeroTime(want.text) == withoutZeroTime(got.text)
		}
		rounded := !strings.HasSuffix(typeName(got.ddl), "_ns") && b.Nanosecond()%1000 == 0 && a.Sub(b).Abs() < time.Microsecond
		return a.Equal(b) || rounded
	case padded:
		return strings.TrimRight(want.text, " ") == strings.TrimRight(got.text, " ")
	}
	return want.text == got.text
}

// numbers returns the rationals that a reading may stand for. A float has two: its
// exact value, and the shortest decimal that identifies it.
func numbers(r reading) []string {
	f, err := strconv.ParseFloat(r.text, 64)
	if err == nil && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return []string{strconv.FormatFloat(f, 'g', -1, 64)}
	}
	if r.family != single && r.family != double {
		if n, ok := new(big.Rat).SetString(r.text); ok {
			return []string{n.RatString()}
		}
		return nil
	}
	bits := 64
	if r.family == single {
		bits = 32
		f, _ = strconv.ParseFloat(r.text, bits)
	}
	if negativeZero(r) {
		return []string{"-0"}
	}
	shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, bits))
	return []string{new(big.Rat).SetFloat64(f).RatString(), shortest.RatString()}
}

func negativeZero(r reading) bool {
	f, err := strconv.ParseFloat(r.text, 64)
	return (r.family == single || r.family == double) && err == nil && f == 0 && math.Signbit(f)
}

var (
	timePattern = regexp.MustCompile(`^(?:(\d{4,})-(\d\d)-(\d\d)(?: \(BC\))?)?` + // date
		`(?:[ T]?-?(\d{2,3}):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?` + // time
		`(?:(Z|[+-])(\d\d)?(?::(\d\d))?)?(?: BC)?$`) // offset
	zeroTime = regexp.MustCompile(`( 00:00:00)?(\.0+)?$`)
)

func withoutZeroTime(text string) string { return zeroTime.ReplaceAllString(text, "") }

// parseTime reads any engine's text of a date or a time. It fails for infinity and
// for days that no calendar has. A clock is counted from the zero time.
func parseTime(r reading) (time.Time, bool) {
	m := timePattern.FindStringSubmatch(r.text)
	if m == nil || r.text == "" {
		return time.Time{}, false
	}
	m[7] = (m[7] + "000000000")[:9]
	var n [11]int
	for i := range n {
		n[i], _ = strconv.Atoi(m[i])
	}
	if m[1] == "" {
		d := time.Duration(n[4]*3600+n[5]*60+n[6])*time.Second + time.Duration(n[7])
		if r.text[0] == '-' {
			d = -d
		}
		return time.Time{}.Add(d), m[8] == ""
	}
	if strings.Contains(r.text, "BC") {
		n[1] = 1 - n[1]
	}
	zone := cmp.Or(r.zone, time.UTC)
	if offset := n[9]*3600 + n[10]*60; m[8] == "-" {
		zone = time.FixedZone("", -offset)
	} else if m[8] != "" {
		zone = time.FixedZone("", offset)
	}
	t := time.Date(n[1], time.Month(n[2]), n[3], n[4], n[5], n[6], n[7], zone)
	return t, int(t.Month()) == n[2] && t.Day() == n[3]
}

// parseJSON decodes a document, with each number as an exact rational. The result is
// in a slice, so that JSON's null differs from a failure.
func parseJSON(text string) ([]any, bool) {
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if !json.Valid([]byte(text)) || decoder.Decode(&value) != nil {
		return nil, false
	}
	return []any{withRationals(value)}, true
}

func withRationals(value any) any {
	switch v := value.(type) {
	case json.Number:
		return json.Number(numbers(reading{family: exact, text: string(v)})[0])
	case []any:
		for i := range v {
			v[i] = withRationals(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = withRationals(v[name])
		}
	}
	return value
}

func TestRemoteJudgeTellsValuesApart(t *testing.T) {
	for _, c := range []struct {
		from family
		want string
		to   family
		same string
		not  []string
	}{
		{exact, "1.50", exact, "1.5", []string{"1.51", "15", "NaN"}},
		{exact, "007", text, "7", []string{"", "n/a"}},
		{exact, "0.1", double, "0.1", []string{"0.10000000000000002"}},
		{exact, "9007199254740993", exact, "9007199254740993", []string{"9007199254740992"}},
		{exact, "9007199254740992", double, "9.007199254740992e15", []string{"9.007199254740994e15"}},
		{single, "1.2345678", double, "1.2345677614212036", []string{"1.23457", "1.23456781"}},
		{double, "-0", double, "-0.0", []string{"0"}},
		{double, "-Infinity", double, "-inf", []string{"inf", "nan", "-1.7976931348623157e308"}},
		{text, "007", text, "007", []string{"7", "007 "}},
		{padded, "ab   ", text, "ab", []string{" ab"}},
		{binary, "a\x00", binary, "a\x00", []string{"a"}},
		{wall, "0001-12-31 BC", wall, "0001-12-31 (BC)", []string{"0001-12-31", "infinity"}},
		{wall, "0000-00-00", wall, "0000-00-00 00:00:00.000000", []string{"0001-01-01", "0002-11-30 BC"}},
		{wall, "2026-01-02 00:00:00.0000015", wall, "2026-01-02 00:00:00.000002", []string{"2026-01-02", "2026-01-02 00:00:00.000003"}},
		{instant, "2026-01-02 10:00:00+02", wall, "2026-01-02 08:00:00.000000", []string{"2026-01-02 10:00:00", "2026-01-02 08:00:00.000001"}},
		{clock, "24:00:00", clock, "24:00:00.000000", []string{"00:00:00", "-24:00:00"}},
		{document, `{"a":1.0,"b":null}`, text, `{"b": null, "a": 1}`, []string{`{"a":1}`, `{"a":"1","b":null}`}},
		{document, "null", document, " null", []string{`"null"`, ""}},
		{document, "[9007199254740993]", document, "[9007199254740993.0]", []string{"[9007199254740992]"}},
	} {
		want := reading{family: c.from, text: c.want}
		for i, got := range append([]string{c.same}, c.not...) {
			if equal(want, reading{family: c.to, text: got}) != (i == 0) {
				t.Errorf("equal(%q, %q) is %t", c.want, got, i != 0)
			}
		}
		if equal(want, reading{family: null}) {
			t.Errorf("%q equals NULL", c.want)
		}
	}
}
