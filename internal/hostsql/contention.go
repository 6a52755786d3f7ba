package hostsql

import (
	"errors"
	"slices"
	"strings"
)

// Contended reports whether err says that a statement lost to a concurrent one.
func (q SQL) Contended(err error) bool {
	var coded interface{ SQLState() string }
	hasCode := errors.As(err, &coded)
	return err != nil && slices.ContainsFunc(q.spelling.Contention, func(sign string) bool {
		if hasCode && len(sign) == len("40001") { // a code, which could occur in a message by chance
			return sign == coded.SQLState()
		}
		return strings.Contains(err.Error(), sign)
	})
}
