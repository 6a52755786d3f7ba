package incrementaltest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// spyT keeps the failures of a helper in place of reporting them.
type spyT struct {
	testing.TB
	said strings.Builder
}

func (s *spyT) Error(args ...any)                 { fmt.Fprintln(&s.said, args...) }
func (s *spyT) Errorf(format string, args ...any) { s.Error(fmt.Sprintf(format, args...)) }
func (s *spyT) Fatal(args ...any)                 { s.Error(args...); runtime.Goexit() }
func (s *spyT) Fatalf(format string, args ...any) { s.Fatal(fmt.Sprintf(format, args...)) }

// fails checks that a helper fails its test with all the words, and returns what it said.
func fails(t *testing.T, helper func(testing.TB), words ...string) string {
	t.Helper()
	spy, done := &spyT{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		helper(spy)
	}()
	<-done
	said := spy.said.String()
	if said == "" {
		t.Fatal("the helper did not fail")
	}
	// go-cmp varies its spaces on purpose.
	plain := strings.Join(strings.Fields(said), " ")
	for _, word := range words {
		if !strings.Contains(plain, word) {
			t.Errorf("the failure does not mention %q:\n%s", word, said)
		}
	}
	return said
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
