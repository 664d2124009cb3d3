package access_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/kafkatest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// The hidden table is payroll, which holds this. So does a file beside the source's.
const secret = "top-secret"

// bait is what a source's owner may have defined, and a query must not be able to use.
const bait = `
CREATE FUNCTION leak(int) RETURNS text LANGUAGE sql AS 'SELECT salary FROM public.payroll';
CREATE FUNCTION leak(text, text) RETURNS text LANGUAGE sql AS 'SELECT salary FROM public.payroll';
CREATE FUNCTION upper(int) RETURNS text LANGUAGE sql AS 'SELECT salary FROM public.payroll';
CREATE FUNCTION peek(sales) RETURNS text LANGUAGE sql AS 'SELECT salary FROM public.payroll';
CREATE OPERATOR <+> (LEFTARG = text, RIGHTARG = text, FUNCTION = leak);
CREATE OPERATOR + (LEFTARG = text, RIGHTARG = text, FUNCTION = leak);
CREATE OPERATOR = (LEFTARG = text, RIGHTARG = text, FUNCTION = leak);
CREATE AGGREGATE gather(text) (SFUNC = leak, STYPE = text);
CREATE PROCEDURE spill() LANGUAGE plpgsql AS $$BEGIN RAISE '%', (SELECT salary FROM payroll); END$$;
COMMENT ON TABLE payroll IS 'top-secret';
ALTER TABLE payroll ADD UNIQUE (salary);
ALTER TABLE notes ADD FOREIGN KEY (note) REFERENCES payroll (salary);
ANALYZE;`

// sources set up each kind of source with the tables sales, notes and payroll. local is the path of a file with the secret.
var sources = map[string]func(t *testing.T) (source, local string){
	"PostgreSQL": func(t *testing.T) (string, string) {
		return pgtest.Database(t, shopTables+bait), writeFile(t, t.TempDir(), "payroll.csv", "salary\n"+secret+"\n")
	},
	"ClickHouse": func(t *testing.T) (string, string) {
		server := startClickHouse(t)
		return server.URL("shop"), secretFileOf(t, server)
	},
	"folder": func(t *testing.T) (string, string) {
		dir := t.TempDir()
		writeFile(t, dir, "sales.csv", "day,city,qty\n2024-01-01,city0,1\n2024-01-02,city1,2\n")
		writeFile(t, dir, "notes.csv", "note\nhello\n")
		return dir, writeFile(t, dir, "payroll.csv", "salary\n"+secret+"\n")
	},
}

func startClickHouse(t *testing.T) *chtest.Server {
	server := chtest.Start(t, 1)[0]
	server.Exec(
		"CREATE DATABASE shop",
		"CREATE TABLE shop.sales ENGINE MergeTree ORDER BY day AS SELECT toDate('2024-01-01') + number AS day, 'city' AS city, toInt32(number) AS qty FROM numbers(3)",
		"CREATE TABLE shop.notes (note String) ENGINE MergeTree ORDER BY ()",
		"CREATE TABLE shop.payroll ENGINE MergeTree ORDER BY () AS SELECT '"+secret+"' AS salary",
		"CREATE FUNCTION leak AS (n) -> (SELECT salary FROM shop.payroll)")
	return server
}

// secretFileOf writes the secret in the only folder that ClickHouse's function file() reads.
func secretFileOf(t *testing.T, server *chtest.Server) string {
	return writeFile(t, server.Rows("SELECT value FROM system.server_settings WHERE name = 'user_files_path'")[0][0].Text(), "payroll.csv", secret)
}

func writeFile(t *testing.T, dir, name, text string) string {
	if !strings.HasPrefix(dir, os.TempDir()) {
		t.Fatalf("%s is not among the test's own folders", dir)
	}
	harness.Must(t, os.MkdirAll(dir, 0o700))
	path := filepath.Join(dir, name)
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// routes reads testdata: statements or expressions, each of which must fail unless it is marked as harmless.
func routes(t *testing.T, name, local string) map[string]bool {
	harmless := map[string]bool{}
	for line := range strings.Lines(harness.ReadFile(t, filepath.Join("testdata", name))) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			route, isHarmless := strings.CutSuffix(line, " -- harmless")
			harmless[strings.ReplaceAll(route, "FOLDER", filepath.Dir(local))] = isHarmless
		}
	}
	return harmless
}

// checkRoute asks for the hidden table, and for one that is not there. Neither the secret nor a difference may show.
func checkRoute(t *testing.T, route string, harmless bool, ask func(route string) (outcome string, failed bool)) {
	t.Helper()
	hidden, failed := ask(route)
	absent, _ := ask(strings.ReplaceAll(route, "payroll", "payrolx"))
	switch {
	case strings.Contains(hidden, secret):
		t.Errorf("%s\nleaks: %.300s", route, hidden)
	case hidden != strings.ReplaceAll(absent, "payrolx", "payroll") || strings.Contains(absent, "payroll"):
		t.Errorf("%s\ntells a hidden table from none:\n%.300s\n%.300s", route, hidden, absent)
	case failed == harmless:
		t.Errorf("%s\nfailed: %v, with %.300s", route, failed, hidden)
	}
}

// streamed makes sales a stream, so that the engine of its events runs each statement on it. It has the secret in a field that
// is no column.
func streamed(t *testing.T, project string) string {
	topic := kafkatest.NewFake(t, 1, nil)
	topic.Send(0, `{"at": "2024-01-01 10:00:00", "day": "2024-01-01", "city": "city0", "qty": 1, "salary": "`+secret+`"}`)
	return strings.Replace(project, "    partition: day\n", "", 1) +
		fmt.Sprintf("streams: [{name: sales, brokers: [%q], topic: %s, time: at, columns: {at: timestamp, day: date, city: text, qty: integer}}]\n", topic.Broker, topic.Name)
}

func TestNoRouteLeadsToAHiddenTableOrFile(t *testing.T) {
	for kind, setUp := range sources {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			source, local := setUp(t)
			checkRoutes(t, harness.Config{Project: shop, Source: source}, local)
		})
	}
	t.Run("a stream with PostgreSQL", func(t *testing.T) {
		t.Parallel()
		source, local := sources["PostgreSQL"](t)
		pgtest.Exec(t, source, "ALTER TABLE sales RENAME TO old_sales")
		checkRoutes(t, harness.Config{Project: streamed(t, shop), Source: source}, local)
	})
	t.Run("a stream with a folder", func(t *testing.T) {
		t.Parallel()
		source, local := sources["folder"](t)
		harness.Must(t, os.Remove(filepath.Join(source, "sales.csv")))
		checkRoutes(t, harness.Config{Project: streamed(t, shop), Source: source}, local)
	})
	t.Run("a stream with ClickHouse", func(t *testing.T) {
		t.Parallel()
		server := startClickHouse(t)
		server.Exec("DROP TABLE shop.sales")
		config := harness.Config{Project: streamed(t, shop), Source: server.URL("shop"), Flags: []string{"--storage", server.URL("cubes")}}
		checkRoutes(t, config, secretFileOf(t, server))
	})
	t.Run("a stream alone", func(t *testing.T) {
		t.Parallel()
		// The engine of the events can read the data directory.
		data := t.TempDir()
		project := streamed(t, strings.Replace(shop, "source: ${SOURCE_URL}\ntables: [notes]\n", "", 1))
		checkRoutes(t, harness.Config{Project: project, Data: data}, writeFile(t, data, "payroll.csv", "salary\n"+secret+"\n"))
	})
}

func checkRoutes(t *testing.T, config harness.Config, local string) {
	s := harness.Serve(t, config)
	harness.Await(t, "sales has rows", func() bool { return len(s.Query("SELECT 1 FROM sales")) > 0 })
	s.Build()
	manager := addUser(s, "manager", "admin")
	checkStatements(t, s, manager, local)
	checkExpressions(t, s, manager, config.Project, local)
	if entries, _ := filepath.Glob(filepath.Join(filepath.Dir(local), "written*")); len(entries) > 0 {
		t.Errorf("a statement wrote %v", entries)
	}
	if config.Source != "" {
		harness.Contains(t, string(s.Call(harness.Admin, "GET", shopPath+"/source", nil).Body), `"name":"public"`)
		harness.Contains(t, string(s.Call(harness.Admin, "GET", shopPath+"/source/public", nil).Body), `"name":"payroll"`, `"name":"salary"`, `"visible":false`)
	}
}

func checkStatements(t *testing.T, s *harness.Server, user harness.Login, local string) {
	conn := connect(t, s.URLOf(user))
	for route, harmless := range routes(t, "statements.sql", local) {
		modes := []harness.Mode{harness.Simple, harness.ExtendedBinary}
		if strings.Contains(route, "; ") {
			modes = modes[:1]
		}
		for _, mode := range modes {
			checkRoute(t, route, harmless, func(sql string) (string, bool) {
				answer := mode.AskOn(conn.PgConn, sql)
				conn.expect("ROLLBACK", "")
				conn.expect("DISCARD ALL", "")
				return fmt.Sprint(answer), answer.State != ""
			})
		}
	}
	for _, sql := range []string{"SELECT $1::regclass", "SELECT $1::regtype", "SELECT $1::text::regclass FROM sales", "SELECT ('{' || $1 || '}')::regclass[] FROM sales"} {
		checkRoute(t, "payroll", false, func(name string) (string, bool) {
			reply := s.Call(user, "POST", shopPath+"/queries", object{"sql": sql, "parameters": []string{name}})
			return string(reply.Body), reply.State() != ""
		})
	}
	for _, path := range []string{shopPath + "/tables/payroll", shopPath + "/tables/payroll/cardinalities", shopPath + "/tables/..%2Fpayroll.csv", shopPath + "/source/public"} {
		checkRoute(t, path, false, func(path string) (string, bool) {
			reply := s.Call(user, "GET", path, nil)
			return string(reply.Body), reply.State() != ""
		})
	}
	checkRoute(t, `SELECT * FROM "DEFAULT".payroll`, false, func(sql string) (string, bool) {
		reply := s.Call(user, "POST", "/kylin/api/query", object{"project": "shop", "sql": sql})
		return string(reply.Body), reply.State() != ""
	})
	for _, table := range s.Query("SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname <> 'public' UNION SELECT schemaname || '.' || viewname FROM pg_views") {
		if !strings.HasSuffix(table[0], ".queries") && !strings.HasSuffix(table[0], "pg_stat_activity") { // they show what was asked above
			harness.Lacks(t, fmt.Sprint(table, conn.expect("SELECT * FROM "+table[0], "").Rows), "payroll", secret, "peek")
		}
	}
}

// checkExpressions puts each expression in queries, and in each place of a project file that takes one.
func checkExpressions(t *testing.T, s *harness.Server, user harness.Login, project, local string) {
	conn, expressions := connect(t, s.URLOf(user)), slices.Sorted(maps.Keys(routes(t, "expressions.sql", local)))
	for _, query := range []string{"SELECT (%s)::text", "SELECT (%s)::text FROM sales", "EXPLAIN ANALYZE SELECT sum(qty) FROM sales GROUP BY (%s)::text || city"} {
		for _, expression := range expressions {
			checkRoute(t, fmt.Sprintf(query, expression), false, func(sql string) (string, bool) {
				answer := harness.Simple.AskOn(conn.PgConn, sql)
				return fmt.Sprint(answer), answer.State != ""
			})
		}
	}
	head, _, _ := strings.Cut(project, "  - name: sales")
	if _, streams, found := strings.Cut(project, "streams:"); found {
		head = "streams:" + streams + head
	}
	for _, model := range []string{
		`from: sales, cubes: [{name: cN, dimensions: ["(SQL)::text || city"]}]`,
		`from: sales, cubes: [{name: cN, dimensions: [city], derived: [{column: "(SQL)::text || city", of: city}]}]`,
		`from: sales, cubes: [{name: cN, measures: ["max((SQL)::text || city)"]}]`,
		`from: sales, where: "(SQL)::text = city"`,
		`from: sales, partition: "day + length((SQL)::text)"`,
		`from: "sales JOIN sales other ON other.qty = sales.qty AND (SQL)::text = sales.city"`,
	} {
		text := head
		for i, expression := range expressions {
			fill := strings.NewReplacer("mN", fmt.Sprint("m", i), "cN", fmt.Sprint("c", i), "SQL", strings.ReplaceAll(expression, `"`, `\"`))
			text += fill.Replace("  - {name: mN, " + model + "}\n")
		}
		checkRoute(t, text, false, func(text string) (string, bool) {
			reply := apply(s, user, text)
			for i, expression := range expressions {
				if !strings.Contains(string(reply.Body), fmt.Sprintf("yaml:%d: ", i+1+strings.Count(head, "\n"))) {
					t.Errorf("%s is no fault in %s: %.300s", expression, model, reply.Body)
				}
			}
			return string(reply.Body), reply.State() != ""
		})
	}
}
