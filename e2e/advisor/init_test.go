package advisor

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var (
	outsideSuite = flag.String("suite", "", "the folder of another suite, for TestInitOutside")
	repeats      = flag.String("repeats", "30", "how often the sales of the clients suite are repeated")
	seed         = flag.Uint64("seed", 1, "chooses the cases that are kept from the advisor")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// drafted runs cubist init, and serves and builds its file as it is.
func drafted(t *testing.T, source string, args ...string) (string, *harness.Server) {
	t.Helper()
	command := exec.Command(harness.Binary(t), append([]string{"init", source}, args...)...)
	command.Stderr = os.Stderr
	text, err := command.Output()
	harness.Must(t, err)
	t.Cleanup(func() {
		if t.Failed() || *outsideSuite != "" {
			t.Logf("%s", text)
		}
	})
	server := harness.Serve(t, harness.Config{Project: string(text), Source: source})
	server.Build()
	return string(text), server
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// mustHit checks that cubes answer each query as the source does.
func mustHit(t *testing.T, server *harness.Server, queries ...string) {
	t.Helper()
	for _, sql := range queries {
		c := harness.Case{SQL: sql, MustHit: true}
		c.Check(t, harness.Simple, server.URL, harness.Ask(server.URL, sql, "cubist.cubes=off"))
	}
}

// hitsOf lists the cases that cubes answer. Every answer must be PostgreSQL's.
func hitsOf(t *testing.T, server *harness.Server, cases []harness.Case, want map[string]harness.Answer) (hits int, misses []string) {
	t.Helper()
	for _, c := range cases {
		got, miss := c.Ask(harness.Simple, server.URL)
		if difference := harness.Difference(got, want[c.Name], c.Ordered); difference != "" {
			t.Errorf("%s is wrong: %.400s", c.Name, difference)
		}
		if miss != "" {
			misses = append(misses, c.Name+": "+miss)
		} else if c.MustHit {
			hits++
		}
	}
	return hits, misses
}

func answersOf(t *testing.T, source string, cases []harness.Case) map[string]harness.Answer {
	want := map[string]harness.Answer{}
	for _, c := range cases {
		want[c.Name] = c.Expect(t, harness.Simple, source)
	}
	return want
}

func TestInitFromKeys(t *testing.T) {
	source := harness.OpenSuite(t, "clients").Load(t)
	text, server := drafted(t, source)
	mustContain(t, text, "      JOIN product ON sales.product_id = product.id", "LEFT JOIN store ON sales.store_id = store.id",
		"partition: sales.sold_on", "date_trunc('hour', sales.paid_at)", "- store.city", "count(DISTINCT sales.customer_id)")
	mustHit(t, server,
		"SELECT category, city, sum(qty), avg(price) FROM sales JOIN product p ON p.id = product_id JOIN store s ON s.id = store_id GROUP BY 1, 2",
		"SELECT date_trunc('day', paid_at, 'Asia/Tokyo'), channel, count(DISTINCT customer_id) FROM sales GROUP BY 1, 2")
}

func TestInitFromNames(t *testing.T) {
	duck, folder := harness.OpenDuckDB(t, ""), t.TempDir()
	duck.Do("CALL dbgen(sf = 0.01)")
	duck.ToParquet(folder, "lineitem", "orders", "customer", "part", "partsupp", "supplier", "nation", "region")
	text, server := drafted(t, folder)
	mustContain(t, text, "orders ON lineitem.l_orderkey = orders.o_orderkey", "ON orders.o_custkey = customer.c_custkey",
		"ON lineitem.l_suppkey = supplier.s_suppkey", "ON customer.c_nationkey = ", "partition: lineitem.l_shipdate", "hierarchies:")
	mustHit(t, server,
		"SELECT l_returnflag, l_linestatus, sum(l_quantity), avg(l_discount) FROM lineitem WHERE l_shipdate <= '1998-09-02' GROUP BY 1, 2",
		"SELECT n_name, sum(l_extendedprice) FROM lineitem, supplier, nation WHERE l_suppkey = s_suppkey AND s_nationkey = n_nationkey GROUP BY 1")
}

func TestInitTellsLookupsApart(t *testing.T) {
	duck, folder := harness.OpenDuckDB(t, ""), t.TempDir()
	duck.Do(`CREATE TABLE categories AS SELECT i // 3 AS category_id, i % 3 AS site_id, 'name ' || i AS name FROM range(60) AS r(i);
		CREATE TABLE all_demographics AS SELECT i AS demo_sk, i % 2 AS gender FROM range(900) AS r(i);
		CREATE TABLE home_demographics AS SELECT i AS demo_sk, i % 5 AS cars FROM range(90) AS r(i);
		CREATE TABLE postal_addresses AS SELECT i AS address_sk, 'city ' || i % 7 AS city FROM range(30) AS r(i);
		CREATE TABLE date_dim AS SELECT 5000 + i AS date_sk, 2020 + i // 365 AS year FROM range(1500) AS r(i);
		CREATE TABLE sales AS SELECT i % 20 AS category_id, i % 3 AS listing_site_id, i % 90 AS hdemo_sk, i % 900 AS ademo_sk, i % 30 AS addr_sk,
			5000 + i % 1500 AS sold_date_sk, i % 9 AS qty FROM range(5000) AS r(i)`)
	duck.ToParquet(folder, "categories", "all_demographics", "home_demographics", "postal_addresses", "date_dim", "sales")
	text, server := drafted(t, folder)
	mustContain(t, text, "sales.category_id = categories.category_id AND sales.listing_site_id = categories.site_id",
		"sales.hdemo_sk = home_demographics.demo_sk", "sales.ademo_sk = all_demographics.demo_sk", "sales.addr_sk = postal_addresses.address_sk")
	harness.Lacks(t, text, "ON home_demographics.demo_sk")
	mustHit(t, server, `SELECT year, name, sum(qty) FROM sales s JOIN date_dim ON date_sk = sold_date_sk
		JOIN categories c ON c.category_id = s.category_id AND site_id = listing_site_id GROUP BY 1, 2`)
}

func TestInitPartitionsByTheCalendar(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, `
		CREATE TABLE dim_date AS SELECT i AS date_key, date_trunc('month', day)::date AS first_of_month, day, extract(year FROM day)::integer AS year
			FROM generate_series(1, 9000) i, LATERAL (SELECT date '2023-01-01' + i AS day) days;
		CREATE SCHEMA elsewhere;
		CREATE TABLE elsewhere.tills (id integer PRIMARY KEY);
		CREATE TABLE sales (date_key integer, updated_at timestamp, qty integer, till_id integer REFERENCES elsewhere.tills);
		INSERT INTO sales SELECT nullif(i % 800, 0), timestamp '2025-06-01' + i * interval '1 minute', i % 9 FROM generate_series(1, 4000) i`)
	text, server := drafted(t, source, "sales")
	mustContain(t, text, "partition: dim_date.day")
	const byYear = "SELECT year, sum(qty) FROM sales JOIN dim_date USING (date_key) GROUP BY 1"
	// Most of the calendar's days have no sales.
	mustHit(t, server, byYear, "SELECT count(*) FROM sales", `SELECT date_trunc('month', day), coalesce(year, 0) % 2, sum(qty)
		FROM sales LEFT JOIN dim_date USING (date_key) WHERE extract(dow FROM day) IS DISTINCT FROM 3 GROUP BY 1, 2`)

	before := server.Query("SELECT string_agg(id, ' ') FROM cubist.segments")[0][0]
	pgtest.Exec(t, source, "INSERT INTO sales VALUES (799, '2025-07-01', 5)")
	server.Build()
	if rebuilt := server.Query("SELECT source_rows FROM cubist.segments WHERE position(id IN '" + before + "') = 0"); len(rebuilt) != 1 || rebuilt[0][0] != "6" {
		t.Errorf("a sale on the last day builds segments of %v rows", rebuilt)
	}
	mustHit(t, server, byYear)
}

func TestInitServesInnerJoinsThatLoseRows(t *testing.T) {
	t.Parallel()
	_, server := drafted(t, pgtest.Database(t, shop))
	mustHit(t, server, byCountry, strings.Replace(byCountry, "JOIN", "LEFT JOIN", 1))
}

func TestInitChecksNamesOnTheData(t *testing.T) {
	source := pgtest.Database(t, `
		CREATE SCHEMA "Dw";
		CREATE TABLE "Dw".shops AS SELECT i AS id, 'shop ' || i AS "order" FROM generate_series(1, 9) i;
		CREATE TABLE "Dw".clerks AS SELECT i / 2 AS id, 'repeated' AS name FROM generate_series(1, 20) i;
		CREATE TABLE "Dw".tills AS SELECT 100 + i AS id, 'elsewhere' AS name FROM generate_series(1, 20) i;
		CREATE TABLE "Dw"."Order lines" AS SELECT 20240101 + i % 28 AS "DayKey", 1 + i % 9 AS "ShopID", i % 7 AS clerk_id, i % 11 AS till_id,
			i % 5 AS kind_code, 'kind ' || i % 5 AS kind_name, i * 0.5 AS "Net: amount", '{}'::json AS extra FROM generate_series(1, 2000) i;
		CREATE TABLE "Dw".nothing (at timestamptz, what text, amount numeric)`)
	text, server := drafted(t, source, `"Dw"."Order lines"`)
	mustContain(t, text, `"Order lines"."ShopID" = shops.id`, "format: yyyyMMdd", `kind_name', of: '"Order lines".kind_code'}`)
	if strings.Contains(text, "clerks") || strings.Contains(text, "tills") {
		t.Error("a lookup with repeated keys, or without the fact table's, is joined")
	}
	mustHit(t, server, `SELECT "order", kind_name, sum("Net: amount") FROM "Dw"."Order lines" JOIN "Dw".shops ON id = "ShopID" GROUP BY 1, 2`)

	text, _ = drafted(t, source, "nothing", "--schema", "Dw")
	mustContain(t, text, "has no rows", "date_trunc('hour', nothing.at)", "avg(nothing.amount)")
}

func TestInitExplainsFaults(t *testing.T) {
	source := pgtest.Database(t, "CREATE TABLE sales (qty integer)")
	for _, c := range []struct{ args, want []string }{
		{[]string{source, "sale"}, []string{"no table sale", "Did you mean sales?"}},
		{[]string{source, "--schema", "dw"}, []string{"no table that Cubist may read in the schema dw"}},
		{[]string{"mysql://localhost/shop"}, []string{"mysql://", "postgres://"}},
		{[]string{filepath.Join(t.TempDir(), "absent")}, []string{"absent"}},
	} {
		output, err := exec.Command(harness.Binary(t), append([]string{"init"}, c.args...)...).CombinedOutput()
		if mustContain(t, string(output), c.want...); err == nil {
			t.Errorf("%v succeeded", c.args)
		}
	}
}

func TestInitOutside(t *testing.T) {
	if *outsideSuite == "" {
		t.Skip("give a suite's folder with -suite")
	}
	suite := harness.OpenSuite(t, *outsideSuite)
	source := suite.Load(t)
	_, server := drafted(t, source)
	hits, misses := hitsOf(t, server, suite.Cases, answersOf(t, source, suite.Cases))
	t.Logf("%d hits and %d misses", hits, len(misses))
}
