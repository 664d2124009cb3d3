package advisor

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func projectWith(advisor string) string {
	return "project: shop\nsource: ${SOURCE_URL}\ntables: [\"public.*\"]\nadvisor: " + advisor + "\n"
}

// eventually fails the test unless a condition comes to hold.
func eventually(t *testing.T, server *harness.Server, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			advice, _ := server.CLI("advise")
			t.Fatalf("waited in vain until %s\n%s", what, advice)
		}
	}
}

func isHit(server *harness.Server, sql string, settings ...string) bool {
	explained := server.Query("EXPLAIN "+sql, settings...)
	text := strings.Join(slices.Concat(explained...), "\n")
	return strings.Contains(text, "Cuboid Scan") && !strings.Contains(text, "Pushdown")
}

// learn asks each query twice, and waits until the last is a hit.
func learn(t *testing.T, server *harness.Server, queries ...string) {
	t.Helper()
	for _, sql := range slices.Concat(queries, queries) {
		server.Query(sql)
	}
	eventually(t, server, "the last query hits", func() bool { return isHit(server, queries[len(queries)-1]) })
}

// decisions lists what the advisor has done, as the action and the cube.
func decisions(server *harness.Server) []string {
	return slices.Concat(server.Query("SELECT state || ' ' || cube FROM cubist.recommendations WHERE decided_at IS NOT NULL ORDER BY decided_at")...)
}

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
	server := harness.Serve(t, harness.Config{Project: projectWith("auto"), Source: source})

	// Cubes come and go during this, and each answer is checked. A case that misses is asked twice.
	hitsOf(t, server, seen, want)
	eventually(t, server, "all is built", func() bool {
		expected := server.Query("SELECT sum(hit_rate) FROM cubist.recommendations WHERE state = 'applied'")[0][0] != harness.Null
		missed := slices.DeleteFunc(slices.Clone(seen), func(c harness.Case) bool { return isHit(server, c.SQL, c.Settings...) })
		return expected && 10*len(missed) <= len(seen) && server.Query("SELECT bool_and(state = 'ready') FROM cubist.cubes")[0][0] == "t"
	})
	// Asking a kept case teaches it, so they are all judged first.
	keptHits := len(slices.DeleteFunc(slices.Clone(kept), func(c harness.Case) bool { return !isHit(server, c.SQL, c.Settings...) }))
	seenHits, misses := hitsOf(t, server, seen, want)
	_, keptMisses := hitsOf(t, server, kept, want)
	t.Logf("%d of %d seen cases hit, and %d of %d others\n%s", seenHits, len(seen), keptHits, len(kept), strings.Join(append(misses, keptMisses...), "\n"))
	if 100*seenHits < 90*len(seen) || 100*keptHits < 75*len(kept) {
		t.Error("that is under 90% and 75%")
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
	server := harness.Serve(t, harness.Config{Project: projectWith("auto"), Source: folder})
	// At this scale, the cuboids of the other two are nearly as large as the table.
	var queries []string
	for _, c := range suite.Cases {
		if server.Query(c.SQL); c.Name != "q3.4" && c.Name != "q4.3" {
			queries = append(queries, c.SQL)
		}
		server.Query(c.SQL)
	}
	eventually(t, server, "all hit", func() bool {
		return !slices.ContainsFunc(queries, func(sql string) bool { return !isHit(server, sql) })
	})
	mustHit(t, server, queries...)
	tomorrow := strings.NewReplacer("1993", "1995", "'AMERICA'", "'ASIA'", "MFGR#12", "MFGR#31", "UNITED KI1", "UNITED ST2", "< 25", "< 7")
	for _, sql := range queries {
		mustHit(t, server, tomorrow.Replace(sql))
	}
	advice, err := server.CLI("advise")
	harness.Must(t, err)
	mustContain(t, advice, "nearly as large as public.lineorder")
	if testing.Verbose() {
		t.Log(advice)
	}
}
