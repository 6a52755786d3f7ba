package upload

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

const rounded = "was rounded for the type %s; round it yourself, or give the column more decimal places"

// number fits a value to a column of numbers.
func (c *converter) number(value any) any {
	if c.q.NativeNumbersOnly() { // a column keeps whatever it is given
		return c.native(value)
	}
	switch v := value.(type) {
	case bool:
		if v {
			return int64(1)
		}
		return int64(0)
	case string:
		return c.spelledNumber(v, value)
	case float64:
		if c.Class == dialect.Integer {
			return c.integer(strconv.FormatFloat(v, 'f', -1, 64), value)
		}
	}
	return c.native(value)
}

// spelledNumber leaves to the engine the text that may be a number in a spelling of its own.
func (c *converter) spelledNumber(text string, boxed any) any {
	trimmed := strings.TrimSpace(text)
	if !strings.ContainsAny(trimmed, "0123456789") {
		_, err := strconv.ParseFloat(trimmed, 64)
		special := err == nil && c.Class != dialect.Integer
		// The smallest integers are the booleans of an engine that has none.
		if b, ok := parseBool(trimmed); ok && c.Class == dialect.Integer && c.Size == 3 {
			return c.number(b)
		} else if !special {
			return c.misfit(boxed)
		}
	}
	if c.Class == dialect.Integer {
		return c.integer(trimmed, boxed)
	}
	if c.Class == dialect.Decimal && c.Size > 0 && Places(trimmed) > max(c.Scale, 0) {
		c.doubts(boxed, rounded, c.column.Type)
	}
	if trimmed != text {
		return trimmed
	}
	return boxed
}

// integer rounds the text of a value as engines round a literal: a half goes away from zero.
func (c *converter) integer(text string, value any) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	exact, err := watermark.Decimal(text)
	if f, isFloat := value.(float64); isFloat && (math.IsNaN(f) || math.IsInf(f, 0)) {
		return c.misfit(value)
	} else if err != nil {
		return value
	}
	n, _ := new(big.Rat).SetString(exact.String())
	if !n.IsInt() {
		c.doubts(value, rounded, c.column.Type)
	}
	digits := n.FloatString(0)
	if small, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return small
	}
	return digits
}

// Places returns how many decimal places a number in text needs.
func Places(number string) int {
	if strings.ContainsAny(number, "eE") {
		exact, _ := watermark.Decimal(number)
		number = exact.String()
	}
	_, fraction, _ := strings.Cut(number, ".")
	return len(strings.TrimRight(fraction, "0"))
}
