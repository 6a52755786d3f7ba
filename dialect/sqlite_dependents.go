package dialect

import "fmt"

// SQLite checks every view and trigger of the schema when a column is dropped.
// It stores each statement without the schema's name, and with its first words
// normalised, so that name can be put back.
func sqliteDependents(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT 'DROP ' || upper(type) || ' IF EXISTS ' || %[2]s || '"' || replace(name, '"', '""') || '"',
  substr(sql, 1, instr(sql, upper(type)) + length(type)) || %[2]s || substr(sql, instr(sql, upper(type)) + length(type) + 1)
FROM %[1]s
WHERE type IN ('view', 'trigger') OR type = 'index' AND sql IS NOT NULL AND tbl_name = %[3]s COLLATE NOCASE
ORDER BY rowid`, q.Table(t.Named("sqlite_master")), q.String(q.Quote(t.Schema)+"."), q.String(t.Name))
}
