package conformance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// specialText makes names and values from characters that are special to SQL, to a
// driver, to fmt or to a template.
type specialText struct{ *rand.Rand }

func (s specialText) pieces() []string {
	pieces := []string{
		`'`, `''`, `"`, "`", `\`, `\'`, `\\`, `?`, `$1`, `$$`, `:a`, `@p1`, `%s`, `%`, `_`, ` `, `;`, `--`, `/*`, `.`, `,`, `(`, `]`, `{{`,
		"select", "é", "Ж", "表", "א",
	}
	s.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	return pieces
}

// names returns n different names, which between them have every piece.
func (s specialText) names(n int) []string {
	names := make([]string, n)
	for i, piece := range s.pieces() {
		names[i%n] += piece
	}
	for i := range names {
		names[i] += fmt.Sprint(i) // no engine need take a name that ends in a space
	}
	return names
}

// value returns text that starts with a prefix, by which it sorts, and has every piece.
func (s specialText) value(prefix string) string {
	return prefix + "\n\t🙂" + strings.Join(s.pieces(), "") + `\`
}

func awkwardNamesAndValuesStayText(e *env) {
	seeds := 4
	if full() {
		seeds = 60
	}
	for seed := range repeats(e, seeds) {
		e.sub(fmt.Sprint("Seed", seed), func(e *env) { loadSpecialText(e, specialText{rand.New(rand.NewPCG(uint64(seed), 0))}) }) //nolint:gosec // seeded, so that a failure repeats
	}
}

// loadSpecialText binds every value and reads it back plainly, so that the dialect's
// literals are checked against something else.
func loadSpecialText(e *env, s specialText) {
	names := s.names(5)
	tenant, key, cursor, op, payload := names[0], names[1], names[2], names[3], []string{"order", "group", "from", "table"}[s.IntN(4)]
	var columns dialect.Columns
	for _, name := range []string{tenant, key, cursor, payload, op} {
		columns = append(columns, e.q.Column(name, dialect.Type{Class: dialect.Text}))
	}
	source := e.table("s" + names[4])
	for _, statement := range e.q.Create(dialect.Create{Table: source, Columns: columns}) {
		e.execRaw(statement)
	}
	add := func(values ...any) {
		params := make([]string, len(values))
		for i := range params {
			params[i] = e.q.Param(i+1, columns[i])
		}
		_, err := e.db.ExecContext(e.Context(), "INSERT INTO "+e.q.Table(source)+" VALUES ("+strings.Join(params, ", ")+")", values...)
		e.check(err)
	}
	want := func(table incremental.Table, rows ...[]string) {
		e.Helper()
		got := e.texts("SELECT " + e.q.List("", columns[:4]) + " FROM " + e.q.Table(table))
		slices.SortFunc(got, slices.Compare)
		equal(e, "the rows of "+table.Name, got, rows)
	}

	scope, deleted := s.value("tenant"), s.value("deleted")
	a, b := []string{scope, s.value("a"), s.value("1"), s.value("")}, []string{scope, s.value("b"), s.value("2"), s.value("")}
	add(a[0], a[1], a[2], a[3], "")
	add(b[0], b[1], b[2], b[3], "")
	m := incremental.Model{
		Target: e.table("t" + names[4]), Name: s.value("model"), Scope: map[string]watermark.Value{tenant: watermark.Text(scope)},
		Source: incremental.Query("SELECT * FROM "+e.q.Table(source)+" WHERE "+e.q.Quote(tenant)+" = "+e.q.Param(1, columns[0]), scope),
		Select: watermark.HighWater{Column: cursor}, Omit: []string{op},
		Strategy: strategy.Merge{Key: []string{key}, Revision: revision.Greatest(cursor), Tombstone: revision.Tombstone{Column: op, Value: deleted}},
	}
	report := e.loads(m, counts{Inserted: 2}, incremental.RunID(s.value("run")))
	equal(e, "the mark", report.Mark, watermark.Text(b[2]))
	want(m.Target, a, b)

	// The row at the mark is read again only if the mark came back whole.
	add(scope, a[1], s.value("3"), "", deleted)
	e.loads(m, counts{Unchanged: 1, Deleted: 1})
	want(m.Target, b)
	if e.slow() {
		return
	}

	m = incremental.Model{Target: e.table("u" + names[4]), Source: m.Source, Strategy: strategy.InsertOverwrite{Partition: []string{key}}}
	e.loads(m, counts{Inserted: 3})
	e.loads(m, counts{Inserted: 3, Removed: 3})

	m.Target, m.Strategy = e.table("v"+names[4]), strategy.SCD2{Key: []string{key}, Time: cursor, Tombstone: revision.Tombstone{Column: op, Value: deleted}}
	e.load(m)
	want(m.Target, a, b)

	m.Target, m.Strategy = e.table("w"+names[4]), strategy.CreateReplace{}
	e.load(m)
	e.loads(m, counts{Inserted: 3, Removed: 3})
}
