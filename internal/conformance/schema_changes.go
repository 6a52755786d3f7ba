package conformance

import (
	"errors"
	"slices"
	"strings"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/strategy"
)

func schemaChangeTests() []test {
	return []test{
		{"EachSchemaPolicyDoesWhatItSays", eachSchemaPolicyDoesWhatItSays},
		{"TypesWidenAndNeverNarrow", typesWidenAndNeverNarrow},
		{"WideningKeepsAColumnsDeclaration", wideningKeepsAColumnsDeclaration},
		{"WideningKeepsAColumnsCheck", wideningKeepsAColumnsCheck},
		{"UnrelatedTypeNeedsARefresh", unrelatedTypeNeedsARefresh},
		{"RetypingNeverDropsDependants", retypingNeverDropsDependants},
		{"LostColumnKeepsItsValuesAndDefault", lostColumnKeepsItsValuesAndDefault},
		{"AwkwardColumnNamesAreAdded", awkwardColumnNamesAreAdded},
		{"GeneratedColumnsAreLeftAlone", generatedColumnsAreLeftAlone},
		{"NewTrackedColumnStartsAVersion", newTrackedColumnStartsAVersion},
	}
}

// createFirst makes "t" by the first list of definitions that the engine takes,
// and reports whether it took any.
func createFirst(e *env, spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(definitions string) bool {
		_, err := e.db.ExecContext(e.Context(), e.sql("CREATE TABLE {t} ("+definitions+")"))
		return err == nil
	})
}

func typeOf(e *env, table, column string) dialect.Type {
	c, _ := e.columns(table).Find(column)
	return e.q.Type(c)
}

func eachSchemaPolicyDoesWhatItSays(e *env) {
	for _, c := range []struct {
		name                   string
		policy                 incremental.SchemaPolicy
		mode                   incremental.Mode
		actions, columns, rows []string
	}{
		{"Ignore", incremental.IgnoreChanges, incremental.ModeIncremental,
			[]string{"fresh ignored", "gone kept"}, []string{"id", "gone"}, []string{"1 a", "2 NULL"}},
		{"Append", incremental.AppendNewColumns, incremental.ModeIncremental,
			[]string{"fresh added", "gone kept"}, []string{"id", "gone", "fresh"}, []string{"1 a NULL", "2 NULL 7"}},
		{"Sync", incremental.SyncAllColumns, incremental.ModeIncremental,
			[]string{"fresh added", "gone dropped"}, []string{"id", "fresh"}, []string{"1 NULL", "2 7"}},
		{"Rebuild", incremental.RebuildOnChange, incremental.ModeFullRefresh,
			[]string{"fresh added", "gone dropped"}, []string{"id", "fresh"}, []string{"2 7"}},
	} {
		e.sub(c.name, func(e *env) {
			e.create("s", []string{"id int", "gone text"}, row{1, "a"})
			m := mergeByID(e)
			e.load(m)
			e.recreate("s", []string{"fresh int", "id int"}, row{7, 2})
			if c.policy == incremental.IgnoreChanges {
				e.fails(m, incremental.ErrSchema, `"fresh" is new, "gone" is gone`)
			}
			m.OnSchemaChange = c.policy
			report := e.load(m)
			equal(e, "the mode", report.Mode, c.mode)
			wantActions(e, report.Schema, c.actions...)
			equal(e, "the columns", e.columns("t").Names(), c.columns)
			e.want("t", "", c.rows...)
			if !e.slow() {
				equal(e, "the next mode", e.loads(m, counts{Unchanged: 1}).Mode, incremental.ModeIncremental)
			}
		})
	}
}

func typesWidenAndNeverNarrow(e *env) {
	e.create("t", []string{"id INTEGER", "tag VARCHAR(8)", "amt DECIMAL(6,2)"}, row{1, "abcdefgh", "1234.56"})
	e.create("s", []string{"id INTEGER", "tag VARCHAR(2)", "amt DECIMAL(5,4)"}, row{2, "xy", "1.2345"})
	m := mergeByID(e)
	m.OnSchemaChange = incremental.SyncAllColumns
	tag := typeOf(e, "t", "tag")
	if e.q.Traits.WidensInClass {
		e.fails(m, incremental.ErrSchema, `"amt"`)
		e.recreate("s", []string{"id BIGINT", "tag VARCHAR(12)", "amt DECIMAL(9,2)"}, row{5_000_000_000, "abcdefghijkl", "1234567.89"})
		e.load(m)
		e.want("t", "id tag amt", "1 abcdefgh 1234.56", "5000000000 abcdefghijkl 1234567.89")
		return
	}
	e.load(m)
	e.want("t", "id tag amt", "1 abcdefgh 1234.56", "2 xy 1.2345")
	equal(e, "the type of tag", typeOf(e, "t", "tag"), tag)

	e.recreate("s", []string{"id BIGINT", "tag VARCHAR(12)", "amt DECIMAL(5,4)"}, row{5_000_000_000, "abcdefghijkl", "0.0001"})
	e.load(m)
	e.want("t", "id tag amt", "1 abcdefgh 1234.56", "2 xy 1.2345", "5000000000 abcdefghijkl 0.0001")
	wantActions(e, e.loads(m, counts{Unchanged: 1}).Schema)
}

func wideningKeepsAColumnsDeclaration(e *env) {
	const portable = `qty INTEGER NOT NULL, tag VARCHAR(8) DEFAULT 'it''s', note VARCHAR(8) DEFAULT 'NULL'`
	rich := createFirst(e, `id INTEGER NOT NULL AUTO_INCREMENT PRIMARY KEY COMMENT 'the shop''s \\ id', `+portable+
		", seen DATETIME DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP")
	if !rich && !createFirst(e, "id INTEGER, "+portable+", seen TIMESTAMP DEFAULT CURRENT_TIMESTAMP") {
		e.Skip("the engine has no column defaults")
	}
	e.create("s", []string{"id int", "qty int", "tag VARCHAR(20)", "note text", "seen time"}, row{5_000_000_000, 5_000_000_000, "longer than eight", "a", inMarch(1, 0)})
	m := mergeByID(e)
	m.OnSchemaChange = incremental.AppendNewColumns
	if _, err := e.runner.Plan(e.Context(), m); errors.Is(err, incremental.ErrUnsupported) && !e.q.Traits.Indexes {
		e.fails(m, incremental.ErrUnsupported, "keep its default or NOT NULL") // a warehouse may refuse
		return
	}
	e.load(m)

	e.exec("INSERT INTO {t} (id, qty) VALUES (2, 2)")
	e.want("t", "id qty tag", "5000000000 5000000000 longer than eight", "2 2 it's")
	equal(e, "the rows with both defaults", e.texts(e.sql("SELECT id FROM {t} WHERE note = 'NULL' AND seen IS NOT NULL")), [][]string{{"2"}})
	if _, err := e.db.ExecContext(e.Context(), e.sql("INSERT INTO {t} (id, qty) VALUES (3, NULL)")); err == nil {
		e.Fatal("qty is no longer NOT NULL")
	}
	if rich {
		declared := e.texts("SELECT column_comment, LOWER(extra) FROM information_schema.columns WHERE column_name IN ('id', 'seen') AND table_name = 't' AND table_schema = " +
			e.q.String(e.Schema) + " ORDER BY column_name")
		equal(e, "the declaration of id", declared[0], []string{`the shop's \ id`, "auto_increment"})
		equal(e, "whether seen follows updates", strings.Contains(declared[1][1], "on update"), true)
	}
}

func wideningKeepsAColumnsCheck(e *env) {
	if !createFirst(e, "id BIGINT, qty INTEGER CHECK (qty > 0)") {
		e.Skip("the engine has no CHECK constraints")
	}
	e.create("s", []string{"id int", "qty int"}, row{1, 1})
	m := mergeByID(e)
	m.OnSchemaChange = incremental.AppendNewColumns
	if _, err := e.runner.Run(e.Context(), m); err != nil && !strings.Contains(err.Error(), "CHECK constraint") {
		e.Fatal(explain(err))
	}
	if _, err := e.db.ExecContext(e.Context(), e.sql("INSERT INTO {t} VALUES (2, -1)")); err == nil {
		e.Fatal("qty is no longer checked")
	}
}

func unrelatedTypeNeedsARefresh(e *env) {
	// With this many rows, an engine may delete in bulk before it alters.
	rows := make([]row, 3000)
	for i := range rows {
		rows[i] = row{i, 7}
	}
	if e.slow() {
		rows = rows[:1]
	}
	e.create("s", []string{"id int", "code int"}, rows...)
	m := mergeByID(e)
	e.load(m)
	e.recreate("s", []string{"id text", "code text"}, row{"k", "007"})
	m.OnSchemaChange = incremental.SyncAllColumns
	e.fails(m, incremental.ErrSchema, `"code" changed from`)

	m.OnSchemaChange = incremental.RebuildOnChange
	if e.q.Traits.DDL != dialect.DDLRollsBack {
		e.fails(m, incremental.ErrUnsupported, "drop the target")
		return
	}
	wantActions(e, e.load(m).Schema, "id retyped", "code retyped")
	e.want("t", "id code", "k 007")
	equal(e, "the warnings", e.loads(m, counts{Unchanged: 1}).Warnings, nil)
}

func retypingNeverDropsDependants(e *env) {
	e.create("s", []string{"id int", "code int"}, row{1, 7})
	m := mergeByID(e)
	e.load(m)
	addDependants(e, "code")
	e.exec("CREATE VIEW {w} AS SELECT * FROM {v}")
	indexes := indexNames(e, "t")
	e.recreate("s", []string{"id int", "code text"}, row{1, "007"})

	// An engine either carries the view over or refuses, and never drops it.
	want := "007"
	if _, err := e.runner.Run(e.Context(), m, incremental.FullRefresh()); err != nil {
		if want = "7"; e.q.Traits.Dynamic || !strings.Contains(err.Error(), "view") && e.q.Traits.DDL == dialect.DDLRollsBack {
			e.Fatal(explain(err))
		}
	}
	equal(e, "the view", e.texts(e.sql("SELECT * FROM {w}")), [][]string{{"1", want}})
	equal(e, "the indexes", indexNames(e, "t"), indexes)
}

func lostColumnKeepsItsValuesAndDefault(e *env) {
	fallback := "none"
	if !createFirst(e, "id BIGINT, v VARCHAR(9), note VARCHAR(9) DEFAULT 'none'") {
		fallback = "NULL"
		e.create("t", []string{"id int", "v text", "note text"})
	}
	e.create("s", []string{"id int", "v VARCHAR(9)", "note VARCHAR(9)"}, row{1, "a", "keep"})
	m := mergeByID(e)
	e.load(m)
	e.recreate("s", []string{"id int", "v VARCHAR(9)"}, row{1, "b"}, row{2, "c"})
	e.fails(m, incremental.ErrSchema, `"note"`)
	m.OnSchemaChange = incremental.IgnoreChanges
	e.load(m)
	e.want("t", "", "1 b keep", "2 c "+fallback)
}

func awkwardColumnNamesAreAdded(e *env) {
	e.create("t", []string{"Id int", "select text"}, row{1, "a"})
	e.create("s", []string{"Id int", "select text", "cost int"}, row{1, "b", 3})
	m := incremental.Model{
		Target: e.table("t"), Source: incremental.Query(e.sql(`SELECT "Id", "select", "cost" AS "Unit Cost" FROM {s}`)),
		Strategy: strategy.Merge{Key: []string{"Id"}}, OnSchemaChange: incremental.AppendNewColumns,
	}
	id := e.columns("t")[0].Name
	e.load(m)
	e.want("t", "", "1 b 3")
	want := []string{"Id", "select", "Unit Cost"}
	if id != "Id" { // the engine keeps no letter case
		want = []string{"id", "select", "unit cost"}
	}
	equal(e, "the columns", e.columns("t").Names(), want)
	wantActions(e, e.loads(m, counts{Unchanged: 1}).Schema)
}

func generatedColumnsAreLeftAlone(e *env) {
	const rest = ", id VARCHAR(9), qty BIGINT, twice BIGINT GENERATED ALWAYS AS (qty * 2)"
	identity := createFirst(e,
		"sk INTEGER PRIMARY KEY AUTOINCREMENT"+rest, "sk BIGINT AUTO_INCREMENT PRIMARY KEY"+rest, "sk BIGINT GENERATED ALWAYS AS IDENTITY"+rest+" STORED")
	if !identity && !createFirst(e, "sk DOUBLE DEFAULT random()"+rest) {
		e.Skip("the engine has no generated columns")
	}
	e.exec("INSERT INTO {t} (id, qty) VALUES ('a', 2)")
	first := e.rows("t", "sk")[0]
	e.create("s", []string{"id VARCHAR(9)", "qty int"}, row{"a", 5}, row{"b", 1})
	m := mergeByID(e)
	m.OnSchemaChange = incremental.SyncAllColumns
	wantActions(e, e.loads(m, counts{Inserted: 1, Updated: 1}).Schema)
	e.want("t", "id qty twice", "a 5 10", "b 1 2")
	keys := e.rows("t", "id", "sk")
	if keys[0] != "a "+first || keys[1] == "b "+first || keys[1] == "b NULL" {
		e.Fatalf("the surrogate keys are %q, want %s and a new one", keys, first)
	}

	// A source that has the generated column does not write it.
	m.Source = incremental.Query(e.sql("SELECT id, qty, 0 AS twice FROM {s}"))
	e.loads(m, counts{Unchanged: 2})
	e.load(m, incremental.FullRefresh())
	e.want("t", "id qty twice", "a 5 10", "b 1 2")
}

func newTrackedColumnStartsAVersion(e *env) {
	e.create("s", []string{"id int", "value text"}, row{1, "a"}, row{2, "b"})
	m := incremental.Model{Target: e.table("t"), Source: e.from("s"), Strategy: strategy.SCD2{Key: []string{"id"}}, OnSchemaChange: incremental.AppendNewColumns}
	e.now = march(1, 0)
	e.load(m)

	e.recreate("s", []string{"id int", "value text", "tier text"}, row{1, "a", "gold"}, row{2, "b", nil})
	e.now, m.Strategy = march(2, 0), strategy.SCD2{Key: []string{"id"}, Compare: []string{"value", "teir"}}
	e.fails(m, incremental.ErrModel, `"teir"`)
	m.Strategy = strategy.SCD2{Key: []string{"id"}, Compare: []string{"value", "tier"}}
	e.load(m)
	e.want("t", "id tier _valid_from _valid_until",
		"1 NULL 2026-03-01T00:00:00Z 2026-03-02T00:00:00Z", "1 gold 2026-03-02T00:00:00Z NULL", "2 NULL 2026-03-01T00:00:00Z NULL")
}
