// Package sqltext works on SQL text that reads the same in every dialect.
package sqltext

import (
	"regexp"
	"strings"
)

// token matches a comment, which it captures, or a quoted run, or one character.
var token = regexp.MustCompile(`(?s)(--[^\n]*|/\*.*?\*/|[\s;]+)|\$\$.*?\$\$|'[^']*'|"[^"]*"|` + "`[^`]*`" + `|[^-/$'"\s;` + "`" + `]+|.`)

// Trim removes the semicolons that end a query, and the comments after them.
// Nothing is removed unless it lies outside all quotes.
func Trim(query string) string {
	end := 0
	for _, match := range token.FindAllStringSubmatchIndex(query, -1) {
		if match[2] < 0 {
			end = match[1]
		}
	}
	if !strings.HasPrefix(strings.TrimSpace(token.ReplaceAllStringFunc(query[end:], dropComment)), ";") {
		// A backslash or a tagged dollar quote can hide a quote from the scan, but not a last semicolon.
		return strings.TrimRight(query, "; \t\r\n")
	}
	return query[:end]
}

func dropComment(token string) string {
	if strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") {
		return ""
	}
	return token
}

// Normalize reduces a query to a form that layout and comments do not change.
func Normalize(query string) string {
	var words []string
	for _, match := range token.FindAllStringSubmatchIndex(query, -1) {
		if match[2] < 0 {
			words = append(words, query[match[0]:match[1]])
		}
	}
	return strings.Join(words, "")
}

// TypeName returns the first word of a type, in lower case and without its sizes. That
// of an array is "".
func TypeName(sqlType string) string {
	name := strings.ToLower(strings.TrimSpace(sqlType))
	if strings.HasSuffix(name, "]") {
		return ""
	}
	if end := strings.IndexAny(name, "( "); end >= 0 {
		return name[:end]
	}
	return name
}
