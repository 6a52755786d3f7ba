package strategy

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
)

// rule is one way for a row of s to be invalid.
type rule struct {
	broken string
	reason string // the cause, and the way out
}

func (r rule) condition() string         { return r.broken }
func (r rule) text(q dialect.SQL) string { return q.String(r.reason) }

// quoting is a rule whose reason starts with the value at fault.
type quoting struct {
	rule
	value string // an expression
}

func (r quoting) text(q dialect.SQL) string {
	return r.value + " || " + q.String(" in "+r.reason)
}

// rules are numbered from 1, and a row's fault is the first that it breaks.
type rules []interface {
	condition() string
	text(dialect.SQL) string
}

// rules returns those that hold for every strategy.
func (l Load) rules() rules {
	if l.Scope == nil {
		return nil
	}
	return rules{rule{outside(l.Scope), "the row is outside Model.Scope; filter the source to the scope"}}
}

// keyRules returns those of a strategy with a key and an order within it.
func (l Load) keyRules(key dialect.Columns, nullSafe bool, order dialect.Columns, orderName string) rules {
	invalid := l.rules()
	if !nullSafe {
		invalid = append(invalid, rule{l.anyNull(key), "the key holds a NULL; fill it in, or set NullSafe"})
	}
	for _, c := range key {
		if l.SQL.Traits.Dynamic && l.SQL.Type(c).Class.Temporal() {
			invalid = append(invalid, l.unreadable("key", c)...)
		}
	}
	for _, c := range order {
		invalid = append(invalid, rule{l.SQL.Ref("s", c) + " IS NULL", fmt.Sprintf("the %s %q is NULL; fill it in", orderName, c.Name)})
		invalid = append(invalid, l.unreadable(orderName, c)...)
	}
	return invalid
}

// unreadable returns the rule against values that have no place in a column's
// order, if its type has any.
func (l Load) unreadable(role string, c dialect.Column) rules {
	q, ref := l.SQL, l.SQL.Ref("s", c)
	expected := l.readableTime()
	if class := q.Type(c).Class; class == dialect.Integer || class == dialect.Decimal || class == dialect.Float {
		expected = "a number"
	}
	r := rule{q.Invalid(ref, c), fmt.Sprintf("the %s %q is not %s; convert it in the source", role, c.Name, expected)}
	switch {
	case r.broken == "":
		return nil
	case q.Traits.Dynamic:
		return rules{quoting{r, "substr(" + q.Text(ref, c) + ", 1, 80)"}}
	default: // it can only be a NaN
		return rules{r}
	}
}

// readableTime says, for a message, what a time in text must be.
func (l Load) readableTime() string {
	if l.SQL.Location.String() != "UTC" {
		return "a time in ISO 8601 with no offset, as Model.Location asks"
	}
	return "a time in ISO 8601"
}

func outside(f dialect.Filter) string { return sqlb.Bit(f("s")) + " = 0" }

// fault returns the number of the first broken rule, or 0.
func (rs rules) fault() string {
	if len(rs) == 0 {
		return "0"
	}
	var b strings.Builder
	for i, r := range rs {
		fmt.Fprintf(&b, " WHEN %s THEN %d", r.condition(), i+1)
	}
	return "CASE" + b.String() + " ELSE 0 END"
}

// reason returns the text for a fault, or otherwise for a row with none.
func (rs rules) reason(q dialect.SQL, fault, otherwise string) string {
	if len(rs) == 0 {
		return q.Constant(otherwise)
	}
	var b strings.Builder
	for i, r := range rs {
		fmt.Fprintf(&b, " WHEN %d THEN %s", i+1, r.text(q))
	}
	return "CASE " + fault + b.String() + " ELSE " + q.String(otherwise) + " END"
}

// explain returns the relation of a table of verdicts and faults, with reasons.
func (rs rules) explain(q dialect.SQL, table, conflict string) string {
	return dialect.Subquery(fmt.Sprintf("SELECT s.*, %s AS %s\nFROM %s AS s", rs.reason(q, "s._inc_fault", conflict), ReasonColumn, table))
}

// deletes returns the condition that a row of s is a tombstone, or "".
func (l Load) deletes(problems *fault.List, field string, t revision.Tombstone) string {
	if t.Column == "" {
		return ""
	}
	columns := l.pick(problems, field+".Column", t.Column)
	if columns == nil {
		return ""
	}
	q, c := l.SQL, columns[0]
	ref, class := q.Ref("s", c), q.Type(c).Class
	text := "UPPER(TRIM(" + ref + "))"
	if class == dialect.Other {
		text = "UPPER(" + q.Text(ref, c) + ")"
	}
	numeric := class == dialect.Integer || class == dialect.Decimal
	textual := class == dialect.Text || class == dialect.Other || class == dialect.Any
	truth := ref + " <> 0"
	switch {
	case class == dialect.Bool && !q.Traits.Dynamic:
		truth = ref
	case textual || q.Traits.Dynamic:
		truth = text + " NOT IN ('', '0', 'F', 'FALSE', 'N', 'NO')"
	}
	switch value := t.Value.(type) {
	case nil:
		if numeric || textual || class == dialect.Bool {
			return truth
		}
		if q.Traits.Dynamic {
			return text + " <> ''"
		}
		return ref + " IS NOT NULL"
	case bool:
		if !value {
			truth = "NOT (" + truth + ")"
		}
		if numeric || textual || class == dialect.Bool {
			return truth
		}
	case string:
		if textual {
			return text + " = UPPER(" + q.String(strings.TrimSpace(value)) + ")"
		}
	default:
		if numeric || class == dialect.Any || class == dialect.Bool && q.Traits.Dynamic {
			return fmt.Sprintf("%s = %d", ref, value)
		}
	}
	problems.If(true, field+".Value", "%#v does not fit the column %q, of type %s", t.Value, c.Name, c.Type)
	return ""
}
