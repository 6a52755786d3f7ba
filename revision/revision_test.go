package revision_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/incremental/incremental/revision"
)

func TestValidateNamesTheProblem(t *testing.T) {
	for _, test := range []struct {
		rule interface{ Validate() error }
		want string
	}{
		{revision.Policy{}, ""},
		{revision.Greatest("a", "b").OnTie(revision.TakeIncoming), ""},
		{revision.Greatest(), "at least one column"},
		{revision.Greatest("a").OnTie(3), "unknown tie 3"},
		{revision.Tombstone{}, ""},
		{revision.Tombstone{Column: "op", Value: "D"}, ""},
		{revision.Tombstone{Value: true}, "needs a Column"},
		{revision.Tombstone{Column: "op", Value: 1.5}, "not float64"},
	} {
		if err := test.rule.Validate(); (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: error %v, want %q", test.rule, err, test.want)
		}
	}
}

func TestPolicyCannotBeChangedFromOutside(t *testing.T) {
	columns := []string{"a", "b"}
	p := revision.Greatest(columns...)
	columns[0], p.Columns()[1] = "x", "y"
	if other := p.OnTie(revision.KeepStored); other.Tie() != revision.KeepStored || p.Tie() != revision.Reject {
		t.Errorf("ties = %v and %v", p.Tie(), other.Tie())
	}
	if got := p.Columns(); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("columns = %v", got)
	}
}

func TestVerdictsAreStoredByName(t *testing.T) {
	const stored = `["inserted","updated","deleted","unchanged","stale","superseded","rejected"]`
	all := verdicts{inserted, updated, deleted, unchanged, stale, superseded, rejected}
	if got, err := json.Marshal(all); err != nil || string(got) != stored {
		t.Errorf("Marshal = %s, %v", got, err)
	}
	var got verdicts
	if err := json.Unmarshal([]byte(stored), &got); err != nil || !slices.Equal(got, all) {
		t.Errorf("Unmarshal = %v, %v", got, err)
	}
	if err := json.Unmarshal([]byte(`["lost"]`), &got); err == nil {
		t.Error("an unknown name was read")
	}
}
