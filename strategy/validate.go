package strategy

import (
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
)

// A host other than the runner may call a strategy's methods in any order and
// with any values, so each method starts by checking what it needs.

// checkStorage checks a strategy for [Strategy.Storage].
func checkStorage(s Strategy) error { return problemsOf(s).Err() }

// checkClassify checks a strategy and a load for [Strategy.Classify].
func checkClassify(s Strategy, l Load) error { return batchProblems(problemsOf(s), l).Err() }

// checkWrite checks a strategy and a load for [Strategy.Write].
func checkWrite(s Strategy, l Load) error { return targetProblems(problemsOf(s), l).Err() }

func problemsOf(s Strategy) (problems fault.List) {
	_, err := s.Spec()
	problems.Add("", err)
	return problems
}

func batchProblems(problems fault.List, l Load) fault.List {
	problems.If(l.Batch == "", "Load.Batch", "give the table or the subquery that has the candidates")
	problems.If(len(l.Columns) == 0, "Load.Columns", "list the batch's columns")
	return problems
}

func targetProblems(problems fault.List, l Load) fault.List {
	problems.If(l.Target.Table.Name == "", "Load.Target", "name the table")
	problems.If(len(l.Stored) == 0, "Load.Stored", "list the columns that the target stores")
	return problems
}

// checkVerdicts checks a summary for a Write that reads the rows through it.
func checkVerdicts(s Summary) error {
	var problems fault.List
	problems.If(s.Verdicts == "", "Summary.Verdicts", "give the Verdicts of the Classification")
	return problems.Err()
}

// checkSides checks that the load has each of the side tables.
func checkSides(l Load, sides []Side) error {
	var problems fault.List
	for _, side := range sides {
		problems.If(l.Sides[side.Role].Table.Name == "", "Load.Sides", "there is no table for the role %q, which Storage asks for", side.Role)
	}
	return problems.Err()
}

// pick finds configured columns in the batch.
func pick(problems *fault.List, l Load, field string, names ...string) dialect.Columns {
	columns, err := l.Columns.Pick(names...)
	problems.Add(field, err)
	return columns
}

// pickStored finds configured columns that the target must store as well.
func pickStored(problems *fault.List, l Load, field string, names ...string) dialect.Columns {
	columns := pick(problems, l, field, names...)
	for _, c := range columns.Without(l.Stored) {
		problems.If(true, field, "the target must store %q; do not omit it", c.Name)
	}
	return columns
}
