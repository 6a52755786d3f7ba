# shellcheck shell=bash disable=SC2034
# BigQuery's tests without the analyzer, which takes minutes to build.

TEST_NAME=TestUnanalyzedBigQuery
