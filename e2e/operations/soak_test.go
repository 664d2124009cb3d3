package operations_test

import (
	"context"
	"flag"
	"fmt"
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
	s := &soak{fixture: serve(t, shop), hits: []string{hit, finishedHit}, want: map[string]harness.Answer{}}
	for day := range 40 {
		since := fmt.Sprintf("day >= DATE '2024-01-01' + %d", 2*day)
		s.hits = append(s.hits, "SELECT city, sum(qty), count(DISTINCT buyer) FROM sales JOIN store ON store_id = store.id WHERE "+since+" GROUP BY 1 ORDER BY 1")
		s.misses = append(s.misses, "SELECT buyer, max(qty) FROM sales WHERE "+since+" GROUP BY 1 ORDER BY 1 LIMIT 50")
	}
	for _, sql := range slices.Concat(s.hits, s.misses) {
		s.want[sql] = harness.Ask(s.source, sql)
	}

	// Caches, pools and threads fill in the first round. What is left after each later one must not grow.
	const rounds = 4
	var first usage
	for round := range rounds {
		s.load(round, *soakTime/rounds)
		now := s.settle()
		t.Logf("round %d: %d answered, %d cancelled, %d dropped; at rest %+v", round+1, s.answered.Load(), s.cancelled.Load(), s.dropped.Load(), now)
		if round == 0 {
			first = now
		} else if now.goroutines > first.goroutines+10 || now.descriptors > first.descriptors+10 || *soakTime > time.Minute && now.residentMB > first.residentMB*1.25 {
			t.Errorf("use grew from %+v to %+v", first, now)
		}
	}
	if s.answered.Load() == 0 || s.cancelled.Load() == 0 || s.dropped.Load() == 0 {
		t.Error("the load lacked one of its kinds")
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
			// Each makes at least one visit, however slow the machine.
			for random := rand.New(rand.NewPCG(uint64(round), uint64(client))); s.visit(ctx, random) && ctx.Err() == nil; {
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
func (s *soak) visit(ctx context.Context, random *rand.Rand) bool {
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
	switch random.IntN(4) {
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

type usage struct{ goroutines, descriptors, heapGoalMB, residentMB float64 }

// settle gives what the server uses once its sessions have ended.
func (s *soak) settle() (now usage) {
	harness.Await(s.t, "all sessions have ended", func() bool {
		metrics := s.Call(harness.Admin, "GET", "/metrics", nil).Body
		read := func(name string) float64 {
			number, err := strconv.ParseFloat(string(regexp.MustCompile(`\n` + name + ` (\S+)`).FindSubmatch(metrics)[1]), 64)
			harness.Must(s.t, err)
			return number
		}
		before := now
		now = usage{read("go_goroutines"), read("process_open_fds"), float64(int(read("go_memstats_next_gc_bytes")) >> 20), float64(int(read("process_resident_memory_bytes")) >> 20)}
		return read("cubist_sessions") == 0 && now == before
	})
	return now
}
