// Tally reads the output of go test -json. It prints the result of each package
// and the output of what failed, and copies any line that is not an event.
//
//	go test -json ./... | tally FILE
//
// It appends the numbers of passed and failed tests to FILE, as one line. Only
// tests without subtests are counted, and skipped ones are not. Anything else
// that fails counts once: a parent whose subtests passed, a package that does
// not build or that crashes, and input in which no test ran.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("usage: go test -json | tally FILE")
	}
	passed, failed, err := count(os.Stdin, os.Stdout)
	if err != nil {
		log.Fatal(err)
	}
	file, err := os.OpenFile(os.Args[1], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		log.Fatal(err)
	}
	_, err = fmt.Fprintln(file, passed, failed)
	if err := errors.Join(err, file.Close()); err != nil {
		log.Fatal(err)
	}
	if failed > 0 {
		os.Exit(1)
	}
}

// event is a line of go test -json. Test is empty if it is about a whole package.
type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

// node is a package or a test that has started and not ended.
type node struct {
	parent         *node
	output         strings.Builder
	hasSubtests    bool
	passed, failed int // of the tests within it
}

type key struct{ pkg, test string }

// tally is the state of one stream of events.
type tally struct {
	out     io.Writer
	total   node
	running map[key]*node
	started []key // in order, so that subtests come after their parents
}

// count prints a summary of the events, and returns how many tests passed and failed.
func count(events io.Reader, out io.Writer) (passed, failed int, err error) {
	t := &tally{out: out, running: map[key]*node{}}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 64<<20)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil || e.Action == "" {
			fmt.Fprintln(out, lines.Text())
			continue
		}
		t.add(e)
	}
	t.failUnfinished(func(key) bool { return true })
	if t.total.passed+t.total.failed == 0 {
		fmt.Fprintln(out, "FAIL no test ran")
		t.total.failed++
	}
	return t.total.passed, t.total.failed, lines.Err()
}

func (t *tally) add(e event) {
	k := key{e.Package, e.Test}
	switch e.Action {
	case "build-output":
		fmt.Fprint(t.out, e.Output)
	case "start", "run":
		t.running[k] = &node{parent: t.parentOf(k)}
		t.started = append(t.started, k)
	case "output":
		n := t.running[k]
		if n == nil {
			n = t.parentOf(k)
		}
		if !strings.HasPrefix(e.Output, "=== ") { // RUN, PAUSE, CONT and NAME
			n.output.WriteString(e.Output)
		}
	case "pass", "fail", "skip":
		if e.Test == "" { // after a crash or a timeout, the running tests have no result
			t.failUnfinished(func(other key) bool { return other.pkg == k.pkg && other.test != "" })
		}
		t.end(k, e.Action, e.Elapsed)
	}
}

// parentOf returns the nearest running test or package that k is within.
func (t *tally) parentOf(k key) *node {
	for k.test != "" {
		k.test = k.test[:max(0, strings.LastIndex(k.test, "/"))]
		if n := t.running[k]; n != nil {
			return n
		}
	}
	return &t.total
}

// failUnfinished fails the chosen tests and packages that are running, innermost first.
func (t *tally) failUnfinished(chosen func(key) bool) {
	for i := len(t.started) - 1; i >= 0; i-- {
		if k := t.started[i]; t.running[k] != nil && chosen(k) {
			fmt.Fprintf(t.out, "FAIL %s did not finish\n", strings.TrimSpace(k.pkg+" "+k.test))
			t.end(k, "fail", 0)
		}
	}
}

// end counts a result, and adds it to that of the parent.
func (t *tally) end(k key, result string, seconds float64) {
	n := t.running[k]
	if n == nil {
		n = &node{parent: t.parentOf(k)}
	}
	delete(t.running, k)
	if result == "fail" {
		n.failed = max(n.failed, 1)
		fmt.Fprint(t.out, n.output.String())
	} else if result == "pass" && k.test != "" && !n.hasSubtests {
		n.passed = 1
	}
	if k.test == "" && n.passed+n.failed > 0 {
		word := "ok  "
		if n.failed > 0 {
			word = "FAIL"
		}
		fmt.Fprintf(t.out, "%s %s (%.0fs; passed %d, failed %d)\n", word, k.pkg, seconds, n.passed, n.failed)
	}
	n.parent.hasSubtests = true
	n.parent.passed += n.passed
	n.parent.failed += n.failed
}
