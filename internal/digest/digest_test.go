package digest_test

import (
	"testing"

	"github.com/incremental/incremental/internal/digest"
)

// Stored state holds these values. They are SHA-256 of each part after its
// length and a colon.
func TestDigestsNeverChange(t *testing.T) {
	for want, parts := range map[string][]string{
		"e3b0c44298fc1c14": {},
		"ba768b331fd86cec": {""},
		"430fb1b4ac43316e": {"ab", "c"},
		"5310a58788781ab2": {"a", "bc"},
		"d893010dbfb0b994": {"mart", "loans"},
		"7a4048373bb7611c": {"prêts"},
	} {
		if got := digest.Of(parts...); got != want {
			t.Errorf("Of(%q) = %s, want %s", parts, got, want)
		}
	}
}

func TestFitShortensOnlyWhatIsTooLong(t *testing.T) {
	for _, test := range []struct {
		limit      int
		name, want string
	}{
		{0, "weekly_category_revenue", "weekly_category_revenue_key"},
		{27, "weekly_category_revenue", "weekly_category_revenue_key"},
		{20, "weekly_category_revenue", "weekly__bc93aec8_key"},
		{20, "weekly_category_returns", "weekly__056bbb72_key"},
		{20, "éééééééééé", "ééé_780ca1ce_key"}, // never half a character
	} {
		if got := digest.Fit(test.limit, test.name, "_key"); got != test.want {
			t.Errorf("Fit(%d, %q) = %q, want %q", test.limit, test.name, got, test.want)
		}
	}
}
