package advisor

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/planner/advisor"
)

// shop has no statistics. One sale has no shop that exists, and so is lost in an inner join.
const shop = `
	CREATE TABLE shops AS SELECT i AS id, 'city ' || i % 40 AS city, 'land ' || i % 4 AS country FROM generate_series(1, 400) i;
	CREATE TABLE sales WITH (autovacuum_enabled = off) AS
		SELECT i AS id, timestamptz '2024-01-01 UTC' + i * interval '97 seconds' AS at, CASE WHEN i = 7 THEN 0 ELSE 1 + i * 7 % 400 END AS shop_id,
			'channel ' || i % 3 AS channel, i / 3 % 11 AS kind, i / 7 % 13 AS size, i / 11 % 17 AS colour, 1 + i % 9 AS qty, i % 1000 * 0.25 AS price
		FROM generate_series(1, 30000) i`

const (
	byChannel = "SELECT channel, sum(qty) FROM sales WHERE kind = 3 GROUP BY 1"
	byCountry = "SELECT country, sum(price) FROM sales JOIN shops ON shops.id = shop_id GROUP BY 1"
	bySale    = "SELECT id, sum(qty) FROM sales GROUP BY 1 ORDER BY 2, 1 LIMIT 3"
)

func advise(t *testing.T, server *harness.Server, args ...string) (advice advisor.Advice) {
	t.Helper()
	output, err := server.Command(append([]string{"advise", "--json"}, args...)...).Output()
	harness.Must(t, err)
	harness.Must(t, json.Unmarshal(output, &advice))
	return advice
}

func cli(t *testing.T, server *harness.Server, args ...string) string {
	t.Helper()
	output, err := server.CLI(args...)
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return output
}

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestSuggestProposesAndChangesNothing(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: pgtest.Database(t, shop)})
	const byDay = "SELECT date_trunc('day', at), count(*) FROM sales WHERE at >= '2024-01-10' GROUP BY 1"
	for _, sql := range []string{byChannel, byCountry, bySale, byDay, "SELECT size, max(price) FROM sales GROUP BY 1"} {
		server.Query(sql)
	}
	if advice := advise(t, server); len(advice.Proposals) > 0 || advice.Declined[0].Reason != "it was asked only once" {
		t.Errorf("one-off statements give %+v", advice)
	}
	server.Restart()
	for _, sql := range []string{strings.Replace(byChannel, "= 3", "= 4", 1), byCountry, bySale, byDay} {
		server.Query(sql)
	}
	mustContain(t, cli(t, server, "advise"), "+models:", "+      LEFT JOIN shops ON sales.shop_id = shops.id", "date_trunc('hour', sales.at)",
		"Expected hit rate: 67% of 9", "nearly as large as public.sales", "sales.id has about 30,000 values", "reads 30,000 rows")
	proposed := server.Query("SELECT cube, diff, bytes > 0 FROM cubist.recommendations WHERE state = 'proposed'")
	if len(proposed) != 1 || proposed[0][2] != "t" || !strings.Contains(proposed[0][1], "+  - name: auto_sales") {
		t.Fatalf("cubist.recommendations has %v", proposed)
	}
	if len(server.Query("SELECT * FROM cubist.cubes")) > 0 || cli(t, server, "export") != projectWith("suggest") {
		t.Fatal("the project has changed")
	}
	server.Query("CREATE USER ann PASSWORD 'a-long-password'; GRANT query ON DATABASE shop TO ann")
	if answer := harness.Ask(strings.Replace(server.URL, "admin:"+harness.Password, "ann:a-long-password", 1), "SELECT * FROM cubist.recommendations"); answer.State != "42501" {
		t.Errorf("a user who may only query gets %+v", answer)
	}

	cli(t, server, "advise", "--accept")
	mustContain(t, cli(t, server, "export"), projectWith("suggest"), "name: auto_sales")
	server.Query("CALL cubist.build('auto_sales')")
	mustHit(t, server, byChannel, byCountry, strings.Replace(byDay, "01-10", "01-17 05:00", 1))
	if !isHit(server, byDay, "TimeZone=Asia/Tokyo") {
		t.Error("another zone's days are no hit")
	}
	if advice := advise(t, server); len(advice.Proposals) > 0 || advice.HitRateNow < 0.7 {
		t.Errorf("after accepting, the advice is %+v", advice)
	}
}

func TestAnyServerAcceptsWhatAnotherHasProposed(t *testing.T) {
	t.Parallel()
	config := harness.Config{Project: projectWith("suggest"), Source: pgtest.Database(t, shop)}
	proposal := advise(t, harness.Serve(t, config), "--queries", fileOf(t, byChannel)).Proposals[0]
	other := harness.Serve(t, config)
	accept := func(id string) string {
		return string(other.Call(harness.Admin, "POST", "/api/v1/projects/shop/advice/accept", map[string][]string{"proposals": {id}}).Body)
	}
	// The other server has a proposal of the same name, for another query.
	advise(t, other, "--queries", fileOf(t, byCountry))
	mustContain(t, accept(proposal.ID[:len(proposal.ID)-4]), "there is no proposal")
	harness.Lacks(t, accept(proposal.ID), "error")
	other.Query("CALL cubist.build('auto_sales')")
	mustHit(t, other, byChannel)
	mustContain(t, accept(proposal.ID), "already has a cube named auto_sales")
}

func TestAdviseOnAFile(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, harness.Config{Project: projectWith("off"), Source: pgtest.Database(t, shop), Env: []string{"SECRET=leaked"}})
	const withVariable = "SELECT kind, sum(length(channel || '${SECRET}')) FROM sales GROUP BY 1"
	queries := []string{byChannel, byCountry, withVariable, "SELECT size, avg(qty) FROM sales WHERE colour = $1 GROUP BY 1"}
	clean := advise(t, server, "--queries", fileOf(t, strings.Join(queries, ";\n")))
	if clean.HitRate != 1 || len(clean.Proposals) != 1 {
		t.Fatalf("the advice is %+v", clean)
	}
	for name, text := range map[string]string{
		"from Windows":       "\ufeff-- dashboard\r\n" + strings.Join(queries, ";\r\n\r\n") + ";\r\n-- the end\r\n",
		"without semicolons": strings.Join(queries, "\n"),
		"on one line":        strings.Join(queries, "; "),
		"among others":       "SET x = 1;\nSELEKT 'stray;\nDELETE FROM sales;\nSELECT count(*) FROM absent;\nSELECT * FROM shops;\n" + strings.Join(queries, ";\n"),
	} {
		if advice := advise(t, server, "--queries", fileOf(t, text)); advice.Diff != clean.Diff {
			t.Errorf("a file %s gives %+v", name, advice)
		}
	}
	mustContain(t, cli(t, server, "advise", "--queries", fileOf(t, "what is this; SELECT sum(x) FROM absent; SELECT sum(qty / kind) FROM sales WHERE kind > 0")),
		"nothing to propose", "syntax error", `"absent" does not exist`, "division by zero")
	mustContain(t, cli(t, server, "advise", "--queries", fileOf(t, "")), "The file has 0 statements")
	mustContain(t, cli(t, server, "advise"), "The advisor is off")

	cli(t, server, "advise", "--accept", "--queries", fileOf(t, withVariable))
	server.Query("CALL cubist.build('auto_sales')")
	mustHit(t, server, withVariable)
	if logs, _ := filepath.Glob(filepath.Join(server.Data, "cubist-queries", "*")); logs != nil {
		t.Errorf("with the advisor off, there are logs: %v", logs)
	}
}

func TestAdviseFromTheSourcesStatistics(t *testing.T) {
	t.Parallel()
	harness.Binary(t)
	source, err := pgtest.Start("shared_preload_libraries=pg_stat_statements")
	harness.Must(t, err)
	defer source.Stop()
	pgtest.Exec(t, source.URL, shop+"; CREATE EXTENSION pg_stat_statements; CREATE SCHEMA hr; CREATE TABLE hr.pay (salary integer)")
	harness.Query(t, source.URL, "SELECT sum(salary) FROM hr.pay")
	const byMonth = `SELECT date_trunc('month', at), count(1), sum(CASE WHEN channel = 'channel 1' THEN qty ELSE 0 END) FROM sales
		WHERE at >= timestamp '2024-01-05' AND channel IN ('channel 1', 'channel 2') GROUP BY 1 ORDER BY 1 LIMIT 10`
	for range 3 {
		for _, sql := range []string{byChannel, byCountry, byMonth} {
			harness.Query(t, source.URL, sql)
		}
	}
	pgtest.Exec(t, source.URL, "CREATE SCHEMA hidden; CREATE TABLE hidden.payroll (salary int); SELECT sum(salary) FROM hidden.payroll")
	server := harness.Serve(t, harness.Config{Project: projectWith("suggest"), Source: source.URL})
	harness.Lacks(t, string(server.Call(harness.Admin, "POST", "/api/v1/projects/shop/advice", nil).Body), "payroll", "error")
	// The second time, the statistics also hold what Cubist asked for the first.
	for _, args := range [][]string{nil, {"--accept"}} {
		if advice := advise(t, server, args...); advice.Statements != 9 || advice.HitRate != 1 || len(advice.Declined) > 0 || advice.Proposals[0].SavedSeconds == 0 {
			t.Fatalf("the advice is %+v", advice)
		}
	}
	server.Query("CALL cubist.build('auto_sales')")
	mustHit(t, server, byChannel, byCountry, byMonth)
}
