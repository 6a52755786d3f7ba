package revision_test

import (
	"fmt"

	"github.com/incremental/incremental/revision"
)

func ExampleColumn() {
	type note struct{ Title, Body string } // an empty Body is left out
	type change = revision.Change[string, int, note]
	r := revision.NewResolver[string, int, note]()
	r.Partial = []revision.Column[note]{{
		Given: func(n note) bool { return n.Body != "" },
		Copy:  func(to, from note) note { return note{to.Title, from.Body} },
	}}
	for _, c := range []change{
		{Key: "a", Revision: 5, Value: note{Title: "final"}},
		{Key: "a", Revision: 2, Value: note{"draft", "text"}}, // late, and the last to give a body
		{Revision: 3, Truncate: true},                         // later still, and after that body
		{Key: "b", Revision: 1, Value: note{"old", "text"}},
	} {
		verdict := r.Apply([]change{c})[0]
		row, _ := r.Get("a")
		fmt.Printf("%v: %q\n", verdict, row.Value)
	}
	// Output:
	// inserted: {"final" ""}
	// updated: {"final" "text"}
	// unchanged: {"final" ""}
	// stale: {"final" ""}
}
