package typematrix

import (
	"cmp"
	"slices"

	_ "github.com/go-sql-driver/mysql"

	"github.com/incremental/incremental/dialect"
)

var mysql = engine{
	name: "mysql", title: "MySQL", dialect: dialect.MySQL(), driver: "mysql", variable: "INCREMENTAL_MYSQL_DSN",
	zone:       [2]string{"time_zone=%27%2B05%3A45%27", "time_zone=%27-05%3A00%27"},
	dropSchema: "DROP SCHEMA %s",
	// This mode takes zero dates, and strings quoted as on other engines.
	setup:   []string{"SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_BACKSLASH_ESCAPES'"},
	columns: "SELECT column_name, column_type FROM information_schema.columns WHERE table_schema = '%s' AND table_name = '%s'",
	families: map[string]family{
		"float": single, "timestamp": instant, "char": padded, "bit": exact, "year": exact, "vector": binary,
		"geometry": binary, "point": binary, "linestring": binary, "polygon": binary, "multipoint": binary,
		"multilinestring": binary, "multipolygon": binary, "geometrycollection": binary, "geomcollection": binary,
	},
	reads: map[string]string{
		"":      "CAST(%s AS CHAR), ''",
		"bit":   "CAST(%s + 0 AS CHAR), ''",
		"float": "CAST(CAST(%s AS DOUBLE) AS CHAR), ''", // its own text has only six digits
	},
	readBytes: "HEX(%s), ''",
	pick:      func(n nearest) string { return n.mysql },
	samples:   []string{"bit(8)", "bigint unsigned", "decimal(12,2)", "double", "varchar(40)", "varbinary(9)", "date", "datetime(6)", "timestamp(6)"},
	types: slices.Concat(mysqlTypes, []columnType{
		{"vector(2)", asBytes, payload, literals{"STRING_TO_VECTOR('[1.5,2]')", "STRING_TO_VECTOR('[0,-3.4e38]')"}},
	}),
}

// mysqlTypes are those that MySQL and MariaDB share.
var mysqlTypes = []columnType{
	{"boolean", asBool, partition, bare("true false 2 -128")},
	{"bit(1)", asBool, partition, bare("1 0")},
	{"bit(8)", asSmallint, partition, bare("200 201 0 48 255")},
	{"bit(64)", asUnsigned, partition, bare("200 0 9223372036854775808 18446744073709551615")},
	{"tinyint", asSmallint, cursor, bare("7 -128 127")},
	{"tinyint unsigned", asSmallint, cursor, bare("7 0 255")},
	{"smallint", asSmallint, cursor, bare("7 -32768 32767")},
	{"smallint unsigned", asInteger, cursor, bare("7 0 65535")},
	{"mediumint", asInteger, cursor, bare("7 -8388608 8388607")},
	{"mediumint unsigned", asInteger, cursor, bare("7 0 16777215")},
	{"int", asInteger, cursor, bare("7 -2147483648 2147483647")},
	{"int unsigned", asBigint, cursor, bare("7 0 4294967295")},
	{"int(5) zerofill", asBigint, cursor, bare("7 0 4294967295")},
	{"bigint", asBigint, cursor, bare("7 9007199254740993 -9223372036854775808 9223372036854775807")},
	{"bigint unsigned", asUnsigned, cursor, bare("7 0 10 9223372036854775808 18446744073709551614 18446744073709551615")},
	{"decimal(12,2)", asMoney, cursor, bare("12.5 0 9 -0.01 9999999999.99 -9999999999.99")},
	{"decimal(65,30)", asDecimal, cursor, quoted("12.5", "1e-30", "-99999999999999999999999999999999999.999999999999999999999999999999")},
	{"decimal(65,0)", asHuge, cursor, bare("7 -1").and("REPEAT('9', 65)")},
	{"float", asSingle, key, singles},
	{"double", asDouble, key, doubles},

	{"date", asDate, cursor, dates.and(quoted("0000-01-01", "0000-00-00", "2026-00-00")...)},
	{"datetime", asTimestamp, cursor, quoted("2026-01-02 03:04:05", "1000-01-01 00:00:00", "9999-12-31 23:59:59", "0000-00-00 00:00:00")},
	{"datetime(6)", asTimestamp, cursor, timestamps.and("'0000-00-00 00:00:00'")},
	{"timestamp(6)", asInstant, cursor, quoted("2026-01-02 03:04:05.123456", "1970-01-01 00:00:01", "2025-11-02 05:30:00", "2025-11-02 06:30:00",
		"2038-01-19 03:14:07.999999", "0000-00-00 00:00:00")},
	{"time(6)", asTime, partition, quoted("03:04:05.123456", "00:00:00", "24:00:00", "-00:00:00.000001", "838:59:59", "-838:59:59")},
	{"year", asSmallint, cursor, bare("2026 0 1901 2155")},

	{"char(5)", asVarchar, cursor, shortTexts},
	{"varchar(40)", asVarchar, cursor, texts.and("CONCAT('a', CHAR(0), 'b')")},
	{"varchar(9) character set latin1", asVarchar, cursor, quoted("abc", "é€", "ÿ")},
	{"tinytext", asText, cursor, shortTexts.and("REPEAT('t', 255)")},
	{"text", asText, cursor, shortTexts.and("REPEAT('t', 65535)")},
	{"mediumtext", asText, cursor, shortTexts.and("REPEAT('é', 40000)")},
	{"longtext", asText, cursor, shortTexts.and("REPEAT('é', 40000)")},
	{"binary(3)", asBytes, cursor, bare("x'00ff27' '' 'a' '007' x'ffffff'")},
	{"varbinary(9)", asBytes, cursor, blobs},
	{"tinyblob", asBytes, cursor, blobs},
	{"blob", asBytes, cursor, blobs.and("REPEAT('b', 65535)")},
	{"mediumblob", asBytes, cursor, blobs.and("REPEAT('b', 70000)")},
	{"longblob", asBytes, cursor, blobs.and("REPEAT('b', 70000)")},
	{"enum('calm','2','1','','é')", asVarchar, partition, quoted("calm", "2", "1", "", "é")},
	{"set('a','b','4')", asVarchar, partition, quoted("a,b", "", "4", "a,b,4")},
	{"json", asJSON, payload, documents.and(`'"\u0000"'`)},

	{"geometry", asBytes, payload, shapes("POINT(1 2)", "LINESTRING(0 0,1 1)").and("ST_GeomFromText('POINT(1 2)', 4326)")},
	{"point", asBytes, payload, shapes("POINT(1 2)", "POINT(0.30000000000000004 -1e300)")},
	{"linestring", asBytes, payload, shapes("LINESTRING(0 0,1 1)")},
	{"polygon", asBytes, payload, shapes("POLYGON((0 0,1 0,1 1,0 0))")},
	{"multipoint", asBytes, payload, shapes("MULTIPOINT(0 0,1 1)")},
	{"multilinestring", asBytes, payload, shapes("MULTILINESTRING((0 0,1 1),(2 2,3 3))")},
	{"multipolygon", asBytes, payload, shapes("MULTIPOLYGON(((0 0,1 0,1 1,0 0)))")},
	{"geometrycollection", asBytes, payload, shapes("GEOMETRYCOLLECTION(POINT(1 2))", "GEOMETRYCOLLECTION EMPTY")},
}

func shapes(wellKnownTexts ...string) (list literals) {
	for _, text := range wellKnownTexts {
		list = append(list, "ST_GeomFromText('"+text+"')")
	}
	return list
}

var mariadb = func() engine {
	e := mysql
	e.name, e.title, e.variable = "mariadb", "MariaDB", "INCREMENTAL_MARIADB_DSN"
	e.pick = func(n nearest) string { return cmp.Or(n.mariadb, n.mysql) }
	e.samples = append(slices.Clone(e.samples), "uuid")
	e.types = slices.Concat(mysqlTypes, []columnType{
		{"uuid", asUUID, cursor, uuids},
		{"inet4", asInet, partition, quoted("192.0.2.1", "0.0.0.0", "255.255.255.255")},
		{"inet6", asInet, partition, quoted("2001:db8::1", "::", "::ffff:192.0.2.1", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff")},
	})
	return e
}()
