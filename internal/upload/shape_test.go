package upload

import (
	"database/sql"
	"database/sql/driver"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

// fragile has a Value method that cannot take its zero value.
type fragile struct{ n *int64 }

func (f *fragile) Value() (driver.Value, error) { return *f.n, nil }

func TestFieldsAreFoundAsGoFindsThem(t *testing.T) {
	type inner struct{ ID, Kept int }
	type row struct {
		inner
		sql.NullInt32 `db:"count"`
		ID            string
		Hash          [2]byte
		Big           uint64
		Fragile       fragile
		Doc           sql.Null[map[string]int]
	}
	shape, err := ShapeOf[row](nil)
	if err != nil {
		t.Fatal(err)
	}
	value := row{
		inner{1, 2}, sql.NullInt32{Int32: 3, Valid: true}, "outer", [2]byte{4, 5}, math.MaxUint64,
		fragile{new(int64(6))}, sql.Null[map[string]int]{V: map[string]int{"a": 7}, Valid: true},
	}
	got := make([]any, len(shape.Fields))
	if err := shape.read(&value, got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]any{int64(2), int64(3), "outer", []byte{4, 5}, uint64(math.MaxUint64), int64(6), `{"a":7}`}, got); diff != "" {
		t.Errorf("the values (-want +got):\n%s", diff)
	}

	q := hostsql.For(dialect.Postgres())
	if _, err := shape.Fields.Columns(q, nil); err == nil {
		t.Error("a field whose type cannot be known got a column")
	}
	columns, err := shape.Fields.Columns(q, dialect.Columns{{Name: "Fragile", Type: "smallint"}, {Name: "kept", Type: "date"}})
	want := dialect.Columns{
		{Name: "kept", Type: "BIGINT"}, {Name: "count", Type: "BIGINT"}, {Name: "id", Type: "text"}, {Name: "hash", Type: "bytea"},
		{Name: "big", Type: "BIGINT"}, {Name: "fragile", Type: "smallint"}, {Name: "doc", Type: "jsonb"},
	}
	if diff := cmp.Diff(want, columns); diff != "" || err != nil {
		t.Errorf("the columns: %v (-want +got):\n%s", err, diff)
	}
}

func TestARowTakesAFewAllocations(t *testing.T) {
	type row struct {
		ID   int64
		Name string
		At   time.Time
	}
	const n = 1000
	q := hostsql.For(dialect.Postgres())
	shape, _ := ShapeOf[row](nil)
	columns, _ := shape.Fields.Columns(q, nil)
	u := upload{Request: Request{Columns: columns}, exact: -1}
	for _, c := range columns {
		u.converters = append(u.converters, newConverter(q, c))
	}
	rows := shape.Rows(func(yield func(row, error) bool) {
		for range n {
			if !yield(row{1 << 20, "name", time.Unix(0, 0)}, nil) {
				return
			}
		}
	})
	allocations := testing.AllocsPerRun(1, func() {
		var c chunk
		for values, err := range rows {
			if err != nil {
				t.Fatal(err)
			}
			c.add(values)
			u.convertRow(c.values[len(c.values)-len(columns)-2:])
		}
	})
	if allocations > 5*n {
		t.Errorf("a row of three values took %.1f allocations", allocations/n)
	}
}
