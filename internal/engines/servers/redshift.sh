# shellcheck shell=bash disable=SC2034
# PostgreSQL, which stands in for Redshift, and sqlfluff, which parses its SQL.

# shellcheck source-path=SCRIPTDIR
source servers/postgres.sh
apt_install /usr/bin/sqlfluff sqlfluff

TEST_NAME=TestRedshift
