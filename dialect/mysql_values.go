package dialect

import "strings"

// mysqlRepeated is true of a TIMESTAMP in an hour that the session's zone repeats. MySQL passes
// it out of a subquery as the clock shows it, and so forgets which of the two it was. MariaDB does not.
const (
	mysqlRepeated = "/*M! FALSE AND */ " + mysqlSetBack + " > 0 AND %[1]s IN " +
		"(FROM_UNIXTIME(UNIX_TIMESTAMP(%[1]s) - " + mysqlSetBack + "), FROM_UNIXTIME(UNIX_TIMESTAMP(%[1]s) + " + mysqlSetBack + "))"

	// The seconds by which the clock is put back within a day of the value.
	mysqlSetBack = "(UNIX_TIMESTAMP(%[1]s + INTERVAL 1 DAY) - UNIX_TIMESTAMP(%[1]s - INTERVAL 1 DAY) - 172800)"
)

// The server sends six digits of a FLOAT, and the text of a BIT, a geometry or a vector
// is its bytes read as characters.
func mysqlProxies(instantText string) map[string]Proxy {
	proxies := map[string]Proxy{
		"bit":   {Type{Class: Integer, Size: 20, Unsigned: true}, "(%[1]s + 0)"},
		"float": {Type{Class: Float, Size: 7}, "(%[1]s * 1e0)"},

		"timestamp": {Type{Class: Instant}, "IF(" + mysqlRepeated + ", CONCAT(%[1]s, '?'), " + instantText + ")"},
	}
	const binary = "vector geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection"
	for name := range strings.FieldsSeq(binary) {
		proxies[name] = Proxy{Type{Class: Bytes}, "%[1]s"}
	}
	return proxies
}

func mysqlGreatest() map[string]string {
	greatest := map[string]string{}
	for name := range strings.FieldsSeq("binary varbinary tinyblob blob mediumblob longblob uuid") {
		greatest[name] = "MAX(%[1]s)"
	}
	return greatest
}

func mysqlBadValues() []string {
	return []string{
		"Error 1264", "Error 1690", // out of range
		"Error 1265", "Error 1406", // too long, or not in an ENUM or a SET
		"Error 1292", "Error 1366", "Error 1367", "Error 1411", "Error 1299", // not of the type, or a time that the zone skips
		"Error 1300", "Error 3854", "Error 3988", // not in the character set
		"Error 3140", "Error 3144", "Error 3157", "Error 4025", // not JSON
		"Error 1416", "Error 3643", "Error 4079", "Error 6138", // not a geometry or a vector
	}
}
