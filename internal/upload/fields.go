package upload

import (
	"cmp"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/hostsql"
	"github.com/incremental/incremental/internal/names"
)

// Field is what is known of a column before its SQL type is chosen.
type Field struct {
	Name     string
	Type     dialect.Type   // of class Any if the Go type does not determine it
	Declared dialect.Column // the user's declaration, if any; it may have no Type
	Native   string         // if set, takes the place of the engine's usual type
}

// Fields is a list of fields.
type Fields []Field

// Declare overrides the types of the fields that the columns name.
func (fs Fields) Declare(columns dialect.Columns) error {
	named := make(dialect.Columns, len(fs))
	for i, f := range fs {
		named[i].Name = f.Name
	}
	found, err := named.Pick(columns.Names()...)
	for i, c := range found {
		fs[slices.Index(named, c)].Declared = columns[i]
	}
	return err
}

// Columns chooses each field's type: the declared one, or else the target's if
// the field can fill it, or else the engine's usual one.
func (fs Fields) Columns(q hostsql.SQL, target dialect.Columns) (dialect.Columns, error) {
	var problems fault.List
	columns := make(dialect.Columns, len(fs))
	for i, f := range fs {
		c, exists := target.Find(f.Name)
		switch {
		case f.Declared.Type != "":
			c = f.Declared
		case exists && f.fills(q.Type(c).Class):
		case f.Native != "" && (!exists || strings.EqualFold(c.Type, f.Native)):
			c = dialect.Column{Type: f.Native}
		default:
			c = q.NewColumn(f.Name, f.Type)
			problems.If(f.Type.Class == dialect.Any && !q.UntypedColumns(), "Source",
				"the type of %q shows only in its values; declare it as a dialect.Column, or create the target", f.Name)
		}
		c.Collation = cmp.Or(f.Declared.Collation, c.Collation)
		columns[i] = c.Named(q.FoldName(f.Name))
	}
	return columns, problems.Err()
}

// fills reports whether the field's values can be bound to any type of a class.
func (f Field) fills(class dialect.Class) bool {
	switch own := f.Type.Class; own {
	case dialect.Any, dialect.Text, dialect.Bytes, dialect.JSON:
		return true
	case dialect.Integer:
		return class == own || class == dialect.Decimal || class == dialect.Float || class == dialect.Bool || class == dialect.Other
	case dialect.Decimal:
		// One with a size keeps it, so that a wider one is seen as a change.
		return class == dialect.Text || class == dialect.Bool || class == dialect.Other || class == own && f.Type.Size == 0
	case dialect.Bool:
		return class == own || class == dialect.Integer || class == dialect.Other
	default:
		return class == own || class.Temporal() && own.Temporal()
	}
}

// Into returns the columns to upload into, given those that Columns chose and the ones that the
// load will store them in. A value is then converted once, where a refusal can name its row.
// The columns that are selected by keep their types.
func (fs Fields) Into(q hostsql.SQL, own, stored dialect.Columns, selected []string) dialect.Columns {
	into := slices.Clone(own)
	for i, c := range stored {
		from, to := q.Type(own[i]).Class, q.Type(c).Class
		switch {
		case names.Has(selected, own[i].Name):
		case fs[i].Declared.Type != "" && (from != to || q.Holds(c, own[i])):
		case to == dialect.Text && from != dialect.Text && from != dialect.Integer: // the engine has its own text for it
		default:
			into[i] = c.Named(own[i].Name)
			into[i].Attributes = c.Attributes
		}
	}
	return into
}
