package advisor

import (
	"flag"
	"fmt"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var tpcdsScale = flag.Float64("tpcds-scale", 0, "the scale factor of TestTPCDS, which takes minutes at 0.1")

// tpcdsKeys are the primary keys, the indexes for correlated subqueries, and settings without which PostgreSQL takes minutes
// for queries 4 and 11.
const tpcdsKeys = `
	DO $$ DECLARE statement text; BEGIN
		FOR statement IN SELECT format('ALTER TABLE %I ADD PRIMARY KEY (%I)', relname, attname)
			FROM pg_stat_user_tables JOIN pg_attribute ON attrelid = relid AND attnum = 1 WHERE relname !~ '_sales|_returns|inventory'
		LOOP EXECUTE statement; END LOOP;
		EXECUTE format('ALTER DATABASE %I SET enable_nestloop = off', current_database());
		EXECUTE format('ALTER DATABASE %I SET jit = off', current_database());
	END $$;
	ALTER TABLE store_sales ADD PRIMARY KEY (ss_item_sk, ss_ticket_number); ALTER TABLE store_returns ADD PRIMARY KEY (sr_item_sk, sr_ticket_number);
	ALTER TABLE catalog_sales ADD PRIMARY KEY (cs_item_sk, cs_order_number); ALTER TABLE catalog_returns ADD PRIMARY KEY (cr_item_sk, cr_order_number);
	ALTER TABLE web_sales ADD PRIMARY KEY (ws_item_sk, ws_order_number); ALTER TABLE web_returns ADD PRIMARY KEY (wr_item_sk, wr_order_number);
	ALTER TABLE inventory ADD PRIMARY KEY (inv_item_sk, inv_date_sk, inv_warehouse_sk);
	CREATE INDEX ON item (i_category); CREATE INDEX ON item (i_manufact);
	ANALYZE`

func TestTPCDS(t *testing.T) {
	if *tpcdsScale == 0 {
		t.Skip("make tpcds runs it")
	}
	source, duck := pgtest.Database(t, ""), harness.OpenDuckDB(t, "")
	duck.Do(fmt.Sprintf("CALL dsdgen(sf = %g)", *tpcdsScale))
	for _, table := range duck.Strings("SELECT table_name, sql FROM duckdb_tables()") {
		pgtest.Exec(t, source, table[1])
		duck.ToPostgres(source, table[0])
	}
	pgtest.Exec(t, source, tpcdsKeys)
	var cases []harness.Case
	for _, query := range duck.Strings("SELECT query_nr, query FROM tpcds_queries() ORDER BY query_nr") {
		cases = append(cases, harness.Case{Name: "q" + query[0], SQL: query[1], Ordered: true, MustHit: true})
	}
	if len(cases) != 99 {
		t.Fatalf("DuckDB has %d queries", len(cases))
	}
	want := answersOf(t, source, cases)

	text, server := drafted(t, source)
	mustContain(t, text, "household_demographics ON store_sales.ss_hdemo_sk", "customer_address ON store_sales.ss_addr_sk", "- date_dim.d_year",
		"partition: date_dim.d_date")
	project := harness.ParseProject(t, text)
	project["tables"] = []string{"public.*"}
	cli(t, server, "apply", fileOf(t, project.Text(t)))
	hits, _ := hitsOf(t, server, cases, want)
	t.Logf("the cubes of cubist init answer %d", hits)
	server.Stop()

	server = harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: source})
	hitsOf(t, server, cases, want) // which asks each twice
	turnToAuto(t, server)
	eventually(t, server, "all is built", func() bool { return allBuilt(server) })
	hits, misses := hitsOf(t, server, cases, want)
	for _, miss := range misses {
		t.Logf("%.200s", miss)
	}
	t.Log(server.Query("SELECT count(*) || ' cubes of ' || sum(bytes)::bigint / 1048576 || ' MiB' FROM cubist.cubes")[0][0], "answer", hits)
	if hits < len(cases)/2 {
		t.Error("that is under half")
	}
}
