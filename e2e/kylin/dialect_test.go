package kylin

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var suites = flag.String("suites", "", "a folder with the suites kylin and kylin-sample, made of Apache Kylin's own test files")

func outside(t *testing.T, name string) *harness.Suite {
	if *suites == "" {
		t.Skip("give the folder of Kylin's own test files with -suites")
	}
	dir, err := filepath.Abs(filepath.Join(*suites, name))
	harness.Must(t, err)
	return harness.OpenSuite(t, dir)
}

// checkCases compares values alone, since names and types are Kylin's.
func (c client) checkCases(t *testing.T, cases []harness.Case) {
	for _, one := range cases {
		t.Run(one.Name, func(t *testing.T) {
			sql, oracle, differs := strings.Cut(one.SQL, "\n-- postgres:")
			if !differs {
				oracle = sql
			}
			want := harness.Ask(c.source, oracle)
			reply := c.in(t).query(sql)
			got := harness.Answer{Columns: want.Columns}
			if len(reply.list("columnMetas")) != len(want.Columns) {
				t.Fatalf("columns %v, want %v %s", pluck(reply.list("columnMetas"), "label"), want.Columns, want.Message)
			}
			for _, row := range reply["results"].([]any) {
				var fields []string
				for _, field := range row.([]any) {
					if field == nil {
						field = harness.Null
					}
					fields = append(fields, field.(string))
				}
				got.Rows = append(got.Rows, fields)
			}
			if difference := harness.Difference(got, want, one.Ordered); difference != "" {
				t.Errorf("wrong: %.400s", difference)
			} else if one.MustHit && (reply["pushDown"] != false || !strings.HasPrefix(reply["cube"].(string), "CUBE[name=")) {
				t.Errorf("right, but not from a cube: %v", reply["reason"])
			}
		})
	}
}

func TestDialect(t *testing.T) {
	cases := harness.ParseCases(harness.ReadFile(t, "testdata/dialect.sql"))
	t.Run("from cubes", func(t *testing.T) { serveBookshop(t, "auto").checkCases(t, cases) })
	for i := range cases {
		cases[i].MustHit = false
	}
	t.Run("from the source", func(t *testing.T) { serveBookshop(t, "manual").checkCases(t, cases) })
	t.Run("from a folder", func(t *testing.T) {
		source := pgtest.Database(t, harness.ReadFile(t, "testdata/schema.sql"))
		c := serve(t, importDump(t, bookshopDump(), "--skip-streams")+"timezone: Asia/Shanghai\n", asFolder(t, source))
		c.source = source
		c.Build()
		c.checkCases(t, cases)
		c.Query("CALL cubist.disable('sales_by_day')")
		c.checkCases(t, cases)

		misplaced := filepath.Join(t.TempDir(), "project.yaml")
		harness.Must(t, os.WriteFile(misplaced, []byte(importDump(t, bookshopDump(), "--skip-streams", "--source", t.TempDir())), 0o600))
		if output, err := c.CLI("apply", "--dry-run", misplaced); err == nil || !strings.Contains(output, "no table dw.book") {
			t.Errorf("a folder without the tables gives %v: %s", err, output)
		}
	})
}

// asFolder writes the bookshop's tables as CSV files.
func asFolder(t *testing.T, source string) string {
	dir, conn := t.TempDir(), pgtest.Connect(t, source).PgConn()
	harness.Must(t, conn.Exec(t.Context(), "SET TimeZone = 'Asia/Shanghai'; ALTER TABLE sales ALTER sold_at TYPE timestamp").Close())
	harness.Must(t, os.MkdirAll(filepath.Join(dir, "dw.db", "book"), 0o700))
	for table, file := range map[string]string{
		"sales": "sales.csv", "reader": "reader.csv", "visits": "visits.csv", "dw.book": "dw.db/book/0.csv", "dw.publisher": "dw.publisher.csv",
	} {
		var rows bytes.Buffer
		_, err := conn.CopyTo(t.Context(), &rows, "COPY "+table+" TO STDOUT (FORMAT csv, HEADER)")
		harness.Must(t, err)
		harness.Must(t, os.WriteFile(filepath.Join(dir, file), rows.Bytes(), 0o600))
	}
	return dir
}

func TestKylinsOwnDialectCases(t *testing.T) {
	suite := outside(t, "kylin")
	c := serve(t, suite.Project, suite.Load(t))
	c.Build()
	c.checkCases(t, harness.ParseCases(suite.File(t, "dialect.sql")))
}

func TestKylinsOwnSample(t *testing.T) {
	suite := outside(t, "kylin-sample")
	c := serve(t, importDump(t, filepath.Join(suite.Dir, "metadata")), suite.Load(t))
	c.Build()
	t.Run("wire", func(t *testing.T) {
		for _, one := range suite.Cases {
			t.Run(one.Name, func(t *testing.T) { one.Check(t, harness.Simple, c.URL, one.Expect(t, harness.Simple, c.source)) })
		}
	})
	t.Run("rest", func(t *testing.T) { c.checkCases(t, suite.Cases) })
}
