package upload

import (
	"encoding/json"
	"errors"
	"math"
	"testing"
	"time"
)

// packOf returns the pack of some maps, and each as a Record spells it.
func packOf(t *testing.T, rows ...map[string]any) (pack []byte, spelled []string) {
	t.Helper()
	var p Packer
	for _, row := range rows {
		var r Record
		if err := r.Fill(row); err != nil {
			t.Fatal(err)
		}
		p.Add(&r)
		spelled = append(spelled, r.String())
	}
	return p.Take(), spelled
}

func TestAPackGivesBackItsRecords(t *testing.T) {
	pack, want := packOf(t,
		map[string]any{"nil": nil, "true": true, "false": false, "int": math.MinInt64, "float": math.Inf(-1), "number": json.Number("1.50")},
		map[string]any{},
		map[string]any{"int": "", "": []int{1}, "bytes": []byte{0, 255}, "time": time.Date(-1, 2, 3, 4, 5, 6, 7, time.FixedZone("", -3600))},
	)
	var n int
	err := Unpack(pack, func(r *Record) error {
		if got := r.String(); got != want[n] {
			t.Errorf("record %d is %s, want %s", n, got, want[n])
		}
		n++
		return nil
	})
	if err != nil || n != len(want) {
		t.Errorf("got %d records and the error %v", n, err)
	}
}

// A spool outlasts the process, and may be read by a later version.
func TestAPackKeepsItsStoredLayout(t *testing.T) {
	pack, _ := packOf(t, map[string]any{"a": 1}, map[string]any{"a": "x"})
	if want := "\x02\x00\x02a\x06\x02" + "\x02\x00\x0c\x02x"; string(pack) != want {
		t.Errorf("got %q, want %q", pack, want)
	}
}

func TestAPackThatIsCutShortIsDamaged(t *testing.T) {
	pack, _ := packOf(t, map[string]any{"text": "some", "time": time.Unix(1e9, 1), "float": 0.5})
	for size := 1; size < len(pack); size++ {
		if err := Unpack(pack[:size], func(*Record) error { return nil }); !errors.Is(err, ErrDamaged) {
			t.Errorf("%d bytes of %d gave the error %v", size, len(pack), err)
		}
	}
}
