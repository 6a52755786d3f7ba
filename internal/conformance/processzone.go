package conformance

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// InProcessZones runs the suite's test of marks and zones again, in a new process
// for each of some local zones. The suite runs under the test of the given name.
func InProcessZones(t *testing.T, suite string) {
	const name = "MarkIgnoresTheSessionsZone"
	for _, zone := range []string{"UTC", "Asia/Tokyo", "America/Los_Angeles"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+suite+"$/^Merge$/^"+name+"$") //nolint:gosec // the test binary itself
		cmd.Env = append(os.Environ(), "TZ="+zone)
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "PASS: "+suite+"/Merge/"+name) {
			t.Errorf("in %s: %v\n%s", zone, err, out)
		}
	}
}
