package stream

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/kafkatest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

var kills = flag.Int("kills", 5, "how often TestEachEventCountsOnce kills the server")

// produce keeps sending clicks to three partitions until stop, which says how many they were.
func produce(t *testing.T, topic *kafkatest.Topic) (stop func() int) {
	var stopped atomic.Bool
	sent := make(chan int, 1)
	go func() {
		count := 0
		defer func() { sent <- count }()
		for ; !stopped.Load(); time.Sleep(20 * time.Millisecond) {
			topic.Send(int32(count%3), clicks(count, count+10)...)
			count += 10
		}
	}()
	stop = sync.OnceValue(func() int {
		stopped.Store(true)
		return <-sent
	})
	t.Cleanup(func() { stop() })
	return stop
}

// landedOnce checks that no event is counted twice or lost again, and gives their number.
func (s *site) landedOnce(before int) (count int) {
	s.Helper()
	var sum, distinct int
	var answer string
	eventually(s.T, func() string {
		// chDB aborts when a killed client resets its connection, and a busy machine may keep a node from its catalog.
		got := harness.Ask(s.URL, totals)
		if answer = text(got); strings.Contains(answer, "ClickHouse at") || strings.HasPrefix(got.State, "08") {
			return answer
		}
		return ""
	})
	if _, err := fmt.Sscanf(answer, "%d|%d|%d", &count, &sum, &distinct); err != nil || count != distinct || count < before {
		s.Fatalf("after %d events, the totals are %s", before, answer)
	}
	return count
}

func (s *site) awaitMore(seen int) (count int) {
	s.Helper()
	eventually(s.T, func() string {
		if count = s.landedOnce(seen); count == seen {
			return "no more events land"
		}
		return ""
	})
	return count
}

func TestEachEventCountsOnce(t *testing.T) {
	s := serve(t, newTopic(t, 3), "", harness.Config{})
	stop, seen := produce(t, s.topic), 0
	for range *kills {
		time.Sleep(rand.N(1500 * time.Millisecond))
		seen = s.landedOnce(seen)
		s.Kill()
		s.Restart()
		seen = s.landedOnce(seen)
	}
	sent := stop()
	s.await(totals, totalsOf(sent), onlyCubes)
	s.expect(totals, totalsOf(sent), noCubes)
	s.await("SELECT sum(source_rows) FROM cubist.segments", fmt.Sprint(sent))
	t.Logf("%d events, %d of them seen by the last of %d kills", sent, seen, *kills)
}

func TestAnotherJobNodeTakesOver(t *testing.T) {
	topic := newTopic(t, 3)
	catalog, shards := pgtest.Database(t, ""), chtest.Start(t, 2)
	node := func(role string, entry int) *site {
		return serve(t, topic, "", harness.Config{Flags: []string{"--role=" + role, "--catalog", catalog, "--storage", shards[entry].ClusterURL("cubes"), "--lease=3s"}})
	}
	first, s := node("job", 0), node("query", 1)
	stop := produce(t, topic)
	seen := s.awaitMore(0)

	// A node that only stalls comes back with events in hand, which the next one has landed by then.
	second := node("job", 1)
	harness.Must(t, syscall.Kill(first.PID(), syscall.SIGSTOP))
	eventually(t, func() string {
		if holder := text(harness.Ask(catalog, "SELECT split_part(holder, '/', 2) FROM cubist_state")); holder != fmt.Sprint(second.PID()) {
			return "the lease is with " + holder
		}
		return ""
	})
	seen = s.awaitMore(s.landedOnce(seen))
	harness.Must(t, syscall.Kill(first.PID(), syscall.SIGCONT))
	seen = s.awaitMore(seen)
	second.Kill()
	s.awaitMore(s.landedOnce(seen))

	sent := stop()
	s.await(totals, totalsOf(sent), onlyCubes)
	node("query", 0).await(totals, totalsOf(sent), noCubes)
}
