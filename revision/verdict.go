package revision

import (
	"fmt"
	"slices"
)

// Verdict is what became of one change. Verdicts describe live rows, so they
// are the same for hard and soft deletes.
type Verdict uint8

// Every change gets exactly one of these.
const (
	Inserted   Verdict = iota + 1 // its key had no live row, and now has
	Updated                       // it replaced a live row
	Deleted                       // it deleted a live row
	Unchanged                     // the row was already so, or already absent
	Stale                         // what is stored wins over it
	Superseded                    // another change in its batch wins over it, or repeats it
	Rejected                      // it is invalid
)

var verdictNames = [...]string{"none", "inserted", "updated", "deleted", "unchanged", "stale", "superseded", "rejected"}

// String returns the verdict's name in lower case.
func (v Verdict) String() string {
	if v > Rejected {
		v = 0
	}
	return verdictNames[v]
}

// MarshalText implements [encoding.TextMarshaler].
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Verdict) UnmarshalText(text []byte) error {
	i := slices.Index(verdictNames[:], string(text))
	if i < 0 {
		return fmt.Errorf("unknown verdict %q", text)
	}
	*v = Verdict(i)
	return nil
}
