package pgcatalog

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/postgres"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, path string) string {
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

// fixture is the catalog of the PostgreSQL database that testdata/schema.sql makes, less its schema hidden.
type fixture struct {
	*Catalog
	t       testing.TB
	source  string
	version *catalog.Version
}

func newFixture(t testing.TB) *fixture {
	f := &fixture{Catalog: New(nil, 0), t: t, source: pgtest.Database(t, readFile(t, "testdata/schema.sql"))}
	t.Cleanup(f.Close)
	f.describe()
	return f
}

func (f *fixture) describe() {
	source, err := postgres.Open(pushdown.Config{URL: f.source, Connections: 1})
	must(f.t, err)
	defer source.Close()
	schema, err := source.Describe(f.t.Context(), []pushdown.TablePattern{{Schema: "public"}, {Schema: "Odd Names"}})
	must(f.t, err)
	f.version = &catalog.Version{
		Projects: map[string]*catalog.Project{"shop": {Name: "shop", Definition: catalog.Definition{Schema: schema}}},
		Users:    map[string]*catalog.User{"ann": {Name: "ann", Roles: map[string][]catalog.Role{"shop": {catalog.QueryRole}}}},
	}
}

// ask gives a query's columns and rows as lines, or its error's code.
func (f *fixture) ask(sql string, searchPath ...string) (lines []string) {
	f.t.Helper()
	r := &Request{Version: f.version, Project: f.version.Projects["shop"], User: "ann", SearchPath: append(searchPath, "public"), Settings: value.DefaultSettings("UTC"), Now: time.Now()}
	statements, err := binder.Parse(sql)
	must(f.t, err)
	r.Query, _, err = binder.Scope{Database: "shop", Schema: r.Project.Schema, System: f.Schema(), SearchPath: r.SearchPath}.Bind(statements[0], nil)
	var rows value.Rows
	if err == nil {
		rows, err = f.Run(f.t.Context(), r)
	}
	var table value.Table
	if err == nil {
		table, err = value.Collect(rows)
	}
	if err != nil {
		f.t.Log(err)
		return []string{sqlerr.From(err).Code}
	}
	columns := r.Query.Columns()
	for _, column := range columns {
		lines = append(lines, column.Name)
	}
	for _, row := range table {
		fields := make([][]byte, len(row))
		for i, v := range row {
			if !v.IsNull() {
				fields[i] = value.AppendText([]byte{}, columns[i].Type, v, &r.Settings)
			}
		}
		lines = append(lines, show(fields))
	}
	return lines
}

func show(fields [][]byte) (line string) {
	for _, field := range fields {
		if field == nil {
			line += " NULL"
		} else {
			line += fmt.Sprintf(" %q", field)
		}
	}
	return line
}

func askPostgres(t *testing.T, conn *pgconn.PgConn, sql string) (lines []string) {
	result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil)
	for _, field := range result.FieldDescriptions() {
		lines = append(lines, field.Name)
	}
	for result.NextRow() {
		lines = append(lines, show(result.Values()))
	}
	_, err := result.Close()
	if failure := (*pgconn.PgError)(nil); errors.As(err, &failure) {
		return []string{failure.Code}
	}
	must(t, err)
	return lines
}

func TestQueriesAgreeWithPostgreSQL(t *testing.T) {
	f := newFixture(t)
	conn := pgtest.Connect(t, f.source).PgConn()
	text := strings.ReplaceAll(readFile(t, "testdata/queries.sql"), "IN ours", "IN ('public', 'Odd Names')")
	for sql := range strings.SplitSeq(strings.TrimSuffix(text, ";\n"), ";\n") {
		want := askPostgres(t, conn, sql)
		for _, engine := range []string{"loops", "DuckDB"} {
			f.quickly = func(ctx context.Context, q *tree.Query, inputs []loops.Input, env eval.Env, function func(*tree.Expr) eval.Func) (value.Table, error) {
				if engine == "DuckDB" {
					return nil, loops.ErrDeclined
				}
				table, err := loops.Run(ctx, q, inputs, env, function)
				if declined := errors.Is(err, loops.ErrDeclined); declined != strings.Contains(sql, "/* declined */") {
					t.Errorf("%s\ndeclined: %t", sql, declined)
				}
				return table, err
			}
			if got := f.ask(sql); !slices.Equal(got, want) {
				t.Errorf("%s\ngot from %s:\n%s\nwant:\n%s", sql, engine, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	}
}

func TestFixedTablesAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t, ""))
	queries, err := filepath.Glob("fixed/*.sql")
	must(t, err)
	for _, query := range queries {
		pgtest.CheckGenerated(t, conn, query, "(HEADER)", strings.TrimSuffix(query, "sql")+"tsv")
	}
}

func TestEveryRelationCanBeRead(t *testing.T) {
	f := newFixture(t)
	for _, table := range f.Schema().Tables {
		lines := f.ask("SELECT * FROM " + table.String() + " ORDER BY random()")
		if lines[0] != table.Columns[0].Name {
			t.Errorf("%s: %s", table, lines[0])
		}
		if all := strings.Join(lines, ""); strings.Contains(all, `"secret"`) || strings.Contains(all, `"hidden"`) {
			t.Errorf("%s shows what is not visible", table)
		}
	}
}

func TestNamesFollowTheSearchPath(t *testing.T) {
	f := newFixture(t)
	const sql = "SELECT oid::regclass, pg_table_is_visible(oid) FROM pg_class WHERE relname = 'maker' ORDER BY relnatts"
	if got, want := f.ask(sql, "Odd Names")[2:], []string{` "maker" "t"`, ` "public.maker" "f"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := f.ask("SELECT 'hidden.secret'::regclass"); got[0] != "42P01" {
		t.Errorf("got %q for a table that is not visible", got)
	}
}

func TestOIDsOutlastOtherChanges(t *testing.T) {
	f := newFixture(t)
	const sql = "SELECT c.oid, relnamespace, reltype, k.oid, conindid FROM pg_class c JOIN pg_constraint k ON conrelid = c.oid WHERE relname = 'Order' ORDER BY conname"
	before := f.ask(sql)
	pgtest.Exec(t, f.source, "CREATE TABLE added (id integer PRIMARY KEY)")
	f.describe()
	if after := f.ask(sql); len(before) != 7 || !slices.Equal(after, before) {
		t.Errorf("first %q, then %q", before, after)
	}
	if got := f.ask("SELECT 'added'::regclass"); len(got) != 2 {
		t.Errorf("got %q for a new table", got)
	}
}

func TestRightsFollowGrants(t *testing.T) {
	f := newFixture(t)
	users := f.version.Users
	f.version.Projects["other"] = &catalog.Project{Name: "other"}
	users["ann"].Groups, users["bob"], users["staff"] = []string{"staff"}, &catalog.User{Name: "bob"}, &catalog.User{Name: "staff", Group: true}
	expect := func(sql string, want ...string) {
		t.Helper()
		if got := f.ask(sql); !slices.Equal(got[max(0, len(got)-len(want)):], want) {
			t.Errorf("%s\ngot %q, want %q", sql, got, want)
		}
	}
	expect("SELECT string_agg(datname, ',') FROM pg_database WHERE has_database_privilege(oid, 'connect')", ` "shop"`)
	expect("SELECT pg_has_role('staff', 'member'), pg_has_role('bob', 'member'), has_table_privilege('ann', 'part', 'select')", ` "t" "f" "t"`)
	expect("SELECT has_table_privilege('nobody', 'part', 'select')", "42704")
	const ofBob = "SELECT has_table_privilege('bob', 'part', 'select'), pg_has_role('bob', 'staff', 'member'), has_database_privilege('bob', 'other', 'connect')"
	expect(ofBob, " NULL NULL NULL")
	users["staff"].Roles = map[string][]catalog.Role{"shop": {catalog.AdminRole}}
	expect(ofBob, ` "f" "f" NULL`)

	const logins = "SELECT string_agg(rolname, ','), (SELECT count(*) FROM pg_user) FROM pg_roles WHERE rolcanlogin"
	expect(logins, ` "ann,bob" "2"`)
	users["bob"].Locked = true
	expect(logins, ` "ann" "1"`)
}

func TestAWithheldTableTakesItsLabelsAlong(t *testing.T) {
	f := newFixture(t)
	pgtest.Exec(t, f.source, "ALTER TABLE part ENABLE ROW LEVEL SECURITY; DROP VIEW cheap; DROP MATERIALIZED VIEW totals")
	f.describe()
	project := f.version.Projects["shop"]
	project.Schema = project.Source.Visible(project.Schema)
	if got := f.ask("SELECT enumlabel FROM pg_enum"); !slices.Equal(got, []string{"enumlabel"}) {
		t.Errorf("got %q", got)
	}
}

func TestTheEngineHasABoundOnMemory(t *testing.T) {
	f := newFixture(t)
	f.memory = 32 << 20
	if got := f.ask("SELECT count(DISTINCT a.attname || b.attname || c.attname) FROM pg_attribute a, pg_attribute b, pg_attribute c"); got[0] != "53200" {
		t.Errorf("got %q", got)
	}
}
