package standin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	process "os/exec"
	"sync"
	"testing"
	"time"
)

// Analyzer is a running copy of the program in ../googlesql.
type Analyzer struct {
	mu       sync.Mutex
	requests *json.Encoder
	answers  *json.Decoder
}

// StartAnalyzer runs the program for as long as t does.
func StartAnalyzer(t *testing.T, path string) *Analyzer {
	t.Helper()
	cmd := process.CommandContext(t.Context(), path)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() }) // it has been killed
	return &Analyzer{requests: json.NewEncoder(in), answers: json.NewDecoder(out)}
}

// Check parses and type-checks a statement or a script, against the tables that
// earlier ones defined. A nil Analyzer checks only that the arguments can be bound.
func (a *Analyzer) Check(statement string, args ...any) error {
	params := make([]string, len(args))
	for i, arg := range args {
		switch arg.(type) {
		case bool:
			params[i] = "BOOL"
		case int64:
			params[i] = "INT64"
		case float64:
			params[i] = "FLOAT64"
		case string:
			params[i] = "STRING"
		case []byte:
			params[i] = "BYTES"
		case time.Time:
			params[i] = "TIMESTAMP"
		default: // a parameter takes its type from its value, so it cannot be NULL
			return fmt.Errorf("parameter %d: %v has no type", i+1, arg)
		}
	}
	if a == nil {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.requests.Encode(map[string]any{"SQL": statement, "Params": params}); err != nil {
		return fmt.Errorf("the analyzer has stopped: %w", err)
	}
	var answer string
	if err := a.answers.Decode(&answer); err != nil {
		return fmt.Errorf("the analyzer has stopped: %w", err)
	}
	if answer != "" {
		return errors.New(answer)
	}
	return nil
}
