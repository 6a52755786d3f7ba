package engines

import (
	"cmp"
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// ownPostgres is a server that one test has to itself, so that it may crash it.
type ownPostgres struct {
	t        *testing.T
	bin, dir string
	port     int
	db       *sql.DB
	process  *exec.Cmd
}

const nobody = 65534 // PostgreSQL will not run as root

func startOwnPostgres(t *testing.T) *ownPostgres {
	installed := cmp.Or(os.Getenv("INCREMENTAL_ENGINES_DIR"), "/var/tmp/incremental-engines")
	s := &ownPostgres{t: t, bin: filepath.Join(installed, "postgres18", "bin")}
	if _, err := os.Stat(s.bin); err != nil {
		t.Skipf("%v; internal/engines/run installs PostgreSQL when it is given no DSN", err)
	}

	// The parent of t.TempDir is closed to other users.
	dir, err := os.MkdirTemp("", "incremental-crash")
	s.check(err)
	s.dir = dir
	t.Cleanup(func() { s.check(os.RemoveAll(dir)) })
	if os.Geteuid() == 0 {
		s.check(os.Chown(dir, nobody, nobody))
	}
	if output, err := s.command("initdb", "--no-sync", "--username=postgres", "--auth=trust", "--locale=C").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	// A port below the ephemeral range is not taken while the server is down.
	for s.port = 20000 + os.Getpid()%10000; ; s.port++ {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", s.port)); err == nil {
			s.check(listener.Close())
			break
		}
	}
	s.db, err = sql.Open("pgx", s.dsn())
	s.check(err)
	s.db.SetMaxIdleConns(0) // none outlives a crash
	t.Cleanup(func() {
		s.check(s.db.Close())
		s.crash()
	})
	s.start()
	return s
}

func (s *ownPostgres) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *ownPostgres) dsn() string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", s.port)
}

func (s *ownPostgres) command(program string, args ...string) *exec.Cmd {
	c := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...)
	c.Dir, c.SysProcAttr = s.dir, &syscall.SysProcAttr{Pdeathsig: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		c.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return c
}

// start returns once the server has recovered. The machine stays up, so commits
// are durable without fsync.
func (s *ownPostgres) start() {
	s.process = s.command("postgres", "--listen-addresses=127.0.0.1", fmt.Sprint("--port=", s.port), "--unix-socket-directories=", "--fsync=off", "--wal-level=logical")
	s.check(s.process.Start())
	s.await("SELECT true")
}

// crash stops the server with no checkpoint, so that it must replay its log.
func (s *ownPostgres) crash() {
	if s.process != nil && s.process.Process != nil {
		s.check(s.process.Process.Signal(syscall.SIGQUIT))
		s.check(s.process.Wait())
		s.process = nil
	}
}

// await waits until a query gives true.
func (s *ownPostgres) await(query string) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		var ok bool
		err := s.db.QueryRowContext(s.t.Context(), query).Scan(&ok)
		if ok {
			return
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s: %v", query, err)
		}
	}
}
