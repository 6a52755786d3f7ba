// Package probe answers a selector's probes, and tracks the groups of keys.
package probe

import (
	"context"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/catalog"
	"github.com/incremental/incremental/internal/conn"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/measure"
	"github.com/incremental/incremental/internal/outcome"
	"github.com/incremental/incremental/internal/plural"
	"github.com/incremental/incremental/internal/source"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/sqltext"
	"github.com/incremental/incremental/internal/target"
	"github.com/incremental/incremental/watermark"
)

// Prober answers probes about one model's tables.
type Prober struct {
	Conn     *conn.Conn
	Selector string // its name, for messages

	Source source.Reader
	Into   dialect.Columns // as in a [source.Request]
	AsOf   source.Moment
	Target dialect.Target // as it was found
	Scope  dialect.Filter

	Work   dialect.Table // the prefix of work tables
	Groups dialect.Table // where the groups of keys are kept

	// Horizon returns the time after which a cursor is in the future.
	Horizon func() time.Time
}

// Answers are what some probes found.
type Answers struct {
	// Fetch, if set, is all that there is: the source must fetch its rows first.
	Fetch source.Fetch

	Partitions [][]watermark.Partition // one list for each probe
	Appends    []target.Append         // key-to-group rows to commit with the load
	Warnings   []outcome.Warning
}

// Empty returns the answers that tables with no rows would give.
func Empty(probes []watermark.Probe) [][]watermark.Partition {
	answers := make([][]watermark.Partition, len(probes))
	for i, p := range probes {
		if len(p.Group) == 0 {
			answers[i] = make([]watermark.Partition, 1)
		}
	}
	return answers
}

// relation is what a probe looks at.
type relation struct {
	from    string
	rows    source.Rows // if it is the source
	columns dialect.Columns
	where   string
	field   string // names it in messages
}

// Answer fetches the facts that probes ask for.
func (p Prober) Answer(ctx context.Context, probes []watermark.Probe) (Answers, error) {
	var answers Answers
	for _, probe := range probes {
		r, err := p.relation(ctx, probe)
		if err != nil || r.rows.Fetch != nil {
			return Answers{Fetch: r.rows.Fetch}, err
		}
		found, appends, err := p.answer(ctx, probe, r)
		if err != nil {
			return Answers{}, r.rows.Explain(err)
		}
		answers.Partitions = append(answers.Partitions, found.Groups)
		answers.Warnings = slices.Concat(answers.Warnings, found.Warnings(), p.futureVersions(probe, found))
		answers.Appends = append(answers.Appends, appends...)
	}
	return answers, nil
}

// futureVersions warns of groups whose greatest value, which is no cursor, is after the clock.
func (p Prober) futureVersions(probe watermark.Probe, found measure.Result) []outcome.Warning {
	horizon := watermark.Time(p.Horizon())
	for _, g := range found.Groups {
		if !probe.Cursor && g.Max.Kind() == watermark.KindTime && g.Max.Compare(horizon) > 0 {
			return outcome.Warn(outcome.WarnFuture, "%s has a value after the clock, which would hide later changes, so its partition is loaded on every run; "+
				"correct it or, if the times are local, set Model.Location", probe.Max)
		}
	}
	return nil
}

func (p Prober) relation(ctx context.Context, probe watermark.Probe) (relation, error) {
	switch {
	case probe.Target:
		return relation{from: p.Conn.SQL.Table(p.Target.Table), columns: p.Target.Columns, where: p.Scope.On("s"), field: p.Selector + ": in the target"}, nil
	case probe.Query != "":
		query := sqltext.Trim(probe.Query)
		columns, err := catalog.Query(ctx, p.Conn, p.Work, "arrivals", query)
		return relation{from: dialect.Subquery(query), columns: columns, field: p.Selector + ".Changes"}, err
	default:
		rows, err := p.readSource(ctx, probe.Max)
		return relation{from: dialect.Subquery(rows.Query), rows: rows, columns: rows.Typed(p.Source.Columns()), field: p.Selector}, err
	}
}

func (p Prober) readSource(ctx context.Context, cursor string) (source.Rows, error) {
	return p.Source.Read(ctx, source.Request{Selection: watermark.Selection{Declared: true}, Probe: true, AsOf: p.AsOf, Cursor: cursor, Into: p.Into})
}

func (p Prober) answer(ctx context.Context, probe watermark.Probe, r relation) (found measure.Result, appends []target.Append, err error) {
	summary, key, err := p.summary(probe, r)
	if err != nil {
		return found, nil, err
	}
	switch {
	case probe.Target && len(probe.Group) == 0 && !p.Conn.SQL.UntypedColumns(): // in an untyped column, each value must be checked
		summary.OnlyMax = true
	case len(key) > 0:
		tracked, err := p.track(ctx, summary, key, probe.Range.IsZero())
		if err != nil {
			return found, nil, err
		}
		summary.From, summary.Args, summary.Where = tracked.arrivals, nil, ""
		appends = []target.Append{tracked.save}
	}
	if found, err = summary.Read(ctx, p.Conn); err != nil {
		return found, nil, err
	}
	if probe.Cursor && !probe.Target && found.Nulls > 0 {
		return found, nil, fault.New(fault.ErrData, "%s: %s with no %s; fill it in", r.field, plural.Of(found.Nulls, "row"), probe.Max)
	}
	if !probe.Count {
		for i := range found.Groups {
			found.Groups[i].Rows = 0
		}
	}
	return found, appends, nil
}

// summary finds a probe's columns, and returns the summary that answers it.
func (p Prober) summary(probe watermark.Probe, r relation) (s measure.Summary, key dialect.Columns, err error) {
	var problems fault.List
	q := p.Conn.SQL
	pick := func(names ...string) dialect.Columns {
		picked, err := r.columns.Pick(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" })...)
		problems.Add(r.field, err)
		return picked
	}
	s = measure.Summary{Step: "select", From: r.from, Args: r.rows.Args, Where: r.where, Types: pick(probe.Group...), Max: pick(probe.Max), Limit: probe.Limit}
	s.Group, key = q.Refs("s", s.Types), pick(probe.Key...)
	for _, c := range s.Max {
		problems.If(!q.Ordered(c), r.field, "%q is of type %s, which has no exact order", c.Name, c.Type)
	}
	for _, c := range s.Types {
		problems.If(!measure.HasLiterals(q, c) && !q.Ordered(c), r.field, "%q is of type %s, which has no exact literals; select it as text", c.Name, c.Type)
	}
	if notes := r.rows.Notes; len(s.Max) > 0 && len(key) == 0 && s.Max[0] == notes.Of {
		s.Max = dialect.Columns{notes.Exact}
	}
	if probe.Cursor {
		s.Horizon = p.Horizon()
	}
	if probe.Cursor && !probe.Target && len(s.Max) > 0 {
		arrived, err := q.Filter(watermark.Selection{Columns: []string{probe.Max}, Ranges: watermark.Ranges{probe.Range}, Nulls: new(watermark.FailNulls)}, r.columns)
		problems.Add(r.field, err)
		s.Where = arrived.On("s")
	}
	return s, key, problems.Err()
}

// Writers returns the other transactions in flight in a database, which is nil for Go.
func (p Prober) Writers(ctx context.Context, in *conn.Conn) ([]string, []outcome.Warning, error) {
	if in == nil || in.SQL.Writers() == "" {
		return nil, outcome.Warn(outcome.WarnWriters,
			"%s.CommitSafe cannot see the transactions in flight where the rows come from, so a slow one may be missed; use a Lookback and Reconcile", p.Selector), nil
	}
	ids, err := conn.Select[string](ctx, in, "select", in.SQL.Writers())
	switch {
	case slices.Contains(ids, ""):
		return nil, nil, fault.New(fault.ErrUnsupported, "%s.CommitSafe: the transaction's snapshot may be older than the list of writers; begin it as READ COMMITTED", p.Selector)
	case slices.Contains(ids, "?"):
		return ids, outcome.Warn(outcome.WarnWriters,
			"%s.CommitSafe cannot list the primary's transactions from a standby, so the mark stays where it is; read from the primary, or use a Lookback", p.Selector), err
	}
	return ids, nil, err
}

// HoldsDates looks at one value of a source column whose type does not tell, and
// reports whether it is a date. The source must be one that needs no fetch.
func (p Prober) HoldsDates(ctx context.Context, c dialect.Column) (bool, error) {
	rows, err := p.readSource(ctx, "")
	if err != nil {
		return false, err
	}
	q := p.Conn.SQL
	ref := q.Ref("s", c)
	first := sqlb.Select{Items: []string{ref}, From: dialect.Subquery(rows.Query) + " AS s", Where: []string{ref + " IS NOT NULL"}, Limit: 1}
	_, values, err := p.Conn.Texts(ctx, "select", first.SQL(q.SQL), rows.Args...)
	return len(values) > 0 && len(values[0][0].String) == len(time.DateOnly), err
}
