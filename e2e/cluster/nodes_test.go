package cluster

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

const (
	sales = `CREATE TABLE seller AS SELECT i AS id, 'region ' || i % 5 AS region FROM generate_series(0, 99) AS i;
		CREATE TABLE sales AS SELECT DATE '2024-01-01' + i % 60 AS day, i % 100 AS seller_id, i % 997 AS buyer, (i % 1000 / 100.0)::numeric(6,2) AS price
		FROM generate_series(1, 60000) AS i`
	project = `project: shop
source: ${SOURCE_URL}
models:
  - name: sales
    from: sales JOIN seller ON seller_id = seller.id
    partition: day
    cubes:
      - {name: daily, dimensions: [day, seller_id], derived: [region], measures: [sum(price), count(DISTINCT buyer)], shard_by: seller_id}
`
	report = "SELECT region, count(*), sum(price), count(DISTINCT buyer) FROM sales JOIN seller ON seller_id = seller.id GROUP BY 1"
)

// topology is two shards, two query nodes and two job nodes. No lease runs out by itself, however slow the machine is.
type topology struct {
	*testing.T
	source, catalog string
	shards          []*chtest.Server
	queries, jobs   [2]*harness.Server
	// relay is how the job nodes reach the first shard.
	relay *chtest.Relay
	// silent names the nodes whose hour has passed.
	silent []string
	// restarts is odd while the second query node is away.
	restarts atomic.Int64
}

func newTopology(t *testing.T) *topology {
	c := &topology{T: t, source: pgtest.Database(t, sales), catalog: pgtest.Database(t, ""), shards: chtest.Start(t, 2)}
	c.relay = c.shards[0].Relay()
	node := func(role, storage string) *harness.Server {
		return harness.Serve(t, harness.Config{Project: project, Source: c.source, Flags: []string{
			"--role=" + role, "--catalog", c.catalog, "--storage", storage + "?cluster=" + chtest.ClusterName, "--lease=1h",
		}})
	}
	for i := range 2 {
		c.jobs[i], c.queries[i] = node("job", c.relay.URL("cubes")), node("query", c.shards[i].URL("cubes"))
	}
	c.queries[0].Build()
	return c
}

// eventually keeps ending the leases of the silent nodes, as a renewal may have been on its way.
func (c *topology) eventually(what string, holds func() bool) {
	c.Helper()
	eventually(c.T, what, func() bool {
		for _, name := range c.silent {
			pgtest.Exec(c, c.catalog, fmt.Sprintf("UPDATE cubist_state SET expires = '-infinity' WHERE holder = %s; DELETE FROM cubist_nodes WHERE name = %[1]s", sqlprint.Literal(name)))
		}
		return holds()
	})
}

// segments lists those that were built in a term.
func (c *topology) segments(term string) (ids []string) {
	for _, row := range harness.Query(c, c.catalog, "SELECT id FROM cubist_records, split_part(key, '/', 5) id WHERE key LIKE 'segment/%' AND id LIKE '"+term+"-%'") {
		ids = append(ids, row[0])
	}
	return ids
}

// interruption is a refresh that was held as it loaded its first rows.
type interruption struct {
	*chtest.Hold
	node *harness.Server
	term string
}

// interruptRefresh silences the leader in the middle of a refresh, which the other job node must then finish.
func (c *topology) interruptRefresh(silence func(*harness.Server)) interruption {
	held, ended := interruption{Hold: c.relay.Hold("INSERT INTO")}, make(chan harness.Answer, 1)
	go func() { ended <- harness.Ask(c.queries[0].URL, "CALL cubist.refresh('daily')") }()
	held.Await()
	lease := harness.Query(c, c.catalog, "SELECT split_part(holder, '/', 2), term, holder FROM cubist_state")[0]
	held.node, held.term = c.jobs[slices.IndexFunc(c.jobs[:], func(node *harness.Server) bool { return fmt.Sprint(node.PID()) == lease[0] })], lease[1]
	c.eventually("the job is acknowledged", func() bool {
		return len(harness.Query(c, c.catalog, "SELECT id FROM cubist_requests WHERE reply IS NULL")) == 0
	})
	silence(held.node)
	c.silent = append(c.silent, lease[2])
	c.eventually("the refresh has ended", func() bool { return len(ended) > 0 })
	if answer := <-ended; answer.State != "" {
		c.Fatalf("the refresh failed: %s", answer.Message)
	}
	c.checkNoneOf(held.term)
	return held
}

func (c *topology) checkNoneOf(term string) {
	c.Helper()
	if ids := c.segments(term); len(ids) > 0 {
		c.Errorf("the segments %v are from the term that was interrupted", ids)
	}
}

// keepAsking checks every answer of the query nodes until stop is called. Only one that is away may fail.
func (c *topology) keepAsking() (stop func()) {
	want := harness.Ask(c.source, report)
	var stopped atomic.Bool
	var clients sync.WaitGroup
	for _, node := range c.queries {
		clients.Go(func() {
			for last := false; !last; time.Sleep(50 * time.Millisecond) {
				last = stopped.Load()
				before := c.restarts.Load()
				got := harness.Ask(node.URL, report, "cubist.cache=off")
				if away := before%2 == 1 || before != c.restarts.Load(); away && node == c.queries[1] && got.State != "" {
					continue
				}
				if difference := harness.Difference(got, want, false); difference != "" {
					c.Errorf("a wrong answer: %s", difference)
					return
				}
			}
		})
	}
	return sync.OnceFunc(func() { stopped.Store(true); clients.Wait() })
}

func (c *topology) awaitHits() {
	c.Helper()
	want := harness.Ask(c.source, report)
	for _, node := range c.queries {
		eventually(c.T, "a query node answers from the cube", func() bool {
			return harness.Difference(harness.Ask(node.URL, report, "cubist.pushdown=off", "cubist.cache=off"), want, false) == ""
		})
	}
}

func TestSeveralNodes(t *testing.T) {
	c := newTopology(t)
	c.awaitHits()
	stop := c.keepAsking()
	defer stop()

	t.Log("a job node is killed, and a query node restarted")
	killed := c.interruptRefresh(func(leader *harness.Server) {
		leader.Kill()
		c.restarts.Add(1)
		c.queries[1].Restart()
		c.restarts.Add(1)
	})
	killed.node.Restart()
	c.awaitHits()

	t.Log("a job node stalls, and wakes in the belief that it has the lease")
	stalled := c.interruptRefresh(func(leader *harness.Server) {
		harness.Must(t, syscall.Kill(leader.PID(), syscall.SIGSTOP))
		_, err := syscall.Wait4(leader.PID(), nil, syscall.WUNTRACED, nil)
		harness.Must(t, err)
	})
	stalled.Release()
	c.silent = c.silent[:1]
	harness.Must(t, syscall.Kill(stalled.node.PID(), syscall.SIGCONT))
	eventually(t, "the stalled node stands down", func() bool { return strings.Contains(stalled.node.Log(), "lost its lease") })
	c.checkNoneOf(stalled.term)
	eventually(t, "its last statement has ended", func() bool {
		return len(c.shards[0].Rows("SELECT 1 FROM cluster(shards, system.processes) WHERE query_kind IN ('Insert', 'Create')")) == 0
	})
	c.queries[0].Query("CALL cubist.refresh('daily')") // after which the store is swept
	c.awaitHits()
	c.eventually("all that the interrupted builds left is gone", func() bool {
		left := c.shards[0].Rows(`SELECT (SELECT count() FROM cluster(shards, system.tables) WHERE name LIKE 'cubist%stage%'),
			(SELECT uniqExact(partition_id) FROM cluster(shards, system.parts) WHERE active AND database = 'cubes')`)
		return left[0][0].Int() == 0 && left[0][1].Int() <= int64(len(c.segments("%"))+1) // one is the lookup's
	})

	t.Log("a shard is lost, and comes back empty")
	c.shards[1].Wipe()
	if got := harness.Ask(c.queries[0].URL, report, "cubist.pushdown=off", "cubist.cache=off"); got.State != "0A000" || !strings.Contains(got.Message, "ClickHouse") {
		t.Errorf("without a shard or pushdown: %+v", got)
	}
	time.Sleep(time.Second) // no real shard is replaced sooner
	c.shards[1].Launch()
	c.awaitHits()
	stop()

	t.Log("the source changes")
	pgtest.Exec(t, c.source, "UPDATE sales SET price = price + 1 WHERE day = '2024-02-02'")
	c.awaitHits()
	c.queries[0].Query("CREATE USER ann PASSWORD 'a-long-password'")
	eventually(t, "the other node knows a new user", func() bool { return harness.Ask(c.queries[1].URL, "DROP USER ann").State == "" })
}

func TestImpossibleCombinationsAreRefused(t *testing.T) {
	unused := harness.FreeAddress(t)
	for want, flags := range map[string][]string{
		"embedded store can serve only one": {"--catalog", "postgres://" + unused + "/c"},
		"needs other nodes":                 {"--role", "query"},
		"must be query, job or all":         {"--role", "builder"},
		`no option "shards"`:                {"--storage", "clickhouse://u:secret@" + unused + "/c?shards=2"},
		"cannot reach ClickHouse":           {"--storage", "clickhouse://u:secret@" + unused + "/c"},
	} {
		serve := exec.Command(harness.Binary(t), append([]string{"serve", "--data", t.TempDir(), "--listen", harness.FreeAddress(t), "--http", harness.FreeAddress(t)}, flags...)...)
		serve.Env = harness.Environment()
		output, err := serve.CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "secret") {
			t.Errorf("%v gave %v: %s", flags, err, output)
		}
	}
}
