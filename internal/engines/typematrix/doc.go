// Package typematrix tests that every built-in type of PostgreSQL, MySQL, MariaDB,
// SQLite and DuckDB, and Go's values, arrive equal in each of those engines or are
// refused by column and key. It judges by the engines' own SQL, and uses none of
// the library's conversions.
//
// A route is named for its source and target, as in mysql-postgres, and a variant
// of it has a suffix, as in mysql-postgres+bulk. To run one route and one type:
//
//	go test ./typematrix -run 'TestRemotePayload/^mysql-postgres$' -type '^bit'
//
// The servers are named by INCREMENTAL_POSTGRES_DSN, INCREMENTAL_MYSQL_DSN and
// INCREMENTAL_MARIADB_DSN. With INCREMENTAL_FULL set, every type is tried as a key,
// a group and a cursor on every route. DuckDB takes part only with cgo.
package typematrix
