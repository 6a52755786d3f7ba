package upload

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
)

// maxWholeFloat is the first whole number that a float64 shares with its neighbour.
const maxWholeFloat = 1 << 53

// number is the text of an exact number that is no int64.
type number string

// nested is a map, a slice or a struct, as JSON.
type nested string

// entry is a key of a map, and its value: nil, bool, int64, float64, number, string, nested,
// []byte or time.Time. A float64 is never a whole number that an int64 gives exactly.
type entry struct {
	key   string
	value any
}

// Record is a row that was given as a map. Its keys are in no order.
type Record struct{ entries []entry }

// Clone returns a record that does not change when r is filled again.
func (r *Record) Clone() *Record { return &Record{slices.Clone(r.entries)} }

// Value returns the plain value of a key in any letter case, or nil.
func (r *Record) Value(key string) any { return plainOf(r.find(key)) }

func (r *Record) find(key string) any {
	for _, e := range r.entries {
		if strings.EqualFold(e.key, key) {
			return e.value
		}
	}
	return nil
}

// String is the same for equal maps.
func (r *Record) String() string {
	parts := make([]string, len(r.entries))
	for i, e := range r.entries {
		parts[i] = fmt.Sprintf("%q: %v", e.key, e.value)
	}
	slices.Sort(parts)
	return strings.Join(parts, ", ")
}

// IsMap reports whether T is a map whose keys are strings.
func IsMap[T any]() bool {
	t := reflect.TypeFor[T]()
	return t.Kind() == reflect.Map && t.Key().Kind() == reflect.String
}

var anyMapType = reflect.TypeFor[map[string]any]()

// Fill replaces r by the entries of a map whose keys are strings.
func (r *Record) Fill(row any) error {
	r.entries = r.entries[:0]
	v := reflect.ValueOf(row)
	if v.IsNil() {
		return errors.New("it is nil")
	}
	usual, ok := row.(map[string]any)
	if !ok && v.CanConvert(anyMapType) {
		usual, ok = v.Convert(anyMapType).Interface().(map[string]any)
	}
	for key, value := range usual {
		if err := r.add(key, value); err != nil {
			return err
		}
	}
	for each := v.MapRange(); !ok && each.Next(); {
		if err := r.add(each.Key().String(), each.Value().Interface()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Record) add(key string, value any) error {
	value, err := entryValue(value)
	if err != nil {
		return fmt.Errorf("key %.80q: %w; correct the value, or delete the key", key, err)
	}
	r.entries = append(r.entries, entry{key, value})
	return nil
}

func entryValue(value any) (any, error) {
	switch v := value.(type) {
	case nil, bool, int64, string, time.Time:
		return value, nil
	case int:
		return int64(v), nil
	case float64: // encoding/json gives every number so
		if v == math.Trunc(v) && math.Abs(v) < maxWholeFloat {
			return int64(v), nil
		}
		return value, nil
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return n, nil
		}
		if v == "" || v[0] != '-' && !hasDigit(string(v[:1])) || !json.Valid([]byte(v)) {
			return nil, fmt.Errorf("the json.Number %.80q is not a number", v)
		}
		return number(strings.TrimSpace(string(v))), nil
	}
	plain, err := Plain(value)
	switch v := plain.(type) {
	case float64:
		return entryValue(plain)
	case uint64:
		return number(strconv.FormatUint(v, 10)), err
	case string:
		if classOf(reflect.TypeOf(value)) == dialect.JSON {
			return nested(v), err
		}
	}
	return plain, err
}

// plainOf returns an entry's value as one that [Rows] holds.
func plainOf(value any) any {
	switch v := value.(type) {
	case number:
		return string(v)
	case nested:
		return string(v)
	}
	return value
}
