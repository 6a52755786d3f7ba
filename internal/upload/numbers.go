package upload

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/watermark"
)

const rounded = "was rounded for the type %s; round it yourself, or give the column more decimal places"

var digitsOnly = regexp.MustCompile(`^[+-]?\d+(\.\d*)?$`)

// number fits a value to a column of numbers.
func (c *converter) number(value any) any {
	if c.nativeOnly {
		return c.nativeNumber(value)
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

// nativeNumber fits a value to a column that keeps a number as an integer or a float, and any
// other text as it is.
func (c *converter) nativeNumber(value any) any {
	text, _ := value.(string)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	exact, err := watermark.Decimal(strings.TrimSpace(text))
	if n, isInt := exact.Int(); isInt {
		return n
	}
	f, floatErr := strconv.ParseFloat(strings.TrimSpace(text), 64)
	kept, _ := watermark.Decimal(strconv.FormatFloat(f, 'g', -1, 64))
	switch {
	case err != nil && floatErr == nil && !hasDigit(text): // it is infinite, or NaN
		return c.native(f)
	case err != nil && !digitsOnly.MatchString(text):
		return c.native(value)
	case err != nil || floatErr != nil || kept != exact && c.Class != dialect.Float:
		return Refused{value, "has more digits than the engine keeps in a number; declare the column as text"}
	}
	return f
}

// spelledNumber leaves to the engine the text that may be a number in a spelling of its own.
func (c *converter) spelledNumber(text string, boxed any) any {
	trimmed := strings.TrimSpace(text)
	if !hasDigit(trimmed) {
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

// integer reads the text of a value. It rounds a float as engines round a literal, with a half
// going away from zero.
func (c *converter) integer(text string, value any) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	exact, err := watermark.Decimal(text)
	_, isFloat := value.(float64)
	switch fractional := strings.Contains(exact.String(), "."); {
	case err != nil && !isFloat:
		return value
	case err != nil || fractional && !isFloat:
		return c.misfit(value)
	case fractional:
		c.doubts(value, rounded, c.column.Type)
	}
	n, _ := new(big.Rat).SetString(exact.String())
	digits := n.FloatString(0)
	if small, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return small
	}
	return digits
}

// Places returns how many decimal places a number in text needs.
func Places(number string) int {
	point, last := len(number), 0
	for i := range len(number) {
		switch c := number[i]; {
		case c == '.':
			point = i
		case c > '0' && c <= '9':
			last = i
		case c == 'e' || c == 'E':
			exponent, _ := strconv.Atoi(number[i+1:])
			if point = min(point, i); last < point { // the digit is before the point
				last++
			}
			return max(0, last-point-exponent)
		}
	}
	return max(0, last-point)
}

func hasDigit(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r >= '0' && r <= '9' })
}
