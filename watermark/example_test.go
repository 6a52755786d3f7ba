package watermark_test

import (
	"fmt"
	"log"
	"time"

	"github.com/incremental/incremental/watermark"
)

func ExampleHighWater_Next() {
	h := watermark.HighWater{Lookback: watermark.Units(5)}
	next, err := h.Next(watermark.Int(100))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(next, next.Contains(watermark.Int(98)))
	// Output: [95, …) true
}

func ExampleHighWater() {
	h := watermark.HighWater{Column: "updated_seq"}
	var run watermark.Run
	for _, greatest := range []int64{100, 120} {
		selections, err := h.Select(run, nil)
		if err != nil {
			log.Fatal(err)
		}
		// The host loads the selection, and says what it saw.
		run.Progress = h.Advance(run, selections[0], watermark.Outcome{Max: watermark.Int(greatest)})
		fmt.Printf("read %v; the mark is now %v\n", selections[0], run.Progress.Mark)
	}
	// Output:
	// read every row; the mark is now 100
	// read updated_seq in [100, …); the mark is now 120
}

func ExampleIntervals() {
	begin := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
	daily := watermark.Intervals{Column: "day", Grain: watermark.Day, Begin: begin}
	run := watermark.Run{Kind: watermark.KindDate, Now: begin.Add(60 * time.Hour)}
	selections, err := daily.Select(run, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range selections {
		fmt.Println(s)
		run.Progress = daily.Advance(run, s, watermark.Outcome{})
	}
	// The third day is not over, so the next run loads it again.
	fmt.Println("done:", run.Progress.Done)
	// Output:
	// day in [2026-03-01, 2026-03-02)
	// day in [2026-03-02, 2026-03-03)
	// day in [2026-03-03, 2026-03-04)
	// done: [[2026-03-01T00:00:00Z, 2026-03-03T00:00:00Z)]
}

func ExamplePartitions() {
	region := func(name string, rows int64) watermark.Partition {
		return watermark.Partition{Values: []watermark.Value{watermark.Text(name)}, Rows: rows}
	}
	p := watermark.Partitions{Columns: []string{"region"}, Count: true, Batch: 1}
	loaded := []watermark.Partition{region("north", 10), region("south", 20)}
	found := []watermark.Partition{region("north", 10), region("south", 21), region("east", 5)}

	selections, err := p.Select(watermark.Run{Progress: watermark.Progress{Partitions: loaded}}, [][]watermark.Partition{found})
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range selections {
		fmt.Println(s)
	}
	// Output:
	// region = [east]
	// region = [south]
}

func ExampleAffected() {
	a := watermark.Affected{Changes: "SELECT loaded_on, week FROM orders", Arrival: "loaded_on", Group: []string{"week"}}
	run := watermark.Run{Progress: watermark.Progress{Mark: watermark.Date(2026, time.March, 1)}}
	fmt.Println("look for arrivals in", a.Probes(run)[0].Range)

	// The host finds that an order of January arrived on 2 March.
	late := watermark.Partition{Values: []watermark.Value{watermark.Text("2026-W03")}, Max: watermark.Date(2026, time.March, 2)}
	selections, err := a.Select(run, [][]watermark.Partition{{late}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("recompute", selections[0])
	fmt.Println("move the mark to", a.Advance(run, selections[0], watermark.Outcome{}).Mark)
	// Output:
	// look for arrivals in [2026-03-01, …)
	// recompute week = [2026-W03]
	// move the mark to 2026-03-02
}
