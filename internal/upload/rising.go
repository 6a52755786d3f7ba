package upload

import (
	"math"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

// rising watches whether a column of integers in the key rises from row to row, as ids often do.
// The engine then need not look for a key that is repeated.
type rising struct {
	place int // of the column, or -1 once it is known not to
	last  int64
}

func risingIn(q hostsql.SQL, columns dialect.Columns, key []string) rising {
	picked, _ := columns.Pick(key...)
	if len(picked) == 0 || q.Type(picked[0]).Class != dialect.Integer {
		return rising{place: -1}
	}
	return rising{place: slices.Index(columns, picked[0]), last: math.MinInt64}
}

func (r *rising) see(row []any) {
	if r.place < 0 {
		return
	}
	n, ok := row[r.place].(int64)
	if !ok || n <= r.last {
		r.place = -1
	}
	r.last = n
}
