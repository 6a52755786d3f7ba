package typematrix

import (
	"slices"
	"strings"
)

// columnType is a source type and the values to try in it.
type columnType struct {
	ddl     string // @ stands for the schema
	nearest nearest
	role    role
	values  literals // the first is ordinary, so it must arrive everywhere
}

// role is the most that a type can be used for. Each includes those before it.
type role int

const (
	payload   role = iota
	key            // and group
	partition      // the type has literals
	cursor
)

// literals are SQL expressions.
type literals []string

// quoted returns string literals.
func quoted(values ...string) (list literals) {
	for _, v := range values {
		list = append(list, "'"+strings.ReplaceAll(v, "'", "''")+"'")
	}
	return list
}

// bare returns the expressions in text, which has spaces only between them.
func bare(text string) literals { return strings.Fields(text) }

func (l literals) and(more ...string) literals { return slices.Concat(l, more) }

// nearest is the column that a user would choose on each engine. If mariadb is
// empty, it is as on MySQL.
type nearest struct{ postgres, mysql, sqlite, duckdb, mariadb string }

var (
	asBool      = nearest{"boolean", "boolean", "boolean", "boolean", ""}
	asSmallint  = nearest{"smallint", "smallint", "integer", "smallint", ""}
	asInteger   = nearest{"integer", "int", "integer", "integer", ""}
	asBigint    = nearest{"bigint", "bigint", "integer", "bigint", ""}
	asUnsigned  = nearest{"numeric(20)", "bigint unsigned", "integer", "ubigint", ""}
	asHuge      = nearest{"numeric", "decimal(65)", "numeric", "hugeint", ""}
	asMoney     = nearest{"numeric(19,2)", "decimal(19,2)", "decimal(19,2)", "decimal(19,2)", ""}
	asDecimal   = nearest{"numeric(38,10)", "decimal(38,10)", "numeric", "decimal(38,10)", ""}
	asSingle    = nearest{"real", "float", "real", "float", ""}
	asDouble    = nearest{"double precision", "double", "real", "double", ""}
	asVarchar   = nearest{"varchar(40)", "varchar(40)", "varchar(40)", "varchar", ""}
	asText      = nearest{"text", "text", "text", "varchar", ""}
	asBytes     = nearest{"bytea", "blob", "blob", "blob", ""}
	asDate      = nearest{"date", "date", "date", "date", ""}
	asTime      = nearest{"time", "time(6)", "text", "time", ""}
	asTimetz    = nearest{"timetz", "varchar(40)", "text", "timetz", ""}
	asTimestamp = nearest{"timestamp", "datetime(6)", "timestamp", "timestamp", ""}
	asInstant   = nearest{"timestamptz", "timestamp(6)", "timestamp", "timestamptz", ""}
	asInterval  = nearest{"interval", "varchar(80)", "text", "interval", ""}
	asJSON      = nearest{"jsonb", "json", "text", "json", ""}
	asUUID      = nearest{"uuid", "char(36)", "text", "uuid", "uuid"}
	asInet      = nearest{"inet", "varchar(50)", "text", "varchar", ""}
)

// Values that several engines share.
var (
	shortTexts = quoted("abc", "", "ab ", "ab", "007", "😀é")
	texts      = shortTexts.and(quoted("AB", "a1", "B2", "c3", "1e3", "NULL", `\N`, "a\\b\tc\nd\r'\"?$1", "2026-01-02T10:00:00+02:00")...)
	documents  = quoted(`{"a": [1, "b", null]}`, "null", `"null"`, `"007"`, "7", "true", "{}", `""`, `{"é": "😀\n\\\""}`,
		"[9007199254740993, 18446744073709551615, 0.1]", "[123456789012345678901234567890.123456789]")
	uuids = quoted("0b7e1c1e-3a52-4c5f-9d6e-0123456789ab", "00000000-0000-0000-0000-000000000000", "ffffffff-ffff-ffff-ffff-ffffffffffff",
		"019b7c2a-0000-7000-8000-ffffffffffff", "019b7c2b-0000-7000-8000-000000000000")
	blobs   = bare("x'00ff27' x'' x'00' x'0000' x'616263' x'303037' x'c3a9' x'5c783431' x'ff'")
	singles = quoted("1.5", "0.1", "-0.0", "16777216", "1.2345678", "3.4028234e38", "-3.4028234e38", "1.1754944e-38", "1e-45")
	doubles = quoted("1.5", "0.1", "-0.0", "0.30000000000000004", "9007199254740992", "1e22",
		"1.7976931348623157e308", "-1.7976931348623157e308", "2.2250738585072014e-308", "5e-324")
	notFinite = quoted("NaN", "Infinity", "-Infinity")
	infinite  = quoted("infinity", "-infinity")
	dates     = quoted("2026-01-02", "0001-01-01", "1582-10-10", "1969-12-31", "2024-02-29", "9999-12-31")
	// 02:30 on 8 March 2026 is skipped in the zone of the target's session.
	timestamps = quoted("2026-01-02 03:04:05.123456", "0001-01-01 00:00:00", "1969-12-31 23:59:59.999999", "1970-01-01 00:00:00",
		"2026-03-08 02:30:00", "9999-12-31 23:59:59.999999")
	// The last two are the same wall time in the zone of the target's session.
	instants = quoted("2026-01-02 03:04:05.123456+02", "0001-01-01 00:00:00+01", "1800-01-01 00:00:00+00", "1970-01-01 00:00:00+00",
		"2038-01-19 03:14:08+00", "9999-12-31 23:59:59.999999+00", "2025-11-02 05:30:00+00", "2025-11-02 06:30:00+00")
)
