package strategy

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
)

// The values of colOrigin, which say where an event comes from. Among the valid
// events of a key at one time, the least wins.
const (
	fromVersion     = 1 // a stored version starts
	fromObservation = 2 // a remembered observation
	fromBatch       = 3 // a row of the batch
	fromEnd         = 4 // a stored version ends
	fromSnapshot    = 5 // a provisional end, at a snapshot that may lack the key
)

// eventTable fills SCD2's work table of events. An event is a key's state at a
// time: the batch's columns, colTime, colUntil, colGone, colOrigin and colFault.
type eventTable struct{ history }

// eventValues has an expression for each column of an event. A column that has
// none is NULL.
type eventValues struct {
	columns                          []dialect.Assignment
	time, until, gone, origin, fault string
}

func (e eventTable) table() dialect.Table { return e.work("events") }

// assignments pairs the work columns of an event with their values.
func (e eventTable) assignments(v eventValues) []dialect.Assignment {
	integer := e.goneColumn()
	return []dialect.Assignment{
		{Column: e.timeColumn(), Value: v.time},
		{Column: e.from.Named(colUntil.String()), Value: v.until},
		{Column: e.goneColumn(), Value: v.gone},
		{Column: integer.Named(colOrigin.String()), Value: v.origin},
		{Column: integer.Named(colFault.String()), Value: v.fault},
	}
}

// steps returns the steps that create and fill the table.
func (e eventTable) steps() []Step {
	columns := slices.Clone(e.Columns)
	for _, a := range e.assignments(eventValues{}) {
		columns = append(columns, a.Column)
	}
	steps := []Step{{Name: "events", SQL: e.SQL.CreateWork(e.table(), columns), Creates: e.table()}, e.addBatch()}
	if !e.Fresh {
		steps = append(steps, e.addVersions())
	}
	if e.remembers(observations) {
		steps = append(steps, e.addObservations())
	}
	if e.hasSnapshots() {
		steps = append(steps, e.addSnapshotEnds()...)
	}
	return steps
}

// remembers reports whether there is a side table to read. A reconciliation creates none.
func (e eventTable) remembers(role string) bool {
	_, exists := e.Sides[role]
	return exists && !e.Fresh && len(e.time) > 0
}

// insert returns the step that adds an event for each row of a query. The query's
// items are taken from v, and with has the CTEs that it reads.
func (e eventTable) insert(name string, with *sqlb.With, v eventValues, query sqlb.Select) Step {
	var columns dialect.Columns
	for _, a := range slices.Concat(v.columns, e.assignments(v)) {
		if a.Value != "" {
			columns, query.Items = append(columns, a.Column), append(query.Items, a.Value)
		}
	}
	return Step{Name: name, SQL: sqlb.Insert(e.SQL, e.table(), columns, with.Query(query))}
}

// copyFrom returns the assignment of each column from the same column of an alias.
func copyFrom(q dialect.SQL, alias string, columns dialect.Columns) []dialect.Assignment {
	copied := make([]dialect.Assignment, len(columns))
	for i, c := range columns {
		copied[i] = dialect.Assignment{Column: c, Value: q.Ref(alias, c)}
	}
	return copied
}

// batchTime returns the time of a row s of the batch.
func (e eventTable) batchTime() string {
	if len(e.time) == 0 {
		return e.clock
	}
	return e.SQL.Ref("s", e.time[0])
}

// addBatch adds an event for each row of the batch.
func (e eventTable) addBatch() Step {
	gone := "0"
	if e.deletes != "" {
		gone = sqlb.Bit(e.deletes)
	}
	values := eventValues{columns: e.SQL.Assign(e.Columns), time: e.batchTime(), gone: gone, origin: strconv.Itoa(fromBatch), fault: e.rules().fault()}
	return e.insert("events", sqlb.NewWith(e.SQL), values, sqlb.Select{From: e.Batch + " AS s"})
}

// touched returns a query, as yet with no items, that joins a table to s: the
// batch's keys, each with its earliest time in colSince. Under CloseMissing every
// key is touched, so s is one row.
func (e eventTable) touched(with *sqlb.With, table dialect.Target, alias string) sqlb.Select {
	q := e.SQL
	since := sqlb.Select{Items: []string{colSince.As("MIN(" + e.at(e.batchTime()) + ")")}, From: e.Batch + " AS s"}
	joined := q.Table(table.Table) + " AS " + alias
	join := "CROSS JOIN " + joined
	switch {
	case !e.config.CloseMissing:
		since.GroupBy = q.Refs("s", e.key)
		since.Items = slices.Concat(since.GroupBy, since.Items)
		if join = "JOIN " + joined + " ON " + q.Match(alias, "s", e.key, e.config.NullSafe); e.probes() {
			join = e.probe(table, alias, nil)
		}
	case len(e.time) == 0: // even an empty batch is a snapshot
		since = sqlb.Select{Items: []string{colSince.As(e.at(e.clock))}}
	default:
		since.Having = []string{"COUNT(*) > 0"}
	}
	return sqlb.Select{From: with.Add("touched", since) + " AS s", Joins: []string{join}}
}

// addVersions adds an event for the start of each stored version t that the batch
// may change, and one for its end.
func (e eventTable) addVersions() Step {
	q, with := e.SQL, sqlb.NewWith(e.SQL)
	from, until, current := q.Ref("t", e.from), q.Ref("t", e.until), e.isCurrent("t")
	var query sqlb.Select
	if e.config.CloseByClock {
		query = e.everyVersion(with)
	} else {
		query = e.touched(with, e.Target, "t")
	}
	query.Comment = "The start and the end of each stored version that the batch may change."

	// The join to the origins makes several events of each version.
	origins := sqlb.Select{Items: []string{fmt.Sprint(fromVersion, " AS origin")}}
	addOrigin := func(origin int) {
		origins.UnionAll = append(origins.UnionAll, sqlb.Select{Items: []string{strconv.Itoa(origin)}})
	}
	addOrigin(fromEnd)
	time := fmt.Sprintf("CASE o.origin WHEN %d THEN %s WHEN %d THEN %s", fromVersion, from, fromEnd, until)
	if e.config.CloseByClock || e.config.CloseMissing && len(e.time) == 0 {
		addOrigin(fromSnapshot)
		time += " ELSE " + e.clock
	}
	query.Joins = append(query.Joins, "CROSS JOIN "+origins.Relation(q)+" AS o")

	query.Where = []string{e.Scope.And(e.Near).On("t")}
	if e.probes() {
		query.Where = append(query.Where, workcol.Found.Of("t")+" = 1")
	}
	query.Where = append(query.Where,
		dialect.Or(current, e.at(until)+" >= "+colSince.Ref()),
		dialect.Or(fmt.Sprint("o.origin <> ", fromEnd), sqlb.Not(current)))
	if e.config.CloseByClock {
		query.Where = append(query.Where, dialect.Or(fmt.Sprint("o.origin <> ", fromSnapshot), colSeen.Ref()+" IS NULL"))
	}
	return e.insert("versions", with, eventValues{
		columns: copyFrom(q, "t", e.Stored), time: time + " END", origin: "o.origin", fault: "0",
		until: sqlb.OnlyIf(dialect.And(fmt.Sprint("o.origin = ", fromVersion), sqlb.Not(current)), until),
		gone:  sqlb.Bit(fmt.Sprint("o.origin <> ", fromVersion)),
	}, query)
}

// addObservations adds an event for each remembered observation o. Its compared
// columns are those of the version t that was valid at its time.
func (e eventTable) addObservations() Step {
	q, with := e.SQL, sqlb.NewWith(e.SQL)
	time := q.Ref("o", e.timeColumn())
	covers := func(t string) string {
		return dialect.And(e.at(q.Ref(t, e.from))+" <= "+e.at(time), dialect.Or(e.isCurrent(t), e.at(q.Ref(t, e.until))+" > "+e.at(time)))
	}
	version := "LEFT JOIN " + q.Table(e.Target.Table) + " AS t ON " + dialect.And(q.Match("t", "o", e.key, e.config.NullSafe), e.Scope.On("t"), covers("t"))
	if e.probes() {
		version = e.probe(e.Target, "t", covers)
	}
	query := e.touched(with, e.Sides[observations], "o").Commented("Earlier rows that started no version, and may start one after a late row.")
	query.Joins = append(query.Joins, version)
	query.Where = []string{
		e.Scope.On("o"),
		e.at(time) + " >= " + colSince.Ref(),
		// History that was deleted from the target by hand stays deleted.
		dialect.Or(colGone.Of("o")+" = 1", q.Ref("t", e.from)+" IS NOT NULL"),
	}
	kept := e.carried
	if have := e.Sides[observations].Columns; len(have) > 0 { // in a reconciliation, it may lack some
		kept = kept.Without(kept.Without(have))
	}
	return e.insert(observations, with, eventValues{
		columns: slices.Concat(copyFrom(q, "o", slices.Concat(e.key, kept)), copyFrom(q, "t", e.compared)),
		time:    time, gone: q.Ref("o", e.goneColumn()), origin: strconv.Itoa(fromObservation), fault: "0",
	}, query)
}

// addSnapshotEnds gives each live event a provisional end at the next snapshot. If
// the key is observed in that snapshot, the observation wins over the end.
func (e eventTable) addSnapshotEnds() []Step {
	q, with := e.SQL, sqlb.NewWith(e.SQL)
	findTimes, times := e.Stash("times", e.nextSnapshots())
	next := with.Add("next_snapshots", sqlb.Select{Distinct: true, Items: []string{colAt.Ref(), colNextSnapshot.Ref()}, From: times + " AS s"})
	// The ends are stashed first, because MySQL cannot insert into a temporary table that it reads.
	findEnds, ends := e.Stash("ends", with.Query(sqlb.Select{
		Items: []string{q.List("s", e.key), colNextSnapshot.Of("n")},
		From:  q.Table(e.table()) + " AS s",
		Joins: []string{"JOIN " + next + " AS n ON " + colAt.Of("n") + " = " + e.at(colTime.Ref())},
		Where: []string{colGone.Is(0), colFault.Is(0), colNextSnapshot.Of("n") + " IS NOT NULL"},
	}))
	values := eventValues{columns: q.Assign(e.key), time: colNextSnapshot.Ref(), gone: "1", origin: strconv.Itoa(fromSnapshot), fault: "0"}
	return []Step{findTimes, findEnds, e.insert("ends", sqlb.NewWith(q), values, sqlb.Select{From: ends + " AS s"})}
}

// nextSnapshots returns the query that gives colNextSnapshot for each event's time.
func (e eventTable) nextSnapshots() string {
	q, with := e.SQL, sqlb.NewWith(e.SQL)
	all := sqlb.Select{
		Comment: "The time of every event and snapshot.",
		Items:   []string{colTime.Ref(), colSnapshot.As(sqlb.Bit(colOrigin.Is(fromBatch)))},
		From:    q.Table(e.table()) + " AS s",
		Where:   []string{colFault.Is(0)},
	}
	if e.remembers(snapshots) {
		stored := e.touched(with, e.Sides[snapshots], "o")
		stored.Items = []string{colTime.Of("o"), "1"}
		stored.Where = []string{e.Scope.On("o"), e.at(colTime.Of("o")) + " >= " + colSince.Ref()}
		all.UnionAll = []sqlb.Select{stored}
	}
	at := e.at(colTime.Ref())
	distinct := with.Add("distinct_times", sqlb.Select{
		Items:   []string{colAt.As(at), colTime.As("MIN(" + colTime.Ref() + ")"), colSnapshot.As("MAX(" + colSnapshot.Ref() + ")")},
		From:    with.Add("all_times", all) + " AS s",
		GroupBy: []string{at},
	})
	periods := with.Add("periods", sqlb.Extend(distinct,
		colPeriod.As(sqlb.Over("SUM("+colSnapshot.Ref()+")", nil, colAt.Ref()+" ROWS UNBOUNDED PRECEDING")),
		colPeriodEnd.As(sqlb.Over("LEAD("+sqlb.OnlyIf(colSnapshot.Is(1), colTime.Ref())+")", nil, colAt.Ref())),
	).Commented("A period runs from one snapshot to the next."))
	return with.Query(sqlb.Extend(periods, colNextSnapshot.As(sqlb.Over("MAX("+colPeriodEnd.Ref()+")", []string{colPeriod.Ref()}))))
}
