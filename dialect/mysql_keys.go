package dialect

import (
	"fmt"
	"strings"

	"github.com/incremental/incremental/internal/workcol"
)

// A server can be set to refuse any table that has no primary key, even a temporary
// one. The library's tables then have a column of row numbers as theirs. SELECT *
// leaves it out, and so does mysqlColumns.
const (
	mysqlRowID       = workcol.Prefix + "row_id"
	mysqlRowIDColumn = mysqlRowID + " BIGINT UNSIGNED NOT NULL AUTO_INCREMENT INVISIBLE"
	mysqlRowIDKey    = mysqlRowIDColumn + " PRIMARY KEY"
)

// Each setting is in a comment that only the servers which have it read. The key that
// MySQL would generate is not relied on, because a partitioned table gets none.
const mysqlKeyRequired = "(FALSE /*!80023 OR @@sql_require_primary_key */ /*!80030 OR @@sql_generate_invisible_primary_key */" +
	" /*M! OR @@innodb_force_primary_key */)"

const mysqlKeyAdvice = "the server requires primary keys, so give the table one; " +
	"ALTER TABLE ... ADD id BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE PRIMARY KEY adds one that queries do not see"

// mysqlIfInvisible returns SQL that only a server with invisible columns reads.
func mysqlIfInvisible(text string) string {
	return "/*!80023 " + text + " */ /*M! " + text + " */"
}

// mysqlAddRowID adds the key to the list of columns that ends some SQL.
func mysqlAddRowID(text string) string {
	return strings.TrimSuffix(text, ")") + "  " + mysqlIfInvisible(", "+mysqlRowIDKey) + "\n)"
}

// Every work table has the key, since learning whether it must would take a statement.
// It takes the place of the row number that InnoDB would keep.
func mysqlWorkColumns(q SQL, columns Columns) string {
	if len(columns) == 0 {
		return mysqlIfInvisible("(" + mysqlRowIDKey + ")")
	}
	return mysqlAddRowID(q.definitions(columns, nil))
}

func mysqlIdentify(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT t.table_name, CONCAT(%[2]s, REPLACE(t.table_name, '%[3]s', '%[3]s%[3]s'), '%[3]s ADD %[4]s, ADD PRIMARY KEY (', CONCAT_WS(', ', '%[5]s', (
  SELECT MIN(partition_expression) FROM information_schema.partitions WHERE table_schema = %[1]s AND table_name = CAST(t.table_name AS BINARY)
)), ')')
FROM information_schema.tables AS t
WHERE t.table_schema = %[1]s AND t.table_type = 'BASE TABLE' AND CAST(t.table_name AS BINARY) NOT IN (
  SELECT table_name FROM information_schema.statistics WHERE table_schema = %[1]s AND index_name = 'PRIMARY'
)`, q.String(t.Schema), q.String("ALTER TABLE "+q.Quote(t.Schema)+".`"), "`", mysqlRowIDColumn, mysqlRowID)
}
