package dialect

import "fmt"

// A foreign key is found through its triggers, because pg_constraint has no index on
// the table referred to.
func postgresConstraints(q SQL, t Table, _ bool) string {
	return fmt.Sprintf(`SELECT name, column_name, expression, predicate, child_schema, child_table, child_column, nullable, cascades, 0 AS by_row
FROM (
  SELECT i.indexrelid AS id, k, (SELECT relname FROM pg_catalog.pg_class WHERE oid = i.indexrelid) AS name,
    (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = i.indrelid AND attnum = i.indkey[k - 1]) AS column_name,
    CASE WHEN i.indkey[k - 1] = 0 THEN pg_get_indexdef(i.indexrelid, k, true) END AS expression,
    pg_get_expr(i.indpred, i.indrelid) AS predicate,
    NULL AS child_schema, NULL AS child_table, NULL AS child_column, 0 AS nullable, 0 AS cascades
  FROM pg_catalog.pg_index AS i, generate_series(1, i.indnkeyatts) AS k
  WHERE i.indrelid = to_regclass(%[1]s) AND i.indisunique AND i.indisvalid
  UNION ALL
  SELECT c.oid, k, c.conname,
    (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = c.confrelid AND attnum = c.confkey[k]), NULL, NULL,
    (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = c.connamespace),
    (SELECT relname FROM pg_catalog.pg_class WHERE oid = c.conrelid),
    (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = c.conrelid AND attnum = c.conkey[k]),
    (SELECT (NOT attnotnull)::int FROM pg_catalog.pg_attribute WHERE attrelid = c.conrelid AND attnum = c.conkey[k]),
    (c.confdeltype IN ('c', 'n', 'd'))::int
  FROM pg_catalog.pg_constraint AS c, generate_series(1, cardinality(c.conkey)) AS k
  WHERE c.oid = ANY (ARRAY(SELECT tgconstraint FROM pg_catalog.pg_trigger WHERE tgrelid = to_regclass(%[1]s)))
    AND c.contype = 'f' AND c.confrelid = to_regclass(%[1]s)
) AS parts
ORDER BY id, k`, q.String(q.Table(t)))
}

// What a table owns, such as a check, depends on it in two ways, and goes with it.
func postgresDropBlockers(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT DISTINCT pg_describe_object(d.classid, d.objid, 0)
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_depend AS d ON (d.refclassid, d.refobjid) IN (('pg_class'::regclass, c.oid), ('pg_type'::regclass, c.reltype))
WHERE c.oid = to_regclass(%s) AND d.deptype = 'n' AND NOT EXISTS (
  SELECT FROM pg_catalog.pg_depend AS o
  WHERE (o.classid, o.objid) = (d.classid, d.objid) AND o.refobjid = c.oid AND o.deptype IN ('a', 'i')
)
ORDER BY 1`, q.String(q.Table(t)))
}

// A write to a table also runs the triggers of its partitions and of the tables that inherit from it.
func postgresTriggers(q SQL, t Table) string {
	return fmt.Sprintf(`WITH RECURSIVE family AS (
  SELECT to_regclass(%s)::oid AS id
  UNION
  SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id
)
SELECT 1 FROM family
WHERE EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = id AND NOT tgisinternal AND tgenabled <> 'D')
  OR EXISTS (SELECT FROM pg_catalog.pg_rewrite WHERE ev_class = id AND ev_enabled <> 'D')`, q.String(q.Table(t)))
}
