package strategy

import (
	"fmt"
	"slices"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/side"
	"github.com/incremental/incremental/internal/sqlb"
	"github.com/incremental/incremental/internal/workcol"
	"github.com/incremental/incremental/revision"
)

// This file has what an [assembler] adds to the queries of a [classifier].

// note adds to the classifier's query the columns that the assembler needs. It returns the joins
// that they need.
func (a assembler) note(add func(workcol.Name, string)) (joins []string) {
	q, held := a.SQL, a.SQL.Refs("t", a.order)
	for i, c := range a.order {
		own := q.Ref("s", c)
		for _, column := range a.partial.columns {
			add(given(column).Nth(i), sqlb.OnlyIf(dialect.And(isNotDelete, a.gives(column)), own))
		}
		switch {
		case a.Fresh:
			held[i] = sqlb.OnlyIf(dialect.False, own)
		case a.soft() && a.keepsTombstones():
			held[i] = sqlb.If(dialect.And(workcol.Found.Of("g")+" = 1", sqlb.Not(classifier(a).live())), q.Ref("g", a.kept()[i]), held[i])
		}
		add(colOffered.Nth(i), sqlb.OnlyIf(isNotDelete, own))
		add(colHeld.Nth(i), held[i])
	}
	add(colTurn, "1")
	if a.Fresh {
		add(colLive, "0")
		add(colAdopted, "0")
		return nil
	}

	live, describes := classifier(a).live(), a.equal(q.Refs("p", a.order), held)
	if a.truncates != "" {
		live = dialect.And(live, "NOT "+isTrue(a.below(q.Refs("t", a.order), q.Refs("x", a.order))))
	}
	add(colLive, sqlb.Bit(live))
	add(colNoted, sqlb.If(describes, "2", "COALESCE("+workcol.Found.Of("p")+", 0)"))
	adopted := isTrue(dialect.And(describes, colAdopted.Of("p")+" = 1"))
	add(colAdopted, sqlb.Bit(dialect.Or(adopted, dialect.And(workcol.Found.Of("t")+" = 1", held[0]+" IS NULL"))))
	for n, c := range a.partial.columns {
		noted, own := a.seriesOf("p", given(c)), a.partial.hasValue(c, q.Ref("t", c))
		if a.nullIsGiven(c) {
			own = dialect.Or(own, "NOT "+isTrue(describes))
		}
		for i := range a.order {
			add(colWasGiven.Nth(n).Nth(i), sqlb.If(dialect.And(describes, noted[0]+" IS NOT NULL"), noted[i], sqlb.OnlyIf(dialect.And(own, "NOT "+adopted), held[i])))
		}
	}
	return []string{a.lookUp(a.Sides[side.Parts], "p", a.Scope)}
}

// fold returns the query that gives all the ranked rows of a key the latest value that any of them
// has for each partial column. It adds the CTEs that the query reads to with.
func (a assembler) fold(with *sqlb.With, ranked string, carried []workcol.Name) (query sqlb.Select) {
	const windows = 25 // in one query; MySQL allows 127
	q := a.SQL
	// A rejected row stands alone, and so keeps its own values.
	kin := append(q.Keys("s", a.key), colFault.Ref(), sqlb.Bit(isTruncate), sqlb.If(Is(revision.Rejected), colTurn.Ref(), "0"))
	names := q.Refs("", a.Columns)
	for _, name := range append(slices.Clone(carried), colFault, colVerdict) {
		names = append(names, name.String())
	}
	parts := [][]string{a.bare(colOffered)} // each is a revision, and what comes with it
	for _, c := range a.partial.columns {
		parts = append(parts, append(a.bare(given(c)), q.Ref("", c)))
	}
	for n, some := range slices.Collect(slices.Chunk(parts, max(1, windows/len(a.order)))) {
		if n > 0 {
			ranked = with.Add(fmt.Sprint("folded_", n), query)
		}
		query = sqlb.Select{Comment: "Take each partial column from the newest row of the key that gives it.", From: ranked + " AS s"}
		for _, name := range names {
			item := "s." + name
			if i := slices.IndexFunc(some, func(part []string) bool { return slices.Contains(part, name) }); i >= 0 {
				item = sqlb.Over("FIRST_VALUE("+item+")", kin, sqlb.Bit("s."+some[i][0]+" IS NULL"), colTurn.Ref()) + " AS " + name
			}
			query.Items = append(query.Items, item)
		}
	}
	return query
}

// bare returns the names of a revision's work columns.
func (a assembler) bare(name workcol.Name) (names []string) {
	for i := range a.order {
		names = append(names, name.Nth(i).String())
	}
	return names
}
