package conformance

import (
	"slices"
	"strings"

	"github.com/incremental/incremental/internal/commit"
)

const (
	stateTable   = "_incremental_state"
	historyTable = "_incremental_runs"
)

// sideTables lists the library's tables beside a target, but for its bookkeeping.
// A table that a run left behind is among them.
func sideTables(e *env) []string {
	return slices.DeleteFunc(e.tables("_incremental"), func(name string) bool {
		return name == stateTable || name == historyTable || name == commit.LeaseTable
	})
}

// tableContents returns the rows of the target "t" and its side tables, and any lease.
func tableContents(e *env) map[string][]string {
	e.Helper()
	tables := append(sideTables(e), "t")
	if usesLeases(e) {
		tables = append(tables, commit.LeaseTable)
	}
	all := map[string][]string{}
	for _, table := range tables {
		rows := []string{}
		for _, r := range e.texts("SELECT * FROM " + e.q.Table(e.table(table))) {
			rows = append(rows, strings.Join(r, " "))
		}
		slices.Sort(rows)
		all[table] = rows
	}
	return all
}

// usesLeases reports whether runs take a lease, for want of a lock.
func usesLeases(e *env) bool { return len(e.q.Lock(e.table("t"))) == 0 }

// checkpoint copies the target "t", its side tables and its state, and returns a
// function that puts their rows back.
func checkpoint(e *env) (restore func()) {
	var statements []string
	for _, name := range append(sideTables(e), "t", stateTable) {
		table, saved := e.q.Table(e.table(name)), e.q.Table(e.table("saved_"+name))
		e.execRaw("CREATE TABLE " + saved + " AS SELECT * FROM " + table)
		statements = append(statements, e.q.Delete(e.table(name), nil), "INSERT INTO "+table+" SELECT * FROM "+saved)
	}
	return func() {
		for _, statement := range statements {
			e.execRaw(statement)
		}
	}
}

// dropLoaded drops the target "t" and every table of the library's.
func dropLoaded(e *env) {
	for _, name := range append(e.tables("_incremental"), "t") {
		e.execRaw("DROP TABLE " + e.q.Table(e.table(name)))
	}
}
