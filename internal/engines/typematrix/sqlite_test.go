package typematrix

import (
	_ "modernc.org/sqlite"

	"github.com/incremental/incremental/dialect"
)

// A SQLite column can hold any storage class, so most types here have a value of another.
var sqlite = engine{
	name: "sqlite", title: "SQLite", dialect: dialect.SQLite(), driver: "sqlite", dsn: ":file:?_pragma=synchronous(off)&_pragma=journal_mode(memory)",
	columns: "SELECT name, type FROM pragma_table_info('%[2]s', '%[1]s')",
	// The unary plus hides the declared type, by which the driver would parse times.
	reads: map[string]string{"": `CASE WHEN typeof(%[1]s) IN ('text', 'blob') THEN hex(%[1]s) ELSE +%[1]s END,
		CASE WHEN typeof(%[1]s) = 'text' AND julianday(%[1]s) IS NOT NULL THEN 'time' ELSE typeof(%[1]s) END`},
	pick:    func(n nearest) string { return n.sqlite },
	samples: []string{"boolean", "integer", "decimal(12,2)", "real", "text", "blob", "date", "timestamp"},
	types: []columnType{
		{"integer", asBigint, cursor, bare("7 10 9007199254740993 -9223372036854775808 9223372036854775807 1.5 'n/a' x'00'")},
		{"int", asInteger, cursor, bare("7 -2147483649 9223372036854775807")},
		{"tinyint", asSmallint, cursor, bare("7 100000")},
		{"bigint", asBigint, cursor, bare("7 -9223372036854775808 9223372036854775807")},
		{"real", asDouble, key, bare("1.5 0.1 -0.0 0.30000000000000004 1.7976931348623157e308 5e-324 9e999 -9e999 'n/a'")},
		{"float", asDouble, key, bare("1.5 0.30000000000000004 1e300")},
		{"double", asDouble, key, bare("1.5 0.30000000000000004 -1.7976931348623157e308")},
		{"numeric", asDecimal, cursor, bare("12.5 7 0.30000000000000004 9223372036854775807 1e300 1e-300 'n/a'")},
		{"decimal(12,2)", asMoney, cursor, bare("12.5 0 9 -0.01 9999999999.99 0.125 1e15")},
		{"boolean", asBool, partition, bare("true false 2 'maybe'")},
		{"text", asText, cursor, texts.and("CAST(x'610062' AS text)", "CAST(x'61ff' AS text)", "x'00ff'", "hex(zeroblob(40000))")},
		{"varchar(3)", asVarchar, cursor, shortTexts.and("'too long'")},
		{"char(5)", asVarchar, cursor, shortTexts},
		{"clob", asText, cursor, shortTexts},
		{"blob", asBytes, cursor, blobs.and("zeroblob(70000)", "'text'", "7")},
		{"", asText, key, bare("'abc' '007' 7 '7' 1.5 9223372036854775807 x'00ff' ''")},
		{"date", asDate, cursor, dates.and(quoted("0000-01-01", "2026-02-30", "2026-01-03 10:00:00", "never")...)},
		{"datetime", asTimestamp, cursor, timestamps},
		{"timestamp", asTimestamp, cursor, timestamps.and(quoted("2026-01-02T03:04:06Z", "2026-01-01T23:00:00-05:00", "2026-01-02 05:06",
			"2026-01-03", "2026-01-04 00:00:00.123456789", "never")...).and("1767312000", "2461042.5")},
		{"time", asTime, partition, quoted("03:04:05", "23:59:59.999999", "24:00:00")},
		{"json", asJSON, payload, documents.and("'{broken'")},
		{"uuid", asUUID, partition, uuids.and("'not a uuid'")},
	},
}
