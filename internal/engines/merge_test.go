package engines

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/incremental/incremental/dialect"
	"github.com/incremental/incremental/internal/conformance"
)

func TestPostgresMergeEqualsTheResolver(t *testing.T) {
	conformance.SeedRapid(t)
	open := inNewSchema("pgx", dsn(t, "INCREMENTAL_POSTGRES_DSN"), " CASCADE")
	check := conformance.Convergence(t, dialect.Postgres(), func(t *testing.T) conformance.Database { return conformance.Database(open(t)) })
	rapid.Check(t, func(t *rapid.T) {
		if err := check(func(n int) int { return rapid.IntRange(0, n-1).Draw(t, "choice") }); err != nil {
			t.Fatal(err)
		}
	})
}

func TestPostgresMarkIgnoresTheProcessZone(t *testing.T) {
	conformance.InProcessZones(t, "TestPostgres")
}
