package timetext

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestParseReadsWhatHasOneMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"2026-01-02":                             "2026-01-02T00:00:00Z",
		" 2026/1/2 3:04 ":                        "2026-01-02T03:04:00Z",
		"2026-01-02 03:04:05,1234567891":         "2026-01-02T03:04:05.123456789Z",
		"2026-01-02 03:04:05-04:56:02":           "2026-01-02T08:00:07Z zoned",
		"2026-01-02 03:04:05 +0000 UTC m=+0.001": "2026-01-02T03:04:05Z zoned",
		"0044-03-15 (BC)":                        "-0043-03-15T00:00:00Z",
		"0001-12-31 23:00:00 BC":                 "0000-12-31T23:00:00Z",
		"12026-01-02":                            "12026-01-02T00:00:00Z",

		"": "", "01/02/2026": "", "2026-02-30": "", "2026-01-02 24:00:00": "", "2026-01-02 03:04:05 EST": "", "0000-00-00": "", "2026-01-02 03:04:05+25": "",
	} {
		var got string
		if parsed, ok := Parse(text); ok {
			if got = parsed.UTC().Format(time.RFC3339Nano); parsed.Zoned {
				got += " zoned"
			}
		}
		if got != want {
			t.Errorf("Parse(%q) gives %q, want %q", text, got, want)
		}
	}
}

func TestTimesAreWrittenAndReadAsGoDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		at := time.Unix(random.Int64N(315e9)-62e9, random.Int64N(1000)*[]int64{0, 1, 1e3, 1e6}[random.IntN(4)]).UTC()
		text := string(AppendClock(append(AppendDate(nil, at, " BC"), ' '), at))
		if parsed, ok := Parse(text); text != at.Format(time.DateTime+".999999999") || !ok || !parsed.Equal(at) || !Usual(at) || Far(text) {
			t.Fatalf("%v is written as %q, and read as %v", at, text, parsed)
		}
	}
}
