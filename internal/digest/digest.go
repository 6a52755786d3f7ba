// Package digest derives short, stable identifiers from names. Stored state
// depends on its output, which must never change.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// Of returns 16 hexadecimal digits that stand for a list of strings.
func Of(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(fmt.Appendf(nil, "%d:%s", len(part), part))
	}
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// Fit returns name and suffix joined. If that is longer than limit bytes, the
// end of name gives way to its digest. A limit of zero is none.
func Fit(limit int, name, suffix string) string {
	if limit == 0 || len(name)+len(suffix) <= limit {
		return name + suffix
	}
	suffix = "_" + Of(name)[:8] + suffix
	return strings.ToValidUTF8(name[:min(len(name), max(0, limit-len(suffix)))], "") + suffix
}
