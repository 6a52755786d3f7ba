package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/digest"
	"github.com/incremental/incremental/revision"
	"github.com/incremental/incremental/strategy"
	"github.com/incremental/incremental/watermark"
)

// typeCase is a type, as env.column reads it, and two of its values, in SQL,
// that a careless comparison takes for the same.
type typeCase struct{ kind, a, b string }

// requiredTypeCases is how many of the first typeCases every engine must support.
const requiredTypeCases = 9

func typeCases() []typeCase {
	long := strings.Repeat("x", 2000)
	return []typeCase{
		{"int", "9223372036854775807", "9223372036854775806"},
		{"money", "9999999999.99", "9999999999.98"},
		{"float", "0.1e0", "0.10000000000000002e0"},
		{"bool", "TRUE", "FALSE"},
		{"text", "'abc'", "'ABC'"},
		{"text", "'abc'", "'abc '"},
		{"text", "'" + long + "a'", "'" + long + "b'"},
		{"date", "'2024-02-29'", "'2024-03-01'"},
		{"time", "'2026-03-08 02:30:00.000001'", "'2026-03-08 02:30:00.000002'"},

		{"instant", "'2026-11-01 01:30:00.000001-04:00'", "'2026-11-01 01:30:00.000001-05:00'"},
		{"TIMESTAMP(6)", "'2026-11-01 01:30:00.000001'", "'2026-11-01 01:30:00.000002'"},
		{"TIME(6)", "'23:59:59.000001'", "'23:59:59.000002'"},
		{"TIME", "'23:59:58'", "'23:59:59'"},
		{"INTERVAL", "'1 month'", "'30 days'"},
		{"DECIMAL(38,10)", "'1234567890123456789012345678.0123456789'", "'1234567890123456789012345678.0123456788'"},
		{"NUMERIC", "'NaN'", "'0'"},
		{"BIGINT UNSIGNED", "18446744073709551615", "18446744073709551614"},
		{"UBIGINT", "18446744073709551615", "18446744073709551614"},
		{"float", "'NaN'", "'Infinity'"},
		{"FLOAT", "0.1", "0.2"},
		{"REAL", "'NaN'", "'0.1'"},
		{"bytes", "X'00ff41'", "X'00ff61'"},
		{"bytes", `'\x00ff41'`, `'\x00ff61'`},
		{"BIT(3)", "B'101'", "B'100'"},
		{"CHAR(5)", "'é'", "'e'"},
		{"VARCHAR(9) COLLATE utf8mb4_general_ci", "'abc'", "'ABC'"},
		{"VARCHAR(9) CHARACTER SET latin1", "'é'", "'É'"},
		{"TEXT COLLATE NOCASE", "'abc'", "'ABC'"},
		{"UUID", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12'"},
		{"JSON", `'{"k": ["a", 1]}'`, `'{"k": ["A", 1]}'`},
		{"JSONB", `'{"k": ["a", 1]}'`, `'{"k": ["A", 1]}'`},
		{"TEXT[]", "ARRAY['a', NULL]", "ARRAY['A', NULL]"},
		{"ARRAY(VARCHAR)", "ARRAY['a', NULL]", "ARRAY['A', NULL]"},
		{"ARRAY(ROW(d DATE, b VARBINARY))", "ARRAY[ROW(DATE '2026-01-01', X'00'), NULL]", "ARRAY[ROW(DATE '2026-01-01', X'01'), NULL]"},
		{"MAP(VARCHAR, DECIMAL(9,2))", "MAP(ARRAY['a'], ARRAY[1.5])", "MAP(ARRAY['A'], ARRAY[1.5])"},
		{"ROW(x VARCHAR, y DOUBLE)", "ROW('a', NULL)", "ROW('A', NULL)"},
		{"ENUM('Low', 'High')", "'Low'", "'High'"},
		{"SET('a', 'b')", "'a'", "'a,b'"},
		{"{mood}", "'Low'", "'High'"},
	}
}

// valuesOf returns a table's rows as the driver gives them, sorted by "id".
func valuesOf(e *env, table, list string) (all [][]string) {
	e.Helper()
	rows, err := e.db.QueryContext(e.Context(), "SELECT "+list+e.sql(" FROM {"+table+`} ORDER BY "id"`))
	e.check(err)
	defer rows.Close()
	for rows.Next() {
		values, err := sqlx.SliceScan(rows)
		e.check(err)
		texts := make([]string, len(values))
		for i, v := range values {
			texts[i] = fmt.Sprintf("%T %[1]v", v)
		}
		all = append(all, texts)
	}
	e.check(rows.Err())
	return all
}

// find returns a typeCase as the engine takes it, if the engine has the type and
// keeps the two values apart.
func (s typeCase) find(e *env) (typeCase, bool) {
	if c := e.column("v " + s.kind); c.Collation == "" {
		s.kind = e.sql(c.Type)
	}
	if !e.accepts(e.sql(`CREATE TABLE {probe} ("id" INTEGER, "v" `) + s.kind + ")") {
		return s, false
	}
	defer e.exec("DROP TABLE {probe}")
	cast := typeCase{s.kind, "CAST(" + s.a + " AS " + s.kind + ")", "CAST(" + s.b + " AS " + s.kind + ")"}
	for _, s := range []typeCase{s, cast} {
		if e.accepts(e.sql("INSERT INTO {probe} VALUES ") + "(1, " + s.a + "), (2, " + s.b + ")") {
			// The alias keeps a driver from reusing a statement prepared for another type.
			stored := valuesOf(e, "probe", e.q.Quote("v")+" AS v"+digest.Of(s.kind))
			return s, stored[0][0] != stored[1][0]
		}
	}
	return s, false
}

func ordinaryTypesSurvive(e *env) {
	e.accepts(e.sql("CREATE TYPE {mood} AS ENUM ('Low', 'High')"))
	definitions, names := []string{"id int"}, []string{e.q.Quote("id")}
	var found []typeCase
	for i, s := range typeCases() {
		s, ok := s.find(e)
		if !ok && i < requiredTypeCases {
			e.Fatalf("the type %s does not keep %.40s and %.40s apart", s.kind, s.a, s.b)
		} else if ok {
			name := fmt.Sprint("c", i)
			found, definitions, names = append(found, s), append(definitions, name+" "+s.kind), append(names, e.q.Quote(name))
		}
	}
	e.Logf("the columns are %s", strings.Join(definitions, ", "))
	e.create("s", definitions)

	// There is a row for each type, in which only that type changes, and one of NULLs.
	fill := func(changed bool) {
		tuples := []string{"(-1" + strings.Repeat(", NULL", len(found)) + ")"}
		for id := range found {
			values := []string{fmt.Sprint(id)}
			for i, s := range found {
				if values = append(values, s.a); changed && i == id {
					values[i+1] = s.b
				}
			}
			tuples = append(tuples, "("+strings.Join(values, ", ")+")")
		}
		e.replace("s")
		e.execRaw(e.sql("INSERT INTO {s} VALUES ") + strings.Join(tuples, ", "))
	}
	n, list, id := int64(len(found)), strings.Join(names, ", "), []string{"id"}
	survive := func(table string) {
		e.Helper()
		equal(e, "the values of "+table, valuesOf(e, table, list), valuesOf(e, "s", list))
	}

	merge := incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: strategy.Merge{Key: id}}
	fill(false)
	e.loads(merge, counts{Inserted: n + 1})
	survive("t")
	e.loads(merge, counts{Unchanged: n + 1})
	fill(true)
	e.loads(merge, counts{Updated: n, Unchanged: 1})
	survive("t")

	// With no key, rows are sorted and grouped by every type.
	multiset := incremental.Model{
		Target: e.table("u"), Source: e.from("s"), Strategy: strategy.Append{},
		Select: watermark.HighWater{Column: "id", Lookback: watermark.Units(100)},
	}
	e.loads(multiset, counts{Inserted: n + 1})
	survive("u")
	if e.slow() {
		return
	}
	e.loads(multiset, counts{Unchanged: n + 1})

	history := incremental.Model{Target: e.table("v"), Source: e.from("s"), Strategy: strategy.SCD2{Key: id}}
	e.load(history)
	e.load(history)
	survive("v")

	fill(false)
	e.loads(multiset, counts{Inserted: n, Unchanged: 1})
	e.load(history)
	equal(e, "the number of versions", int64(len(valuesOf(e, "v", list))), 2*n+1)
}

// caseless returns a type of text that ignores letter case, or "" if there is none.
func caseless(e *env) string {
	e.accepts(e.sql("CREATE COLLATION {caseless} (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"))
	kinds := []string{"VARCHAR(9) COLLATE NOCASE", "VARCHAR(9) COLLATE utf8mb4_general_ci", e.sql("text COLLATE {caseless}")}
	if i := slices.IndexFunc(kinds, func(kind string) bool { return e.accepts(e.sql(`CREATE TABLE {probe} ("v" `) + kind + ")") }); i >= 0 {
		return kinds[i]
	}
	return ""
}

func refreshSpellsAKeyAsItsSourceDoes(e *env) {
	needsConstraints(e)
	e.exec("CREATE TABLE {t} (id " + needsCaseless(e) + " PRIMARY KEY, n BIGINT)")
	e.create("s", []string{"id text", "n int"}, row{"abc", 1}, row{"x", 1})
	m := mergeByID(e)
	e.load(m)
	e.replace("s", row{"ABC", 1}, row{"x", 2})
	e.load(m, incremental.FullRefresh())
	e.want("t", "", "ABC 1", "x 2")
}

func keysCompareInTheTargetsCollation(e *env) {
	loose := caseless(e)
	merge := strategy.Merge{Key: []string{"k"}, Revision: revision.Greatest("rev"), Tombstone: revision.Tombstone{Column: "op", Value: "D"}}
	model := func(target, targetKey, source, sourceKey string) incremental.Model {
		e.create(target, []string{"k " + targetKey, "rev int"}, row{"abc", 1})
		index := dialect.Index{Name: target + "_k", Columns: e.columns(target)[:1]}
		if e.q.Traits.Dynamic { // only an index tells of a column's collation there
			e.execRaw(e.q.CreateIndexes(e.table(target), []dialect.Index{index})[0])
		}
		e.create(source, []string{"k " + sourceKey, "rev int", "op text"}, row{"ABC", 2, nil}, row{"x", 1, nil}, row{"X", 2, nil}, row{"DEF", 5, "D"})
		return incremental.Model{Target: e.table(target), Source: e.from(source), Strategy: merge, Omit: []string{"op"}}
	}

	exact := model("exact", "text", "a", cmp.Or(loose, "text"))
	e.loads(exact, counts{Inserted: 3, Unchanged: 1})
	e.want("exact", "", "abc 1", "ABC 2", "x 1", "X 2")
	if loose == "" {
		return
	}

	m := model("loose", loose, "b", "VARCHAR(9)")
	e.loads(m, counts{Updated: 1, Inserted: 1, Superseded: 1, Unchanged: 1})
	e.replace("b", row{"def", 4, nil})
	e.loads(m, counts{Stale: 1})
	e.want("loose", "", "abc 2", "X 2")
}
