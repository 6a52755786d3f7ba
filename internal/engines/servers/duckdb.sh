# shellcheck shell=bash disable=SC2034
# DuckDB runs inside the test process, so there is nothing to start.

TEST_NAME=TestDuckDB
