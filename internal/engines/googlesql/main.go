// Command googlesql parses and type-checks BigQuery statements with the
// GoogleSQL analyzer. It executes nothing, but it remembers the tables that the
// statements define.
//
// It reads a stream of JSON requests and answers each with a JSON string: the
// error, or "". It is a module of its own because it takes minutes to build.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
)

type request struct {
	SQL    string   // one statement, or a script
	Params []string // the type of each positional parameter
}

func main() {
	a := newAnalyzer()
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var r request
		err := in.Decode(&r)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		var answer string
		if err := a.analyze(r); err != nil {
			answer = err.Error()
		}
		check(out.Encode(answer))
	}
}

// check and must are for calls that fail only if the analyzer itself is broken.
func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
