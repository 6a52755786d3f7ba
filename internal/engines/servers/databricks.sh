# shellcheck shell=bash disable=SC2034
# Apache Spark with tables in memory, which stands in for Databricks.

TEST_NAME=TestDatabricks
DSN_VARIABLE=INCREMENTAL_SPARK_DSN

start() {
	conda_install spark pyspark=4.1.2
	conda_install java openjdk=21.0.10
	make_data_dir spark

	local jars=("$ENGINES_DIR"/spark/lib/python3*/site-packages/pyspark/jars) bin=$ENGINES_DIR/java/bin port
	port=$(free_port)
	logged "$bin/javac" -nowarn -proc:none -cp "${jars[0]}/*" -d "$DATA_DIR" spark/*.java
	start_server TERM 'SERVER STARTED' env --chdir="$DATA_DIR" SPARK_LOCAL_IP=127.0.0.1 "$bin/java" \
		-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256M -Xmx2G -Xss16M -XX:+UseParallelGC \
		--add-opens=java.base/{java.lang,java.lang.invoke,java.nio,java.util,sun.nio.ch,sun.util.calendar}=ALL-UNNAMED \
		-Dsun.net.httpserver.nodelay=true -Djava.io.tmpdir="$DATA_DIR" -cp ".:${jars[0]}/*" Server "$port"
	export_dsn INCREMENTAL_SPARK_DSN "http://127.0.0.1:$port"
}
