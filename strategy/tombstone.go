package strategy

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
)

// deleteCondition returns the condition that a row of s is a delete, or "" if the
// tombstone marks no row.
func deleteCondition(problems *fault.List, l Load, field string, t revision.Tombstone) string {
	if t.Column == "" {
		return ""
	}
	columns := pick(problems, l, field+".Column", t.Column)
	if columns == nil {
		return ""
	}
	c := columns[0]
	condition := marksDelete(l.SQL, c, t.Value)
	problems.If(condition == "", field+".Value", "%#v does not fit the column %q, of type %s", t.Value, c.Name, c.Type)
	return condition
}

// marksDelete returns the condition that the column c of s matches a
// [revision.Tombstone]'s Value, or "" if c cannot hold that value.
func marksDelete(q dialect.SQL, c dialect.Column, value any) string {
	ref, class := q.Ref("s", c), q.Type(c).Class
	text := "UPPER(TRIM(" + ref + "))"
	if class == dialect.Other {
		text = "UPPER(" + q.Text(ref, c) + ")"
	}
	numeric := class == dialect.Integer || class == dialect.Decimal
	textual := class == dialect.Text || class == dialect.Other || class == dialect.Any
	boolean := class == dialect.Bool
	untyped := q.Traits.Dynamic // c may hold text or a number, whatever its type

	truth := ref + " <> 0"
	switch {
	case textual || untyped:
		truth = text + " NOT IN ('', '0', 'F', 'FALSE', 'N', 'NO')"
	case boolean:
		truth = ref
	}
	switch value := value.(type) {
	case nil:
		switch {
		case numeric || textual || boolean:
			return truth
		case untyped:
			return text + " <> ''"
		default:
			return ref + " IS NOT NULL"
		}
	case bool:
		if !value {
			truth = sqlb.Not(truth)
		}
		if numeric || textual || boolean {
			return truth
		}
	case string:
		if textual {
			return text + " = UPPER(" + q.String(strings.TrimSpace(value)) + ")"
		}
	default:
		if numeric || class == dialect.Any || boolean && untyped {
			return fmt.Sprintf("%s = %d", ref, value)
		}
	}
	return ""
}
