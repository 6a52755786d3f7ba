package typematrix

import (
	"slices"
	"strings"
	"testing"
)

// Whatever the library does, each literal must be a value of its type, and each nearest type must exist.
func TestRemoteMatrixIsValidSQL(t *testing.T) {
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) {
			db, values := open(t, e, sourceEnd), 0
			for _, c := range e.types {
				table := db.create("s", column{"v", c.ddl})
				for i, literal := range c.values {
					db.insert(table, i, "v", literal)
				}
				p := pair{route{source: e, target: e}, db, db}
				for i, rows := range db.read(table) {
					if r := rows[0]["v"]; r.family == null || !p.accepts(sameType, c, r, r) {
						t.Errorf("[%s] %s is read as %v, which the judge does not accept", c.ddl, c.literal(i), r)
					}
				}
				values += len(c.values)
			}
			t.Logf("%d types, %d values", len(e.types), values)

			for _, sample := range e.samples {
				if !slices.ContainsFunc(e.types, func(c columnType) bool { return c.ddl == sample }) {
					t.Errorf("the sample %s is not among the types", sample)
				}
			}
			created := map[nearest]bool{}
			for _, from := range engines {
				for _, c := range from.types {
					if !created[c.nearest] {
						created[c.nearest] = true
						db.create("t", column{"v", e.pick(c.nearest)})
					}
				}
			}
		})
	}
}

func TestRemoteMatrixHasEveryPostgresType(t *testing.T) {
	db := open(t, postgres, sourceEnd)
	var have []string
	for _, c := range postgres.types {
		have = append(have, db.list("SELECT typname FROM pg_type WHERE oid = pg_typeof(NULL::"+c.ddl+")")...)
	}
	for _, name := range db.list(`SELECT typname FROM pg_type AS t WHERE typnamespace = 'pg_catalog'::regnamespace
		AND typtype NOT IN ('p', 'c') AND NOT EXISTS (SELECT FROM pg_type WHERE typarray = t.oid)`) {
		if !slices.Contains(have, name) && !slices.Contains(postgresInternal, name) {
			t.Errorf("the matrix lacks %s", name)
		}
	}
	for _, name := range postgresInternal {
		if err := db.try("SELECT ''::" + name); err == nil || !strings.Contains(err.Error(), "cannot accept a value") {
			t.Errorf("%s should take no input; got %v", name, err)
		}
	}
}

// The servers' help has a topic for each type and synonym, among others that name none.
// So a topic is taken for a type if a column can be declared with it.
func TestRemoteMatrixHasEveryMySQLType(t *testing.T) {
	// These are not under "Data Types" in the help of both servers.
	unlisted := strings.Fields("json geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection")
	for _, e := range []engine{mysql, mariadb} {
		t.Run(e.name, func(t *testing.T) {
			db := open(t, e, sourceEnd)
			stored := func(ddl string) string {
				table := db.newName("s")
				if db.try("CREATE TABLE @"+table+" (v "+ddl+")") != nil {
					return ""
				}
				return typeName(db.columnTypes(table)["v"])
			}
			var have, found []string
			for _, c := range e.types {
				have = append(have, stored(c.ddl))
			}
			for _, topic := range append(db.list(`SELECT t.name FROM mysql.help_topic AS t JOIN mysql.help_category AS c USING (help_category_id)
				WHERE c.name = 'Data Types'`), append(unlisted, db.list("SELECT plugin_name FROM information_schema.plugins WHERE plugin_type = 'DATA TYPE'")...)...) {
				for _, size := range []string{"", "(1)", "('a')"} {
					if name := stored(strings.TrimSuffix(strings.ToLower(topic), " data type") + size); name != "" {
						if found = append(found, name); !slices.Contains(have, name) {
							t.Errorf("the matrix lacks %s", name)
						}
						break
					}
				}
			}
			for _, name := range have {
				if !slices.Contains(found, name) {
					t.Errorf("the server does not list %s; are its help tables loaded?", name)
				}
			}
		})
	}
}
