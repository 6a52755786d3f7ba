package incremental

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/drift"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// Drift is how a target differs from its source: by key if the strategy has
// one, and else by partition.
type Drift struct {
	Target Table    `json:"target"`
	By     []string `json:"by"` // the columns of a key or a partition

	Missing   Finding `json:"missing"`   // only the source has it
	Extra     Finding `json:"extra"`     // only the target has it
	Differing Finding `json:"differing"` // both have it, with other rows
	Duplicate Finding `json:"duplicate"` // the target has the key more than once
	NullKeys  Finding `json:"null_keys"` // the target has a key with a NULL, which the model does not allow

	// Invalid counts the source rows that a run would reject. Their keys are
	// neither compared nor repaired.
	Invalid int64 `json:"invalid"`

	// Repaired says that the findings were then all repaired.
	Repaired bool `json:"repaired"`
}

// Finding is the keys or partitions that differ in one way.
type Finding struct {
	Count int64    `json:"count"`
	Keys  []string `json:"keys,omitempty"` // the first 100, or as many as CollectRows asks for
}

type finding struct {
	label string
	*Finding
}

func (d *Drift) findings() []finding {
	return []finding{{"missing", &d.Missing}, {"extra", &d.Extra}, {"differing", &d.Differing}, {"duplicate", &d.Duplicate}, {"NULL key", &d.NullKeys}}
}

// Level reports whether nothing was found.
func (d Drift) Level() bool {
	return !slices.ContainsFunc(d.findings(), func(f finding) bool { return f.Count > 0 })
}

// String returns the drift in a few lines.
func (d Drift) String() string {
	verdict := "has drifted from its source"
	switch {
	case d.Level():
		verdict = "is level with its source"
	case d.Repaired:
		verdict = "had drifted from its source, and was repaired"
	}
	text := fmt.Sprintf("%v %s", d.Target, verdict)
	for _, f := range d.findings() {
		if shown := f.Keys[:min(len(f.Keys), maxSamples)]; f.Count > 0 {
			text += fmt.Sprintf("\n  %-9s %d: %s", f.label, f.Count, strings.Join(shown, "; "))
			if int64(len(shown)) < f.Count {
				text += "; …"
			}
		}
	}
	if d.Invalid > 0 {
		text += fmt.Sprintf("\n  %-9s %s in the source", "invalid", plural(d.Invalid, "row"))
	}
	return text
}

// Reconcile compares a model's target with its source inside the database,
// whatever the mark says. It writes nothing unless it is given [Repair].
//
// With a [Window] on the selector's first column, only rows in it are reported.
// A model with a key is still read in full, since a row may have moved. For
// SCD2, each key's current version is compared with its latest row.
func (r *Runner) Reconcile(ctx context.Context, m Model, with ...Option) (d Drift, err error) {
	j, err := r.newJob(m, with)
	reload := false
	work := func(l *load, ctx context.Context) (err error) {
		d, err = l.reconcile(ctx)
		reload = l.repair && l.storage.Current.Reload && !d.Level()
		return err
	}
	switch {
	case err != nil:
	case j.refresh:
		err = fault.New(ErrModel, "FullRefresh: is an option of Run")
	case j.repair:
		err = j.locked(ctx, work)
	default:
		err = j.attempt(ctx, false, work)
	}
	if err != nil || !reload {
		return d, j.named(err)
	}
	again := m
	if m.Select != nil && j.window == nil {
		again.Select = rereading{m.Select}
	}
	window := Option{func(o *options) { o.window = j.window }}
	if _, err = r.Run(ctx, again, window); err != nil {
		return d, err
	}
	// A load does not end the history of a key that has vanished, unless the model says so.
	left, err := r.Reconcile(ctx, m, window)
	d.Repaired = err == nil && left.Level()
	return d, err
}

func (l *load) reconcile(ctx context.Context) (Drift, error) {
	d := Drift{Target: l.model.Target}
	if err := l.do(ctx, l.readState, l.inspect, l.decide); err != nil {
		return d, err
	}
	if !l.exists() || l.mode == ModeFullRefresh || len(l.columns.Add)+len(l.columns.Widen) > 0 {
		return d, fault.New(ErrSchema, "the target does not have the source's columns yet; run the model first")
	}
	c, err := l.compare(ctx)
	if err != nil {
		return d, err
	}
	find, table := c.Find()
	if err := l.session.Run(ctx, find); err != nil {
		return d, err
	}

	d.By = c.By.Names()
	conditions := []string{drift.Missing, drift.Extra, drift.Differing}
	if c.Keyed {
		conditions = []string{drift.Missing, drift.Extra, drift.Differing + " AND s._inc_target = 1", drift.Repeated}
	}
	if c.Keyed && !l.strategy.NullSafe {
		conditions = append(conditions, drift.HasNull)
		conditions[1] += " AND NOT (" + drift.HasNull + ")"
	}
	for i, condition := range conditions {
		f := d.findings()[i]
		var samples []Sample
		rows := dialect.Subquery("SELECT * FROM " + table + " AS s WHERE " + condition)
		if samples, f.Count, err = l.samples(ctx, c.By, rows, "''", cmp.Or(l.rows, 100)); err != nil {
			return d, err
		}
		for _, s := range samples {
			f.Keys = append(f.Keys, s.Key)
		}
	}
	count := func(rows string) (int64, error) {
		return l.session.Count(ctx, "count", "SELECT COUNT(*) FROM "+rows+" AS s")
	}
	if d.Invalid, err = count(c.Expected.Rows(revision.Rejected)); err != nil || !l.repair || d.Level() || c.Current.Reload {
		return d, err
	}
	err = l.repairDrift(ctx, c, table)
	d.Repaired = err == nil
	return d, err
}

// compare stages the source, and picks the rows that the target should have.
func (l *load) compare(ctx context.Context) (c drift.Comparison, err error) {
	c = drift.Comparison{Current: l.storage.Current, Keyed: len(l.strategy.Key) > 0}
	selection, err := l.everything()
	if err != nil {
		return c, err
	}
	if selection.Nulls != nil && *selection.Nulls == watermark.SkipNulls {
		selection.Nulls = nil
	}
	if l.window != nil {
		column := cmp.Or(append(slices.Clone(l.selector.Columns), l.strategy.Column)...)
		selection = watermark.Selection{Columns: []string{column}, Ranges: watermark.Ranges{*l.window}}
	}
	if selection, err = l.wholeGrains(selection); err != nil {
		return c, err
	}
	if c.Within, err = l.q.Filter(selection, l.batch.Stored); err != nil && (l.window != nil || !c.Keyed) {
		return c, fault.New(ErrModel, "Window: in the target: %w", err)
	}
	if c.Keyed {
		selection = watermark.Selection{}
	}
	selection.Declared = true
	l.batch.Selection, l.strategy.SinglePass = selection, false
	steps, err := l.stageSteps(ctx)
	if err != nil {
		return c, err
	}
	// Only a repair needs other writers kept off the target.
	steps = slices.DeleteFunc(steps, func(s strategy.Step) bool { return s.Name == "lock" && !l.repair })

	c.Load = l.batch
	alone := l.batch
	alone.Fresh = true
	expected := alone.InsertAll()
	if c.Current.Latest != nil {
		// A revision need not be stored to choose among the source's rows.
		order, _ := alone.Columns.Pick(l.strategy.Order...)
		alone.Stored = alone.Stored.With(order...)
		if expected, err = c.Current.Latest.Classify(alone); err != nil {
			return c, asModel(err)
		}
	}
	c.Expected = strategy.Summary{Verdicts: expected.Verdicts}

	switch {
	case c.Keyed:
		c.By, _ = c.Stored.Pick(l.strategy.Key...)
	case len(l.storage.Index) > 0:
		c.By, c.Grain = l.storage.Index, l.strategy.Grain
	default: // each distinct row is a partition of its own
		c.By = slices.DeleteFunc(slices.Clone(c.Stored), func(column dialect.Column) bool { return !hasLiterals(l.q, column) })
	}
	if len(c.By) == 0 {
		return c, fault.New(ErrModel, "Strategy: no column could name a row that differs; give it a key")
	}
	return c, l.session.Run(ctx, append(steps, expected.Steps...)...)
}
