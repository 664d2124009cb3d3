package e2e

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strconv"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var comparedLiteral = regexp.MustCompile(`([=<>,(]|LIKE|BETWEEN|AND|LIMIT) ?(\d+\b|'[A-Za-z %]*')`)

// TestPlansFitOtherLiterals sends each query of the suites with changing literals, so that they share generic plans.
func TestPlansFitOtherLiterals(t *testing.T) {
	for _, name := range []string{"clients", "rewrites", "traps"} {
		t.Run(name, func(t *testing.T) {
			suite, random := harness.OpenSuite(t, name), rand.New(rand.NewPCG(1, 2))
			source := suite.Load(t)
			server := declared.serve(t, suite, source)
			cubist, postgres := pgtest.Connect(t, server.URL).PgConn(), pgtest.Connect(t, source).PgConn()
			var texts []string
			for _, match := range comparedLiteral.FindAllStringSubmatch(suite.File(t, "queries.sql"), -1) {
				if match[1] == "=" && match[2][0] == '\'' {
					texts = append(texts, match[2])
				}
			}
			vary := func(match string) string {
				parts := comparedLiteral.FindStringSubmatch(match)
				if n, err := strconv.Atoi(parts[2]); err == nil {
					return fmt.Sprint(parts[1], " ", max(0, n-3+random.IntN(7)))
				}
				return parts[1] + " " + texts[random.IntN(len(texts))]
			}
			filters := regexp.MustCompile(`(?s)WHERE .*?(GROUP BY|ORDER BY|$)`)
			for _, c := range suite.Cases {
				if !c.MustHit || c.Settings != nil || regexp.MustCompile(`LIMIT|FETCH|approx|intersect_count|percentile\(`).MatchString(c.SQL) {
					continue // other values may bring ties, or the oracle has no such function
				}
				for range 6 {
					sql := filters.ReplaceAllStringFunc(c.SQL, func(filter string) string { return comparedLiteral.ReplaceAllStringFunc(filter, vary) })
					if sql == c.SQL {
						continue
					}
					if difference := harness.Difference(harness.Simple.AskOn(cubist, sql), harness.Simple.AskOn(postgres, sql), false); difference != "" {
						t.Errorf("%s: %s\n%s", c.Name, difference, sql)
					}
				}
			}
		})
	}
}

const ledger = `
	CREATE TABLE ledger AS
	SELECT date '2024-01-01' + i % 200 AS day, nullif(i % 7, 0) AS shop, 'kind ' || i % 3 AS kind, i AS amount FROM generate_series(1, 3000) i`

func TestValuesThatDecideThePlan(t *testing.T) {
	source := pgtest.Database(t, ledger)
	server := harness.Serve(t, harness.Config{Source: source, Project: `
project: ledger
source: ${SOURCE_URL}
models:
  - {name: all, from: ledger, cubes: [{name: all, dimensions: [shop, kind], measures: [sum(amount)]}]}
  - {name: some, from: ledger, where: shop > 3, cubes: [{name: some, dimensions: [shop, day], measures: [sum(amount)]}]}`})
	server.Build()
	cubist, postgres := pgtest.Connect(t, server.URL), pgtest.Connect(t, source)
	for _, sql := range []string{
		"SELECT sum(amount) FROM ledger WHERE shop > $1",
		"SELECT sum(amount) FROM ledger WHERE NOT (shop > $1 AND kind = 'kind 1')",
		"SELECT sum(amount) FROM ledger WHERE shop NOT IN ($1, 2)",
		"SELECT sum(amount) + $1::int FROM ledger WHERE shop = $1",
		"SELECT sum(amount) FROM ledger WHERE shop > $1 AND day < '2024-02-01'", // only some values imply the model's filter
		"SELECT count(*) FROM ledger WHERE shop >= $1::bigint AND EXISTS (SELECT FROM ledger WHERE shop = 1 LIMIT $1)",
	} {
		for _, shop := range []any{5, 4, 3, 6, nil, 0, 1, 4} {
			var got, want *int64
			harness.Must(t, cubist.QueryRow(t.Context(), sql, shop).Scan(&got))
			harness.Must(t, postgres.QueryRow(t.Context(), sql, shop).Scan(&want))
			if !reflect.DeepEqual(got, want) {
				t.Errorf("%s differs for %v", sql, shop)
			}
		}
	}
	for _, pattern := range []string{"1", "2", "3", "4", "(", "5"} {
		sql := "SELECT sum(amount) FROM ledger WHERE shop = 9 AND kind ~ '" + pattern + "'"
		if difference := harness.Difference(harness.Ask(server.URL, sql), harness.Ask(source, sql), false); difference != "" {
			t.Errorf("%s: %s", sql, difference)
		}
	}
}

func TestEachGrainOfATimeIsTried(t *testing.T) {
	source := pgtest.Database(t, ledger)
	server := harness.Serve(t, harness.Config{Source: source, Project: `
project: ledger
source: ${SOURCE_URL}
models:
  - name: ledger
    from: ledger
    cubes:
      - name: ledger
        dimensions: [day, "date_trunc('month', day)", shop, kind]
        measures: [sum(amount)]
        groups: []
        cuboids: [[day, shop], ["date_trunc('month', day)", kind]]`})
	server.Build()
	for _, sql := range []string{
		"SELECT sum(amount) FROM ledger WHERE day >= '2024-02-03' AND day < '2024-05-01'",
		"SELECT date_trunc('month', day), shop, sum(amount) FROM ledger WHERE day >= '2024-02-01' GROUP BY 1, 2",
		"SELECT extract(quarter FROM day), kind, sum(amount) FROM ledger WHERE day >= '2024-02-01' GROUP BY 1, 2",
	} {
		c := harness.Case{SQL: sql, MustHit: true}
		c.Check(t, harness.Simple, server.URL, c.Expect(t, harness.Simple, source))
	}
}
