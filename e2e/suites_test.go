package e2e

import (
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var (
	outsideSuite = flag.String("suite", "", "the folder of another suite, for TestOutside")
	pooled       = flag.Bool("pooled", false, "put PgBouncer, pooling by transaction, between Cubist and a suite's source")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// layout is one way to build a project's cubes. No layout may change an answer.
type layout struct {
	name string
	edit func(cube harness.Project)
	// monthly builds a segment for each of these months first.
	monthly [2]time.Time
	noCubes bool
	// anyRoute says that only the answers count.
	anyRoute bool
}

func manual(cube harness.Project) { cube["refresh"], cube["auto_merge"] = "manual", []any{} }

var (
	declared  = layout{name: "declared", edit: func(harness.Project) {}}
	noCubes   = layout{name: "no-cubes", edit: manual, noCubes: true, anyRoute: true}
	oneCuboid = layout{name: "one-cuboid", edit: func(cube harness.Project) {
		cube["groups"], cube["cuboids"] = []any{}, []any{cube["dimensions"]}
	}}
	allCuboids = layout{name: "all-cuboids", edit: func(cube harness.Project) {
		delete(cube, "groups")
		cube["budget"] = "unlimited"
	}}
	manySegments = layout{name: "many-segments", edit: manual, monthly: [2]time.Time{
		time.Date(2023, time.July, 1, 0, 0, 0, 0, time.UTC), time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC),
	}}
)

func (l layout) serve(t *testing.T, suite *harness.Suite, source string) *harness.Server {
	project := harness.ParseProject(t, suite.Project)
	for _, cube := range project.Cubes() {
		l.edit(cube)
	}
	if *pooled {
		source = pgtest.Pool(t, source, 4)
	}
	server := harness.Serve(t, harness.Config{Project: project.Text(t), Source: source})
	if l.noCubes {
		return server
	}
	months := map[any]int{}
	for _, model := range project.List("models") {
		for _, cube := range model.List("cubes") {
			for from := l.monthly[0]; model["partition"] != nil && from.Before(l.monthly[1]); from = from.AddDate(0, 1, 0) {
				server.Query(fmt.Sprintf("CALL cubist.build('%s', '%s', '%s')",
					cube["name"], from.Format(time.DateOnly), from.AddDate(0, 1, 0).Format(time.DateOnly)))
				months[cube["name"]]++
			}
		}
	}
	server.Build()
	for cube, count := range months {
		if segments := server.Query(fmt.Sprintf("SELECT * FROM cubist.segments WHERE cube = '%s'", cube)); len(segments) < count {
			t.Fatalf("%s has %d segments after %d monthly builds", cube, len(segments), count)
		}
	}
	return server
}

func runSuite(t *testing.T, suite *harness.Suite, source string, layouts ...layout) {
	expected := map[string]harness.Answer{}
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			server := l.serve(t, suite, source)
			for _, c := range suite.Cases {
				c.MustHit = c.MustHit && !l.anyRoute
				t.Run(c.Name, func(t *testing.T) {
					for _, mode := range harness.Modes {
						t.Run(string(mode), func(t *testing.T) {
							key := c.Name + "/" + string(mode)
							if _, known := expected[key]; !known {
								expected[key] = c.Expect(t, mode, source)
							}
							c.Check(t, mode, server.URL, expected[key])
						})
					}
				})
			}
			server.Stop()
		})
	}
}

func TestSuites(t *testing.T) {
	for _, name := range []string{"traps", "clients"} {
		t.Run(name, func(t *testing.T) {
			suite := harness.OpenSuite(t, name)
			runSuite(t, suite, suite.Load(t), declared, oneCuboid, allCuboids, manySegments, noCubes)
		})
	}
	t.Run("rewrites", func(t *testing.T) {
		suite, segments := harness.OpenSuite(t, "rewrites"), manySegments
		segments.anyRoute = true // a manual cube's snapshots answer no query on the lookups alone
		runSuite(t, suite, suite.Load(t), declared, oneCuboid, allCuboids, segments)
	})
	t.Run("ssb", func(t *testing.T) {
		suite := harness.OpenSuite(t, "ssb")
		source, duck := suite.Load(t), harness.OpenDuckDB(t, "")
		duck.Do("SET VARIABLE sf = 0.05;" + suite.File(t, "generate.sql"))
		duck.ToPostgres(source, "dates", "customer", "supplier", "part", "lineorder")
		pgtest.Exec(t, source, "ANALYZE")
		runSuite(t, suite, source, declared)
	})
}

func TestOutside(t *testing.T) {
	if *outsideSuite == "" {
		t.Skip("give a suite's folder with -suite")
	}
	dir, err := filepath.Abs(*outsideSuite)
	harness.Must(t, err)
	suite := harness.OpenSuite(t, dir)
	runSuite(t, suite, suite.Load(t), declared, oneCuboid, noCubes)
}

func TestWarmHitsRarelyCallTheSource(t *testing.T) {
	suite := harness.OpenSuite(t, "clients")
	// Each change to a project empties its caches, so nothing may change it in the background.
	suite.Project += "\nadvisor: off\n"
	server := layout{edit: manual}.serve(t, suite, suite.Load(t))
	hits := slices.DeleteFunc(slices.Clone(suite.Cases), func(c harness.Case) bool { return !c.MustHit })
	var calling []string
	for _, c := range hits {
		c.Ask(harness.Simple, server.URL)
		c.Ask(harness.Simple, server.URL)
		last := server.Query("SELECT source_calls FROM cubist.queries WHERE query NOT LIKE '%cubist.queries%' ORDER BY started_at DESC LIMIT 1")
		if last[0][0] != "0" {
			calling = append(calling, c.Name)
		}
	}
	t.Logf("%d of %d cases call the source: %v", len(calling), len(hits), calling)
	if 100*len(calling) > 30*len(hits) {
		t.Error("that is over 30%")
	}
}
