package hostsql_test

import (
	"errors"
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/hostsql"
)

type stateError struct{ state, message string }

func (e stateError) Error() string    { return e.message }
func (e stateError) SQLState() string { return e.state }

func TestDialectsKnowAConflictFromAFailure(t *testing.T) {
	for _, test := range []struct {
		dialect   dialect.Dialect
		err       error
		contended bool
	}{
		{dialect.Redshift(), stateError{"XX000", "ERROR: 1023 (SQLSTATE XX000)"}, true},
		{dialect.Redshift(), stateError{"22001", "value 40001 is too long"}, false},
		{dialect.Postgres(), stateError{"40001", "could not serialize access"}, true},
		{dialect.Postgres(), stateError{"23505", "Key (id)=(40001) already exists"}, false},
		{dialect.Postgres(), errors.New("could not serialize access (SQLSTATE 40001)"), true},
		{dialect.Postgres(), errors.New("key 140001 is invalid"), false},
		{dialect.MySQL(), errors.New("Error 1213 (40001): Deadlock found when trying to get lock"), true},
		{dialect.MySQL(), errors.New("Error 1062 (23000): Duplicate entry 'Error 1205' for key 't.name'"), false},
		{dialect.SQLite(), errors.New("can't begin: database is locked, and won't wait"), true},
		{dialect.DuckDB(), errors.New("Conversion Error: Could not convert string 'Transaction conflict' to INT32"), false},
		{dialect.BigQuery(), errors.New("Transaction is aborted due to concurrent update against table p:d.t"), true},
		{dialect.BigQuery(), errors.New("Not found: Table p:d.t"), false},
		{dialect.Databricks(), errors.New("[DELTA_CONCURRENT_APPEND] Files were added"), true},
		{dialect.Databricks(), errors.New("[DELTA_REPLACE_WHERE_MISMATCH]"), false},
		{dialect.Snowflake(), errors.New("000625 (57014): Statement '01' has locked table 'T' in transaction 7"), true},
		{dialect.Snowflake(), errors.New("100090 (42P18): Duplicate row detected during DML action"), false},
	} {
		if q := hostsql.For(test.dialect); q.Contended(test.err) != test.contended {
			t.Errorf("%s: Contended(%q) is not %v", q.Name, test.err, test.contended)
		}
	}
}
