package operations_test

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/cubist-db/cubist/e2e/harness"
)

var keep = flag.Bool("keep", false, "write this release's data directory to testdata/releases")

// A cube is tied to the path of its source, so that is fixed. The folder is there only while a fixture is made.
const (
	fixtureSource  = "/tmp/cubist-release-fixture"
	fixtureProject = `project: shop
source: ` + fixtureSource + `
models:
  - name: sales
    from: sales JOIN store ON store_id = store.id
    partition: day
    cubes:
      - name: daily
        refresh: manual
        dimensions: [day, store_id]
        derived: [city]
        measures:
          - sum(price)
          - min(buyer)
          - stddev(qty)
          - count(DISTINCT buyer)
          - approx_count_distinct(buyer)
          - percentile_cont(0.5) WITHIN GROUP (ORDER BY qty)
          - percentile_approx(qty, 0.5)
          - top_n(sum(qty), buyer, 10)
`
	fixtureFrom = " FROM sales JOIN store ON store_id = store.id GROUP BY 1 ORDER BY "
)

// fixtureAnswers read every kind of measure. They follow from the rows in makeFixture.
var fixtureAnswers = map[string]string{
	"SELECT city, sum(price), min(buyer), round(stddev(qty), 3), count(DISTINCT buyer), approx_count_distinct(buyer), " +
		"percentile_cont(0.5) WITHIN GROUP (ORDER BY qty), percentile_approx(qty, 0.5)" + fixtureFrom + "1": "[[Lyon 7.75 ann 2.000 2 2 3 3] [Oslo 8.00 cat 0.000 1 1 4 4]]",
	"SELECT buyer, sum(qty)" + fixtureFrom + "2 DESC LIMIT 2": "[[cat 8] [ann 6]]",
}

// makeFixture writes the stopped data directory of this release, and a backup of it.
func makeFixture(t *testing.T) {
	harness.Must(t, os.Mkdir(fixtureSource, 0o700))
	defer os.RemoveAll(fixtureSource)
	for name, text := range map[string]string{
		"store.csv": "id,city\n1,Lyon\n2,Oslo\n",
		"sales.csv": "day,store_id,buyer,qty,price\n2024-01-01,1,ann,1,1.50\n2024-01-01,1,bob,3,2.25\n2024-01-02,1,ann,5,4.00\n2024-01-02,2,cat,4,4.00\n2024-01-02,2,cat,4,4.00\n",
	} {
		harness.Must(t, os.WriteFile(filepath.Join(fixtureSource, name), []byte(text), 0o600))
	}
	f := fixture{Server: harness.Serve(t, harness.Config{Project: fixtureProject}), t: t}
	f.Build()
	f.Query("CREATE GROUP staff; CREATE USER ann PASSWORD 'hers' IN GROUP staff; GRANT query ON DATABASE shop TO staff; ALTER USER ann SET cubist.pushdown = off")
	f.cli("backup", filepath.Join(f.Data, "backup"))
	f.Stop()
	harness.Must(t, os.Remove(filepath.Join(f.Data, "audit.log")))

	harness.Must(t, os.MkdirAll("testdata/releases", 0o755))
	file, err := os.Create("testdata/releases/" + strings.Fields(f.cli("version"))[1] + ".zip")
	harness.Must(t, err)
	archive := zip.NewWriter(file)
	harness.Must(t, archive.AddFS(os.DirFS(f.Data)))
	harness.Must(t, archive.Close())
	harness.Must(t, file.Close())
}

func unpackRelease(t *testing.T, path string) string {
	archive, err := zip.OpenReader(path)
	harness.Must(t, err)
	defer archive.Close()
	data := filepath.Join(t.TempDir(), "data")
	harness.Must(t, os.CopyFS(data, archive))
	return data
}

// If this fails for a release that is out, the format has broken. Before its release, `make release-fixture` renews it.
func TestTheDataOfEveryReleaseOpens(t *testing.T) {
	if *keep {
		makeFixture(t)
	}
	t.Parallel()
	releases, _ := filepath.Glob("testdata/releases/*.zip")
	if len(releases) == 0 {
		t.Fatal("there is no release's data directory")
	}
	for _, release := range releases {
		f := fixture{Server: harness.Serve(t, harness.Config{Project: fixtureProject, Data: unpackRelease(t, release)}), t: t}
		check := func(what string) {
			for sql, want := range fixtureAnswers {
				if got := harness.Ask(f.URLOf(harness.Login{User: "ann", Password: "hers"}), sql); fmt.Sprint(got.Rows) != want {
					t.Errorf("%s of %s: %s\ngot %v %s, want %s", what, release, sql, got.Rows, got.Message, want)
				}
			}
		}
		check("the data directory")
		f.cli("restore", filepath.Join(f.Data, "backup"), "--yes")
		check("the backup")

		f.Stop()
		catalog, err := bbolt.Open(filepath.Join(f.Data, "catalog.db"), 0o600, nil)
		harness.Must(t, err)
		harness.Must(t, catalog.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("99")) }))
		harness.Must(t, catalog.Close())
		output, _ := f.CLI("serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
		harness.Contains(t, output, "the catalog has format 99", "use a newer release")
	}
}
