package typematrix

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/incremental/incremental/dialect"
)

// engine says how to reach an engine and read its values, and lists its types.
type engine struct {
	name, title string
	dialect     dialect.Dialect

	driver     string
	variable   string    // holds a server's DSN
	dsn        string    // of an embedded engine; :file: stands for a new file
	params     string    // added to a server's DSN
	zone       [2]string // the DSN parameter for the session's time zone, at each end
	dropSchema string
	setup      []string // run on the judge's connection

	columns  string            // lists the names and types in a schema's table
	families map[string]family // overrides commonFamilies

	// reads selects two things of a column: its text, and the value's own type if that can
	// vary. It is keyed by type name, with "" for the rest; readBytes is for binary types.
	reads     map[string]string
	readBytes string
	cast      string // of a bound text to a type; empty if only the engine's own text of a value counts

	pick    func(nearest) string
	types   []columnType
	samples []string // one type of each family, to be a key, group and cursor across engines
}

// The ends of a route.
const (
	sourceEnd = iota
	targetEnd
)

// database is a new schema. The library gets the pool, whose sessions are not in
// UTC. The test keeps one connection, which is.
type database struct {
	engine
	t      *testing.T
	pool   *sql.DB
	conn   *sql.Conn
	schema string
	tables *int // how many have been named
}

func open(t *testing.T, e engine, end int) database {
	t.Helper()
	db := database{engine: e, t: t, schema: "main", tables: new(int)}
	dsn := strings.Replace(e.dsn, ":file:", filepath.Join(t.TempDir(), "test.db"), 1)
	if e.variable != "" {
		if dsn = os.Getenv(e.variable); dsn == "" {
			t.Fatalf("%s is not set", e.variable)
		}
		separator := "?"
		if strings.Contains(dsn, "?") {
			separator = "&"
		}
		dsn += separator + e.zone[end] + e.params
	}
	var err error
	if db.pool, err = sql.Open(e.driver, dsn); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.pool.Close() })
	if db.conn, err = db.pool.Conn(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.conn.Close() })
	if e.variable != "" {
		db.schema = "matrix_" + strings.ToLower(rand.Text()[:12])
		db.exec("CREATE SCHEMA " + db.schema)
		t.Cleanup(func() {
			if _, err := db.pool.Exec(fmt.Sprintf(e.dropSchema, db.schema)); err != nil {
				t.Error(err)
			}
		})
	}
	db.exec(e.setup...)
	return db
}

var schemaMark = regexp.MustCompile(`@([a-zA-Z])`)

// sql puts the schema in place of each @ that starts a name.
func (db database) sql(text string) string {
	return schemaMark.ReplaceAllString(text, db.schema+".$1")
}

func (db database) newName(prefix string) string {
	*db.tables++
	return prefix + strconv.Itoa(*db.tables)
}

func (db database) try(statement string) error {
	_, err := db.conn.ExecContext(db.t.Context(), db.sql(statement))
	return err
}

func (db database) exec(statements ...string) {
	db.t.Helper()
	for _, statement := range statements {
		if err := db.try(statement); err != nil {
			db.t.Fatalf("%s: %v\n%.300s", db.name, err, statement)
		}
	}
}

func (db database) tryQuery(query string, args ...any) (table [][]sql.NullString, err error) {
	rows, err := db.conn.QueryContext(db.t.Context(), db.sql(query), args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		row, pointers := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range row {
			pointers[i] = &row[i]
		}
		err = rows.Scan(pointers...)
		table = append(table, row)
	}
	return table, cmp.Or(err, rows.Err())
}

func (db database) query(query string) [][]sql.NullString {
	db.t.Helper()
	rows, err := db.tryQuery(query)
	if err != nil {
		db.t.Fatalf("%s: %v\n%.300s", db.name, err, query)
	}
	return rows
}

// list returns a query's first column.
func (db database) list(query string) (texts []string) {
	db.t.Helper()
	for _, row := range db.query(query) {
		texts = append(texts, row[0].String)
	}
	return texts
}

// column is a column's name and SQL type.
type column struct{ name, ddl string }

// create makes a table of an integer id and the columns, and returns its name.
func (db database) create(prefix string, columns ...column) string {
	db.t.Helper()
	name, items := db.newName(prefix), "id integer"
	for _, c := range columns {
		items += ", " + c.name + " " + c.ddl
	}
	db.exec("CREATE TABLE @" + name + " (" + items + ")")
	return name
}

func (db database) insert(table string, id int, column, literal string) {
	db.t.Helper()
	db.exec(fmt.Sprintf("INSERT INTO @%s (id, %s) VALUES (%d, %s)", table, column, id, literal))
}

// columnTypes returns a table's types by column, or none if it does not exist.
func (db database) columnTypes(table string) map[string]string {
	types := map[string]string{}
	for _, row := range db.query(fmt.Sprintf(db.columns, db.schema, table)) {
		types[row[0].String] = row[1].String
	}
	return types
}

// row is the engine's reading of each column, by name.
type row map[string]reading

// read returns a table's rows by id.
func (db database) read(table string) map[int][]row {
	db.t.Helper()
	types := db.columnTypes(table)
	if len(types) == 0 {
		return nil
	}
	var names, items []string
	for name, ddl := range types {
		names, items = append(names, name), append(items, db.readSQL(name, ddl))
	}
	rows := map[int][]row{}
	for _, texts := range db.query("SELECT " + strings.Join(items, ", ") + " FROM @" + table) {
		r := row{}
		for i, name := range names {
			r[name] = db.reading(types[name], texts[2*i], texts[2*i+1].String)
		}
		id, _ := strconv.Atoi(r["id"].text) // a lost id is 0, which no source row has
		rows[id] = append(rows[id], r)
	}
	return rows
}

// stores returns what the engine's own INSERT of a literal puts in a column of a type.
func (db database) stores(ddl, literal string) reading {
	db.t.Helper()
	table := db.create("own", column{"v", ddl})
	db.insert(table, 1, "v", literal)
	return db.read(table)[1][0]["v"]
}
