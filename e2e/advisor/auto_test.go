package advisor

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestAutoLearnsTheClientsQueries(t *testing.T) {
	t.Parallel()
	suite := harness.OpenSuite(t, "clients")
	source := suite.Load(t)
	pgtest.Exec(t, source, `INSERT INTO sales SELECT id + 10000 * n, sold_on, sold_at, paid_at, product_id, store_id, customer_id, channel,
		coupon, returned, qty, price, discount, weight_kg FROM sales, generate_series(1, `+*repeats+` - 1) n; ANALYZE`)
	cases := slices.DeleteFunc(slices.Clone(suite.Cases), func(c harness.Case) bool { return !c.MustHit })
	for i := range cases {
		cases[i].Ordered = false // with repeated rows, more of them tie
	}
	rand.New(rand.NewPCG(*seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
	kept, seen := cases[:len(cases)/5], cases[len(cases)/5:]
	want := answersOf(t, source, cases)
	server := harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: source})
	hitsOf(t, server, seen, want) // which asks a case that misses twice
	turnToAuto(t, server)
	// Asking a kept case would teach it, so they are judged by their plans.
	eventually(t, server, "90% of the seen cases hit, and 75% of the others", func() bool {
		return allBuilt(server) && 100*plannedHits(server, seen) >= 90*len(seen) && 100*plannedHits(server, kept) >= 75*len(kept)
	})
	keptHits := plannedHits(server, kept)
	seenHits, misses := hitsOf(t, server, seen, want)
	_, keptMisses := hitsOf(t, server, kept, want)
	t.Logf("%d of %d seen cases hit, and %d of %d others\n%s", seenHits, len(seen), keptHits, len(kept), strings.Join(append(misses, keptMisses...), "\n"))
	if 100*seenHits < 90*len(seen) {
		t.Error("that is under 90%")
	}
	if testing.Verbose() {
		advice, _ := server.CLI("advise")
		t.Log(advice)
	}
}

func TestAutoLearnsSSB(t *testing.T) {
	t.Parallel()
	suite, duck, folder := harness.OpenSuite(t, "ssb"), harness.OpenDuckDB(t, ""), t.TempDir()
	duck.Do("SET VARIABLE sf = 0.05;" + suite.File(t, "generate.sql"))
	duck.ToParquet(folder, "dates", "customer", "supplier", "part", "lineorder")
	server := harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: folder})
	for _, c := range slices.Concat(suite.Cases, suite.Cases) {
		server.Query(c.SQL)
	}
	turnToAuto(t, server)
	// At this scale, any cuboid for q4.3 would be nearly as large as the table, and so would one for all values of q3.4.
	cases := slices.DeleteFunc(slices.Clone(suite.Cases), func(c harness.Case) bool { return c.Name == "q4.3" })
	eventually(t, server, "all hit", func() bool { return allBuilt(server) && plannedHits(server, cases) == len(cases) })
	tomorrow := strings.NewReplacer("1993", "1995", "'AMERICA'", "'ASIA'", "MFGR#12", "MFGR#31", "UNITED KI1", "UNITED ST2", "< 25", "< 7")
	for _, c := range cases {
		if mustHit(t, server, c.SQL); c.Name != "q3.4" {
			mustHit(t, server, tomorrow.Replace(c.SQL))
		}
	}
	mustContain(t, cli(t, server, "advise"), "nearly as large as public.lineorder")
	// A cube of the advisor's shows its definition, though that is in no file.
	mustContain(t, string(server.Call(harness.Admin, "GET", "/api/v1/projects/shop/cubes/auto_lineorder", nil).Body), "(lineorder.lo_revenue)")
}

func TestAutoStoresAFilterOnlyIfItsValuesAreFixed(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: pgtest.Database(t, shop)})
	const fixed, varying = "SELECT channel, sum(qty) FROM sales WHERE id > 100 GROUP BY 1", "SELECT kind, sum(qty) FROM sales WHERE id < 100 GROUP BY 1"
	const byClock = "SELECT size, sum(qty) FROM sales WHERE id < extract(year FROM now()) GROUP BY 1"
	for _, sql := range []string{fixed, fixed, varying, strings.Replace(varying, "100", "200", 1), byClock, byClock} {
		server.Query(sql)
	}
	advice := advise(t, server)
	if len(advice.Proposals) != 1 || advice.Proposals[0].Statements != 2 || len(advice.Declined) != 1 || advice.Declined[0].Statements != 4 {
		t.Fatalf("the advice is %+v", advice)
	}
	mustContain(t, advice.Diff+advice.Declined[0].Reason, "name: auto_sales_fixed", "- sales.id > 100", "nearly as large as public.sales")

	cli(t, server, "advise", "--accept")
	server.Query("CALL cubist.build('auto_sales_fixed')")
	for _, bound := range []string{"100", "100", "7", "8", "9", "100"} {
		c := harness.Case{SQL: strings.Replace(fixed, "100", bound, 1), MustHit: bound == "100"}
		c.Check(t, harness.Simple, server.URL, harness.Ask(server.URL, c.SQL, "cubist.cubes=off"))
	}
}

func TestAdviceFindsTheFactsOfABlock(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop+`;
		CREATE TABLE minutes AS SELECT i AS id, i / 1440 AS day FROM generate_series(1, 50000) i;
		CREATE TABLE returns AS SELECT i * 3 % 20000 AS minute_id, i % 9 AS qty, 'channel ' || i % 4 AS channel FROM generate_series(1, 30000) i`)
	server := harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: source})
	queries := []string{
		"SELECT day, sum(qty) FROM minutes JOIN returns ON minute_id = id GROUP BY 1",
		"SELECT channel, avg(qty), count(*) FROM (SELECT channel, qty FROM sales UNION ALL SELECT channel, -qty FROM returns) AS moves GROUP BY 1",
	}
	cli(t, server, "advise", "--accept", "--queries", fileOf(t, strings.Join(queries, ";")))
	server.Query("CALL cubist.build('auto_sales'); CALL cubist.build('auto_returns')")
	mustHit(t, server, queries...)
}
