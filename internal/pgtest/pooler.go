package pgtest

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Pool puts PgBouncer before a database for as long as the test lasts, and gives its URL. It pools so many connections by
// transaction.
func Pool(t testing.TB, database string, size int) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	address, err := url.Parse(database)
	must(err)
	port, err := FreePort()
	must(err)
	password, _ := address.User.Password()
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	must(os.WriteFile(config, fmt.Appendf(nil, `[databases]
* = host=%s port=%s user=%s password='%s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
`, address.Hostname(), address.Port(), address.User.Username(), cmp.Or(password, "none"), port, size), 0o600))
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		program = "/usr/sbin/pgbouncer"
	}
	pooler := exec.CommandContext(t.Context(), program, config)
	if os.Geteuid() == 0 {
		pooler.Args = append(pooler.Args, "--user=nobody")
	}
	must(pooler.Start())
	t.Cleanup(func() { _ = pooler.Wait() })
	address.Host = fmt.Sprint("127.0.0.1:", port)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		conn, err := pgconn.Connect(t.Context(), address.String())
		if err == nil {
			must(conn.Close(t.Context()))
			return address.String()
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
