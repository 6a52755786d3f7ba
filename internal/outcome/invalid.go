package outcome

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/plural"
)

// InvalidRows is the error for rows that are invalid. It is a [fault.ErrData].
type InvalidRows struct {
	Rows    int64
	Samples []Sample
}

func (e *InvalidRows) Error() string {
	var reasons []string
	keys := map[string][]string{}
	for _, s := range e.Samples {
		reasons, keys[s.Reason] = union(reasons, []string{s.Reason}), union(keys[s.Reason], []string{s.Key})
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("(%s) %s", strings.Join(keys[reason], "; "), reason)
	}
	return fmt.Sprintf("%s: %s", plural.Of(e.Rows, "invalid row"), strings.Join(reasons, ". "))
}

// Is reports whether target is [fault.ErrData].
func (e *InvalidRows) Is(target error) bool { return target == fault.ErrData }
