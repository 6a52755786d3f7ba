module github.com/incremental/incremental

go 1.26

require (
	github.com/DATA-DOG/go-sqlmock v1.5.2
	github.com/google/go-cmp v0.7.0
	github.com/jmoiron/sqlx v1.4.0
	modernc.org/sqlite v1.63.0
	pgregory.net/rapid v1.3.0
)
