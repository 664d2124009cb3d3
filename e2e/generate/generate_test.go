package generate

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schema")
	worlds    = flag.Uint64("schemas", 12, "how many schemas to generate")
	queries   = flag.Int("queries", 400, "how many queries to ask of each")
	misses    = flag.Bool("misses", false, "log each miss with its reason")
	keep      = flag.String("keep", "", "a folder to write each schema and project file to")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

type tally struct{ asked, hits, errors int }

func TestGenerated(t *testing.T) {
	var total tally
	for seed := *firstSeed; seed < *firstSeed+*worlds; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { compare(t, dice{rand.New(rand.NewPCG(seed, 0))}, &total) })
	}
	t.Logf("%d queries: %d were answered with pushdown off, and %d are errors in PostgreSQL too", total.asked, total.hits, total.errors)
	if 2*total.hits < total.asked && *worlds >= 10 {
		t.Error("fewer than half were hits")
	}
}

func compare(t *testing.T, d dice, total *tally) {
	w := newWorld(d)
	schema, project := w.sql(d), w.project.Text(t)
	if *keep != "" {
		harness.Must(t, os.WriteFile(filepath.Join(*keep, "schema.sql"), []byte(schema), 0o600))
		harness.Must(t, os.WriteFile(filepath.Join(*keep, "project.yaml"), []byte(project), 0o600))
	}
	source := pgtest.Database(t, schema)
	server := harness.Serve(t, harness.Config{Project: project, Source: source})
	for _, build := range w.builds {
		server.Query(build)
	}
	connect := func(url string) *pgconn.PgConn { return pgtest.Connect(t, url).PgConn() }
	postgres, anyRoute, cubesOnly := connect(source), connect(server.URL), connect(server.URL)
	harness.Simple.AskOn(cubesOnly, "SET cubist.pushdown = off")
	zone, wrong := "", 0
	for i := 0; i < *queries && wrong < 3; i++ {
		if i%25 == 0 {
			if zone = w.zone; d.chance(25) {
				zone = pick(d, zones)
			}
			for _, conn := range []*pgconn.PgConn{postgres, anyRoute, cubesOnly} {
				harness.Simple.AskOn(conn, "SET TimeZone = "+quoted(zone))
			}
		}
		q, mode := newQuery(d, w), pick(d, harness.Modes)
		want, got := mode.AskOn(postgres, q.sql), mode.AskOn(cubesOnly, q.sql)
		// Whether the source would reach a faulty value is for it to say.
		if got.State == pgerrcode.FeatureNotSupported || strings.HasPrefix(got.State, "22") && got.State != want.State {
			if *misses {
				t.Logf("missed: %s\n%s -- in %s, built in %s by %s of %s", got.Message, q.sql, zone, w.zone, w.cubes[0].grain, w.time.sqlType.name)
			}
			got = mode.AskOn(anyRoute, q.sql)
		} else if got.State == "" {
			total.hits++
		}
		if total.asked++; want.State != "" {
			total.errors++
		}
		if difference := harness.Difference(got, want, q.ordered); difference != "" {
			wrong++
			t.Errorf("in %s, %s:\n%s\n%.400s", zone, mode, q.sql, difference)
		}
	}
	server.Stop()
}
