package retail

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRowsAreCutByDayWithEmptyFieldsAsNull(t *testing.T) {
	dir := t.TempDir()
	const text = "order_id,_loaded_at,order_status\n1,2023-01-03T05:00:00,\n2,2023-01-02T23:00:00,\"a, b\"\n3,2023-01-03T01:00:00,c\n"
	if err := os.WriteFile(filepath.Join(dir, Orders), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	orders, err := Read(dir, Orders)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"order_id int", "_loaded_at time", "order_status text"}, orders.Definitions()); diff != "" {
		t.Error(diff)
	}
	days, err := orders.Days("_loaded_at")
	want := [][][]any{
		{{"2", "2023-01-02T23:00:00", "a, b"}},
		{{"1", "2023-01-03T05:00:00", nil}, {"3", "2023-01-03T01:00:00", "c"}},
	}
	if diff := cmp.Diff(want, days); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for _, column := range []string{"order_status", "absent"} {
		if _, err := orders.Days(column); err == nil {
			t.Errorf("Days(%q) succeeded", column)
		}
	}
}
