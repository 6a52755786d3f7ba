module github.com/incremental/incremental/internal/engines

go 1.26

replace github.com/incremental/incremental => ../..

require (
	github.com/duckdb/duckdb-go/v2 v2.20000.0
	github.com/go-sql-driver/mysql v1.11.0
	github.com/jackc/pgx/v5 v5.13.0
	github.com/lib/pq v1.12.3
	github.com/incremental/incremental v0.0.0
	github.com/trinodb/trino-go-client v1.1.0
	modernc.org/sqlite v1.63.0
)
