package schema_test

import (
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/schema"
)

func TestAColumnThatCannotBeWidenedIsNotRounded(t *testing.T) {
	for _, c := range []struct {
		dialect        dialect.Dialect
		target, source string
		refused        bool
	}{
		{dialect.Trino(), "decimal(6,2)", "decimal(5,4)", true},
		{dialect.Trino(), "bigint", "decimal(5,4)", true},
		{dialect.Trino(), "decimal(6,2)", "decimal(9,2)", false},
		{dialect.DuckDB(), "decimal(38,2)", "decimal(5,4)", true},
		{dialect.DuckDB(), "decimal(6,2)", "decimal(5,4)", false},
	} {
		plan := schema.Compare(hostsql.For(c.dialect), schema.Input{
			Source: dialect.Columns{{Name: "amount", Type: c.source}},
			Target: dialect.Columns{{Name: "amount", Type: c.target}},
		}, schema.Rules{Add: true})
		if refused := plan.Refused() != ""; refused != c.refused {
			t.Errorf("%s, %s into %s: refused is %v", c.dialect.Definition().Name, c.source, c.target, refused)
		}
	}
}
