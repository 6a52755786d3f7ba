# shellcheck shell=bash disable=SC2034

TEST_NAME=TestMariaDB
DSN_VARIABLE=INCREMENTAL_MARIADB_DSN

start() {
	# The -core packages hold the programs without the system service.
	apt_install /usr/sbin/mariadbd mariadb-server-core
	apt_install /usr/bin/my_print_defaults mariadb-client-core # For mariadb-install-db.
	make_data_dir mariadb

	local port
	port=$(free_port)
	local options=(
		--no-defaults --user="$(id -un)" --skip-name-resolve
		--datadir="$DATA_DIR/data" --tmpdir="$DATA_DIR" --character-set-server=utf8mb4
		# The data is thrown away, so do no work to keep it.
		--skip-log-bin --innodb-flush-log-at-trx-commit=0 --innodb-doublewrite=OFF
		--innodb-buffer-pool-size=512M
	)
	logged mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db

	echo 'CREATE DATABASE incremental;' >"$DATA_DIR/init.sql"
	start_server TERM 'ready for connections' \
		env TZ="$SUMMER_TIME" /usr/sbin/mariadbd "${options[@]}" --default-time-zone=+00:00 --init-file="$DATA_DIR/init.sql" \
		--bind-address=127.0.0.1 --port="$port" --socket="$DATA_DIR/socket"
	export_dsn INCREMENTAL_MARIADB_DSN "root@tcp(127.0.0.1:$port)/incremental"
}
