package conformance

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// march returns an hour of a day in March 2026.
func march(day, hour int) time.Time { return time.Date(2026, time.March, day, hour, 0, 0, 0, time.UTC) }

// inMarch returns that hour as a value of a row.
func inMarch(day, hour int) string { return march(day, hour).Format(time.DateTime) }

func marchDays(from, to int) watermark.Range {
	return watermark.Range{From: watermark.Time(march(from, 0)), To: watermark.Time(march(to, 0))}
}

func windowOf(r watermark.Range) incremental.Option { return incremental.Window(r.From, r.To) }

// sequenced makes the source "s" of (id, seq, value), and returns a model that
// merges it into "t" with seq as both cursor and revision.
func sequenced(e *env, rows ...row) incremental.Model {
	e.create("s", []string{"id int", "seq int", "value text"}, rows...)
	return incremental.Model{
		Target: e.table("t"), Source: e.from("s"), Select: watermark.HighWater{Column: "seq"},
		Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("seq")},
	}
}

// mergeByID returns a model that merges all of "s" into "t".
func mergeByID(e *env) incremental.Model {
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: strategy.Merge{Key: []string{"id"}}}
}

// modelOf returns the model that loads "t" from all of "s".
func modelOf(e *env, s strategy.Strategy) incremental.Model {
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: s}
}

// changes makes the source "s" of (id, rev, value, op), and returns a model
// that merges it into "t".
func changes(e *env, rows ...row) (incremental.Model, strategy.Merge) {
	e.create("s", []string{"id int", "rev int", "value text", "op text"}, rows...)
	merge := strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op", Value: "D"}}
	return incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: merge, Omit: []string{"op"}}, merge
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
