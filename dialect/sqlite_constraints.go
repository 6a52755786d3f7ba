package dialect

import "fmt"

// The catalog does not spell out an index's expressions or its condition. An INTEGER
// PRIMARY KEY is in no list of indexes, and a foreign key may leave its columns unsaid.
func sqliteConstraints(q SQL, t Table, children bool) string {
	tables := "m.name = " + q.String(t.Name) + " COLLATE NOCASE"
	if children {
		tables = True
	}
	return fmt.Sprintf(`SELECT name, column_name, NULL AS expression, NULL AS predicate,
  child_schema, child_table, child_column, nullable, cascades, 0 AS by_row
FROM (
  SELECT i.name, x.seqno AS k, x.name AS column_name, NULL AS child_schema, NULL AS child_table, NULL AS child_column, 0 AS nullable, 0 AS cascades
  FROM pragma_index_list(%[1]s, %[2]s) AS i, pragma_index_info(i.name, %[2]s) AS x
  WHERE i."unique" AND NOT i.partial AND i.origin <> 'pk'
  UNION ALL
  SELECT 'PRIMARY KEY', pk, name, NULL, NULL, NULL, 0, 0 FROM pragma_table_info(%[1]s, %[2]s) WHERE pk > 0
  UNION ALL
  SELECT 'foreign key ' || (f.id + 1), f.seq, COALESCE(f."to", (SELECT name FROM pragma_table_info(%[1]s, %[2]s) WHERE pk = f.seq + 1)),
    %[2]s, m.name, f."from",
    EXISTS (SELECT 1 FROM pragma_table_info(m.name, %[2]s) WHERE name = f."from" COLLATE NOCASE AND NOT "notnull"),
    f.on_delete IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
  FROM %[3]s AS m, pragma_foreign_key_list(m.name, %[2]s) AS f
  WHERE m.type = 'table' AND %[4]s AND f."table" = %[1]s COLLATE NOCASE AND (SELECT foreign_keys FROM pragma_foreign_keys)
)
ORDER BY child_table, name, k`, q.String(t.Name), q.String(t.Schema), q.Table(t.Named("sqlite_master")), tables)
}

// A temporary trigger can be on a table of any schema.
func sqliteTriggers(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT 1 FROM (SELECT type, tbl_name FROM %s UNION ALL SELECT type, tbl_name FROM sqlite_temp_master)
WHERE type = 'trigger' AND tbl_name = %s COLLATE NOCASE`, q.Table(t.Named("sqlite_master")), q.String(t.Name))
}
