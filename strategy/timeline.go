package strategy

import (
	"fmt"
	"slices"
	"time"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/watermark"
)

// SCD2 works by replaying history. For each key in the batch it gathers every
// event from the batch's earliest time on, picks one for each time, and reads
// the versions off that timeline. The writes are the difference between those
// and the stored versions.

// Where an event comes from, in _inc_origin. At one time, the least wins.
const (
	fromVersion     = 1 // a stored version starts
	fromObservation = 2 // a remembered observation
	fromBatch       = 3
	fromEnd         = 4 // a stored version ends
	fromSnapshot    = 5 // a snapshot that may lack the key
)

// Conditions on the rows of the timeline. _inc_edge is 1 where the key's state
// changes, and _inc_stored where a stored version starts.
const (
	isStart    = "s._inc_edge = 1 AND s._inc_gone = 0"
	toStart    = isStart + " AND s._inc_stored = 0"
	toCollapse = "s._inc_wins = 1 AND s._inc_stored = 1 AND s._inc_edge = 0"
	toRemember = "s._inc_wins = 1 AND s._inc_origin <= 3 AND s._inc_known = 0 AND NOT (" + isStart + ")"
	toRefill   = "s._inc_wins = 1 AND s._inc_origin = 3 AND s._inc_known = 1"
	isClosed   = isStart + " AND s._inc_stored = 1 AND s._inc_was_until IS NULL AND s._inc_next_deletes = 0"
)

// toAmend is true where a stored version gets another end, or its new columns.
func (h history) toAmend() string {
	return dialect.And(isStart, "s._inc_stored = 1",
		dialect.Or(h.SQL.Differ(h.at("s._inc_next"), h.at("s._inc_was_until")), fmt.Sprint("s._inc_origin = ", fromBatch)))
}

// misfit is true of stored times that no run could have written: after the
// clock if the clock serves, and else an open end that was not declared.
func (h history) misfit() string {
	limit := h.at(h.clock)
	if h.clock == "" {
		var err error
		if limit, err = h.SQL.Literal(watermark.Date(9000, time.January, 1), h.from); err != nil || h.SQL.Type(h.from).Class == dialect.Any {
			return "FALSE"
		}
	}
	return fmt.Sprintf("s._inc_origin IN (%d, %d) AND s._inc_at > %s", fromVersion, fromEnd, limit)
}

func (h history) rules() rules { return h.keyRules(h.key, h.config.NullSafe, h.time, "time") }

// event describes rows for the table of events. Columns that it does not list are NULL.
type event struct {
	columns []dialect.Assignment
	time    string
	until   string
	gone    string
	origin  string
	fault   string
	from    string // the FROM clause, and what follows it
}

func (h history) eventColumns() dialect.Columns {
	integer := h.SQL.Column("", dialect.Type{Class: dialect.Integer})
	return dialect.Columns{
		h.moment(), h.from.Named("_inc_until"), integer.Named("_inc_gone"), integer.Named("_inc_origin"), integer.Named("_inc_fault"),
	}
}

func (h history) add(name string, e event) Step {
	var columns, values []string
	for _, a := range e.columns {
		columns, values = append(columns, h.SQL.Ref("", a.Column)), append(values, a.Value)
	}
	for i, value := range []string{e.time, e.until, e.gone, e.origin, e.fault} {
		if value != "" {
			columns, values = append(columns, h.SQL.Ref("", h.eventColumns()[i])), append(values, value)
		}
	}
	return Step{Name: name, SQL: fmt.Sprintf("INSERT INTO %s (%s)\nSELECT %s\nFROM %s",
		h.SQL.Table(h.work("events")), commas(columns...), commas(values...), e.from)}
}

func (h history) take(alias string, columns dialect.Columns) []dialect.Assignment {
	taken := make([]dialect.Assignment, len(columns))
	for i, c := range columns {
		taken[i] = dialect.Assignment{Column: c, Value: h.SQL.Ref(alias, c)}
	}
	return taken
}

// batchTime is the time of a row s of the batch.
func (h history) batchTime() string {
	if len(h.time) == 0 {
		return h.clock
	}
	return h.SQL.Ref("s", h.time[0])
}

// gatherEvents returns the steps that fill the table of events.
func (h history) gatherEvents() []Step {
	q, events := h.SQL, h.work("events")
	gone := "0"
	if h.deletes != "" {
		gone = sqlb.Bit(h.deletes)
	}
	steps := []Step{
		{Name: "events", SQL: q.CreateWork(events, slices.Concat(h.Columns, h.eventColumns())), Creates: events},
		h.add("events", event{
			columns: q.Assign(h.Columns), time: h.batchTime(), gone: gone,
			origin: fmt.Sprint(fromBatch), fault: h.rules().fault(), from: h.Batch + " AS s",
		}),
	}
	if !h.Fresh {
		steps = append(steps, h.add("versions", h.versions()))
	}
	if !h.Fresh && len(h.time) > 0 {
		steps = append(steps, h.add(observations, h.observations()))
	}
	if h.config.CloseMissing && len(h.time) > 0 {
		steps = append(steps, h.snapshotEnds()...)
	}
	return steps
}

// probes reports whether to search an index for each key of the batch. Left to
// itself, a planner that has no figures for the batch scans the whole table.
func (h history) probes() bool {
	return h.Probe && h.Target.Indexed && h.SQL.Traits.Lateral && !h.Fresh && !h.config.CloseMissing
}

// probe returns the join of a table, by an alias, to the key of s. The filter may
// refer to the tables joined before.
func (h history) probe(table dialect.Target, alias string, where dialect.Filter) string {
	return h.SQL.Lookup(dialect.Lookup{In: table, Alias: alias, Key: h.key, NullSafe: h.config.NullSafe, Where: h.Scope.And(where), Probe: true})
}

// touched joins a table, by an alias, to the batch's keys and earliest times,
// s._inc_since. Under CloseMissing every key is touched.
func (h history) touched(table dialect.Target, alias string) string {
	q := h.SQL
	since := "MIN(" + h.at(h.batchTime()) + ") AS _inc_since"
	join := fmt.Sprintf("%s AS %s", q.Table(table.Table), alias)
	keys := fmt.Sprintf("(SELECT %[1]s, %[2]s FROM %[3]s AS s GROUP BY %[1]s) AS s\n", q.List("s", h.key), since, h.Batch)
	switch {
	case h.probes():
		return keys + h.probe(table, alias, nil)
	case !h.config.CloseMissing:
		return keys + "JOIN " + join + " ON " + q.Match(alias, "s", h.key, h.config.NullSafe)
	case len(h.time) == 0:
		return fmt.Sprintf("(SELECT %s AS _inc_since) AS s\nCROSS JOIN %s", h.at(h.clock), join)
	default:
		return fmt.Sprintf("(SELECT %s FROM %s AS s HAVING COUNT(*) > 0) AS s\nCROSS JOIN %s", since, h.Batch, join)
	}
}

// versions gives an event for the start of each stored version that the batch
// may change, and one for its end.
func (h history) versions() event {
	q := h.SQL
	from, until, open := q.Ref("t", h.from), q.Ref("t", h.until), h.open("t")
	origins := fmt.Sprintf("SELECT %d AS origin UNION ALL SELECT %d", fromVersion, fromEnd)
	time := fmt.Sprintf("CASE o.origin WHEN %d THEN %s WHEN %d THEN %s", fromVersion, from, fromEnd, until)
	if h.config.CloseMissing && len(h.time) == 0 {
		origins += fmt.Sprint(" UNION ALL SELECT ", fromSnapshot)
		time += " ELSE " + h.clock
	}
	var found string
	if h.probes() {
		found = "t._inc_found = 1"
	}
	return event{
		columns: h.take("t", h.Stored), time: time + " END", origin: "o.origin", fault: "0",
		until: fmt.Sprintf("CASE WHEN o.origin = %d AND NOT (%s) THEN %s END", fromVersion, open, until),
		gone:  sqlb.Bit(fmt.Sprint("o.origin <> ", fromVersion)),
		from: h.touched(h.Target, "t") + "\nCROSS JOIN (" + origins + ") AS o" + dialect.Where(
			h.Scope.And(h.Near).On("t"), found,
			dialect.Or(open, h.at(until)+" >= s._inc_since"),
			dialect.Or(fmt.Sprint("o.origin <> ", fromEnd), "NOT ("+open+")")),
	}
}

// observations gives the remembered events. Their compared columns are those
// of the version that they fell in.
func (h history) observations() event {
	q := h.SQL
	time := q.Ref("o", h.moment())
	covers := func(t string) string {
		return dialect.And(h.at(q.Ref(t, h.from))+" <= "+h.at(time), dialect.Or(h.open(t), h.at(q.Ref(t, h.until))+" > "+h.at(time)))
	}
	version := fmt.Sprintf("LEFT JOIN %s AS t ON %s", q.Table(h.Target.Table),
		dialect.And(q.Match("t", "o", h.key, h.config.NullSafe), h.Scope.On("t"), covers("t")))
	if h.probes() {
		version = h.probe(h.Target, "t", covers)
	}
	return event{
		columns: slices.Concat(h.take("o", slices.Concat(h.key, h.carried)), h.take("t", h.compared)),
		time:    time, gone: q.Ref("o", dialect.Column{Name: "_inc_gone"}), origin: fmt.Sprint(fromObservation), fault: "0",
		from: h.touched(h.Sides[observations], "o") + "\n" + version + dialect.Where(
			h.Scope.On("o"), h.at(time)+" >= s._inc_since",
			// History that was deleted from the target by hand stays deleted.
			dialect.Or("o._inc_gone = 1", q.Ref("t", h.from)+" IS NOT NULL")),
	}
}

// snapshotEnds returns the steps that give each live event a provisional end at
// the next snapshot. It gives way if the key is observed there.
func (h history) snapshotEnds() []Step {
	q, events := h.SQL, h.SQL.Table(h.work("events"))
	all := fmt.Sprintf("SELECT s._inc_time, %s AS _inc_snapshot FROM %s AS s WHERE s._inc_fault = 0",
		sqlb.Bit(fmt.Sprint("s._inc_origin = ", fromBatch)), events)
	if !h.Fresh {
		all += "\nUNION ALL\nSELECT o._inc_time, 1 FROM " + h.touched(h.Sides[snapshots], "o") +
			dialect.Where(h.Scope.On("o"), h.at("o._inc_time")+" >= s._inc_since")
	}
	distinct := fmt.Sprintf("SELECT %[1]s AS _inc_at, MIN(s._inc_time) AS _inc_time, MAX(s._inc_snapshot) AS _inc_snapshot\nFROM %[2]s AS s\nGROUP BY %[1]s",
		h.at("s._inc_time"), dialect.Subquery(all))
	inOrder := over(nil, "s._inc_at")
	eras := layer(distinct,
		"SUM(s._inc_snapshot) OVER (ORDER BY s._inc_at ROWS UNBOUNDED PRECEDING) AS _inc_era",
		"LEAD(CASE WHEN s._inc_snapshot = 1 THEN s._inc_time END) "+inOrder+" AS _inc_ends")
	times, timesTable := h.Stash("times", layer(eras, "MAX(s._inc_ends) OVER (PARTITION BY s._inc_era) AS _inc_next"))
	ends, endsTable := h.Stash("ends", fmt.Sprintf(
		"SELECT %s, n._inc_next\nFROM %s AS s\nJOIN (SELECT DISTINCT _inc_at, _inc_next FROM %s) AS n ON n._inc_at = %s\nWHERE s._inc_gone = 0 AND s._inc_fault = 0 AND n._inc_next IS NOT NULL",
		q.List("s", h.key), events, timesTable, h.at("s._inc_time")))
	return []Step{times, ends, h.add("ends", event{
		columns: q.Assign(h.key), time: "s._inc_next", gone: "1", origin: fmt.Sprint(fromSnapshot), fault: "0", from: endsTable + " AS s",
	})}
}

func (h history) rememberSnapshots(side dialect.Table, timeline string) string {
	q := h.SQL
	scope := q.Refs("s", h.ScopeColumns)
	return q.Insert(side, h.ScopeColumns.With(h.moment()), dialect.Subquery(fmt.Sprintf(
		"SELECT %s\nFROM %s AS s\nLEFT JOIN (SELECT DISTINCT %s AS _inc_at FROM %s AS o%s) AS o ON o._inc_at = s._inc_at\n"+
			"WHERE s._inc_origin = %d AND s._inc_fault = 0 AND o._inc_at IS NULL\nGROUP BY %s",
		commas(append(scope, "MIN(s._inc_time) AS _inc_time")...), timeline, h.at("o._inc_time"), q.Table(side), dialect.Where(h.Scope.On("o")),
		fromBatch, commas(append(scope, "s._inc_at")...))))
}

// timeline returns the query that picks the winning event at each time, finds
// where each key's state changes, and gives the batch's rows their verdicts.
// Each window function is a column of its own, because MariaDB miscomputes one
// that is nested in a condition.
func (h history) timeline() string {
	const gone = "s._inc_gone = 1"
	key := h.SQL.Keys("s", h.key)
	with := func(more ...string) []string { return slices.Concat(key, more) }
	moment, rivals := over(with("s._inc_at")), with("s._inc_at", "s._inc_observed")
	origin := func(o int) string { return fmt.Sprint("s._inc_origin = ", o) }
	state := func(columns dialect.Columns) []string {
		return append([]string{"s._inc_gone"}, h.exact(columns, gone)...)
	}

	query := layer("SELECT * FROM "+h.SQL.Table(h.work("events")),
		h.at("s._inc_time")+" AS _inc_at",
		sqlb.Bit(fmt.Sprintf("s._inc_origin <= %d AND s._inc_fault = 0", fromBatch))+" AS _inc_observed")
	query = layer(query,
		"DENSE_RANK() "+over(key, state(h.compared)...)+" AS _inc_state",
		"DENSE_RANK() "+over(rivals, state(h.compared.Without(h.Unfilled))...)+" AS _inc_variant")
	query = layer(query,
		"MAX(s._inc_variant) "+over(rivals)+" AS _inc_variants",
		"MAX("+sqlb.Bit(origin(fromVersion))+") "+moment+" AS _inc_stored",
		"MAX("+sqlb.Bit(origin(fromObservation))+") "+moment+" AS _inc_known",
		"MAX(s._inc_until) "+moment+" AS _inc_was_until")
	query = layer(query, sqlb.Bit(origin(fromBatch)+" AND (s._inc_fault > 0 OR s._inc_variants > 1)")+" AS _inc_rejected")

	// A rejected row wins over nothing but a provisional end: its key is not missing.
	precedence := []string{fmt.Sprintf("CASE WHEN %s THEN 3 WHEN s._inc_rejected = 1 THEN 2 WHEN %s THEN 1 ELSE 0 END", origin(fromSnapshot), origin(fromEnd))}
	for _, c := range h.Unfilled {
		precedence = append(precedence, sqlb.Bit("s._inc_gone = 0 AND "+h.SQL.Ref("s", c)+" IS NULL"))
	}
	precedence = slices.Concat(precedence, []string{"s._inc_origin"}, h.exact(h.carried, ""))
	query = layer(query, "ROW_NUMBER() "+over(with("s._inc_at"), precedence...)+" AS _inc_place")
	query = layer(query, sqlb.Bit("s._inc_rejected = 0 AND s._inc_place = 1")+" AS _inc_wins")

	before := []string{"LAG(s._inc_state) " + over(with("s._inc_wins"), "s._inc_at") + " AS _inc_before"}
	changes := "COALESCE(s._inc_before <> s._inc_state, s._inc_gone = 0)"
	switch stored := over(with("s._inc_wins", "s._inc_stored"), "s._inc_at"); {
	case h.config.ByTime:
		changes = dialect.Or("s._inc_gone = 0", changes)
	case !h.Fresh:
		// A version that follows an equal one differs in what is no longer compared, and stays.
		before = append(before, "LAG(s._inc_state) "+stored+" AS _inc_last", "LAG(s._inc_was_until) "+stored+" AS _inc_last_until")
		changes = dialect.Or(changes, "s._inc_stored = 1 AND s._inc_last = s._inc_state AND "+h.at("s._inc_last_until")+" = s._inc_at")
	}
	query = layer(query, before...)
	query = layer(query, sqlb.Bit("s._inc_wins = 1 AND "+changes)+" AS _inc_edge")

	edges := over(with("s._inc_edge"), "s._inc_at")
	return layer(query,
		"LEAD(s._inc_time) "+edges+" AS _inc_next",
		"LEAD("+sqlb.Bit(origin(fromBatch)+" AND "+gone)+") "+edges+" AS _inc_next_deletes",
		fmt.Sprintf(`CASE
    WHEN s._inc_origin <> %d THEN NULL
    WHEN s._inc_rejected = 1 THEN %s
    WHEN s._inc_wins = 0 AND s._inc_stored + s._inc_known = 0 THEN %s
    WHEN s._inc_edge = 0 THEN %s
    WHEN s._inc_gone = 1 THEN %s
    WHEN s._inc_stored = 1 THEN %s
    ELSE %s
  END AS %s`, fromBatch, name(revision.Rejected), name(revision.Superseded), name(revision.Unchanged),
			name(revision.Deleted), name(revision.Updated), name(revision.Inserted), VerdictColumn))
}
