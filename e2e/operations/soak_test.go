package operations_test

import (
	"context"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/e2e/harness"
)

var (
	soakTime    = flag.Duration("soak", 4*time.Second, "how long the soak runs")
	soakClients = flag.Int("clients", 50, "how many connections the soak keeps")
)

// soak is a server under a mixed load, with the source's answer to each query.
type soak struct {
	fixture
	hits, misses []string
	want         map[string]harness.Answer

	answered, cancelled, dropped atomic.Int64
}

func TestSoak(t *testing.T) {
	// The server may take a while to learn that a client has gone.
	room := strconv.Itoa(10 * *soakClients)
	s := &soak{fixture: serve(t, shop, "--max-connections", room, "--max-pushdowns", room), hits: []string{hit, finishedHit}, want: map[string]harness.Answer{}}
	for day := range 40 {
		since := fmt.Sprintf("day >= DATE '2024-01-01' + %d", 2*day)
		s.hits = append(s.hits, "SELECT city, sum(qty), count(DISTINCT buyer) FROM sales JOIN store ON store_id = store.id WHERE "+since+" GROUP BY 1 ORDER BY 1")
		s.misses = append(s.misses, "SELECT buyer, max(qty) FROM sales WHERE "+since+" GROUP BY 1 ORDER BY 1 LIMIT 50")
	}
	for _, sql := range slices.Concat(s.hits, s.misses) {
		s.want[sql] = harness.Ask(s.source, sql)
	}

	// Caches and threads fill in the first round, so memory is measured against that.
	const rounds = 4
	idle := s.measure()
	most := usage{goroutines: idle.goroutines + pooled, descriptors: idle.descriptors + pooled, heapMB: math.Inf(1), residentMB: math.Inf(1)}
	for round := range rounds {
		s.load(round, *soakTime/rounds)
		now := s.settle(most)
		t.Logf("round %d: %d answered, %d cancelled, %d dropped; at rest %+v", round+1, s.answered.Load(), s.cancelled.Load(), s.dropped.Load(), now)
		if round == 0 {
			most.heapMB = now.heapMB + cachedMB
		}
		if round == 0 && *soakTime > time.Minute { // a shorter run does not reach the peak that the process keeps
			most.residentMB = now.residentMB * 1.25
		}
	}
	s.Stop()
	harness.Lacks(t, s.Log(), "DATA RACE", "panic", `"level":"error"`)
}

func (s *soak) load(round int, span time.Duration) {
	ctx, cancel := context.WithTimeout(s.t.Context(), span)
	defer cancel()
	var clients sync.WaitGroup
	for client := range *soakClients {
		clients.Go(func() {
			// Each makes at least one visit, however slow the machine, so every ending occurs.
			random := rand.New(rand.NewPCG(uint64(round), uint64(client)))
			for ending := client; s.visit(ctx, random, ending%4) && ctx.Err() == nil; ending++ {
			}
		})
	}
	clients.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(span / 20) {
			harness.Refused(s.t, harness.Ask(s.URL, "CALL cubist.refresh('daily'); CALL cubist.merge('daily')"), "")
		}
	})
	clients.Wait()
}

// heavy streams millions of rows, so it never ends by itself here.
const heavy = "SELECT a.buyer, b.buyer FROM sales a, sales b"

// visit is the life of one connection. It reports whether all went well.
func (s *soak) visit(ctx context.Context, random *rand.Rand, ending int) bool {
	conn, err := pgconn.Connect(s.t.Context(), s.URL)
	if err != nil {
		s.t.Error(err)
		return false
	}
	defer conn.Conn().Close()
	for step := 0; step < 200 && (step < 3 || ctx.Err() == nil); step++ {
		queries := s.hits
		if random.IntN(10) == 0 {
			queries = s.misses
		}
		sql := queries[random.IntN(len(queries))]
		if difference := harness.Difference(harness.Modes[random.IntN(2)].AskOn(conn, sql), s.want[sql], true); difference != "" {
			s.t.Errorf("%s\n%s", sql, difference)
			return false
		}
		s.answered.Add(1)
	}
	switch ending {
	case 0:
		rows := conn.ExecParams(s.t.Context(), heavy, nil, nil, nil, nil)
		rows.NextRow()
		_ = conn.CancelRequest(s.t.Context())
		_, err := rows.Close()
		harness.Contains(s.t, fmt.Sprint(err), "57014")
		same(s.t, harness.Difference(harness.Simple.AskOn(conn, hit), s.want[hit], true), "")
		s.cancelled.Add(1)
	case 1:
		conn.ExecParams(s.t.Context(), heavy, nil, nil, nil, nil).NextRow()
		s.dropped.Add(1)
	case 2:
		harness.Refused(s.t, harness.Simple.AskOn(conn, "BEGIN ISOLATION LEVEL REPEATABLE READ; DECLARE c CURSOR FOR "+heavy+"; FETCH 1 FROM c"), "")
		s.dropped.Add(1)
	default:
		_ = conn.Close(s.t.Context())
	}
	return !s.t.Failed()
}

// What a server at rest may keep: its pools of connections, and its logs and caches, which a short first round does not
// fill. One goroutine or descriptor lost with each kind of visit would be more.
const pooled, cachedMB = 40, 48

type usage struct{ sessions, goroutines, descriptors, heapMB, residentMB float64 }

// measure reads the metrics of a diagnosis, which are taken right after a garbage collection.
func (s *soak) measure() usage {
	metrics := bundleFile(s.t, s.Server, "metrics.txt")
	read := func(name string) float64 {
		number, err := strconv.ParseFloat(regexp.MustCompile(`\n` + name + ` (\S+)`).FindStringSubmatch(metrics)[1], 64)
		harness.Must(s.t, err)
		return number
	}
	megabytes := func(name string) float64 { return math.Round(read(name) / (1 << 20)) }
	return usage{
		read("cubist_sessions"), read("go_goroutines"), read("process_open_fds"), megabytes("go_memstats_heap_alloc_bytes"), megabytes("process_resident_memory_bytes"),
	}
}

// settle waits until the server has given back what the clients used. Only a leak keeps it from that.
func (s *soak) settle(most usage) usage {
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		now := s.measure()
		if now.sessions == 0 && now.goroutines <= most.goroutines && now.descriptors <= most.descriptors && now.heapMB <= most.heapMB && now.residentMB <= most.residentMB {
			return now
		} else if time.Now().After(deadline) {
			s.t.Fatalf("the server keeps %+v, and should keep at most %+v", now, most)
		}
	}
}
