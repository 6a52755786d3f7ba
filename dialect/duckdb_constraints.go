package dialect

import (
	"fmt"
)

// duckdbConstraints leaves out a table's references to itself. The engine checks those
// against the rows from before the transaction, so no order of writes would help.
func duckdbConstraints(q SQL, t Table, _ bool) string {
	return fmt.Sprintf(`SELECT name, column_name, NULL AS expression, NULL AS predicate,
  child_schema, child_table, child_column, 0 AS nullable, 0 AS cascades, 1 AS by_row
FROM (
  SELECT constraint_name AS name, generate_subscripts(constraint_column_names, 1) AS k,
    unnest(CASE WHEN referenced_table IS NULL THEN constraint_column_names ELSE referenced_column_names END) AS column_name,
    CASE WHEN referenced_table IS NOT NULL THEN schema_name END AS child_schema,
    CASE WHEN referenced_table IS NOT NULL THEN table_name END AS child_table,
    unnest(constraint_column_names) AS child_column
  FROM duckdb_constraints()
  WHERE %s AND CASE WHEN lower(table_name) = lower(%[2]s) THEN constraint_type IN ('PRIMARY KEY', 'UNIQUE') ELSE lower(referenced_table) = lower(%[2]s) END
)
ORDER BY child_table, name, k`, duckdbInSchema(q, t), q.String(t.Name))
}

func duckdbDropBlockers(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT 'constraint ' || constraint_name || ' on table ' || table_name
FROM duckdb_constraints()
WHERE %s AND lower(referenced_table) = lower(%[2]s) AND lower(table_name) <> lower(%[2]s)
ORDER BY 1`, duckdbInSchema(q, t), q.String(t.Name))
}

func duckdbInSchema(q SQL, t Table) string {
	catalog := "current_database()"
	if t.Catalog != "" {
		catalog = q.String(t.Catalog)
	}
	return fmt.Sprintf("lower(database_name) = lower(%s) AND lower(schema_name) = lower(%s)", catalog, q.String(t.Schema))
}
