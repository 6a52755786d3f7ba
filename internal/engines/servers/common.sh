# shellcheck shell=bash
# Helpers for the engine files beside this one. An engine file sets
#
#   TEST_NAME     the prefix of the engine's Go tests
#   PACKAGES      the packages that have them, if not only the module's root
#
# and, if the engine has a server, provides
#
#   DSN_VARIABLE  the variable that, when already set, names a server to use
#   start         a function that installs and starts the server, then calls
#                 export_dsn
#
# It needs no code to stop: tear_down undoes make_data_dir and start_server.

ENGINES_DIR=${INCREMENTAL_ENGINES_DIR:-/var/tmp/incremental-engines}

PIDS=()
STOP_SIGNALS=()
DATA_DIRS=()
DSN_NAMES=()
STARTED_DSNS=() # Those that die with our servers.

log() {
	printf 'engines: %s\n' "$*" >&2
}

die() {
	log "$*"
	exit 1
}

# Scripts that run side by side install one at a time. The lock ends with the subshell.
hold_install_lock() {
	mkdir -p "$ENGINES_DIR"
	exec 9<"$ENGINES_DIR"
	flock 9
}

# conda_install DIR NAME=VERSION installs a conda-forge package in
# $ENGINES_DIR/DIR. The package's record is written last, so looking for it
# catches an interrupted install as well as another version.
conda_install() (
	hold_install_lock
	local prefix=$ENGINES_DIR/$1 spec=$2
	compgen -G "$prefix/conda-meta/${spec/=/-}-*.json" >/dev/null && return
	command -v micromamba >/dev/null ||
		die "micromamba is needed to install $spec and is not on PATH"
	log "installing $spec in $prefix"
	micromamba create -q -y -p "$prefix" -c conda-forge "$spec" >&2 ||
		die "could not install $spec"
)

# apt_install FILE PACKAGE installs a Debian package unless FILE is there.
apt_install() (
	hold_install_lock
	local file=$1 package=$2 apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
	[[ -e $file ]] && return
	((EUID == 0)) || apt=(sudo "${apt[@]}")
	log "installing $package"
	{ "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "$package"; } >&2 ||
		die "could not install the Debian package $package"
)

benchmarking() {
	[[ ${INCREMENTAL_BENCH:-} == 1 ]]
}

# make_data_dir NAME sets DATA_DIR to a new private directory. It is in memory
# when 4 GiB are free there, as servers sync on DDL whatever their settings.
make_data_dir() {
	local parent=${TMPDIR:-/var/tmp}
	if ! benchmarking && [[ -w /dev/shm ]] &&
		(($(df -k --output=avail /dev/shm | tail -n 1) >= 4 << 20)); then
		parent=/dev/shm
	fi
	DATA_DIR=$(mktemp -d "$parent/incremental-$1.XXXXXX")
	DATA_DIRS+=("$DATA_DIR")
}

# free_port prints an unused port. It lies below the kernel's ephemeral range,
# so no outgoing connection takes it before the server does.
free_port() {
	local port
	while
		port=$((20000 + RANDOM % 12000))
		grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp{,6}
	do :; done
	echo "$port"
}

# logged COMMAND... runs a setup step with its output in the server's log.
logged() {
	"$@" >>"$DATA_DIR/server.log" 2>&1 || die "failed: $*"
}

# spawn SIGNAL COMMAND... starts a process that tear_down ends with SIGNAL. It
# leads a process group, so that its children are signalled with it, and the
# kernel kills it should this script die without running its traps.
spawn() {
	setsid setpriv --pdeathsig KILL "${@:2}" </dev/null &
	PIDS+=($!)
	STOP_SIGNALS+=("$1")
}

# start_server SIGNAL READY COMMAND... spawns a server and waits for its log to
# match READY. Unlike a port, the log cannot be answered by another server.
start_server() {
	local signal=$1 ready=$2 log=$DATA_DIR/server.log deadline=$((SECONDS + 180))
	spawn "$signal" "${@:3}" >>"$log" 2>&1
	until grep -q -- "$ready" "$log"; do
		alive "${PIDS[-1]}" || die "the server exited while starting"
		((SECONDS < deadline)) || die "the server did not start in time"
		sleep 0.1
	done
}

# A server's own zone, for the tests that ask for it: Berlin's rules, with no need of zone tables.
# shellcheck disable=SC2034
SUMMER_TIME=CET-1CEST,M3.5.0,M10.5.0/3

export_dsn() {
	[[ -n ${!1:-} ]] || STARTED_DSNS+=("$1")
	export "$1=$2"
	DSN_NAMES+=("$1")
}

alive() {
	kill -0 "$1" 2>/dev/null
}

# stop PID SIGNAL ends a spawned process, by force if it lingers.
stop() {
	local pid=$1 signal=$2 deadline=$((SECONDS + 20))
	kill -s "$signal" -- "-$pid" 2>/dev/null || return 0
	while alive "$pid" && ((SECONDS < deadline)); do
		sleep 0.1
	done
	kill -s KILL -- "-$pid" 2>/dev/null || true
	wait "$pid" || true
}

# tear_down stops what was spawned, clients before servers, and removes the data.
tear_down() {
	local i
	for ((i = ${#PIDS[@]} - 1; i >= 0; i--)); do
		stop "${PIDS[i]}" "${STOP_SIGNALS[i]}"
	done
	rm -rf -- "${DATA_DIRS[@]}"
	unset "${STARTED_DSNS[@]}"
	PIDS=() STOP_SIGNALS=() DATA_DIRS=() STARTED_DSNS=()
}

print_logs() {
	local dir
	for dir in "${DATA_DIRS[@]}"; do
		tail -v -n 40 "$dir/server.log" >&2 || true
	done
}

tear_down_on_exit() {
	trap 'exit 129' HUP
	trap 'exit 130' INT
	trap 'exit 141' PIPE
	trap 'exit 143' TERM
	trap on_exit EXIT
}

on_exit() {
	local status=$?
	trap '' HUP INT PIPE TERM # A second signal must not cut the cleanup short.
	if ((status > 0 && status < 128)); then
		print_logs
	fi
	tear_down
}
