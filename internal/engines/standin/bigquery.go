//go:build cgo

package standin

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"errors"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/incremental/incremental/incrementaltest"
)

// BigQuery stands DuckDB in for BigQuery. A statement runs only if the analyzer,
// when there is one, accepts it. Each call is a job of its own, transactions begun
// through the driver do nothing, and a script is cancelled if another is running.
func BigQuery(a *Analyzer) Opener {
	return func(t *testing.T) incrementaltest.Database {
		dataset := "test_" + strings.ToLower(rand.Text()[:12])
		s := &bigquerySession{analyzer: a, db: openDuckDB(t, dataset)}
		exec(t, s.db, bigquerySetup)
		return incrementaltest.Database{Schema: dataset, Driver: register(func() (session, error) { return s, nil })}
	}
}

type bigquerySession struct {
	analyzer *Analyzer
	db       *sql.DB
	script   sync.Mutex
}

func (s *bigquerySession) run(ctx context.Context, statement string, args []any) (*rows, error) {
	const conflict = "Transaction is aborted due to concurrent update against table"
	if err := s.analyzer.Check(statement, args...); err != nil {
		return nil, err
	}
	statement, err := bigquery.translate(statement)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(statement, "BEGIN TRANSACTION") {
		if scriptedDDL.MatchString(statement) {
			return nil, errors.New("DDL statements are not supported in a transaction")
		}
		if !s.script.TryLock() { // they all update the one state table
			return nil, errors.New(conflict) //nolint:staticcheck // as BigQuery words it
		}
		defer s.script.Unlock()
	}
	result, err := job(ctx, s.db, statement, args, conflict)
	if err != nil {
		return nil, err
	}
	for i, name := range result.types {
		if name == "TIMESTAMP" { // which here would be an instant
			result.types[i] = "DATETIME"
		}
	}
	return result, nil
}

func (s *bigquerySession) begin(context.Context, driver.TxOptions) (driver.Tx, error) { return s, nil }

func (*bigquerySession) Commit() error   { return nil }
func (*bigquerySession) Rollback() error { return nil }
func (*bigquerySession) close() error    { return nil }

var scriptedDDL = regexp.MustCompile(`;\n(CREATE|ALTER|DROP) `)

var bigquery = translator{
	tokens: regexp.MustCompile(`(?s)--[^\n]*|/\*.*?\*/|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"),
	text:   unescape, name: unescape,
	// One driver takes @@ for a parameter. DuckDB does not update an interval to an equal one.
	refused: regexp.MustCompile(`@@|\bINDEX\b|" INTERVAL\)`),
	rules: append(rules(
		`\nOPTIONS \(expiration_timestamp.*DAY\)\)`, "", `\nPARTITION BY ("\d+"|\w+\(.*?\))`, "", `\nCLUSTER BY "\d+"(, "\d+")*`, "",
		`("\d+")\.INFORMATION_SCHEMA\.(\w+)`, "bigquery_$2",
		`\b(TIMESTAMP|DATETIME|DATE_TRUNC|DATETIME_TRUNC|TIMESTAMP_TRUNC|IS_NAN)\(`, "bigquery_$1(",
		`, (HOUR|DAY|MONTH|YEAR)(, '\d+')?\)`, ", '$1')", `, ISOWEEK(, '\d+')?\)`, ", 'week')",
		`\bTIMESTAMP\b`, "TIMESTAMPTZ", `\bDATETIME\b`, "TIMESTAMP", `\bFLOAT64\b`, "DOUBLE", `\b(INTEGER|INT|SMALLINT)\b`, "BIGINT",
		`\bNUMERIC\b`, "DECIMAL(38,9)", `\bBIGNUMERIC\b`, "DECIMAL(38,18)", `\bAS BYTES\)`, "AS VARCHAR)", `\bBYTES\b`, "BLOB",
	), replaceTable...),
}

const bigquerySetup = `
CREATE MACRO bigquery_datetime(x, zone) AS make_timestamp(epoch_us(x));
CREATE MACRO bigquery_timestamp(x, zone) AS CAST(x || '+00' AS TIMESTAMPTZ);
CREATE MACRO bigquery_date_trunc(x, unit) AS CAST(date_trunc(unit, x) AS DATE);
CREATE MACRO bigquery_datetime_trunc(x, unit) AS CAST(date_trunc(unit, x) AS TIMESTAMP);
CREATE MACRO bigquery_timestamp_trunc(x, unit) AS bigquery_timestamp(bigquery_datetime_trunc(bigquery_datetime(x, ''), unit), '');
CREATE MACRO bigquery_is_nan(x) AS isnan(x);
CREATE VIEW bigquery_tables AS SELECT table_name FROM duckdb_tables();
CREATE VIEW bigquery_columns AS
SELECT table_name, column_name, column_index AS ordinal_position, 'NO' AS is_hidden, 'NULL' AS collation_name,
  CASE
    WHEN data_type IN ('INTEGER', 'BIGINT', 'HUGEINT') THEN 'INT64'
    WHEN data_type LIKE 'DECIMAL(38,%' THEN IF(numeric_scale > 9, 'BIGNUMERIC', 'NUMERIC')
    WHEN data_type LIKE 'DECIMAL%' THEN replace(data_type, 'DECIMAL', 'NUMERIC')
    ELSE COALESCE(MAP {
      'BOOLEAN': 'BOOL', 'DOUBLE': 'FLOAT64', 'VARCHAR': 'STRING', 'BLOB': 'BYTES', 'TIMESTAMP': 'DATETIME', 'TIMESTAMP WITH TIME ZONE': 'TIMESTAMP'
    }[data_type], data_type)
  END AS data_type
FROM duckdb_columns() WHERE schema_name LIKE 'test_%'`
