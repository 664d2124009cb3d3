package advisor

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const ownCube = `models:
  - name: mine
    from: sales
    cubes:
      - {name: auto_sales, dimensions: [channel, kind, size, colour, qty], measures: [sum(qty)], budget: 1.3x}
`

func TestAutoKeepsItsCubesApartFromTheUsers(t *testing.T) {
	t.Parallel()
	source, project := pgtest.Database(t, shop), projectWith("auto")+ownCube
	server := harness.Serve(t, harness.Config{Project: project, Source: source})
	server.Build()
	const cuboid = "SELECT * FROM cubist.cuboids WHERE cube = 'auto_sales' AND dimensions = 'kind, size, colour'"
	if len(server.Query(cuboid)) > 0 {
		t.Fatal("the cuboid is there before any query has asked for it")
	}
	learn(t, server, "SELECT kind, size, sum(qty) FROM sales WHERE colour = 2 GROUP BY 1, 2", byCountry)
	eventually(t, server, "the declared cube follows its query", func() bool { return len(server.Query(cuboid)) > 0 })

	// The first cube answers, and rightly, all the while that its successor is built.
	const bySize = "SELECT size, count(DISTINCT price) FROM sales GROUP BY 1"
	server.Query(bySize)
	server.Query(bySize)
	eventually(t, server, "a new query hits", func() bool { mustHit(t, server, byCountry); return isHit(server, bySize) })
	want := []string{"tuned auto_sales", "added auto_sales_2", "changed auto_sales_2"}
	if got := decisions(server); !slices.Equal(got, want) {
		t.Errorf("the decisions are %v", got)
	}
	if harness.ReadFile(t, server.ProjectFile) != project || cli(t, server, "export") != project {
		t.Error("the project's file has changed")
	}

	cli(t, server, "apply", fileOf(t, project+"# edited\n"))
	server.Restart()
	mustHit(t, server, byCountry, bySize)
	mustContain(t, cli(t, server, "apply", "--yes", fileOf(t, strings.Replace(project, "advisor: auto", "advisor: off", 1))), "drop")
	if isHit(server, byCountry) {
		t.Error("the advisor's cube outlives it")
	}
}

func TestAutoRetiresWhatIsNotAsked(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, harness.Config{Project: projectWith("auto"), Source: pgtest.Database(t, shop)})
	const ofShops = "SELECT country, count(*) FROM shops GROUP BY 1"
	learn(t, server, ofShops, byChannel)
	restartWith(t, server, projectWith("{mode: auto, retire_after: 1s}"), func(query *catalog.LoggedQuery) {
		if query.Text == byChannel { // as if it went on being asked
			query.Last = time.Now().Add(time.Hour)
		}
	})
	eventually(t, server, "the idle cube is retired", func() bool {
		mustHit(t, server, byChannel)
		return len(server.Query("SELECT * FROM cubist.cubes")) == 1
	})
	if got := slices.Sorted(slices.Values(decisions(server))); !slices.Equal(got, []string{"added auto_sales", "added auto_shops", "retired auto_shops"}) {
		t.Errorf("the decisions are %v", got)
	}
	mustContain(t, server.Query("SELECT reason FROM cubist.recommendations WHERE state = 'retired'")[0][0], "have not been asked for 1s")
}

func TestAutoStaysWithinItsBudget(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, harness.Config{Project: projectWith("{mode: auto, budget: 40kB}"), Source: pgtest.Database(t, shop)})
	const large = "SELECT kind, size, colour, channel, sum(qty) FROM sales GROUP BY 1, 2, 3, 4"
	learn(t, server, large, byChannel)
	if isHit(server, large) || server.Query("SELECT sum(bytes) <= 40 * 1024 FROM cubist.cubes")[0][0] != "t" {
		t.Errorf("the cubes are %v", server.Query("SELECT name, bytes FROM cubist.cubes"))
	}
	mustContain(t, cli(t, server, "advise"), "of the budget is left")
}

func TestAutoGivesUpAMeasureThatFailsItsBuild(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop)
	server := harness.Serve(t, harness.Config{Project: projectWith("auto"), Source: source, Flags: []string{"--watch-interval", "300ms"}})
	const ratio = "SELECT channel, sum(price / qty) FROM sales WHERE qty > 0 GROUP BY 1"
	learn(t, server, ratio, byChannel)
	pgtest.Exec(t, source, "INSERT INTO sales (id, channel, kind, qty, price) VALUES (0, 'new', 3, 0, 1)")
	eventually(t, server, "the cube is built without the measure", func() bool {
		return strings.Contains(server.Log(), "its build failed") && isHit(server, byChannel)
	})
	mustHit(t, server, byChannel)
	if difference := harness.Difference(harness.Ask(server.URL, ratio), harness.Ask(source, ratio), false); difference != "" {
		t.Error(difference)
	}
	mustContain(t, cli(t, server, "advise"), "could not be built", "division by zero")
}

// The traps are the queries on which a wrong cube would show.
func TestAutoChangesNoAnswer(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"traps", "rewrites"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			suite := harness.OpenSuite(t, name)
			source, project := suite.Load(t), harness.ParseProject(t, suite.Project)
			want := answersOf(t, source, suite.Cases)
			var tables []string
			for _, schema := range harness.Query(t, source, "SELECT DISTINCT quote_ident(schemaname) FROM pg_stat_user_tables") {
				tables = append(tables, schema[0]+".*")
			}
			delete(project, "models")
			project["advisor"], project["tables"] = "suggest", tables
			server := harness.Serve(t, harness.Config{Project: project.Text(t), Source: source})
			for _, c := range slices.Concat(suite.Cases, suite.Cases) {
				harness.Ask(server.URL, c.SQL, c.Settings...)
			}
			turnToAuto(t, server)
			// The answers are checked before, during and after the builds.
			eventually(t, server, "cubes are built, and answer", func() bool {
				built := allBuilt(server)
				hits, _ := hitsOf(t, server, suite.Cases, want)
				return built && hits > 0
			})
			if strings.Contains(server.Log(), "the advisor cannot") {
				t.Error("the advisor has failed")
			}
			if testing.Verbose() {
				t.Log(server.Query("SELECT statements, left(reason, 150) || E'\n' FROM cubist.recommendations WHERE state = 'declined' AND reason !~ '^its cuboid would be'"))
			}
		})
	}
}
