// Package commands_test runs the cubist command as a user does.
package commands_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const shopTables = `
CREATE TABLE store (id int PRIMARY KEY, city text);
INSERT INTO store VALUES (1, 'Lyon'), (2, 'Oslo');
CREATE TABLE sales (day date, store_id int, seller int, seller_name text, qty int);
INSERT INTO sales SELECT DATE '2024-01-01' + n, 1 + n % 2, n % 3, 'name' || n % 4, n FROM generate_series(0, 59) n;`

const shop = `# The shop's cubes.
project: shop
source: ${SOURCE_URL}
models:
  - name: sales
    from: sales JOIN store ON store_id = store.id
    partition: day
    cubes:
      - name: daily
        refresh: manual
        auto_merge: []
        dimensions: [day, store_id, seller]
        derived: [city]
        measures: [sum(qty)]
`

// patience ends a command that should long have ended, or have been ready.
const patience = 5 * time.Minute

const byCity = "SELECT city, sum(qty) FROM sales JOIN store ON store_id = store.id GROUP BY 1 ORDER BY 1"

// user runs commands in a folder of their own, with none of Cubist's variables but those in env.
type user struct {
	t     *testing.T
	dir   string
	env   []string
	input string
}

func newUser(t *testing.T, env ...string) *user {
	t.Parallel()
	return &user{t: t, dir: t.TempDir(), env: env}
}

func serveShop(t *testing.T) (*user, *harness.Server, string) {
	u := newUser(t)
	source := pgtest.Database(t, shopTables)
	s := harness.Serve(t, harness.Config{Project: shop, Source: source})
	u.env = []string{"CUBIST_DATA=" + s.Data, "CUBIST_ADMIN_PASSWORD=" + harness.Password, "SOURCE_URL=" + source}
	return u, s, source
}

func (u *user) write(name, text string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(u.dir, name)
	}
	harness.Must(u.t, os.MkdirAll(filepath.Dir(name), 0o700))
	harness.Must(u.t, os.WriteFile(name, []byte(text), 0o600))
	return name
}

func (u *user) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(u.t.Context(), harness.Binary(u.t), args...)
	command.Env = slices.Concat(harness.Environment(), []string{"CUBIST_LISTEN=127.0.0.1:0", "CUBIST_HTTP=127.0.0.1:0"}, u.env)
	command.Dir, command.Stdin = u.dir, strings.NewReader(u.input)
	return command
}

// run gives what a command that must succeed prints as its result.
func (u *user) run(args ...string) string {
	u.t.Helper()
	var notes strings.Builder
	command := u.command(args...)
	command.Stderr = &notes
	output, err := command.Output()
	if err != nil {
		u.t.Fatalf("cubist %v: %v\n%s", args, err, &notes)
	}
	return string(output)
}

// fail gives all that is printed by a command that must fail.
func (u *user) fail(args ...string) string {
	u.t.Helper()
	command := u.command(args...)
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != 1 {
		u.t.Fatalf("cubist %v: %v\n%s", args, command.ProcessState, output)
	}
	return string(output)
}

// start runs a server until it prints a line with marker. It gives what was printed, and a function that stops it.
func (u *user) start(marker string, args ...string) (printed string, stop func()) {
	u.t.Helper()
	command := u.command(args...)
	output, err := command.StdoutPipe()
	harness.Must(u.t, err)
	command.Stderr = command.Stdout
	harness.Must(u.t, command.Start())
	defer time.AfterFunc(patience, func() { _ = command.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(output); !strings.Contains(printed, marker); printed += lines.Text() + "\n" {
		if !lines.Scan() {
			u.t.Fatalf("cubist %v: %v\n%s", args, command.Wait(), printed)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, output) }()
	return printed, func() {
		harness.Must(u.t, command.Process.Signal(syscall.SIGTERM))
		harness.Must(u.t, command.Wait())
	}
}

func (u *user) json(result any, args ...string) {
	u.t.Helper()
	harness.Must(u.t, json.Unmarshal([]byte(u.run(append(args, "--json")...)), result))
}

var contains = harness.Contains

// expect runs a query with pushdown off, and compares its rows as fmt prints them.
func expect(t *testing.T, s *harness.Server, sql, want string) {
	t.Helper()
	if got := fmt.Sprint(s.Query(sql, "cubist.pushdown=off")); got != want {
		t.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

func expectHit(t *testing.T, s *harness.Server) {
	t.Helper()
	expect(t, s, byCity, "[[Lyon 870] [Oslo 900]]")
}

func expectState(t *testing.T, s *harness.Server, sql, state string) {
	t.Helper()
	if answer := harness.Ask(s.URL, sql, "cubist.pushdown=off"); answer.State != state {
		t.Errorf("%.80s: got %q (%s), want %s", sql, answer.State, answer.Message, state)
	}
}
