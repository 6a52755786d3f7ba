package upload

import (
	"errors"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx/reflectx"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
)

// Rows yields rows of plain values: nil, bool, int64, uint64, float64, string,
// []byte, time.Time, Wall, Verbatim or Refused. The consumer may change a row until it
// asks for the next.
type Rows = iter.Seq2[[]any, error]

// Shape is how values of T become rows.
type Shape[T any] struct {
	Fields  Fields
	readers []reader // each takes a whole struct; none if T is []any
}

// ShapeOf returns the shape of a struct, of a pointer to one, or of []any. The
// columns override a struct's types, and are all that is known of a []any.
func ShapeOf[T any](columns dialect.Columns) (s Shape[T], err error) {
	switch t := reflect.TypeFor[T](); {
	case t == reflect.TypeFor[[]any]():
		if len(columns) == 0 {
			return s, errors.New("rows of []any need their columns declared")
		}
		for _, c := range columns {
			s.Fields = append(s.Fields, Field{Name: c.Name, Type: dialect.Type{Class: dialect.Any}, Declared: c})
		}
		return s, nil
	case reflectx.Deref(t).Kind() != reflect.Struct:
		return s, fmt.Errorf("a row is a struct with db tags, a map with string keys or a []any, not %v", t)
	default:
		err = s.addFields(t)
	}
	if err == nil {
		err = s.Fields.Declare(columns)
	}
	return s, err
}

func (s *Shape[T]) addFields(t reflect.Type) error {
	all := leaves(reflectx.NewMapperFunc("db", strings.ToLower).TypeMap(t).Tree)
	for _, f := range all {
		// As in Go, a field hides those of its name that are embedded deeper.
		if slices.ContainsFunc(all, func(g *reflectx.FieldInfo) bool { return g.Path == f.Path && len(g.Index) < len(f.Index) }) {
			continue
		}
		read, err := readerOf(f.Field.Type)
		if err != nil {
			return fmt.Errorf(`the field %s: %w; tag it db:"-"`, f.Field.Name, err)
		}
		s.Fields = append(s.Fields, Field{Name: f.Path, Type: dialect.Type{Class: classOf(f.Field.Type)}})
		s.readers = append(s.readers, func(row reflect.Value) (any, error) {
			v, err := row.FieldByIndexErr(f.Index)
			if err != nil {
				return nil, nil //nolint:nilerr // the fields of a nil embedded struct are NULL
			}
			return read(v)
		})
	}
	if len(s.Fields) == 0 {
		return fmt.Errorf("%v has no exported fields", t)
	}
	return nil
}

// leaves returns the fields that are columns, in the order of their declaration.
func leaves(parent *reflectx.FieldInfo) (fields []*reflectx.FieldInfo) {
	for _, f := range parent.Children {
		if f == nil {
			continue
		}
		if t := reflectx.Deref(f.Field.Type); f.Embedded && t.Kind() == reflect.Struct && t != timeType && !implements(t, valuerType) {
			fields = append(fields, leaves(f)...)
		} else if f.Field.IsExported() {
			fields = append(fields, f)
		}
	}
	return fields
}

// Rows turns values into rows. It ends at the first error.
func (s Shape[T]) Rows(values iter.Seq2[T, error]) Rows {
	return func(yield func([]any, error) bool) {
		held, row, n := new(T), make([]any, len(s.Fields)), 0
		for value, err := range values {
			if *held, n = value, n+1; err == nil {
				if err = s.read(held, row); err != nil {
					err = fault.New(fault.ErrData, "row %d: %w", n, err)
				}
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func (s Shape[T]) read(value *T, row []any) (err error) {
	list, declared := any(value).(*[]any)
	v := reflect.Indirect(reflect.ValueOf(value).Elem())
	switch {
	case declared && len(*list) != len(row):
		return fmt.Errorf("it has %d values for %d columns", len(*list), len(row))
	case !v.IsValid():
		return errors.New("it is nil")
	}
	for i := range row {
		if declared {
			row[i], err = Plain((*list)[i])
		} else {
			row[i], err = s.readers[i](v)
		}
		if err != nil {
			return fmt.Errorf("column %q: %w", s.Fields[i].Name, err)
		}
	}
	return nil
}
