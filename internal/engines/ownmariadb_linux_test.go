package engines

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// The setting is global, so the test has a server to itself.
func TestMariaDBForcedPrimaryKeys(t *testing.T) {
	testPrimaryKeys(t, inNewSchema("mysql", startOwnMariaDB(t), ""), func(s site, on bool) {
		s.exec(fmt.Sprint("SET GLOBAL innodb_force_primary_key = ", on))
	})
}

// startOwnMariaDB returns the DSN of a new server, which listens on a socket only.
func startOwnMariaDB(t *testing.T) string {
	const program = "/usr/sbin/mariadbd"
	if _, err := os.Stat(program); err != nil {
		t.Skipf("%v; internal/engines/run installs MariaDB when it is given no DSN", err)
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	me, err := user.Current()
	check(err)
	dir := t.TempDir()
	socket := filepath.Join(dir, "socket")
	options := []string{"--no-defaults", "--user=" + me.Username, "--datadir=" + filepath.Join(dir, "data"), "--tmpdir=" + dir, "--innodb-flush-log-at-trx-commit=0"}
	if output, err := exec.Command("mariadb-install-db", append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...).CombinedOutput(); err != nil {
		t.Fatalf("mariadb-install-db: %v\n%s", err, output)
	}
	server := exec.Command(program, append(options, "--skip-networking", "--socket="+socket)...)
	server.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	check(server.Start())
	t.Cleanup(func() {
		check(server.Process.Kill())
		_ = server.Wait() // reports the kill
	})

	address := "root@unix(" + socket + ")/mysql"
	db, err := sql.Open("mysql", address)
	check(err)
	defer db.Close()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err := db.PingContext(t.Context()); err == nil {
			return address
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
