# shellcheck shell=bash disable=SC2034
# Loads from one engine into another, which need their servers at once.

bring_up mysql
bring_up mariadb
bring_up postgres

unset DSN_VARIABLE
TEST_NAME=TestRemote
PACKAGES=(. ./typematrix)
