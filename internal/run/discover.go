package run

import (
	"context"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/decide"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/selection"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/watermark"
)

// discover reads a source of maps ahead of the decision, which needs their columns. The start
// then has the selector's queue too, unless that must see the rows first.
func (j Job) discover(ctx context.Context, h source.Access, in start, r decide.Request, at position, out *outcome.Outcome) (start, source.Fetch, error) {
	m := j.Model
	// No change of columns is known yet, so this is the mode unless one calls for a rebuild.
	blind := m.Model
	blind.RebuildOnChange = false
	choice, err := in.choose(ctx, blind, r)
	if err != nil {
		return in, nil, err
	}
	in, fetch, err := j.readAhead(ctx, h, in, r, choice, at, out)
	if err != nil || fetch != nil || !in.queue.Ready() {
		return in, fetch, err
	}
	informed, err := in.choose(ctx, m.Model, r)
	if err != nil || informed.Mode == choice.Mode {
		return in, nil, err
	}
	r.Work = r.Work.Named(r.Work.Name + "_again") // the probes' tables are there already
	return j.readAhead(ctx, h, in, r, informed, at, out)
}

// readAhead reads the rows that a commit in some mode selects.
func (j Job) readAhead(ctx context.Context, h source.Access, in start, r decide.Request, c decide.Choice, at position, out *outcome.Outcome) (start, source.Fetch, error) {
	selector := j.Model.Select
	in.decision = decide.Shapeless(j.Model.Model, r, in.facts, c)
	in.prober = j.prober(h, in, r)
	run := j.runAt(in, at)
	if selector.ProbesSource(run) {
		return j.readAll(ctx, in, r, out)
	}
	in, _, err := j.ask(ctx, in, run, at, out)
	if err != nil {
		return in, nil, err
	}
	request, guesses, err := selector.Ahead(in.queue, run, in.facts.Source)
	if err != nil {
		return in, nil, err
	}
	request.AsOf.Now = r.Now
	return j.findColumns(ctx, in, request, guesses, out)
}

// readAll reads every row.
func (j Job) readAll(ctx context.Context, in start, r decide.Request, out *outcome.Outcome) (start, source.Fetch, error) {
	all := watermark.Selection{Declared: true}
	in.queue = selection.Queue{}
	return j.findColumns(ctx, in, source.Request{Selection: all, Probe: true, AsOf: source.Moment{Now: r.Now}}, j.Model.Select.Guesses(all), out)
}

// findColumns reads the rows of a request, and adds their columns to the facts.
func (j Job) findColumns(ctx context.Context, in start, r source.Request, guesses map[string]dialect.Class, out *outcome.Outcome) (start, source.Fetch, error) {
	m := j.Model.Model
	found, err := in.source.Maps().Discover(ctx, r, decide.Expected(m, in.facts, guesses), m.RebuildOnChange)
	if err != nil || found.Fetch != nil {
		return in, found.Fetch, err
	}
	out.AddWarnings(found.Warnings...)
	in.facts.Source, in.facts.Waiting, in.found = in.source.Columns(), found.Waiting, found
	if found.Shapeless {
		return in, nil, nil
	}
	return in, nil, decide.CheckDiscovered(m, in.facts.Source)
}

// runOrSkip is like run, but stores only the progress if there is no target, and no row to
// give one its columns.
func (l load) runOrSkip(ctx context.Context, p pipeline, in start) (selection.Queue, source.Fetch, error) {
	if !in.found.Shapeless {
		return l.run(ctx, p, in)
	}
	if in.found.Began != nil {
		in.selection = in.selection.AsOf(*in.found.Began)
	}
	if err := p.exec.createState(ctx); err != nil {
		return selection.Queue{}, nil, err
	}
	return in.selection.Rest, nil, p.exec.commit(ctx, in, changes{entry: l.entryAfter(p, in, outcome.Counts{}, watermark.Outcome{}, nil)})
}
