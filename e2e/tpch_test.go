package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var tpchScale = flag.Float64("tpch-scale", 0.01, "the scale factor of TestTPCH")

// tpchHits are the queries that examples/tpch answers from its cubes.
var tpchHits = []int{1, 3, 5, 6, 7, 8, 10, 12, 14, 15, 18, 19}

// tpchSubstitutions give each query other values that the specification allows, as pairs of old and new text.
var tpchSubstitutions = map[int][]string{
	1:  {"1998-09-02", "1998-08-11"},
	2:  {"= 15", "= 38", "BRASS", "STEEL", "EUROPE", "ASIA"},
	3:  {"BUILDING", "MACHINERY", "1995-03-15", "1995-03-01"},
	4:  {"1993-07-01", "1996-02-01", "1993-10-01", "1996-05-01"},
	5:  {"ASIA", "AFRICA", "1994-01-01", "1997-01-01", "1995-01-01", "1998-01-01"},
	6:  {"1994-01-01", "1996-01-01", "1995-01-01", "1997-01-01", "0.05", "0.01", "0.07", "0.03", "< 24", "< 25"},
	7:  {"FRANCE", "PERU", "GERMANY", "CHINA"},
	8:  {"BRAZIL", "INDIA", "AMERICA", "ASIA", "ECONOMY ANODIZED STEEL", "PROMO BRUSHED TIN"},
	9:  {"green", "orchid"},
	10: {"1993-10-01", "1994-11-01", "1994-01-01", "1995-02-01"},
	11: {"GERMANY", "KENYA"},
	12: {"'MAIL', 'SHIP'", "'RAIL', 'FOB'", "1994-01-01", "1997-01-01", "1995-01-01", "1998-01-01"},
	13: {"special", "pending", "requests", "deposits"},
	14: {"1995-09-01", "1996-02-01", "1995-10-01", "1996-03-01"},
	15: {"1996-01-01", "1993-11-01", "1996-04-01", "1994-02-01"},
	16: {"Brand#45", "Brand#13", "MEDIUM POLISHED", "SMALL PLATED", "49, 14", "2, 27"},
	17: {"Brand#23", "Brand#52", "MED BOX", "JUMBO CAN"},
	18: {"> 300", "> 313"},
	19: {"Brand#12", "Brand#41", "Brand#23", "Brand#15", ">= 20", ">= 27", "20 + 10", "27 + 10"},
	20: {"forest", "ivory", "1994-01-01", "1996-01-01", "1995-01-01", "1997-01-01", "CANADA", "JAPAN"},
	21: {"SAUDI ARABIA", "EGYPT"},
	22: {"'13', '31'", "'24', '11'"},
}

// tpchKeys are the primary keys, and the indexes without which PostgreSQL takes hours for queries 17 and 20.
const tpchKeys = `
	ALTER TABLE region ADD PRIMARY KEY (r_regionkey); ALTER TABLE nation ADD PRIMARY KEY (n_nationkey);
	ALTER TABLE part ADD PRIMARY KEY (p_partkey); ALTER TABLE supplier ADD PRIMARY KEY (s_suppkey);
	ALTER TABLE partsupp ADD PRIMARY KEY (ps_partkey, ps_suppkey); ALTER TABLE customer ADD PRIMARY KEY (c_custkey);
	ALTER TABLE orders ADD PRIMARY KEY (o_orderkey); ALTER TABLE lineitem ADD PRIMARY KEY (l_orderkey, l_linenumber);
	CREATE INDEX ON lineitem (l_partkey, l_suppkey); CREATE INDEX ON orders (o_custkey);
	ANALYZE`

func TestTPCH(t *testing.T) {
	source, duck := pgtest.Database(t, ""), harness.OpenDuckDB(t, "")
	duck.Do(fmt.Sprintf("CALL dbgen(sf = %g)", *tpchScale))
	for _, table := range duck.Strings("SELECT table_name, sql FROM duckdb_tables()") {
		pgtest.Exec(t, source, table[1])
		duck.ToPostgres(source, table[0])
	}
	pgtest.Exec(t, source, tpchKeys)
	project := harness.ReadFile(t, filepath.Join(harness.Root(), "examples", "tpch", "project.yaml"))
	server := harness.Serve(t, harness.Config{Project: project, Source: source})
	server.Build()

	queries := duck.Strings("SELECT query FROM tpch_queries() ORDER BY query_nr")
	if len(queries) != len(tpchSubstitutions) {
		t.Fatalf("DuckDB has %d queries", len(queries))
	}
	for i, query := range queries {
		number, pairs := i+1, tpchSubstitutions[i+1]
		for pair := range slices.Chunk(pairs, 2) {
			if !strings.Contains(query[0], pair[0]) {
				t.Fatalf("query %d has no %s to substitute", number, pair[0])
			}
		}
		for j, sql := range []string{query[0], strings.NewReplacer(pairs...).Replace(query[0])} {
			t.Run(fmt.Sprintf("q%d/%s", number, []string{"validation", "substituted"}[j]), func(t *testing.T) {
				c := harness.Case{SQL: sql, Ordered: true, MustHit: slices.Contains(tpchHits, number)}
				c.Check(t, harness.Simple, server.URL, c.Expect(t, harness.Simple, source))
				if j == 0 && !c.MustHit {
					t.Log("with pushdown off:", harness.Ask(server.URL, sql, "cubist.pushdown=off").Message)
				}
			})
		}
	}

	// At small scales the dimensions have nearly as many values, but there are far fewer rows to share them.
	facts, largest := number(t, source, "SELECT count(*) FROM lineitem"), number(t, server.URL, "SELECT max(rows) FROM cubist.cuboids")
	t.Logf("the largest cuboid has %d rows, and lineitem %d", largest, facts)
	if *tpchScale >= 1 && 2*largest > facts {
		t.Error("that is over half")
	}
}

func number(t *testing.T, url, sql string) int {
	t.Helper()
	n, err := strconv.Atoi(harness.Query(t, url, sql)[0][0])
	harness.Must(t, err)
	return n
}
