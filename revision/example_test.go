package revision_test

import (
	"fmt"

	"github.com/incremental/incremental/revision"
)

func ExampleResolver() {
	type change = revision.Change[string, int, string]
	loans := revision.NewResolver[string, int, string]()
	loans.Apply([]change{{Key: "L1", Revision: 2, Value: "returned"}})

	fmt.Printf("%v\n", loans.Apply([]change{
		{Key: "L1", Revision: 1, Value: "out"},
		{Key: "L2", Revision: 3, Value: "out"},
		{Key: "L3", Revision: 5, Deleted: true},
	}))

	// The delete is remembered, so a late change cannot bring L3 back.
	fmt.Printf("%v\n", loans.Apply([]change{{Key: "L3", Revision: 4, Value: "out"}}))

	for loan := range loans.Rows() {
		fmt.Println(loan.Key, loan.Revision, loan.Value)
	}
	// Output:
	// [stale inserted unchanged]
	// [stale]
	// L1 2 returned
	// L2 3 out
}
