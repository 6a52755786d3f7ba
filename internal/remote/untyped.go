package remote

import (
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/upload"
	"github.com/incremental/incremental/watermark"
)

// untyped is carry for an engine on which a column may hold anything, whatever its type.
func (r route) untyped(ref string) (string, decoder) {
	class, number, native := r.from.Type(r.column).Class, r.wantsNumber(), r.to.NativeNumbersOnly()
	switch {
	case class.Temporal():
		times := r.times()
		return r.from.Order(ref, r.column), func(v any) any {
			if _, isText := v.(string); !isText && r.to.UntypedColumns() {
				return plain(v)
			}
			return times(v)
		}
	case r.to.UntypedColumns() && r.to.Type(r.into).Class == class:
		return "+" + ref, func(v any) any {
			if text, ok := v.(string); ok && class != dialect.Text && number && spellsNumber(text) {
				return textAsNumber(text)
			}
			return upload.Verbatim{Value: plain(v)}
		}
	case class == dialect.Any || class == dialect.Text || class == dialect.Bytes || class == dialect.JSON:
		return ref, plain
	}
	decimals := r.decimals()
	// Being an expression keeps a driver from reading the value by the column's type.
	return "+" + ref, func(value any) any {
		switch v := value.(type) {
		case int64:
			if class == dialect.Bool && (v == 0 || v == 1) {
				return v == 1
			}
		case float64:
			if (class == dialect.Decimal || class == dialect.Integer) && !native {
				return decimals(v)
			}
		case string:
			if number && spellsNumber(v) {
				return textAsNumber(v)
			}
		}
		return plain(value)
	}
}

func spellsNumber(text string) bool {
	_, err := watermark.Decimal(strings.TrimSpace(text))
	return err == nil
}

// textAsNumber refuses text in a column of numbers, where only a union can have put it.
func textAsNumber(text string) upload.Refused {
	return upload.Refused{Value: text, Why: "is text, and would become a number; cast it in the query, or declare the column as text"}
}
