# shellcheck shell=bash disable=SC2034
# One Trino node with an Iceberg catalog, tuned for many tiny statements.

TEST_NAME=TestTrino
DSN_VARIABLE=INCREMENTAL_TRINO_DSN

start() {
	conda_install trino trino-server=434
	make_data_dir trino

	local home=$ENGINES_DIR/trino/opt/trino-server port
	port=$(free_port)
	mkdir -p "$DATA_DIR"/{etc/catalog,plugin}
	ln -s "$home/plugin/iceberg" "$DATA_DIR/plugin/" # Other plugins only slow the start.
	trino_config "$port" >"$DATA_DIR/etc/config.properties"
	iceberg_config >"$DATA_DIR/etc/catalog/iceberg.properties"

	# Trino generates classes for each statement, and on a small machine the
	# optimizing compiler takes the CPU from the statements themselves. Going
	# without it shrinks the default code cache, hence the explicit size.
	start_server TERM 'SERVER STARTED' env --chdir="$DATA_DIR" "$ENGINES_DIR/trino/bin/java" \
		-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256M \
		-Xmx3G -XX:+UseParallelGC -XX:+ExitOnOutOfMemoryError \
		-Djdk.attach.allowAttachSelf=true -Dconfig=etc/config.properties \
		-cp "$home/lib/*" io.trino.server.TrinoServer
	export_dsn INCREMENTAL_TRINO_DSN "http://test@127.0.0.1:$port?catalog=iceberg&schema=incremental"
}

# trino_config PORT
trino_config() {
	cat <<END
coordinator=true
node-scheduler.include-coordinator=true
node.environment=test
node.id=test
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=$1
http-server.log.enabled=false
discovery.uri=http://127.0.0.1:$1
plugin.dir=$DATA_DIR/plugin

# On a few rows, each of these costs more to set up than it saves.
task.concurrency=1
task.max-writer-count=1
query.max-hash-partition-count=1
query.min-hash-partition-count=1
query.min-hash-partition-count-for-write=1
query-results.compression-enabled=false
enable-dynamic-filtering=false

# By default, every finished query stays on the heap for 15 minutes.
query.max-history=10
query.min-expire-age=30s
END
}

iceberg_config() {
	cat <<END
connector.name=iceberg
iceberg.catalog.type=TESTING_FILE_METASTORE
hive.metastore.catalog.dir=file://$DATA_DIR/warehouse
hive.fs.new-directory-permissions=skip

# Statistics cost a commit on each write and cannot improve so small a plan.
iceberg.extended-statistics.collect-on-write=false
iceberg.table-statistics-enabled=false
END
}
