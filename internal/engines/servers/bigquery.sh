# shellcheck shell=bash disable=SC2034
# The GoogleSQL analyzer. DuckDB, which stands in for BigQuery, runs inside the
# test process.

TEST_NAME=TestBigQuery
DSN_VARIABLE=INCREMENTAL_GOOGLESQL

start() {
	local program=$ENGINES_DIR/googlesql/googlesql
	log "building the analyzer, which takes minutes and 6 GB of memory the first time"
	# Optimizing its generated code would cost more time than the tests take.
	go -C googlesql build -gcflags='github.com/goccy/...=-N -l -dwarf=false' -ldflags='-s -w' -o "$program" . ||
		die "could not build the analyzer"
	export_dsn INCREMENTAL_GOOGLESQL "$program"
}
