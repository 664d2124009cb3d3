package postgres

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// fixture is a source on a database of its own.
type fixture struct {
	*source
	t      testing.TB
	admin  string // a superuser's URL
	schema *tree.Schema
}

func newFixture(t testing.TB, connections int, setup string) *fixture {
	t.Helper()
	admin := pgtest.Database(t, setup)
	return openFixture(t, admin, admin, connections)
}

// newReader is newFixture for a role that has only what setup grants to READER.
func newReader(t testing.TB, setup string) *fixture {
	t.Helper()
	admin := pgtest.Database(t, "")
	address, err := url.Parse(admin)
	must(t, err)
	role := "reader_" + address.Path[1:]
	pgtest.Exec(t, admin, "CREATE ROLE "+role+" LOGIN PASSWORD 'secret';"+strings.ReplaceAll(setup, "READER", role))
	t.Cleanup(func() { pgtest.Exec(t, admin, "DROP OWNED BY "+role+"; DROP ROLE "+role) })
	address.User = url.UserPassword(role, "secret")
	return openFixture(t, admin, address.String(), 4)
}

func openFixture(t testing.TB, admin, address string, connections int) *fixture {
	t.Helper()
	opened, err := Open(pushdown.Config{URL: address, Connections: connections})
	must(t, err)
	t.Cleanup(opened.Close)
	f := &fixture{source: opened.(*source), t: t, admin: admin}
	f.schema, err = f.Describe(t.Context(), []pushdown.TablePattern{{Schema: "public"}})
	must(t, err)
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t testing.TB, err error, code string) {
	t.Helper()
	if !sqlerr.Is(err, code) {
		t.Fatalf("got error %v, want SQLSTATE %s", err, code)
	}
}

func (f *fixture) exec(sql string) { f.t.Helper(); pgtest.Exec(f.t, f.admin, sql) }

func (f *fixture) table(name string) *tree.Table { return f.schema.Table("public", name) }

func (f *fixture) bind(sql string) *pushdown.Statement {
	f.t.Helper()
	statements, err := binder.Parse(sql)
	must(f.t, err)
	q, _, err := binder.Scope{Schema: f.schema, SearchPath: []string{"public"}}.Bind(statements[0], nil)
	must(f.t, err)
	return &pushdown.Statement{Query: q, Settings: sqlprint.Portable}
}

func collect(ctx context.Context, on pushdown.Engine, statement *pushdown.Statement) (value.Table, error) {
	rows, err := on.Run(ctx, statement)
	if err != nil {
		return nil, err
	}
	return value.Collect(rows)
}

// text gives a query's result with | between fields and ; between rows.
func (f *fixture) text(on pushdown.Engine, sql string) string {
	f.t.Helper()
	return f.textOf(on, f.bind(sql))
}

func (f *fixture) textOf(on pushdown.Engine, statement *pushdown.Statement) string {
	f.t.Helper()
	table, err := collect(f.t.Context(), on, statement)
	must(f.t, err)
	lines := make([]string, len(table))
	for i, row := range table {
		lines[i] = rowText(statement, row)
	}
	return strings.Join(lines, ";")
}

func rowText(statement *pushdown.Statement, row []value.Value) string {
	fields := make([]string, len(row))
	for i, v := range row {
		fields[i] = "NULL"
		if !v.IsNull() {
			fields[i] = string(value.AppendText(nil, statement.Query.Targets[i].Expr.Type, v, &statement.Settings))
		}
	}
	return strings.Join(fields, "|")
}

func (f *fixture) snapshot(ctx context.Context, names ...string) *snapshot {
	f.t.Helper()
	var tables []*tree.Table
	for _, name := range names {
		tables = append(tables, f.table(name))
	}
	opened, err := f.Snapshot(ctx, tables)
	must(f.t, err)
	f.t.Cleanup(opened.Close)
	return opened.(*snapshot)
}

// await polls a condition, as the superuser, until it holds.
func await(t testing.TB, address, condition string) {
	t.Helper()
	conn := pgtest.Connect(t, address)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		var holds bool
		must(t, conn.QueryRow(t.Context(), "SELECT "+condition).Scan(&holds))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("this never came true: %s", condition)
		}
	}
}

const (
	sessions = "pg_stat_activity WHERE datname = current_database() AND application_name = 'cubist' AND backend_type = 'client backend'"
	active   = "EXISTS (SELECT FROM " + sessions + " AND state = 'active')"
)

func TestUnreachableSourceNamesTheCauseAndNoSecret(t *testing.T) {
	server, err := url.Parse(pgtest.Database(t, ""))
	must(t, err)
	server.User = url.UserPassword("nobody", "hunter2")
	closed := *server
	port, err := pgtest.FreePort()
	must(t, err)
	closed.Host = fmt.Sprintf("127.0.0.1:%d", port)
	for address, cause := range map[string]string{server.String(): `"nobody"`, closed.String(): "connection refused"} {
		opened, err := Open(pushdown.Config{URL: address})
		must(t, err)
		_, err = opened.Describe(t.Context(), nil)
		wantCode(t, err, "08006")
		if text := err.Error() + opened.String(); !strings.Contains(text, cause) || strings.Contains(text, "hunter2") {
			t.Errorf("got %q, want the cause %s and no password", text, cause)
		}
	}
	if _, err := Open(pushdown.Config{URL: "postgres://ann:hunter2/x@127.0.0.1/shop"}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a malformed URL gave %v", err)
	}
}
