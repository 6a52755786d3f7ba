package engines

import (
	"testing"

	driver "github.com/go-sql-driver/mysql"

	"github.com/incremental/incremental/dialect"
)

func testNoDefaultDatabase(t *testing.T, variable string) {
	config, err := driver.ParseDSN(dsn(t, variable))
	if err != nil {
		t.Fatal(err)
	}
	config.DBName = ""
	useEveryTable(newSite(t, dialect.MySQL(), inNewSchema("mysql", config.FormatDSN(), "")(t)), func() {})
}

func TestMySQLNeedsNoDefaultDatabase(t *testing.T) { testNoDefaultDatabase(t, "INCREMENTAL_MYSQL_DSN") }

func TestMariaDBNeedsNoDefaultDatabase(t *testing.T) {
	testNoDefaultDatabase(t, "INCREMENTAL_MARIADB_DSN")
}
