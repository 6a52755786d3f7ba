# shellcheck shell=bash disable=SC2034
# SQLite runs inside the test process, so there is nothing to start.

TEST_NAME=TestSQLite
