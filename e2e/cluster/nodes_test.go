package cluster

import (
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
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

// topology is two shards, two query nodes and two job nodes.
type topology struct {
	*testing.T
	source, catalog string
	shards          []*chtest.Server
	queries, jobs   [2]*harness.Server
}

func newTopology(t *testing.T) *topology {
	c := &topology{T: t, source: pgtest.Database(t, sales), catalog: pgtest.Database(t, ""), shards: chtest.Start(t, 2)}
	node := func(role string, entry int) *harness.Server {
		return harness.Serve(t, harness.Config{Project: project, Source: c.source, Flags: []string{
			"--role=" + role, "--catalog", c.catalog, "--storage", c.shards[entry].ClusterURL("cubes"), "--lease=3s",
		}})
	}
	for i := range 2 {
		c.jobs[i], c.queries[i] = node("job", 0), node("query", i)
	}
	c.queries[0].Build()
	return c
}

// leader gives the job node that holds the lease, and its term.
func (c *topology) leader() (leader *harness.Server, term string) {
	eventually(c.T, "a job node has the lease", func() bool {
		for _, row := range harness.Query(c, c.catalog, "SELECT split_part(holder, '/', 2), term FROM cubist_state WHERE expires > now()") {
			for _, node := range c.jobs {
				if row[0] == fmt.Sprint(node.PID()) {
					leader, term = node, row[1]
				}
			}
		}
		return leader != nil
	})
	return leader, term
}

func (c *topology) segments() (ids []string) {
	for _, row := range harness.Query(c, c.catalog, "SELECT split_part(key, '/', 5) FROM cubist_records WHERE key LIKE 'segment/%'") {
		ids = append(ids, row[0])
	}
	return ids
}

// interruptRefresh does something to the leader in the middle of a refresh, which another must then finish.
func (c *topology) interruptRefresh(interrupt func(*harness.Server)) (leader *harness.Server) {
	leader, term := c.leader()
	ended := make(chan harness.Answer, 1)
	go func() { ended <- harness.Ask(c.queries[0].URL, "CALL cubist.refresh('daily')") }()
	eventually(c.T, "a build is loading rows", func() bool {
		return len(c.shards[0].Rows("SELECT name FROM system.tables WHERE name LIKE '%stage\\_"+term+"-%'")) > 0
	})
	interrupt(leader)
	if answer := <-ended; answer.State != "" {
		c.Fatalf("the refresh failed: %s", answer.Message)
	}
	for _, id := range c.segments() {
		if strings.HasPrefix(id, term+"-") {
			c.Errorf("segment %s is from the term that was interrupted", id)
		}
	}
	return leader
}

// keepAsking checks every answer of the query nodes until stop is called. A node may be down, and no more.
func (c *topology) keepAsking() (stop func()) {
	want := harness.Ask(c.source, report)
	var stopped atomic.Bool
	var clients sync.WaitGroup
	for _, node := range c.queries {
		clients.Go(func() {
			answers := 0
			for ; !stopped.Load(); time.Sleep(50 * time.Millisecond) {
				got := harness.Ask(node.URL, report, "cubist.cache=off")
				if node == c.queries[1] && (strings.HasPrefix(got.State, "08") || strings.HasPrefix(got.State, "57P")) {
					continue
				}
				if answers++; harness.Difference(got, want, false) != "" {
					c.Errorf("a wrong answer: %s", harness.Difference(got, want, false))
					return
				}
			}
			if answers == 0 {
				c.Error("a query node never answered")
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
		c.queries[1].Stop()
	})
	c.queries[1].Restart() // only now, since the kill can abort chDB, and a node does not start without its store
	killed.Restart()
	c.awaitHits()

	t.Log("a job node stalls")
	stalled := c.interruptRefresh(func(leader *harness.Server) { harness.Must(t, syscall.Kill(leader.PID(), syscall.SIGSTOP)) })
	published := fmt.Sprint(c.segments())
	harness.Must(t, syscall.Kill(stalled.PID(), syscall.SIGCONT))
	eventually(t, "the stalled node stands down", func() bool { return strings.Contains(stalled.Log(), "lost its lease") })
	if now := fmt.Sprint(c.segments()); now != published {
		t.Errorf("the segments went from %s to %s", published, now)
	}
	c.awaitHits()
	eventually(t, "all that the interrupted builds left is gone", func() bool {
		left := c.shards[0].Rows(`SELECT (SELECT count() FROM cluster(shards, system.tables) WHERE name LIKE 'cubist%stage%'),
			(SELECT uniqExact(partition_id) FROM cluster(shards, system.parts) WHERE active AND database = 'cubes')`)
		return left[0][0].Int() == 0 && left[0][1].Int() <= int64(len(c.segments())+1) // one is the lookup's
	})

	t.Log("a shard is lost, and comes back empty")
	c.shards[1].Wipe()
	if got := harness.Ask(c.queries[0].URL, report, "cubist.pushdown=off", "cubist.cache=off"); got.State != "0A000" || !strings.Contains(got.Message, "ClickHouse") {
		t.Errorf("without a shard or pushdown: %+v", got)
	}
	time.Sleep(time.Second)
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
	unused := unusedAddress(t)
	for want, flags := range map[string][]string{
		"embedded store can serve only one": {"--catalog", "postgres://" + unused + "/c"},
		"needs other nodes":                 {"--role", "query"},
		"must be query, job or all":         {"--role", "builder"},
		`no option "shards"`:                {"--storage", "clickhouse://u:secret@" + unused + "/c?shards=2"},
		"cannot reach ClickHouse":           {"--storage", "clickhouse://u:secret@" + unused + "/c"},
	} {
		output, err := exec.Command(harness.Binary(t), append([]string{"serve", "--data", t.TempDir()}, flags...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) || strings.Contains(string(output), "secret") {
			t.Errorf("%v gave %v: %s", flags, err, output)
		}
	}
}
