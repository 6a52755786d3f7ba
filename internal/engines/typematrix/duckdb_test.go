//go:build cgo

package typematrix

import (
	"errors"
	"slices"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/incremental/incremental"
	"github.com/incremental/incremental/dialect"
)

var engines = []engine{postgres, mysql, mariadb, sqlite, duckdb}

var duckdb = engine{
	name: "duckdb", title: "DuckDB", dialect: dialect.DuckDB(), driver: "duckdb", dsn: "?autoinstall_known_extensions=false&threads=1",
	setup:    []string{"SET GLOBAL TimeZone = 'America/New_York'", "SET SESSION TimeZone = 'UTC'"},
	columns:  "SELECT column_name, data_type FROM duckdb_columns() WHERE schema_name = '%s' AND table_name = '%s'",
	families: map[string]family{"float": single, "bit": other},
	reads: map[string]string{
		"":        "%s::varchar, ''",
		"union":   "%[1]s::varchar, union_tag(%[1]s)::varchar",
		"variant": "%[1]s::varchar, variant_typeof(%[1]s)",
	},
	readBytes: "hex(%s), ''",
	cast:      "CAST(CAST($1 AS varchar) AS %s)",
	pick:      func(n nearest) string { return n.duckdb },
	samples:   []string{"boolean", "hugeint", "decimal(12,2)", "double", "varchar", "blob", "date", "timestamp", "timestamptz", "uuid"},
	types: []columnType{
		{"boolean", asBool, partition, bare("true false")},
		{"tinyint", asSmallint, cursor, bare("7 -128 127")},
		{"smallint", asSmallint, cursor, bare("7 -32768 32767")},
		{"integer", asInteger, cursor, bare("7 -2147483648 2147483647")},
		{"bigint", asBigint, cursor, bare("7 9007199254740993 -9223372036854775808 9223372036854775807")},
		{"hugeint", asHuge, cursor, quoted("7", "10", "-170141183460469231731687303715884105728", "170141183460469231731687303715884105727")},
		{"utinyint", asSmallint, cursor, bare("7 0 255")},
		{"usmallint", asInteger, cursor, bare("7 0 65535")},
		{"uinteger", asBigint, cursor, bare("7 0 4294967295")},
		{"ubigint", asUnsigned, cursor, bare("7 0 18446744073709551615")},
		{"uhugeint", asHuge, cursor, quoted("7", "0", "340282366920938463463374607431768211455")},
		{"bignum", asHuge, cursor, quoted("7", "10", "-1").and("repeat('9', 100)", "'-' || repeat('9', 300)")},
		{"decimal(12,2)", asMoney, cursor, quoted("12.5", "0", "9", "-0.01", "9999999999.99", "-9999999999.99")},
		{"decimal(38,18)", asDecimal, cursor, quoted("12.5", "1e-18", "-99999999999999999999.999999999999999999")},
		{"decimal(38,38)", asDecimal, cursor, quoted("0.5", "0.00000000000000000000000000000000000001")},
		{"float", asSingle, key, singles.and(notFinite...)},
		{"double", asDouble, key, doubles.and(notFinite...)},

		{"varchar", asText, cursor, texts.and("'a' || chr(0) || 'b'", "repeat('é', 40000)")},
		{"blob", asBytes, cursor, quoted(`\x00\xFF\x27`, "", `\x00`, `\x00\x00`, "abc", "007", `\xC3\xA9`, `\x5Cx41`, `\xFF`).and("repeat('b', 70000)::blob")},
		{"bit", asText, key, quoted("101", "0", "001").and("repeat('1', 65)")},
		{"uuid", asUUID, cursor, uuids},
		{"json", asJSON, payload, documents.and(quoted(`{"b": 1,  "a": 2}`, `"\u0000"`, "[NaN]")...)},
		{"enum('calm', '2', '1', '', 'é')", asVarchar, partition, quoted("calm", "2", "1", "", "é")},

		{"date", asDate, cursor, dates.and(quoted("5877642-06-25 (BC)", "0001-12-31 (BC)", "10000-01-01", "5881580-07-10")...).and(infinite...)},
		{"timestamp", asTimestamp, cursor, timestamps.and(quoted("290309-12-22 (BC) 00:00:00", "10000-01-01", "294247-01-10 04:00:54.775806")...).and(infinite...)},
		{"timestamp_s", asTimestamp, cursor, quoted("2026-01-02 03:04:05", "0001-01-01", "294247-01-10 04:00:54").and(infinite...)},
		{"timestamp_ms", asTimestamp, cursor, quoted("2026-01-02 03:04:05.123", "0001-01-01", "294247-01-10 04:00:54.775").and(infinite...)},
		{"timestamp_ns", asTimestamp, cursor, nanoseconds},
		{"timestamptz", asInstant, cursor, instants.and(quoted("0044-03-15 (BC) 00:00:00+00", "294246-01-10 04:00:54.775806+00")...).and(infinite...)},
		// The driver cannot name this type, so it travels as DuckDB's text, which is wrong in a zone's local mean time.
		{"timestamptz_ns", asInstant, cursor, slices.DeleteFunc(slices.Clone(nanoseconds), func(v string) bool { return strings.HasPrefix(v, "'1677") })},
		{"time", asTime, partition, quoted("03:04:05.123456", "00:00:00", "23:59:59.999999", "24:00:00")},
		{"time_ns", asTime, key, quoted("03:04:05.123456", "00:00:00", "12:00:00.123456789", "24:00:00")},
		{"timetz", asTimetz, key, quoted("03:04:05+02", "00:00:00+15:59:59", "24:00:00-15:59:59")},
		{"interval", asInterval, key, quoted("3 days 04:05:06", "0 days", "1 month", "1 year 2 months -3 days 00:00:00.000001", "178000000 years", "-2147483648 days")},

		{"integer[]", asText, key, bare("[1,2] [] [NULL]")},
		{"varchar[]", asText, key, literals{"['a', 'b']", `['', NULL, 'NULL', 'a, b', ' c ', '''"\', '[😀]']`}},
		{"double[][]", asText, key, bare("[[1.5],[2]] [[],NULL,['nan'::double,0.30000000000000004]]")},
		{"integer[2]", asText, key, bare("[1,2] [NULL,NULL]")},
		{"struct(n integer, s varchar)", asText, key, literals{"{n: 1, s: 'a'}", "{n: NULL, s: NULL}", "{n: 2, s: 'NULL'}", "{n: 3, s: 'a, ''b''}'}"}},
		{"tuple(integer, varchar)", asText, key, literals{"(1, 'a')", "(NULL, 'a, b)')"}},
		{"map(varchar, integer)", asText, key, literals{"MAP {'a': 1}", "MAP {}", "MAP {'a=b, c': NULL, '': 2}"}},
		{"union(n integer, s varchar)", asText, payload, bare("'abc'::varchar 7 '7'::varchar")},
		{"variant", asText, payload, literals{"'abc'::varchar", "7", "'7'::varchar", "{a: [1, 2]}"}},
		{"geometry", asText, payload, quoted("POINT (1 2)", "POINT EMPTY", "LINESTRING Z (0 0 0.30000000000000004, 1 1 1)")},
	},
}

var nanoseconds = quoted("2026-01-02 03:04:05.123456", "2026-01-02 03:04:06.123456789", "1677-09-22 00:00:00", "2262-04-11 23:47:16.854775806").and(infinite...)

func TestRemoteMatrixHasEveryDuckDBType(t *testing.T) {
	db := open(t, duckdb, sourceEnd)
	var have []string
	for _, c := range duckdb.types {
		have = append(have, db.list("SELECT upper(split_part(split_part(regexp_replace(regexp_replace(t, '.*\\[\\]$', 'list'), '.*\\]$', 'array'), '(', 1), '[', 1)) FROM (SELECT typeof(NULL::"+c.ddl+") AS t)")...)
	}
	for _, name := range db.list("SELECT DISTINCT logical_type FROM duckdb_types()") {
		switch {
		case slices.Contains(have, name):
		case name == "NULL" || name == "TYPE":
			if db.try(`CREATE TABLE `+name+`_table (v "`+name+`")`) == nil && db.columnTypes(name + "_table")["v"] == name {
				t.Errorf("a column can have the type %s, which the matrix lacks", name)
			}
		default:
			t.Errorf("the matrix lacks %s", name)
		}
	}
}

func TestRemoteRefusesToDropTags(t *testing.T) {
	for _, c := range duckdb.types {
		if !tagged(c) {
			continue
		}
		p := route{source: duckdb, target: duckdb}.open(t)
		d := p.from.diagonal([]columnType{c})
		if err := p.prepare(sameType, d.table, "1 = 1", d.columns, d.types).run(); !errors.Is(err, incremental.ErrUnsupported) {
			t.Errorf("%s: got %v, want the model refused", c.ddl, err)
		}
	}
}
