//go:build cgo

package engines

import (
	"testing"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/incrementaltest"
	"github.com/incremental/incremental/internal/engines/standin"
)

func TestSnowflake(t *testing.T) {
	incrementaltest.Conformance(t, dialect.Snowflake(), standin.Snowflake(t, dsn(t, "INCREMENTAL_POSTGRES_DSN"), func(string) {}))
}

func TestRedshift(t *testing.T) {
	incrementaltest.Conformance(t, dialect.Redshift(), standin.Redshift(t, dsn(t, "INCREMENTAL_POSTGRES_DSN"), func(string) {}))
}

func TestBigQuery(t *testing.T) {
	incrementaltest.Conformance(t, dialect.BigQuery(), standin.BigQuery(standin.StartAnalyzer(t, dsn(t, "INCREMENTAL_GOOGLESQL"))))
}

func TestDatabricksProtocol(t *testing.T) {
	d, open := standin.Databricks()
	incrementaltest.Conformance(t, d, open)
}

func TestDatabricksOnSpark(t *testing.T) {
	incrementaltest.Conformance(t, dialect.Databricks(), standin.Spark(dsn(t, "INCREMENTAL_SPARK_DSN")))
}
