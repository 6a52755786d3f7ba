package dialect

import "fmt"

// The whole row is the only identity that suits every table: an index would have to
// be unique, and on columns that refuse NULL.
const postgresFullIdentity = " REPLICA IDENTITY FULL"

const postgresIdentityAdvice = "a publication includes the table, so give it a primary key, " +
	"or have its owner run ALTER TABLE ..." + postgresFullIdentity + " on it and on each of its partitions"

// An identity that someone chose is kept, and only a table's owner can give it one.
// A publication that lists a table's columns does not accept the whole row as one.
func postgresIdentify(q SQL, t Table) string {
	return fmt.Sprintf(`SELECT root.relname, format('ALTER TABLE IF EXISTS %%I.%%I%s', n.nspname, c.relname)
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_class AS root ON root.oid = CASE WHEN c.relispartition THEN pg_partition_root(c.oid)::oid ELSE c.oid END
WHERE n.nspname = %s AND root.relnamespace = n.oid AND c.relkind IN ('r', 'p') AND c.relpersistence = 'p'
  AND c.relreplident = 'd' AND pg_has_role(c.relowner, 'USAGE')
  AND NOT EXISTS (SELECT FROM pg_catalog.pg_index WHERE indrelid = c.oid AND indisprimary)
  AND EXISTS (
    SELECT FROM pg_catalog.pg_publication AS p
    WHERE (p.pubupdate OR p.pubdelete) AND (p.puballtables
      OR p.oid IN (SELECT pnpubid FROM pg_catalog.pg_publication_namespace WHERE pnnspid = n.oid)
      OR p.oid IN (SELECT prpubid FROM pg_catalog.pg_publication_rel WHERE prrelid IN (c.oid, root.oid) AND prattrs IS NULL))
  )
ORDER BY c.oid`, postgresFullIdentity, q.String(t.Schema))
}
