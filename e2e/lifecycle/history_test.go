package lifecycle

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the random history")
	kills = flag.Int("kills", 12, "how often the random history kills the server")
)

const star = ` FROM sales JOIN store ON store.id = store_id LEFT JOIN region ON region.id = region_id
	LEFT JOIN product ON product.id = product_id `

// Every definition of the cube answers these.
var covered = []string{
	"SELECT count(*), sum(amount), count(DISTINCT customer), count(DISTINCT 'c' || customer)" + star,
	"SELECT day, count(*), sum(amount), min(amount)" + star + "GROUP BY 1",
	"SELECT region.name, city, avg(amount), count(DISTINCT 'c' || customer)" + star + "GROUP BY 1, 2",
	"SELECT product.name, sum(amount), percentile_cont(0.5) WITHIN GROUP (ORDER BY amount)" + star + "GROUP BY 1",
	"SELECT city, count(*), stddev(amount)" + star + "WHERE day >= '2024-02-10' AND day < '2024-03-28' GROUP BY 1",
}

// These need a proof, or a part of the definition that comes and goes.
var chancy = []string{
	"SELECT day, count(*), sum(amount) FROM sales GROUP BY 1",
	"SELECT name, count(*) FROM sales JOIN product ON product.id = product_id GROUP BY 1",
	"SELECT category, sum(amount)" + star + "GROUP BY 1",
	"SELECT city, max(amount)" + star + "GROUP BY 1",
	"SELECT name FROM product GROUP BY 1",
}

const historyProject = header + `
models:
  - name: sales
    from: >-
      sales JOIN store ON store.id = sales.store_id LEFT JOIN region ON region.id = store.region_id
      LEFT JOIN product ON product.id = sales.product_id
    partition: sales.day
    %s
    cubes:
      - name: c
        dimensions: [sales.day, sales.product_id, store.city, region.name]
        derived: [product.name%s]
        measures: [avg(amount), min(amount), stddev(amount), count(DISTINCT customer), count(DISTINCT 'c' || customer),
          percentile_cont(0.5) WITHIN GROUP (ORDER BY amount)%s]
        %s
        refresh: %s
        auto_merge: %s
`

// choices are what may fill each gap of historyProject.
var choices = [][]string{
	{"", "changes: sales.id"},
	{"", ", product.category"},
	{"", ", max(amount)"},
	{"", "budget: 1x", "budget: unlimited", "cuboids: [[store.city], [region.name, sales.day]]"},
	{"auto", "auto", "manual"},
	{"[]", "[2d, 8d]", "[7d, 28d]"},
}

// history does random things to a source and its server. The seed fixes what is done, but not how it overlaps with jobs.
type history struct {
	*rand.Rand
	t      *testing.T
	source string
	server *harness.Server
	chosen []any
	calls  sync.WaitGroup // those that nothing waits for
	recent []string
	counts map[string]int
}

func TestHistory(t *testing.T) {
	t.Parallel()
	h := &history{Rand: rand.New(rand.NewPCG(*seed, 0)), t: t, counts: map[string]int{}}
	h.source = pgtest.Database(t, shop+"CREATE INDEX ON sales (day); CREATE INDEX ON sales (id)")
	for _, options := range choices {
		h.chosen = append(h.chosen, h.pick(options...))
	}
	h.server = harness.Serve(t, harness.Config{Project: fmt.Sprintf(historyProject, h.chosen...), Source: h.source, Env: []string{often}})
	actions := []func(){h.write, h.write, h.write, h.write, h.startJob, h.startJob, h.redefine, h.steer, h.query, h.query, h.build, h.kill, h.kill}
	for h.counts["kills"] < *kills {
		actions[h.IntN(len(actions))]()
	}
	h.build()
	h.calls.Wait()
	t.Logf("seed %d: %v", *seed, h.counts)
}

func (h *history) pick(options ...string) string { return options[h.IntN(len(options))] }

func (h *history) note(kind, what string) {
	h.counts[kind]++
	h.recent = append(h.recent[max(0, len(h.recent)-20):], kind+": "+what)
}

func (h *history) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("seed %d, after %v: %v\nthe last actions:\n%s\njobs: %q", *seed, h.counts, err, strings.Join(h.recent, "\n"), lastJobs(h.server))
	}
}

// day is most often among the last of shop.sql, or after them.
func (h *history) day() string {
	days := []int{85 + h.IntN(20), h.IntN(105)}[h.IntN(2)]
	return time.Date(2024, 1, 1+days, 0, 0, 0, 0, time.UTC).Format("'2006-01-02'")
}

func (h *history) write() {
	const insert = "INSERT INTO sales (day, store_id, product_id, customer, amount) SELECT "
	refill := insert + "date '2024-01-01' + i / 5, 1 + i % 7, 1 + i % 10, i % 59, i % 13 FROM generate_series(0, 449) i"
	row := fmt.Sprintf(", %d, nullif(%d, 0), %d + i, %d.5 FROM generate_series(1, 3) i", 1+h.IntN(8), h.IntN(12), h.IntN(80), h.IntN(50))
	key, n := 1+h.IntN(8), h.IntN(5)
	sql := h.pick(
		insert+h.day()+row,
		insert+h.day()+row,
		insert+h.pick("NULL", "'1850-01-01'", "'9999-12-31'", "'infinity'")+row,
		fmt.Sprintf("UPDATE sales SET amount = %d, id = DEFAULT WHERE day = %s", n, h.day()),
		fmt.Sprintf("UPDATE sales SET day = %s WHERE day = %s AND store_id < %d", h.day(), h.day(), key),
		fmt.Sprintf("DELETE FROM sales WHERE day = %s", h.day()),
		fmt.Sprintf("INSERT INTO store VALUES (%d, 'city %d', %[2]d) ON CONFLICT (id) DO UPDATE SET city = excluded.city", key, n),
		fmt.Sprintf("INSERT INTO product VALUES (%d, 'new %d', 'category %[2]d') ON CONFLICT (id) DO UPDATE SET name = excluded.name", key+3, n),
		fmt.Sprintf("INSERT INTO region VALUES (%d, 'region %d') ON CONFLICT (id) DO UPDATE SET name = excluded.name", n, key),
		fmt.Sprintf("UPDATE store SET %s = %d WHERE id = %d", h.pick("phone", "region_id"), n, key),
		fmt.Sprintf("DELETE FROM %s WHERE id = %d", h.pick("store", "product", "region"), key),
		h.pick("TRUNCATE sales; "+refill, "TRUNCATE sales; "+refill, "TRUNCATE sales", "TRUNCATE product", "VACUUM FULL sales"),
	)
	h.note("writes", sql)
	h.must(succeeds(harness.Ask(h.source, sql)))
}

// startJob leaves a job running. It may be refused, or be cut short by a kill, but must not fail from within.
func (h *history) startJob() {
	from, to := h.day(), h.day()
	span := h.pick("", fmt.Sprintf(", %s, %s", min(from, to), max(from, to)))
	sql := fmt.Sprintf("CALL cubist.%s('c'%s)", h.pick("build", "refresh", "refresh", "merge"), span)
	h.note("jobs", sql)
	h.calls.Go(func() {
		if answer := harness.Ask(h.server.URL, sql); strings.HasPrefix(answer.State, "XX") {
			h.t.Errorf("%s: %s", sql, answer.Message)
		}
	})
}

func (h *history) redefine() {
	gap := h.IntN(len(choices))
	h.chosen[gap] = h.pick(choices[gap]...)
	h.note("redefinitions", fmt.Sprintf("%q", h.chosen))
	h.must(apply(h.server, fmt.Sprintf(historyProject, h.chosen...)))
}

func (h *history) steer() {
	sql := h.pick("CALL cubist.purge('c')", "CALL cubist.disable('c')", "CALL cubist.enable('c')", "CALL cubist.enable('c')")
	h.note("switches", sql)
	h.must(succeeds(harness.Ask(h.server.URL, sql)))
}

func (h *history) query() {
	for _, sql := range []string{h.pick(covered...), h.pick(chancy...)} {
		h.note("verified queries", sql)
		h.must(agree(h.server, h.source, sql, verified))
	}
}

func (h *history) build() {
	h.note("builds", "")
	h.must(errors.Join(succeeds(harness.Ask(h.server.URL, "CALL cubist.enable('c')")), succeeds(harness.Ask(h.server.URL, "CALL cubist.build('c')"))))
	for _, sql := range covered {
		h.must(agree(h.server, h.source, sql, onlyCube))
	}
	for _, sql := range chancy {
		h.must(agree(h.server, h.source, sql))
	}
	snapshots := number(h.t, h.source, "SELECT count(DISTINCT tableoid) FROM (SELECT tableoid FROM store UNION SELECT tableoid FROM region UNION SELECT tableoid FROM product) filled")
	h.must(soon(func() error { return tidy(h.server, snapshots) }))
}

func (h *history) kill() {
	if h.IntN(4) > 0 {
		h.startJob()
	}
	// Short waits are the likelier, so that a fast machine is hit in the middle of a job too.
	wait := time.Duration(h.Float64() * h.Float64() * float64(120*time.Millisecond))
	time.Sleep(wait)
	if running := h.server.Query("SELECT count(*) FROM cubist.jobs WHERE state = 'running'"); running[0][0] != "0" {
		h.counts["kills during a job"]++
	}
	h.note("kills", wait.String())
	h.server.Kill()
	h.calls.Wait()
	if h.IntN(3) == 0 {
		h.write()
	}
	h.server.Restart()
	h.query()
	if log := h.server.Log(); strings.Contains(log, "damaged") || strings.Contains(log, "panic") {
		h.must(errors.New("the log speaks of damage or a panic"))
	}
}
