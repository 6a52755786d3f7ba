package upload

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"strings"

	"github.com/incremental/incremental/dialect"
)

// list turns a JSON array, as a slice in Go becomes, into the text of an array for the
// column. Any other text is the engine's to read.
func (c *converter) list(text string) any {
	element, _, isArray := strings.Cut(c.column.Type, "[")
	if !isArray || !strings.HasPrefix(text, "[") || !json.Valid([]byte(text)) {
		return text
	}
	brackets := "[]"
	if c.q.Unnest(1, c.column) != "" {
		brackets = "{}"
	}
	return string(appendList(nil, json.RawMessage(text), brackets, c.q.Type(dialect.Column{Type: element}).Class))
}

// appendList appends a valid JSON array whose elements are for a class of type.
func appendList(text []byte, list json.RawMessage, brackets string, class dialect.Class) []byte {
	var elements []json.RawMessage
	_ = json.Unmarshal(list, &elements)
	text = append(text, brackets[0])
	for i, element := range elements {
		if i > 0 {
			text = append(text, ',')
		}
		var s string
		switch {
		case element[0] == 'n':
			text = append(text, "NULL"...)
		case class == dialect.JSON:
			text = appendQuoted(text, string(element))
		case element[0] == '[':
			text = appendList(text, element, brackets, class)
		case json.Unmarshal(element, &s) != nil:
			text = appendQuoted(text, string(element))
		case class == dialect.Bytes:
			text = appendQuoted(text, escapedBytes(s, brackets == "{}"))
		default:
			text = appendQuoted(text, s)
		}
	}
	return append(text, brackets[1])
}

// escapedBytes returns the bytes that JSON has in base 64 as \x and hexadecimal digits:
// once for all of them, or once for each.
func escapedBytes(encoded string, once bool) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return encoded
	}
	if once {
		return `\x` + hex.EncodeToString(data)
	}
	var text []byte
	for i := range data {
		text = hex.AppendEncode(append(text, `\x`...), data[i:i+1])
	}
	return string(text)
}

// appendQuoted appends a string as an element of an array.
func appendQuoted(text []byte, s string) []byte {
	text = append(text, '"')
	for i := range len(s) {
		if s[i] == '"' || s[i] == '\\' {
			text = append(text, '\\')
		}
		text = append(text, s[i])
	}
	return append(text, '"')
}
