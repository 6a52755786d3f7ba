package watermark_test

import (
	"testing"

	"github.com/incremental/incremental/watermark"
)

func part(name string, version, rows int64) watermark.Partition {
	return watermark.Partition{Values: []watermark.Value{watermark.Text(name)}, Max: watermark.Int(version), Rows: rows}
}

// numbered returns n partitions, each with its number as its value and its Max.
func numbered(n int64) (all []watermark.Partition) {
	for i := range n {
		all = append(all, watermark.Partition{Values: []watermark.Value{watermark.Int(i)}, Max: watermark.Int(i)})
	}
	return all
}

func TestPartitionsSelectTheNewAndTheChanged(t *testing.T) {
	for name, test := range map[string]struct {
		selector watermark.Partitions
		atomic   bool
		want     string
	}{
		"new":        {watermark.Partitions{}, false, "[p = [a]]"},
		"by version": {watermark.Partitions{Version: "v", Batch: 1}, false, "[p = [a] p = [b]]"},
		"by count":   {watermark.Partitions{Count: true, Batch: 1}, false, "[p = [a] p = [c]]"},
		"batched":    {watermark.Partitions{Version: "v", Count: true, Batch: 2}, false, "[2 values of p p = [c]]"},
		"atomic":     {watermark.Partitions{Version: "v", Count: true, Batch: 2}, true, "[3 values of p]"},
	} {
		t.Run(name, func(t *testing.T) {
			p := test.selector
			p.Columns = []string{"p"}
			run := watermark.Run{Fresh: true, Atomic: test.atomic}
			wantText(t, load(p, &run, watermark.Outcome{}, part("b", 2, 1), part("c", 1, 1), part("d", 1, 1), part("gone", 1, 1)), "[every row]")

			run.Fresh = false
			now := []watermark.Partition{part("d", 1, 1), part("c", 1, 2), part("b", 1, 1), part("a", 1, 1)}
			wantText(t, load(p, &run, watermark.Outcome{}, now...), test.want)
			wantText(t, load(p, &run, watermark.Outcome{}, now...), "[no row]")

			run.Window = &watermark.Range{From: watermark.Text("b")}
			wantText(t, load(p, &run, watermark.Outcome{}), "[p in [b, …)]")
			wantText(t, len(run.Progress.Partitions), "4") // one has left the source
		})
	}
}

func TestPartitionsThatPrintAlikeStayApart(t *testing.T) {
	text := watermark.Text
	p := watermark.Partitions{Columns: []string{"a", "b"}}
	var run watermark.Run
	for _, values := range [][]watermark.Value{
		{text("none"), text("1")}, {{}, text("1")}, {{}, watermark.Int(1)}, {text("none1"), text("")},
	} {
		if s := load(p, &run, watermark.Outcome{}, watermark.Partition{Values: values}); len(s[0].Partitions) != 1 {
			t.Errorf("%#v was taken as loaded", values)
		}
	}
}

func TestTooManyPartitionsAreRefused(t *testing.T) {
	p := watermark.Partitions{Columns: []string{"p"}}
	all := numbered(100_001)
	_, err := p.Select(watermark.Run{}, [][]watermark.Partition{all})
	wantError(t, err, "more than 100000 partitions")
	wantText(t, len(must(p.Select(watermark.Run{}, [][]watermark.Partition{all[1:]}))), "100")
}
