package bench

import (
	"regexp"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const ordersProject = `
project: orders
source: ${SOURCE_URL}
models:
  - name: orders
    from: orders JOIN product ON orders.product_id = product.id
    cubes:
      - name: orders
        dimensions: [ordered_on, "date_trunc('month', ordered_on)", country, channel, campaign, category, title]
        measures: [sum(amount), sum(quantity), avg(discount)]
        groups: []
        cuboids:
          - [ordered_on, country, channel]
          - ["date_trunc('month', ordered_on)", category, title]
          - ["date_trunc('month', ordered_on)", campaign, country]`

// ordersByHand keeps the columns' names, so that a query changes little. In two of them, a date is the first of its month.
const ordersByHand = `
	CREATE MACRO summary(keys) AS TABLE FROM query(
		'SELECT ' || keys || ', count(*) AS lines, sum(amount)::DECIMAL(18, 2) AS amount, sum(quantity)::BIGINT AS quantity,
		 sum(discount)::DECIMAL(18, 2) AS discount, count(discount) AS discounts
		 FROM orders JOIN product ON product_id = id GROUP BY ALL ORDER BY ALL');
	CREATE TABLE by_day AS FROM summary('ordered_on, country, channel');
	CREATE TABLE by_product AS FROM summary('date_trunc(''month'', ordered_on)::DATE AS ordered_on, category, title');
	CREATE TABLE by_campaign AS FROM summary('date_trunc(''month'', ordered_on)::DATE AS ordered_on, campaign, country')`

const ordersIndexes = `
	CREATE INDEX ON by_day (ordered_on); CREATE INDEX ON by_day (country, ordered_on) INCLUDE (channel, amount);
	CREATE INDEX ON by_product (ordered_on); CREATE INDEX ON by_product (title) INCLUDE (ordered_on, amount);
	CREATE INDEX ON by_product (category, ordered_on) INCLUDE (title, amount);
	CREATE INDEX ON by_campaign (ordered_on); CREATE INDEX ON by_campaign (campaign)`

var (
	ordersFrom = regexp.MustCompile(`FROM (orders|"public"."orders" "orders")(\s+(INNER )?JOIN product ON orders.product_id = product.id)?`)
	dateText   = regexp.MustCompile(`TO_DATE\(('[-\d]+'), 'YYYY-MM-DD'\)`)
)

// ontoAggregate rewrites a query of the orders by hand.
func ontoAggregate(query string) string {
	table := "by_day"
	if strings.Contains(query, "JOIN product") {
		table = "by_product"
	} else if strings.Contains(query, "campaign") {
		table = "by_campaign"
	}
	query = dateText.ReplaceAllString(ordersFrom.ReplaceAllString(query, "FROM "+table+" AS orders"), "DATE $1")
	return strings.NewReplacer("COUNT(*)", "sum(lines)", "AVG(discount)", "CAST(sum(discount) AS DOUBLE PRECISION) / sum(discounts)").Replace(query)
}

// BenchmarkDashboards has skewed data with NULLs, long strings and numerics in PostgreSQL, and queries as BI tools write them.
func BenchmarkDashboards(b *testing.B) {
	duck := viewsOf(b, dataset(b, "orders", harness.ReadFile(b, "testdata/orders.sql"), "product", "orders"), "product", "orders")
	progress("loading the orders")
	source := pgtest.Database(b, `
		CREATE TABLE product (id integer PRIMARY KEY, title text, category text);
		CREATE UNLOGGED TABLE orders (ordered_on date, product_id integer, country text, channel text, campaign text, quantity integer,
			amount numeric(12, 2), discount numeric(5, 2))`)
	duck.ToPostgres(source, "product", "orders")
	pgtest.Exec(b, source, "VACUUM ANALYZE")
	server := serveManually(b, ordersProject, source)
	server.Build()
	duck.Do(ordersByHand)
	others, cubist, replay := newPeers(b, duck, ordersIndexes), connectToCubist(b, server), connect(b, startReplay(b, server))
	progress("timing the queries")
	var laps []lap
	for _, c := range harness.ParseCases(harness.ReadFile(b, "testdata/dashboards.sql")) {
		if !strings.Contains(explained(b, server, c.SQL, "Finish"), "Cubist") {
			c.Name += " (finished in PostgreSQL)"
		}
		laps = append(laps, others.race(c, connect(b, source).send(c.SQL), cubist, replay, ontoAggregate(c.SQL)))
	}
	printLaps("Dashboards, each query prepared and repeated, median ms", laps)
}
