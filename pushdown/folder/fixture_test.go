package folder_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
	"github.com/cubist-db/cubist/pushdown/folder"
)

// fixture is a source on a folder of the test's own.
type fixture struct {
	testing.TB
	pushdown.Source
	root   string
	writer *driver.DB
}

func open(t testing.TB, tables ...pushdown.FileTable) *fixture {
	return openAt(t, t.TempDir(), tables...)
}

func openAt(t testing.TB, root string, tables ...pushdown.FileTable) *fixture {
	f := &fixture{TB: t, root: root}
	var err error
	f.Source, err = folder.Open(pushdown.Config{URL: f.root, Files: tables, TempDir: t.TempDir()})
	f.check(err)
	t.Cleanup(f.Close)
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// path makes the folders above a file.
func (f *fixture) path(name string) string {
	path := filepath.Join(f.root, name)
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

// write saves a file that was finished a moment ago.
func (f *fixture) write(name, content string) {
	f.check(os.WriteFile(f.path(name), []byte(content), 0o600))
	f.age(name, time.Second)
}

func (f *fixture) age(name string, age time.Duration) {
	f.check(os.Chtimes(f.path(name), time.Time{}, time.Now().Add(-age)))
}

// parquet saves the rows of a query in DuckDB's dialect.
func (f *fixture) parquet(name, query string) {
	f.Helper()
	var err error
	if f.writer == nil {
		f.writer, err = driver.Open("", f.root)
		f.check(err)
		f.Cleanup(f.writer.Close)
	}
	_, err = f.writer.Query(f.Context(), "COPY ("+query+") TO "+driver.Quote(f.path(name))+" (FORMAT parquet)", value.Int8)
	f.check(err)
}

func (f *fixture) describe() (*tree.Schema, error) {
	return f.Describe(f.Context(), []pushdown.TablePattern{{Schema: "public"}})
}

func (f *fixture) schema() *tree.Schema {
	f.Helper()
	schema, err := f.describe()
	f.check(err)
	return schema
}

func (f *fixture) bind(schema *tree.Schema, sql string) *pushdown.Statement {
	f.Helper()
	statements, err := binder.Parse(sql)
	f.check(err)
	q, _, err := binder.Scope{Schema: schema, SearchPath: []string{"public"}}.Bind(statements[0], nil)
	f.check(err)
	return &pushdown.Statement{Query: q, Settings: value.DefaultSettings("UTC")}
}

// run gives a line for each row, or the SQLSTATE and message of an error.
func (f *fixture) run(engine pushdown.Engine, statement *pushdown.Statement) string {
	rows, err := engine.Run(f.Context(), statement)
	var table value.Table
	if err == nil {
		table, err = value.Collect(rows)
	}
	if err != nil {
		return failure(err)
	}
	lines := make([]string, len(table))
	for i, row := range table {
		fields := make([]string, len(row))
		for j, v := range row {
			if fields[j] = "∅"; !v.IsNull() {
				fields[j] = string(value.AppendText(nil, statement.Query.Targets[j].Expr.Type, v, &statement.Settings))
			}
		}
		lines[i] = strings.Join(fields, "|")
	}
	return strings.Join(lines, "\n")
}

func failure(err error) string { return sqlerr.From(err).Code + " " + err.Error() }

// ask runs a query on the tables as they are now.
func (f *fixture) ask(sql string) string {
	f.Helper()
	schema, err := f.describe()
	if err != nil {
		return failure(err)
	}
	return f.run(f.Source, f.bind(schema, sql))
}

// dump gives the names and types of the table t, then its rows.
func (f *fixture) dump() string {
	f.Helper()
	schema, err := f.describe()
	if err != nil {
		return failure(err)
	}
	table := schema.Table("public", "t")
	if table == nil {
		return "no table"
	}
	var columns []string
	for _, c := range table.Columns {
		columns = append(columns, c.Name+" "+c.Type.String())
	}
	return strings.Join(columns, ", ") + "\n" + f.run(f.Source, f.bind(schema, "SELECT * FROM t ORDER BY 1"))
}

func expect(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

// expectError checks an error's SQLSTATE, and that its message has all of the given parts.
func expectError(t testing.TB, got, code string, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "") {
		if !strings.HasPrefix(got, code+" ") || !strings.Contains(got, part) {
			t.Errorf("got\n%s\nwant the error %s with %q", got, code, parts)
			return
		}
	}
}
