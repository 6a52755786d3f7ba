package strategy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/fault"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// SCD2 keeps every version of each key, with the half-open range of time in
// which it was valid. A key has at most one current version, and no overlaps.
//
// Each source row is an observation of a key at a time. A batch may hold many
// for one key, and a late one takes its place in history, so any order of
// arrival gives the same versions.
type SCD2 struct {
	// Key names the columns that identify what has versions.
	Key []string

	// NullSafe lets a key hold NULL, which then equals NULL.
	NullSafe bool

	// Time names the column that says when a row was so. If it is empty, every
	// row is observed at the run's clock.
	Time string

	// ByTime starts a version at every new time, even if nothing else changed.
	ByTime bool

	// Compare names the columns whose change starts a version. If empty, it is
	// all but Key and Time. The others keep the values that the version began with.
	Compare []string

	// CloseMissing takes each distinct time as one complete snapshot, and ends
	// the versions of keys that it lacks. Do not set it with a Time that differs
	// from row to row, such as updated_at.
	CloseMissing bool

	// Tombstone says which rows end their key's version. It has no Flag here.
	Tombstone revision.Tombstone

	// The target's columns for a version's range and for being current. If empty,
	// they are _valid_from, _valid_until and _is_current. A Current of "-" means
	// that there is no such column.
	ValidFrom, ValidUntil, Current string

	// OpenEnd is the end of a current version. If zero, it is NULL.
	OpenEnd watermark.Value
}

// The roles of SCD2's side tables.
const (
	observations = "observations" // those that started no version
	snapshots    = "snapshots"    // the time of each, under CloseMissing
)

// Spec implements [Strategy].
func (s SCD2) Spec() (Spec, error) {
	var problems fault.List
	problems.If(len(s.Key) == 0, "SCD2.Key", "name the columns that identify what has versions")
	problems.Names("SCD2.Key", s.Key)
	problems.Names("SCD2.Compare", s.Compare)
	problems.If(s.ByTime && s.Time == "", "SCD2.ByTime", "needs a Time column")
	problems.Add("SCD2.Tombstone", s.Tombstone.Validate())
	problems.If(s.Tombstone.Flag != "", "SCD2.Tombstone.Flag", "a delete ends a version and sets no flag; remove it")
	problems.Add("SCD2.OpenEnd", s.OpenEnd.Validate())
	spec := Spec{Name: "SCD2", Key: s.Key, NullSafe: s.NullSafe, Column: s.Time, Protected: true, Fills: s.Time != ""}
	if s.Time != "" {
		spec.Order, spec.Optional = []string{s.Time}, []string{s.Time}
	}
	if s.Tombstone.Column != "" {
		spec.Optional = append(spec.Optional, s.Tombstone.Column)
	}
	switch {
	case s.CloseMissing && s.Time == "":
		spec.Unit = WholeTable
	case s.CloseMissing:
		spec.Unit, spec.Group = EachGroup, spec.Order
	}
	return spec, problems.Err()
}

// history is an SCD2 with its columns found.
type history struct {
	Load
	config SCD2

	key, compared dialect.Columns
	time          dialect.Columns // none if the clock serves
	carried       dialect.Columns // stored, and neither key nor compared
	from, until   dialect.Column
	current       dialect.Columns // none if there is no such column

	deletes string // the condition for a tombstone, or ""
	clock   string // literals of from's type
	openEnd string
}

func (s SCD2) resolve(l Load) (history, error) {
	var problems fault.List
	q := l.SQL
	h := history{
		Load: l, config: s,
		key:     l.pickStored(&problems, "SCD2.Key", s.Key...),
		deletes: l.deletes(&problems, "SCD2.Tombstone", s.Tombstone),
	}
	like := q.Column("", dialect.Type{Class: dialect.Instant})
	if s.Time != "" {
		h.time = l.pick(&problems, "SCD2.Time", s.Time)
	}
	if len(h.time) > 0 {
		like = h.time[0]
	}
	h.from = l.own(like.Named(cmp.Or(s.ValidFrom, "_valid_from")))
	h.until = l.own(like.Named(cmp.Or(s.ValidUntil, "_valid_until")))
	if s.Current != "-" {
		h.current = dialect.Columns{l.own(q.Column(cmp.Or(s.Current, "_is_current"), dialect.Type{Class: dialect.Bool}))}
	}
	problems.Names("SCD2.ValidFrom", h.added().Names())
	for _, c := range h.added() {
		_, taken := l.Columns.Find(c.Name)
		problems.If(taken, "SCD2", "the source has a column %q too; leave it out of the query, or set ValidFrom, ValidUntil and Current", c.Name)
	}
	for _, c := range h.time {
		_, ordered := q.Kind(c)
		problems.If(!ordered || h.key.Has(c.Name), "SCD2.Time", "%q must be a time, a date or a number, and not part of the key", c.Name)
		problems.If(!q.Holds(h.from, c) || !q.Holds(h.until, c), "SCD2.Time",
			"%q is of type %s, which %q and %q cannot hold exactly; convert it in the source", c.Name, c.Type, h.from.Name, h.until.Name)
	}

	marker, _ := l.Columns.Find(s.Tombstone.Column)
	h.compared = l.Stored.Without(h.key, h.time, dialect.Columns{marker})
	if len(s.Compare) > 0 {
		h.compared = l.pickStored(&problems, "SCD2.Compare", s.Compare...).Without(h.key)
	}
	h.carried = l.Stored.Without(h.key, h.compared)

	var err error
	h.openEnd, err = storedLiteral(q, s.OpenEnd, h.until)
	problems.Add("SCD2.OpenEnd", err)
	if s.Time == "" {
		h.clock, err = storedLiteral(q, h.now(), h.from)
		problems.Add("SCD2.ValidFrom", err)
	}
	return h, problems.Err()
}

// now returns the clock, cut to what the target can hold.
func (h history) now() watermark.Value {
	t := h.SQL.Type(h.from)
	if t.Class == dialect.Date {
		return watermark.Date(h.Now.In(cmp.Or(h.SQL.Location, time.UTC)).Date())
	}
	tick := time.Second
	for range min(t.Scale, 6) {
		tick /= 10
	}
	if h.SQL.Traits.Dynamic { // text holds any precision, whatever the column's type
		tick = time.Microsecond
	}
	return watermark.Time(h.Now.Truncate(tick))
}

// storedLiteral returns v as a literal to write to c. Where times are text, that
// is their usual spelling and not the padded one that they are compared in.
func storedLiteral(q dialect.SQL, v watermark.Value, c dialect.Column) (string, error) {
	literal, err := q.Literal(v, c)
	if !q.Traits.Dynamic {
		return literal, err
	}
	literal = strings.Replace(literal, ".000000000'", "'", 1)
	if v.Kind() == watermark.KindDate && q.Type(c).Class != dialect.Timestamp {
		literal = strings.Replace(literal, " 00:00:00'", "'", 1)
	}
	return literal, err
}

func (h history) added() dialect.Columns {
	return append(dialect.Columns{h.from, h.until}, h.current...)
}

// moment is the column in which side tables and work tables keep a time.
func (h history) moment() dialect.Column { return h.from.Named("_inc_time") }

// at returns a time in the form to compare.
func (h history) at(expr string) string { return h.SQL.Order(expr, h.from) }

// open is true of a current version.
func (h history) open(alias string) string {
	until := h.SQL.Ref(alias, h.until)
	if h.config.OpenEnd.IsZero() {
		return until + " IS NULL"
	}
	return dialect.Or(until+" IS NULL", h.at(until)+" >= "+h.at(h.openEnd))
}

// Storage implements [Strategy].
func (s SCD2) Storage(l Load) (Storage, error) {
	h, err := s.resolve(l)
	latest := Merge{Key: s.Key, NullSafe: s.NullSafe, Tombstone: s.Tombstone}
	storage := Storage{Columns: h.added(), Index: h.key.With(h.from), Unique: true}
	if s.Time != "" {
		latest.Revision = revision.Greatest(s.Time).OnTie(revision.KeepStored)
		gone := l.SQL.Column("_inc_gone", dialect.Type{Class: dialect.Integer})
		index := h.key.With(h.moment())
		storage.Sides = []Side{{Role: observations, Columns: slices.Concat(index, dialect.Columns{gone}, h.carried), Index: index}}
	}
	if s.Time != "" && s.CloseMissing {
		moment := dialect.Columns{h.moment()}
		storage.Sides = append(storage.Sides, Side{Role: snapshots, Columns: moment, Index: moment})
	}
	storage.Current = Current{Rows: h.open, Ignored: h.carried, Latest: latest, Reload: true}
	if len(h.time) > 0 && s.CloseMissing {
		storage.Current.Latest = lastSnapshot{latest, h.time[0]}
	}
	return storage, err
}

// lastSnapshot is a Merge of only the rows at the batch's latest time.
type lastSnapshot struct {
	Merge
	time dialect.Column
}

func (s lastSnapshot) Classify(l Load) (Classification, error) {
	at := l.SQL.Order(l.SQL.Ref("s", s.time), s.time)
	timed := layer("SELECT * FROM "+l.Batch+" AS s", "MAX("+at+") OVER () AS _inc_last")
	l.Batch = dialect.Subquery("SELECT * FROM " + dialect.Subquery(timed) + " AS s WHERE " + at + " = s._inc_last")
	return s.Merge.Classify(l)
}

// Classify implements [Strategy].
func (s SCD2) Classify(l Load) (Classification, error) {
	h, err := s.resolve(l)
	if err != nil {
		return Classification{}, err
	}
	timeline, table := l.Stash("timeline", h.timeline())
	c := Classification{
		Steps:    append(h.gatherEvents(), timeline),
		Verdicts: h.rules().explain(l.SQL, table, "the key has different rows at the same time; make Time finer, or remove the duplicates"),
		Deletes:  "s._inc_gone = 1",
		Tally:    []string{toStart, h.toAmend(), toCollapse, toRemember, toRefill, isClosed, h.misfit()},
	}
	return c, nil
}

// Write implements [Strategy].
func (s SCD2) Write(l Load, summary Summary) (Writes, error) {
	h, err := s.resolve(l)
	if err != nil {
		return Writes{}, err
	}
	q, timeline := l.SQL, l.SQL.Table(l.work("timeline"))
	joins := func(time dialect.Column) dialect.Filter {
		return l.Scope.And(func(alias string) string {
			return dialect.And(q.Match(alias, "s", h.key, s.NullSafe), h.at(q.Ref(alias, time))+" = s._inc_at")
		})
	}
	end := []dialect.Assignment{{Column: h.until, Value: "s._inc_next"}}
	if !s.OpenEnd.IsZero() {
		end[0].Value = "COALESCE(s._inc_next, " + h.openEnd + ")"
	}
	for _, c := range h.current {
		current := "(s._inc_next IS NULL)"
		if q.Type(c).Class != dialect.Bool { // an adopted table may flag with a number
			current = sqlb.Bit(current)
		}
		end = append(end, dialect.Assignment{Column: c, Value: current})
	}
	from, on := timeline, joins(h.from)
	if h.probes() && l.Target.Address != "" {
		starts := func(t string) string { return h.at(q.Ref(t, h.from)) + " = s._inc_at" }
		from = dialect.Subquery("SELECT s.*, t._inc_address\nFROM " + timeline + " AS s\n" + h.probe(l.Target, "t", starts))
		on = func(t string) string { return t + "." + l.Target.Address + " = s._inc_address" }
	}
	w := Writes{Steps: Steps("write", q.Merge(dialect.Merge{
		Into: l.Target, From: from, On: on,
		Delete: summary.needed(toCollapse),
		Update: summary.needed(h.toAmend()), Set: slices.Concat(end, q.Assign(l.Unfilled)),
		Insert: summary.needed(toStart), Values: slices.Concat(q.Assign(l.Stored), []dialect.Assignment{{Column: h.from, Value: "s._inc_time"}}, end),
	})...)}
	if side, ok := l.Sides[observations]; ok {
		remembered := l.ScopeColumns.With(slices.Concat(h.key, h.carried, dialect.Columns{h.moment(), {Name: "_inc_gone"}})...)
		m := dialect.Merge{Into: side, From: timeline, On: joins(h.moment()), Insert: summary.needed(toRemember), Values: q.Assign(remembered)}
		if unfilled := l.Unfilled.Without(h.compared); len(unfilled) > 0 {
			// A late row may yet make a version of an observation.
			m.Update, m.Set = summary.needed(toRefill), q.Assign(unfilled)
		}
		w.Steps = append(w.Steps, Steps(observations, q.Merge(m)...)...)
	}
	if side, ok := l.Sides[snapshots]; ok {
		w.Steps = append(w.Steps, Step{Name: snapshots, SQL: h.rememberSnapshots(side.Table, timeline)})
	}

	count := func(condition string) string {
		if !summary.Any(condition) {
			return ""
		}
		return fmt.Sprintf("SELECT COUNT(*) FROM %s AS s WHERE %s", timeline, condition)
	}
	w.Removed, w.Closed = count(toCollapse), count(isClosed)
	if summary.Any(h.misfit()) {
		w.Guards = []Guard{{
			Key: h.key, Query: fmt.Sprintf("SELECT %s FROM %s AS s WHERE %s", q.List("s", h.key), timeline, h.misfit()),
			Message: "a stored version starts or ends in the future; set SCD2.OpenEnd if it is an open end, " +
				"or Model.Location if its time is local",
		}}
	}
	return w, nil
}
