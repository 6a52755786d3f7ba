package dialect

import "fmt"

// MariaDB opens every table of the server to find those that refer to one, so other
// tables are looked at only if they are asked for. MySQL parses a condition again when it
// pushes it down, and then misreads a backslash under NO_BACKSLASH_ESCAPES.
func mysqlConstraints(q SQL, t Table, children bool) string {
	schema, name := q.String(t.Schema), q.String(t.Name)
	// The information schema reads only one table if each of its views is told which.
	own := func(schemaColumn, tableColumn string) string {
		if children {
			return ""
		}
		return fmt.Sprintf(" AND %s = %s AND %s = %s", schemaColumn, schema, tableColumn, name)
	}
	return fmt.Sprintf(`SELECT /*+ SET_VAR(optimizer_switch = 'derived_condition_pushdown=off') */
  name, column_name AS column_name, NULL AS expression, NULL AS predicate,
  child_schema, child_table, child_column, nullable, cascades, 1 AS by_row
FROM (
  SELECT index_name AS name, seq_in_index AS k, column_name,
    NULL AS child_schema, NULL AS child_table, NULL AS child_column, 0 AS nullable, 0 AS cascades
  FROM information_schema.statistics
  WHERE table_schema = %[1]s AND table_name = %[2]s AND non_unique = 0
  UNION ALL
  SELECT u.constraint_name, u.ordinal_position, u.referenced_column_name, u.table_schema, u.table_name, u.column_name,
    u.column_name IN (SELECT column_name FROM information_schema.columns WHERE table_schema = %[1]s AND table_name = %[2]s AND is_nullable = 'YES'),
    r.delete_rule IN ('CASCADE', 'SET NULL', 'SET DEFAULT')
  FROM information_schema.key_column_usage AS u
  JOIN information_schema.referential_constraints AS r
    ON r.constraint_schema = u.table_schema AND r.table_name = u.table_name AND r.constraint_name = u.constraint_name%[3]s
  WHERE u.referenced_table_schema = %[1]s AND u.referenced_table_name = %[2]s%[4]s
) AS parts
ORDER BY child_schema, child_table, name, k`, schema, name, own("r.constraint_schema", "r.table_name"), own("u.table_schema", "u.table_name"))
}

// A foreign key would follow the old table when the new one is swapped in.
func mysqlDropBlockers(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT CONCAT('constraint ', constraint_name, ' on table ', table_name)
FROM information_schema.referential_constraints
WHERE unique_constraint_schema = %[1]s AND referenced_table_name = %[2]s AND NOT (constraint_schema = %[1]s AND table_name = %[2]s)
ORDER BY 1`, q.String(t.Schema), q.String(t.Name))
}

// MySQL lists a table's triggers only to a user who has the right TRIGGER on it.
func mysqlTriggers(q SQL, t Table) string {
	return fmt.Sprintf("SELECT 1 FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s",
		q.String(t.Schema), q.String(t.Name))
}
