package main

import (
	"encoding/json"
	"strings"
	"testing"
)

// events turns steps of the form "action [test [output]]", separated by
// semicolons, into the events of a package p. A test of "-" is the package.
func events(t *testing.T, steps string) string {
	var text strings.Builder
	for step := range strings.SplitSeq(steps, "; ") {
		words := append(strings.SplitN(step, " ", 3), "", "")
		e := event{Action: words[0], Package: "p", Test: strings.TrimPrefix(words[1], "-"), Output: words[2] + "\n"}
		if err := json.NewEncoder(&text).Encode(e); err != nil {
			t.Fatal(err)
		}
	}
	return text.String()
}

func TestCount(t *testing.T) {
	for _, c := range []struct {
		name, steps    string
		passed, failed int
		shown, hidden  string
	}{
		{"only leaves count", "start; run A; run A/x; output A/x chatter; pass A/x; run A/y/z; pass A/y/z; pass A; run B; pass B; pass", 3, 0, "ok   p", "chatter"},
		{"a skip is no pass", "start; run A; run A/x; skip A/x; pass A; run B; pass B; pass", 1, 0, "ok   p", "FAIL"},
		{"a failure counts once", "start; run A; run A/x; output A/x === RUN; output A/x wrong; fail A/x; run A/y; pass A/y; fail A; fail", 1, 1, "wrong", "RUN"},
		{"a parent fails by itself", "start; run A; run A/x; pass A/x; output A cleanup; fail A; fail", 1, 1, "cleanup", "ok"},
		{"a package fails by itself", "start; run A; pass A; output - DATA RACE; fail", 1, 1, "DATA RACE", "ok"},
		{"a build fails", "build-output - undefined: x; build-fail; start; fail", 0, 1, "undefined: x", "no test ran"},
		{"a test times out", "start; run A; run A/x; output A/x panic: timed out; fail", 0, 1, "panic: timed out", "ok"},
		{"the events stop", "start; run A; pass A; run B", 1, 1, "p B did not finish", "ok"},
		{"no test matches", "start; output - no tests to run; pass", 0, 1, "no test ran", "no tests to run"},
		{"every test skips", "start; run A; skip A; pass", 0, 1, "no test ran", "ok"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var out strings.Builder
			passed, failed, err := count(strings.NewReader(events(t, c.steps)), &out)
			if err != nil || passed != c.passed || failed != c.failed {
				t.Errorf("got %d passed, %d failed and the error %v, want %d and %d", passed, failed, err, c.passed, c.failed)
			}
			if !strings.Contains(out.String(), c.shown) || strings.Contains(out.String(), c.hidden) {
				t.Errorf("want %q and not %q in:\n%s", c.shown, c.hidden, &out)
			}
		})
	}
}

func TestOtherLinesAreCopied(t *testing.T) {
	const said = "engines: the server exited while starting\n{\"level\":\"error\"}\n"
	var out strings.Builder
	if _, failed, err := count(strings.NewReader(said), &out); err != nil || failed != 1 || !strings.HasPrefix(out.String(), said) {
		t.Errorf("got %d failed, the error %v and:\n%s", failed, err, &out)
	}
}
