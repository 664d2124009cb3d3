package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const visits = `
	CREATE TABLE visit AS
	SELECT DATE '2024-01-01' + i % 90 AS day, (ARRAY['web', 'app', NULL])[1 + i % 7 % 3] AS channel, 'user ' || nullif(i::bigint * i % 9973, 4) AS visitor,
	       floor(1000.0 / (1 + i * 31 % 997))::int AS buyer, i % 19997 AS even, nullif(i * 7919 % 1000, 0) + 0.5 AS ms
	FROM generate_series(1, 40000) AS i`

const visitCube = `
project: visits
source: ${SOURCE_URL}
models:
  - name: visit
    from: visit
    partition: day
    cubes:
      - name: daily
        refresh: manual
        dimensions: [day, channel]
        measures:
          - count(DISTINCT visitor)
          - approx_count_distinct(visitor || '!', 12)
          - percentile_approx(ms, 0.5)
          - top_n(sum(ms), buyer, 20)
          - top_n(sum(ms), even, 3)
`

// Each of Cubist's own functions is held to plain SQL: from cubes, from cubes and the source together, and from the source.
func TestOwnMeasures(t *testing.T) {
	source := pgtest.Database(t, visits)
	server := harness.Serve(t, harness.Config{Project: visitCube, Source: source})
	byChannel := func(aggregate string) string { return "SELECT channel, " + aggregate + " AS n FROM visit GROUP BY 1" }
	top := func(key string) string {
		return "SELECT " + key + ", sum(ms) FROM visit GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3"
	}
	cases := []struct {
		own, plain string
		within     float64
	}{
		{byChannel("approx_count_distinct(visitor || '!')"), byChannel("count(DISTINCT visitor)"), 0.05},
		{byChannel("approx_count_distinct(visitor)"), byChannel("count(DISTINCT visitor)"), 0},
		{byChannel("percentile_approx(ms, 0.9)"), byChannel("percentile_cont(0.9) WITHIN GROUP (ORDER BY ms)"), 0.01},
		{
			"SELECT day, intersect_count(visitor, channel, ARRAY['web', 'app']) AS n FROM visit GROUP BY 1",
			`SELECT day, count(visitor) FILTER (WHERE shared) AS n
			 FROM (SELECT day, visitor, bool_or(channel = 'web') AND bool_or(channel = 'app') AS shared FROM visit GROUP BY 1, 2) AS v GROUP BY 1`, 0,
		},
		{top("buyer"), top("buyer"), 0},
	}
	check := func(approximate bool, settings ...string) {
		t.Helper()
		for _, c := range cases {
			tolerance := harness.Tolerance{pgtype.Float8OID: 1e-12}
			if approximate && c.within > 0 {
				tolerance = harness.Tolerance{pgtype.Int8OID: c.within, pgtype.Float8OID: c.within}
			}
			if difference := tolerance.Difference(harness.Ask(server.URL, c.own, settings...), harness.Ask(source, c.plain), false); difference != "" {
				t.Errorf("%s with %v: %s", c.own, settings, difference)
			}
		}
	}
	check(false)
	server.Query("CALL cubist.build('daily', '2024-01-01', '2024-02-01')")
	server.Query("CALL cubist.build('daily', '2024-02-01', '2024-03-01')")
	check(true)
	server.Build()
	check(true, "cubist.pushdown=off")

	// These sums are too close together for the stored bounds to prove their order.
	if refusal := harness.Ask(server.URL, top("even"), "cubist.pushdown=off"); !strings.Contains(refusal.Message, "does not hold enough to prove") {
		t.Errorf("an unproven top 3 gives %+v", refusal)
	}
	if difference := harness.Difference(harness.Ask(server.URL, top("even")), harness.Ask(source, top("even")), true); difference != "" {
		t.Error(difference)
	}
}

func TestCachedResultsFollowTheirCubeAndParameters(t *testing.T) {
	source := pgtest.Database(t, visits)
	server := harness.Serve(t, harness.Config{Project: visitCube, Source: source})
	for range 2 {
		server.Query("CALL cubist.refresh('daily')")
		for _, channel := range []string{"web", "app", "web", "app", "web"} {
			c := harness.Case{MustHit: true, SQL: "SELECT day, count(DISTINCT visitor), percentile_approx(ms, 1) FROM visit WHERE channel <> '" + channel + "' GROUP BY 1"}
			c.Check(t, harness.Simple, server.URL, harness.Ask(server.URL, c.SQL, "cubist.cache=off"))
		}
		pgtest.Exec(t, source, "DELETE FROM visit WHERE buyer = 1")
	}
}

func TestVerify(t *testing.T) {
	suite := harness.OpenSuite(t, "rewrites")
	server := declared.serve(t, suite, suite.Load(t))
	for _, c := range suite.Cases {
		c.Ask(harness.Simple, server.URL)
	}
	output, err := server.CLI("verify")
	// Without the logged queries, the cube daily would be asked a dozen.
	if err != nil || strings.Count(output, " 0 different") != 5 || !regexp.MustCompile(`daily: [5-9]\d queries`).MatchString(output) {
		t.Errorf("%v:\n%s", err, output)
	}
}
