package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func strategyTests() []test {
	return slices.Concat(replaceTests(), wholeTableTests(), affectedTests(), rebuildTests(), scd2Tests(), scd2ModelTests(),
		validityTests(), pairingTests(), layoutTests(), revenueTests())
}

// farFuture is the open end that other tools write.
var farFuture = watermark.Date(9999, time.December, 31)

// tableModel returns a model that loads the table "s" into "t".
func tableModel(e *env, s strategy.Strategy) incremental.Model {
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: s}
}

// january returns a day of January 2025. It prints as a date, and fills a row.
func january(day int) watermark.Value { return watermark.Date(2025, time.January, day) }

// januaryDays is the window from one day of January 2025 up to another.
func januaryDays(from, to int) incremental.Option {
	return incremental.Window(january(from), january(to))
}

// line returns a row as env.rows gives it.
func (r row) line() string {
	return strings.ReplaceAll(strings.TrimSuffix(fmt.Sprintln(r...), "\n"), "<nil>", "NULL")
}

// eachSeed runs a random test, in a schema for each seed, with a number of loads
// that suits the engine.
func eachSeed(e *env, test func(e *env, random *rand.Rand, loads int)) {
	seeds, loads := 1, 8
	switch {
	case e.slow():
		loads = 2
	case full():
		seeds = 12
	}
	for seed := range seeds {
		e.sub(fmt.Sprint("Seed", seed), func(e *env) { test(e, rand.New(rand.NewPCG(uint64(seed), 0)), loads) })
	}
}

func oneOf(random *rand.Rand, values ...any) any { return values[random.IntN(len(values))] }

// instant reads a time in RFC 3339.
func (e *env) instant(text string) watermark.Value {
	e.Helper()
	v, err := watermark.Parse(watermark.KindTime, text)
	e.check(err)
	return v
}
