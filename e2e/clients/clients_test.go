// Package clients drives real client programs against Cubist. Each prints what it sees, which must be what it sees of
// PostgreSQL. A query that must be a hit runs with cubist.pushdown off, which PostgreSQL accepts and ignores.
package clients

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// Debian's packages install here.
const (
	python     = "/usr/bin/python3"
	jdbcDriver = "/usr/share/java/postgresql.jar"
)

// pair is a Cubist server, and a PostgreSQL database that it should look like.
type pair struct {
	cubist   *harness.Server
	postgres string
	folder   bool // the server's source is a Parquet copy of the database
}

const comments = `COMMENT ON TABLE product IS 'What is sold'; COMMENT ON COLUMN product.brand IS 'NULL if it is the shop''s own'`

// asInParquet takes from the suite's tables what a Parquet file cannot say.
const asInParquet = `
ALTER TABLE sales DROP CONSTRAINT sales_pkey;
ALTER TABLE product DROP CONSTRAINT product_pkey CASCADE, ALTER category TYPE text;
ALTER TABLE store DROP CONSTRAINT store_pkey CASCADE, ALTER country TYPE text;
DO $$ DECLARE c record; BEGIN
	FOR c IN SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' LOOP
		EXECUTE format('ALTER TABLE %I ALTER %I DROP NOT NULL', c.table_name, c.column_name);
	END LOOP;
END $$`

// forEachSource serves the clients suite from PostgreSQL, then from a folder.
func forEachSource(t *testing.T, test func(*testing.T, pair)) {
	suite := harness.OpenSuite(t, "clients")
	for _, kind := range []string{"postgres", "folder"} {
		t.Run(kind, func(t *testing.T) {
			postgres := suite.Load(t)
			source := postgres
			if kind == "folder" {
				source = harness.ParquetCopy(t, postgres)
				pgtest.Exec(t, postgres, asInParquet)
			} else {
				pgtest.Exec(t, postgres, comments)
			}
			cubist := harness.Serve(t, harness.Config{Project: suite.Project + "timezone: UTC\n", Source: source})
			cubist.Build()
			test(t, pair{cubist, postgres, kind == "folder"})
		})
	}
}

func TestClients(t *testing.T) {
	forEachSource(t, func(t *testing.T, p pair) {
		for name, command := range map[string][]string{
			"psql":          {"psql", "-X", "-A", "-f", "programs/psql.sql"},
			"psql_terminal": {python, "programs/psql_terminal.py"},
			"psycopg2":      {python, "programs/psycopg2_client.py"},
			"sqlalchemy":    {python, "programs/sqlalchemy_client.py"},
			"odbc":          {python, "programs/odbc_client.py"},
			"jdbc":          {"java", "-XX:TieredStopAtLevel=1", "-cp", jdbcDriver, "programs/JdbcClient.java"},
		} {
			t.Run(name, func(t *testing.T) {
				p.compare(t, func(url string) string { return run(t, append(command, url)...) })
			})
		}
		t.Run("psql_lists", p.testLists)
		t.Run("catalogs_with_tables", p.testCatalogsWithTables)
		t.Run("collations", p.testCollations)
		t.Run("probes", p.testProbes)
		t.Run("pgx", p.testPgx)
		t.Run("types", p.testTypes)
		t.Run("large_result", p.testLargeResult)
	})
}

// run gives all that a program prints. It must succeed.
func run(t *testing.T, command ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	program := exec.CommandContext(ctx, command[0], command[1:]...)
	program.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "PGTZ=UTC")
	output, err := program.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output[max(0, len(output)-3000):])
	}
	return string(output)
}

// compare checks that a client sees the same of both servers, but for the names of the tables' owner and the database.
func (p pair) compare(t *testing.T, client func(url string) string) {
	t.Helper()
	address, err := url.Parse(p.postgres)
	harness.Must(t, err)
	renamed := strings.NewReplacer("|"+address.User.Username(), "|cubist", address.Path[1:], "shop")
	want := strings.Split(renamed.Replace(client(p.postgres)), "\n")
	got := strings.Split(client(p.cubist.URL), "\n")
	if slices.Equal(got, want) {
		return
	}
	without := func(lines, others []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) }), "\n")
	}
	t.Errorf("the outputs differ\nonly from Cubist:\n%s\nonly from PostgreSQL:\n%s", without(got, want), without(want, got))
}

// testLists covers the commands of psql that list what a Cubist server has of its own.
func (p pair) testLists(t *testing.T) {
	for command, want := range map[string]string{
		`\l`:           `(?m)^shop\|cubist\|UTF8\|`,
		`\l+`:          `(?m)^shop\|cubist\|UTF8\|`,
		`\dn`:          `^cubist\|.*\npublic\|.*\n$`,
		`\dn+`:         `(?m)^public\|`,
		`\du`:          `^admin\|.*\ncubist\|Cannot login\|.*\n$`,
		`\dt+`:         `(?m)^public\|sales\|table\|cubist\|`,
		`\dp`:          `(?m)^public\|sales\|table\|`,
		`\df+ sqrt`:    `(?m)^pg_catalog\|sqrt\|numeric\|numeric\|func\|immutable\|`,
		`\dd`:          `^$`,
		`\dP+`:         `^$`,
		`\dx`:          `^$`,
		`\dv cubist.*`: `(?m)^cubist\|cubes\|view\|`,
		`\df sqrt`:     `(?m)^pg_catalog\|sqrt\|numeric\|numeric\|func`,
	} {
		if got := run(t, "psql", "-XAt", "-c", command, p.cubist.URL); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s printed %q, want %s", command, got, want)
		}
	}
}

func (p pair) testCatalogsWithTables(t *testing.T) {
	for _, sql := range []string{
		"SELECT relname, relkind, count(*) FROM pg_class, store WHERE relname IN ('sales', 'store') GROUP BY 1, 2 ORDER BY 1",
		"SELECT (SELECT count(*) FROM sales), (SELECT count(*) FROM information_schema.columns WHERE table_name = 'sales')",
		"SELECT s.id, a.attname FROM store s LEFT JOIN pg_attribute a ON attnum = s.id AND attrelid IN (SELECT oid FROM pg_class WHERE relname = 'store') ORDER BY 1",
		"SELECT id, (SELECT max(column_name::text) FROM information_schema.columns WHERE table_name = 'store' AND ordinal_position = id) FROM store ORDER BY 1",
		"WITH c AS (SELECT attnum, format_type(atttypid, atttypmod) t FROM pg_attribute WHERE attrelid = 'sales'::regclass) SELECT id, t FROM c JOIN store ON id = attnum ORDER BY 1",
		"SELECT name FROM store UNION ALL SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'",
		"SELECT count(*) FROM store WHERE NOT EXISTS (SELECT FROM pg_class WHERE relname = 'none') AND id NOT IN (SELECT 1 FROM pg_tables WHERE false)",
		"SELECT word, id FROM pg_get_keywords(), store WHERE word = 'select'",
		"SELECT setting, count(*) FROM pg_settings p, store WHERE p.name = 'standard_conforming_strings' GROUP BY 1",
	} {
		for _, mode := range harness.Modes {
			if difference := harness.Difference(mode.Ask(p.cubist.URL, sql), mode.Ask(p.postgres, sql), strings.Contains(sql, "ORDER BY")); difference != "" {
				t.Errorf("%s\n%s", sql, difference)
			}
		}
	}
	if got := p.cubist.Query("SELECT count(*) > 0 FROM cubist.cubes, store"); got[0][0] != "t" {
		t.Errorf("a view with a table gives %v", got)
	}
	harness.Refused(t, harness.Ask(p.cubist.URL, "SELECT c.oid::regclass FROM pg_class c, store"), "0A000", "regclass")
}

func (p pair) testCollations(t *testing.T) {
	for _, sql := range []string{
		"SELECT 'a' COLLATE nosuch", "SELECT relname COLLATE nosuch FROM pg_class", "SELECT length('a' COLLATE nosuch), count(*) FROM sales",
		"SELECT channel COLLATE nosuch, count(*) FROM sales GROUP BY channel", "SELECT count(*) FROM sales WHERE channel = 'web' COLLATE nosuch",
		"SELECT channel, count(*) FROM sales GROUP BY channel ORDER BY channel COLLATE nosuch",
	} {
		if answer := harness.Ask(p.cubist.URL, sql); !strings.Contains(answer.Message, "nosuch") {
			t.Errorf("%s gives %.200v", sql, answer)
		}
	}
}

// testProbes runs the statements of tools that cannot be run here. Only those about temporary tables may fail.
func (p pair) testProbes(t *testing.T) {
	const probes = "../suites/clients/probes.sql"
	output := run(t, "psql", "-XAt", "-v", "VERBOSITY=sqlstate", "-f", probes, p.cubist.URL)
	var states []string
	for _, match := range regexp.MustCompile(`ERROR: +(\w+)`).FindAllStringSubmatch(output, -1) {
		states = append(states, match[1])
	}
	// Three tables are made and dropped, and the last is read in between.
	if want := []string{"25006", "25006", "25006", "25006", "25006", "42P01", "25006"}; !slices.Equal(states, want) {
		t.Errorf("got the errors %v, want %v", states, want)
	}
	p.compare(t, func(url string) string {
		_, rest, _ := strings.Cut(run(t, "psql", "-XAt", "-f", probes, url), "DECLARE CURSOR")
		return rest
	})
}
