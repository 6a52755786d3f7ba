package upload

import (
	"bytes"
	"database/sql/driver"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/incremental/incremental/dialect"
)

var (
	timeType   = reflect.TypeFor[time.Time]()
	rawType    = reflect.TypeFor[json.RawMessage]()
	valuerType = reflect.TypeFor[driver.Valuer]()
	textType   = reflect.TypeFor[encoding.TextMarshaler]()
)

// reader returns the plain form of an addressable value.
type reader func(reflect.Value) (any, error)

// Plain returns v as one of the values that [Rows] holds. Bytes are copied,
// because their owner may reuse them before they are sent.
func Plain(v any) (any, error) {
	switch typed := v.(type) {
	case nil, bool, int64, float64, string, time.Time:
		return v, nil
	case int:
		return int64(typed), nil
	}
	read, err := readerOf(reflect.TypeOf(v))
	if err != nil {
		return nil, err
	}
	held := reflect.New(reflect.TypeOf(v)).Elem()
	held.Set(reflect.ValueOf(v))
	return read(held)
}

func implements(t, contract reflect.Type) bool { return reflect.PointerTo(t).Implements(contract) }

// nullable reports whether t is a value and a Valid flag, like [sql.NullString].
func nullable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid" && implements(t, valuerType)
}

func readerOf(t reflect.Type) (reader, error) {
	switch {
	case t.Kind() == reflect.Pointer:
		read, err := readerOf(t.Elem())
		return orNull(func(v reflect.Value) (any, error) { return read(v.Elem()) }), err
	case t.Kind() == reflect.Interface:
		return func(v reflect.Value) (any, error) { return Plain(v.Interface()) }, nil
	case t.PkgPath() == "database/sql" && nullable(t):
		read, err := readerOf(t.Field(0).Type)
		return func(v reflect.Value) (any, error) {
			if !v.Field(1).Bool() {
				return nil, nil
			}
			return read(v.Field(0))
		}, err
	case implements(t, valuerType):
		return readValuer, nil
	case t == timeType:
		return func(v reflect.Value) (any, error) { return v.Interface(), nil }, nil
	}
	switch class := classOf(t); {
	case class == dialect.Any:
		return nil, fmt.Errorf("no column can hold a %v", t)
	case class == dialect.Text && t.Kind() != reflect.String:
		return orNull(readText), nil
	case class == dialect.JSON && t != rawType:
		return orNull(readJSON), nil
	}
	return orNull(readBasic), nil
}

// orNull makes a nil pointer, slice or map NULL.
func orNull(read reader) reader {
	return func(v reflect.Value) (any, error) {
		if k := v.Kind(); (k == reflect.Pointer || k == reflect.Slice || k == reflect.Map) && v.IsNil() {
			return nil, nil
		}
		return read(v)
	}
}

func readBasic(v reflect.Value) (any, error) {
	switch {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.CanInt():
		return v.Int(), nil
	case v.Kind() == reflect.Float64:
		return v.Float(), nil
	case v.Kind() == reflect.Float32:
		// By its digits, so that 0.1 does not become 0.10000000149.
		return strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64)
	case v.Kind() == reflect.Bool:
		return v.Bool(), nil
	case v.CanUint() && v.Uint() > math.MaxInt64:
		return v.Uint(), nil
	case v.CanUint():
		return int64(v.Uint()), nil
	case v.Type() == rawType:
		return string(v.Bytes()), nil
	default:
		return bytes.Clone(v.Bytes()), nil
	}
}

func readValuer(v reflect.Value) (any, error) {
	value, err := v.Addr().Interface().(driver.Valuer).Value()
	if err != nil {
		return nil, err
	}
	if _, again := value.(driver.Valuer); again {
		return nil, fmt.Errorf("the Value method of %v returns another driver.Valuer", v.Type())
	}
	return Plain(value)
}

func readText(v reflect.Value) (any, error) {
	text, err := v.Addr().Interface().(encoding.TextMarshaler).MarshalText()
	return string(text), err
}

func readJSON(v reflect.Value) (any, error) {
	text, err := json.Marshal(v.Addr().Interface())
	return string(text), err
}

// classOf returns the class of column that holds a t, or Any if t does not tell.
func classOf(t reflect.Type) dialect.Class {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Pointer:
		return classOf(t.Elem())
	case nullable(t) && (t.PkgPath() == "database/sql" || classOf(t.Field(0).Type) != dialect.JSON):
		return classOf(t.Field(0).Type)
	case implements(t, valuerType):
		return valuerClass(t)
	case t == timeType:
		return dialect.Instant
	case t == rawType:
		return dialect.JSON
	case t.Kind() == reflect.Bool:
		return dialect.Bool
	case zero.CanInt() || zero.CanUint():
		return dialect.Integer
	case zero.CanFloat():
		return dialect.Float
	case t.Kind() == reflect.String || implements(t, textType):
		return dialect.Text
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		if t.Elem().Kind() == reflect.Uint8 {
			return dialect.Bytes
		}
		return dialect.JSON
	case reflect.Struct, reflect.Map:
		return dialect.JSON
	default:
		return dialect.Any
	}
}

// valuerClass asks the zero value of t, which its Value method may not expect.
func valuerClass(t reflect.Type) (class dialect.Class) {
	class = dialect.Any
	defer func() { _ = recover() }()
	if value, err := readValuer(reflect.New(t).Elem()); err == nil && value != nil {
		class = classOf(reflect.TypeOf(value))
	}
	return class
}
