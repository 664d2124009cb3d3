package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const fiveYears = 1826

const salesProject = `
project: shop
source: ${SOURCE_URL}
models:
  - name: sales
    from: sales JOIN store ON store.id = store_id JOIN product ON product.id = product_id
    partition: day
    cubes:
      - name: daily
        dimensions: [day, store.region, store.city, product.category, channel]
        measures: [sum(amount), sum(qty), count(DISTINCT customer)]
`

const salesStar = " FROM sales JOIN store ON store.id = store_id JOIN product ON product.id = product_id "

var salesQueries = []struct{ name, sql string }{
	{"total", "SELECT count(*), sum(amount)" + salesStar},
	{"by region", "SELECT region, sum(amount)" + salesStar + "GROUP BY 1 ORDER BY 1"},
	{"by city and channel", "SELECT city, channel, sum(qty)" + salesStar + "GROUP BY 1, 2 ORDER BY 1, 2"},
	{"by month", "SELECT date_trunc('month', day), sum(amount)" + salesStar + "GROUP BY 1 ORDER BY 1"},
	{"one city by year", "SELECT extract(year FROM day), sum(amount)" + salesStar + "WHERE city = 'city 7' GROUP BY 1 ORDER BY 1"},
	{"last 30 days", "SELECT category, sum(amount)" + salesStar + "WHERE day >= '2024-12-01' GROUP BY 1 ORDER BY 1"},
	{"customers by region", "SELECT region, count(DISTINCT customer)" + salesStar + "GROUP BY 1 ORDER BY 1"},
}

func dayOf(n int) string { return time.Date(2020, 1, 1+n, 0, 0, 0, 0, time.UTC).Format("'2006-01-02'") }

// sales is a PostgreSQL server of its own with five years of sales, in the order of time.
type sales struct {
	b     *testing.B
	url   string
	daily int
}

func newSales(b *testing.B, rows float64, indexed bool) sales {
	progress("loading %.0f sales", rows)
	server, err := pgtest.Start("shared_buffers=2GB", "max_wal_size=8GB", "autovacuum=off")
	harness.Must(b, err)
	b.Cleanup(server.Stop)
	s := sales{b, server.URL, int(rows/fiveYears) + 1}
	pgtest.Exec(b, s.url, `
		CREATE TABLE store AS SELECT id, 'city ' || id % 40 AS city, 'region ' || id % 5 AS region FROM generate_series(0, 199) id;
		CREATE TABLE product AS SELECT id, 'category ' || id % 12 AS category FROM generate_series(0, 1999) id;
		ALTER TABLE store ADD PRIMARY KEY (id); ALTER TABLE product ADD PRIMARY KEY (id);
		CREATE TABLE sales (day date, store_id integer, product_id integer, channel text, customer integer, qty integer, amount numeric(10, 2))`)
	s.addDays(0, fiveYears)
	if indexed {
		pgtest.Exec(b, s.url, "CREATE INDEX ON sales (day)")
	}
	pgtest.Exec(b, s.url, "VACUUM ANALYZE")
	pgtest.Exec(b, s.url, "CHECKPOINT")
	return s
}

func (s sales) addDays(from, to int) {
	pgtest.Exec(s.b, s.url, fmt.Sprintf(`
		INSERT INTO sales
		SELECT date %s + i / %d, h %% 200, h / 200 %% 2000, (ARRAY['shop', 'web', 'app'])[1 + h / 7 %% 3], h %% 1000003, 1 + h %% 9, h %% 9973 / 100.0
		FROM (SELECT i, hashint4(i) & 2147483647 AS h FROM (SELECT generate_series(%d, %d) AS i) numbers) hashed`,
		dayOf(0), s.daily, from*s.daily, to*s.daily-1))
}

func buildDays(server *harness.Server, from, to int) {
	server.Query(fmt.Sprintf("CALL cubist.build('daily', %s, %s)", dayOf(from), dayOf(to)))
}

func (s sales) check(cubist client, sql string) {
	if difference := harness.Difference(cubist.send(sql).answer(), connect(s.b, s.url).send(sql).answer(), true); difference != "" {
		s.b.Fatalf("%s\nin: %s", difference, sql)
	}
}

// BenchmarkUpkeep measures what it costs to keep a cube of five years current, with a million rows for each unit of scale.
func BenchmarkUpkeep(b *testing.B) {
	s := newSales(b, *scale*1e6, true)
	run := func(name string, part func(sales)) {
		b.Run(name, func(b *testing.B) { part(sales{b, s.url, s.daily}) })
	}
	run("DayByDay", sales.dayByDay)
	run("QueriesDuringABuild", sales.queriesDuringABuild)
	run("OneMoreDay", sales.oneMoreDay)
}

func (s sales) dayByDay() {
	progress("building in one piece, and day by day")
	whole, daily := serveManually(s.b, salesProject, s.url), serveManually(s.b, salesProject, s.url)
	defer whole.Stop()
	defer daily.Stop()
	whole.Build()
	whole.Query("CALL cubist.merge('daily')")
	for day := range fiveYears {
		buildDays(daily, day, day+1)
	}
	daily.Build()
	segments := func(server *harness.Server) string { return server.Query("SELECT count(*) FROM cubist.segments")[0][0] }
	rows := [][]string{{"query", segments(whole) + " segment", segments(daily) + " segments", "ratio"}}
	one, many := connectToCubist(s.b, whole), connectToCubist(s.b, daily)
	var bests, gots []time.Duration
	for _, q := range salesQueries {
		s.check(many, q.sql)
		best, got := repeat(one.prepare(q.sql)), repeat(many.prepare(q.sql))
		bests, gots = append(bests, best), append(gots, got)
		rows = append(rows, []string{q.name, milliseconds(best), milliseconds(got), ratio(got, best)})
	}
	best, got := geometricMean(bests), geometricMean(gots)
	rows = append(rows, []string{"**geometric mean**", milliseconds(best), milliseconds(got), ratio(got, best)})
	printTable("A cube built in one piece, and by five years of daily builds, median ms", rows)
}

func (s sales) queriesDuringABuild() {
	progress("querying during a build")
	server := serveManually(s.b, salesProject, s.url)
	defer server.Stop()
	server.Build()
	cubist := connectToCubist(s.b, server)
	var queries []func()
	for _, q := range salesQueries {
		queries = append(queries, cubist.prepare(q.sql))
	}
	sample := func(during func()) (times []time.Duration) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			during()
		}()
		for {
			select {
			case <-done:
				slices.Sort(times)
				return times
			case <-time.After(time.Millisecond):
				times = append(times, timed(queries[len(times)%len(queries)]))
			}
		}
	}
	sample(func() { time.Sleep(time.Second) })
	idle := sample(func() { time.Sleep(5 * time.Second) })
	busy := sample(func() {
		if answer := harness.Ask(server.URL, "CALL cubist.refresh('daily')"); answer.State != "" {
			s.b.Error(answer.Message)
		}
	})
	rows := [][]string{{"", "idle", "during a refresh of all", "ratio"}, {"queries", fmt.Sprint(len(idle)), fmt.Sprint(len(busy)), ""}}
	for _, percentile := range []int{50, 90, 99} {
		calm, loaded := idle[len(idle)*percentile/100], busy[len(busy)*percentile/100]
		rows = append(rows, []string{fmt.Sprintf("p%d, ms", percentile), milliseconds(calm), milliseconds(loaded), ratio(loaded, calm)})
	}
	printTable("Queries a millisecond apart", rows)
}

func (s sales) oneMoreDay() {
	progress("adding days")
	server := serveManually(s.b, salesProject, s.url)
	defer server.Stop()
	full := timed(server.Build)
	var added, verified []time.Duration
	for day := fiveYears; day < fiveYears+7; day++ {
		s.addDays(day, day+1)
		added = append(added, timed(func() { buildDays(server, day, day+1) }))
		verified = append(verified, timed(server.Build))
	}
	s.check(connectToCubist(s.b, server), salesQueries[3].sql)
	row := func(name string, t time.Duration) []string {
		return []string{name, fmt.Sprintf("%.3f", t.Seconds()), fmt.Sprintf("%.1f%%", 100*t.Seconds()/full.Seconds())}
	}
	printTable(fmt.Sprintf("Five years of %d rows a day in PostgreSQL, with an index on the day", s.daily), [][]string{
		{"", "seconds", "of the full build"},
		row("the full build", full),
		row("adding a day, median of 7", median(added)),
		row("adding a day, the slowest", slices.Max(added)),
		row("verifying all older ranges, median of 7", median(verified)),
	})
}

// BenchmarkLag times a committed change until it shows in answers, with default settings on a plain table of a million rows.
func BenchmarkLag(b *testing.B) {
	s := newSales(b, 1e6, false)
	pgtest.Exec(b, s.url, "CREATE TABLE other (n integer)")
	server := harness.Serve(b, harness.Config{Project: salesProject, Source: s.url})
	server.Build()
	changes := []string{
		"INSERT INTO sales VALUES (" + dayOf(fiveYears-1) + ", 1, 1, 'web', 1, 1, 1)",
		"UPDATE sales SET amount = amount + 1 WHERE ctid = (SELECT ctid FROM sales LIMIT 1)",
		"DELETE FROM sales WHERE ctid = (SELECT ctid FROM sales OFFSET 500000 LIMIT 1)",
		"UPDATE store SET region = region || '!' WHERE id = 7",
	}
	rows := [][]string{{"", "changes", "median", "slowest"}}
	for _, c := range []struct{ name, noise string }{{"no other writes", ""}, {"another table written all the time", "INSERT INTO other VALUES (1)"}} {
		var lags []time.Duration
		for i, change := range slices.Repeat(changes, 3) {
			for server.Query("SELECT state FROM cubist.cubes")[0][0] != "ready" {
				time.Sleep(100 * time.Millisecond)
			}
			// Each change comes at another point between two looks.
			for start := time.Now(); time.Since(start) < 5*time.Second+time.Duration(i)*170*time.Millisecond; time.Sleep(100 * time.Millisecond) {
				pgtest.Exec(b, s.url, c.noise)
			}
			lags = append(lags, s.lagOf(server, change))
		}
		rows = append(rows, []string{c.name, fmt.Sprint(len(lags)), seconds(median(lags)), seconds(slices.Max(lags))})
	}
	printTable("From a commit until answers show it, on a million rows without an index, seconds", rows)
}

func (s sales) lagOf(server *harness.Server, change string) time.Duration {
	sql := salesQueries[1].sql
	before := fmt.Sprint(server.Query(sql))
	pgtest.Exec(s.b, s.url, change)
	lag := timed(func() {
		for fmt.Sprint(server.Query(sql)) == before {
			time.Sleep(50 * time.Millisecond)
		}
	})
	s.check(connect(s.b, server.URL), sql)
	return lag
}
