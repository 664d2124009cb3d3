package folder

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

const project = `
project: shop
source: ${SOURCE_URL}
tables:
  - {name: sales, ready_marker: _SUCCESS}
  - {name: staff, header_line: 2}
  - {name: firms, totals_row: true}
models:
  - name: sales
    from: sales JOIN store ON store_id = store.id
    partition: make_date(year, month, 1)
    cubes:
      - name: monthly
        dimensions: [year, month, city]
        measures: [sum(amount)]
`

type shop struct {
	*harness.Server
	t    *testing.T
	root string
}

func (s shop) write(name, content string) {
	path := filepath.Join(s.root, name)
	harness.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	harness.Must(s.t, os.WriteFile(path+".tmp", []byte(content), 0o600))
	harness.Must(s.t, os.Rename(path+".tmp", path)) // or a slow write could be seen half done
}

func openShop(t *testing.T) shop {
	s := shop{t: t, root: t.TempDir()}
	s.write("store.csv", "id;city\n1;Lyon\n2;Graz\n")
	s.write("staff.csv", "Sales report,January\nname,city\nAnn,Lyon\n")
	s.write("salaries.csv", "name,salary\nAnn,1\n")
	s.write("firms.csv", "firm,n\nShell,10\nBP,20\nTotal,31\n")
	s.write("sales/year=2024/month=01/a.csv", "store_id,amount\n1,0.10\n2,0.20\n")
	s.write("sales/year=2024/month=01/_SUCCESS", "")
	s.Server = harness.Serve(t, harness.Config{Project: project, Source: s.root, Flags: []string{"--watch-interval", "100ms"}})
	return s
}

// await wants the files to give an answer at once, and the cube to catch up by itself.
func (s shop) await(want string) {
	s.t.Helper()
	const query = "SELECT city, sum(amount) FROM sales JOIN store ON store_id = store.id GROUP BY 1 ORDER BY 1"
	for _, setting := range []string{"cubist.cubes=off", "cubist.max_staleness=0"} {
		if got := fmt.Sprint(harness.Query(s.t, s.URL, query, setting)); got != want {
			s.t.Fatalf("with %s: got %s, want %s", setting, got, want)
		}
	}
	s.eventually(want, func() harness.Answer { return harness.Ask(s.URL, query, "cubist.pushdown=off") })
}

func (s shop) eventually(want string, ask func() harness.Answer) {
	s.t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		got := ask()
		if fmt.Sprint(got.Rows) == want {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("got %v, want %s", got, want)
		}
	}
}

func TestCubesFollowTheFiles(t *testing.T) {
	s := openShop(t)
	if got := fmt.Sprint(s.Query("SELECT name, city FROM staff")); got != "[[Ann Lyon]]" {
		t.Errorf("below a title: %s", got)
	}
	if got := fmt.Sprint(s.Query("SELECT sum(n) FROM firms")); got != "[[30]]" {
		t.Errorf("above totals: %s", got)
	}
	s.await("[[Graz 0.20] [Lyon 0.10]]")
	s.write("sales/year=2024/month=02/a.csv", "store_id,amount\n1,1.00\n")
	s.await("[[Graz 0.20] [Lyon 0.10]]")
	s.write("sales/year=2024/month=02/_SUCCESS", "")
	s.await("[[Graz 0.20] [Lyon 1.10]]")
	s.write("sales/year=2024/month=01/a.csv", "store_id,amount\n1,0.10\n2,0.30\n")
	s.await("[[Graz 0.30] [Lyon 1.10]]")
	s.write("store.csv", "id;city\n1;Lyon\n2;Linz\n")
	s.await("[[Linz 0.30] [Lyon 1.10]]")

	s.Stop()
	harness.Must(t, os.RemoveAll(filepath.Join(s.root, "sales/year=2024/month=01")))
	s.Restart()
	s.await("[[Lyon 1.00]]")

	s.write("sales/year=2024/month=02/b.csv", "store_id,amount\n1,2.00\n1,two\n")
	if got := harness.Ask(s.URL, "SELECT sum(amount) FROM sales", "cubist.max_staleness=0"); !strings.Contains(got.Message, "month=02/b.csv") {
		t.Errorf("with a broken file: %v", got)
	}
	s.write("sales/year=2024/month=02/b.csv", "store_id,amount\n1,2.00\n1,2\n")
	s.await("[[Lyon 5.00]]")

	s.write("sales/year=2024/month=02/c.csv", "store_id,amount,note\n1,0.001,new\n")
	// Until the server has read the columns again, the amount does not fit. It is never rounded.
	s.eventually("[[5.001]]", func() harness.Answer {
		got := harness.Ask(s.URL, "SELECT sum(amount) FROM sales", "cubist.cubes=off")
		if got.State != "42804" && fmt.Sprint(got.Rows) != "[[5.001]]" {
			t.Fatalf("with an amount that does not fit: %v", got)
		}
		return got
	})
	s.await("[[Lyon 5.001]]")
	s.Query("SELECT note FROM sales")
}

func TestOnlyTheProjectsTablesCanBeRead(t *testing.T) {
	s := openShop(t)
	path := filepath.Join(s.root, "salaries.csv")
	for query, want := range map[string]string{
		"SELECT * FROM salaries":                                    "42P01",
		`SELECT * FROM "` + path + `"`:                              "42P01",
		"SELECT * FROM read_csv('" + path + "')":                    "42883",
		"SELECT pg_read_file('" + path + "')":                       "42501",
		"COPY store TO '" + path + "'":                              "42501",
		"SELECT * FROM store WHERE city = 'x'') OR (''$0'' = ''$0'": "",
	} {
		if got := harness.Ask(s.URL, query); got.State != want || len(got.Rows) > 0 {
			t.Errorf("%s: got %v, want the SQLSTATE %q", query, got, want)
		}
	}
}
