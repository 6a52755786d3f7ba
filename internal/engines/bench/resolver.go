package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"time"
)

// resolver reports the benchmark that package revision keeps beside its baseline.
func (b *bench) resolver() {
	out, err := exec.CommandContext(b.ctx, "go", "test", "-C", "../../revision", "-run=^TestVerdictsMatch",
		"-bench=MillionChanges/one", fmt.Sprintf("-benchtime=%dx", b.rounds)).CombinedOutput()
	figures := regexp.MustCompile(`([\d.]+) ns/op\s+([\d.]+) x-baseline`).FindSubmatch(out)
	if err != nil || figures == nil {
		failf("%v\n%s", err, out)
	}
	ours, err := strconv.ParseFloat(string(figures[1]), 64)
	must(err)
	ratio, err := strconv.ParseFloat(string(figures[2]), 64)
	must(err)
	report("Resolve 1000000 changes in memory", "a loop over a map", time.Duration(ours), time.Duration(ours/ratio), 1.5)
}
