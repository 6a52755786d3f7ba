# shellcheck shell=bash disable=SC2034
# The newest PostgreSQL, the oldest with MERGE, and PgBouncer before the newest.

TEST_NAME=TestPostgres
DSN_VARIABLE=INCREMENTAL_POSTGRES_DSN

start() {
	# Debian's postgresql-15 would also set up a cluster as a system service.
	conda_install postgres15 postgresql=15.18
	conda_install postgres18 postgresql=18.6
	apt_install /usr/sbin/pgbouncer pgbouncer

	# Neither PostgreSQL nor PgBouncer will run as root.
	local unprivileged=()
	if ((EUID == 0)); then
		unprivileged=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups --pdeathsig keep)
	fi

	local port
	start_postgres postgres15 "$(free_port)" INCREMENTAL_POSTGRES15_DSN
	port=$(free_port)
	start_postgres postgres18 "$port" INCREMENTAL_POSTGRES_DSN
	start_pgbouncer "$port" "$(free_port)" INCREMENTAL_PGBOUNCER_DSN
}

# start_postgres INSTALLATION PORT VARIABLE
start_postgres() {
	local bin=$ENGINES_DIR/$1/bin port=$2 settings
	if benchmarking; then
		settings=(--fsync=on --shared-buffers=4GB --max-wal-size=16GB --checkpoint-timeout=60min)
	else
		settings=(--fsync=off --synchronous-commit=off --full-page-writes=off)
	fi

	make_unprivileged_data_dir "$1"
	logged "${unprivileged[@]}" "$bin/initdb" --pgdata="$DATA_DIR/data" --no-sync \
		--username=postgres --auth=trust --encoding=UTF8 --locale=C.UTF-8
	# QUIT neither waits for clients nor checkpoints data about to be removed.
	start_server QUIT 'ready to accept connections' \
		"${unprivileged[@]}" "$bin/postgres" -D "$DATA_DIR/data" \
		--listen-addresses=127.0.0.1 --port="$port" --unix-socket-directories= "${settings[@]}"
	logged "$bin/createdb" --host=127.0.0.1 --port="$port" --username=postgres incremental
	export_postgres_dsn "$3" "$port"
}

# start_pgbouncer SERVER_PORT PORT VARIABLE
start_pgbouncer() {
	make_unprivileged_data_dir pgbouncer
	cat >"$DATA_DIR/pgbouncer.ini" <<END
[databases]
incremental = host=127.0.0.1 port=$1 user=postgres

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $2
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
; Rotate the connections, so that relying on session state fails.
server_round_robin = 1
; lib/pq sends this on connecting.
ignore_startup_parameters = extra_float_digits
log_connections = 0
log_disconnections = 0
END
	chmod a+r "$DATA_DIR/pgbouncer.ini"
	start_server TERM 'process up' "${unprivileged[@]}" /usr/sbin/pgbouncer "$DATA_DIR/pgbouncer.ini"
	export_postgres_dsn "$3" "$2"
}

make_unprivileged_data_dir() {
	make_data_dir "$1"
	((EUID != 0)) || chown nobody "$DATA_DIR"
}

export_postgres_dsn() {
	export_dsn "$1" "postgres://postgres@127.0.0.1:$2/incremental?sslmode=disable"
}
