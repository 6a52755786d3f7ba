package conformance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

func scopeTests() []test {
	return []test{
		{"NoStrategyTouchesAnotherScope", noStrategyTouchesAnotherScope},
		{"EachScopeHasItsOwnMarkAndTombstones", eachScopeHasItsOwnMarkAndTombstones},
		{"ARowOutsideTheScopeIsInvalid", aRowOutsideTheScopeIsInvalid},
		{"EachScopeHasItsOwnSpool", eachScopeHasItsOwnSpool},
	}
}

// forTenant confines a model to one tenant.
func forTenant(m incremental.Model, tenant string) incremental.Model {
	m.Scope = map[string]watermark.Value{"tenant": watermark.Text(tenant)}
	return m
}

// ofTenant returns a tenant's rows of a table, with some columns or with all.
func ofTenant(e *env, tenant, table string, names ...string) (rows []string) {
	if len(names) == 0 {
		names = slices.DeleteFunc(e.columns(table).Names(), func(name string) bool { return strings.EqualFold(name, "tenant") })
	}
	for _, r := range e.rows(table, append([]string{"tenant"}, names...)...) {
		if rest, ok := strings.CutPrefix(r, tenant+" "); ok {
			rows = append(rows, rest)
		}
	}
	return rows
}

func noStrategyTouchesAnotherScope(e *env) {
	eachStrategyCase(e, func(e *env, d strategyCase) {
		m := d.start(e)
		e.create("tenants", []string{"tenant text"}, row{"a"}, row{"b"})
		both := e.sql(`SELECT s.*, o."tenant" FROM {s} AS s CROSS JOIN {tenants} AS o`)
		of := func(tenant string) incremental.Model {
			m.Source = incremental.Query(both + e.sql(` WHERE o."tenant" = `) + e.q.String(tenant))
			return forTenant(m, tenant)
		}
		rowsOfB := func() (all [][]string) {
			for _, table := range append(sideTables(e), "t") {
				all = append(all, ofTenant(e, "b", table))
			}
			return all
		}
		want := slices.Sorted(slices.Values(d.want))
		first := e.load(of("b"))
		before := rowsOfB()
		equal(e, "the mode of a new scope", e.loads(of("a"), first.Counts).Mode, incremental.ModeInitial)

		d.advance(e)
		second := e.load(of("a"))
		equal(e, "the rows of the scope", ofTenant(e, "a", "t", "id", "n"), want)
		equal(e, "the other scope's rows after a run", rowsOfB(), before)
		e.load(of("a"), incremental.FullRefresh())
		equal(e, "the other scope's rows after a refresh", rowsOfB(), before)

		leaky := of("a")
		leaky.Source = incremental.Query(both)
		e.fails(leaky, incremental.ErrData, "outside Model.Scope")

		e.loads(of("b"), second.Counts)
		equal(e, "the other scope's rows after its own run", ofTenant(e, "b", "t", "id", "n"), want)
	})
}

type tenantRow struct {
	Tenant  string
	ID, Rev int
	Op      string
}

func tenantModel(e *env, tenant string, rows ...tenantRow) incremental.Model {
	return forTenant(incremental.Model{
		Target: e.table("t"), Source: incremental.Slice(rows), Omit: []string{"op"},
		Select:   watermark.HighWater{Column: "rev"},
		Strategy: strategy.Merge{Key: []string{"id"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op", Value: "D"}},
	}, tenant)
}

func eachScopeHasItsOwnMarkAndTombstones(e *env) {
	const other = `o'b\`
	a := e.load(tenantModel(e, "a", tenantRow{"a", 1, 90, "D"}, tenantRow{"a", 2, 80, ""}))
	e.load(tenantModel(e, other, tenantRow{other, 2, 4, ""}))
	b := e.loads(tenantModel(e, other, tenantRow{other, 1, 5, ""}), counts{Inserted: 1})
	equal(e, "the marks", fmt.Sprint(a.Mark, b.Mark), "90 5")

	e.loads(tenantModel(e, "a", tenantRow{"a", 1, 5, ""}), counts{Stale: 1}, incremental.Window(watermark.Int(0), watermark.Int(10)))
	e.want("t", "", "a 2 80", other+" 1 5", other+" 2 4")
}

func aRowOutsideTheScopeIsInvalid(e *env) {
	e.load(tenantModel(e, "b", tenantRow{"b", 1, 1, ""}))
	m := tenantModel(e, "a", tenantRow{"a", 1, 2, ""}, tenantRow{"b", 1, 99, "D"})
	m.Quarantine = e.table("q")
	report := e.loads(m, counts{Inserted: 1, Rejected: 1})
	equal(e, "the mark", report.Mark, watermark.Int(2))
	e.want("t", "", "a 1 2", "b 1 1")
	e.want("q", "tenant rev", "b 99")
}

func eachScopeHasItsOwnSpool(e *env) {
	paged := func(tenant string) (incremental.Model, *pagedAPI[tenantRow]) {
		m, api := tenantModel(e, tenant), &pagedAPI[tenantRow]{pages: [][]tenantRow{{{tenant, 1, 1, ""}}, {{tenant, 2, 2, ""}}}}
		m.Source = api.source()
		return m, api
	}
	a, api := paged("a")
	b, _ := paged("b")
	api.failAt(1)
	e.fails(a, errOutage, "")
	e.loads(b, counts{Inserted: 2})
	e.loads(a, counts{Inserted: 2})
	api.wantFetched(e, 0, 1, 1)
}
