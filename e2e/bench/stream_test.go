package bench

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cubist-db/cubist/builder/stream"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/kafkatest"
	"github.com/cubist-db/cubist/internal/value"
)

var (
	// The time runs until the last event shows, so to sustain 200,000 a second takes a little more.
	streamRate   = flag.Int("rate", 205_000, "the events a second that BenchmarkStream sends")
	streamLength = flag.Duration("stream", 0, "how long BenchmarkStream sends; by default 18 s times the scale")
)

const (
	streamPartitions = 4
	streamTick       = 10 * time.Millisecond
	streamProject    = `project: web
streams:
  - {name: clicks, brokers: ["%s"], topic: %s, time: at, columns: {at: timestamp, page: text, country: text, user_id: bigint, ms: integer}}
models:
  - name: clicks
    from: clicks
    cubes:
      - {name: traffic, dimensions: [minute_start, page, country], measures: [sum(ms), max(ms)]}
`
)

// BenchmarkStream sends events at a steady rate, and asks all the while how many are in the answer.
// It then has a new server, and a bare consumer, read the same events as a backlog. The producer and the broker share
// the machine.
func BenchmarkStream(b *testing.B) {
	topic := kafkatest.New(b, streamPartitions)
	project := fmt.Sprintf(streamProject, topic.Broker, topic.Name)
	ticks := int(cmp.Or(*streamLength, time.Duration(max(5, 18**scale)*float64(time.Second))) / streamTick)
	perTick := max(1, *streamRate/int(time.Second/streamTick))
	total := int64(ticks * perTick)

	server := harness.Serve(b, harness.Config{Project: project})
	server.Build()
	began := time.Now()
	var offered time.Duration
	produced := make(chan error, 1)
	go func() {
		err := produceClicks(b.Context(), topic.Client(kgo.ProducerLinger(0)), began, ticks, perTick)
		offered = time.Since(began)
		produced <- err
	}()
	// A tick's delay runs from when it was due, so a producer that falls behind counts against the result.
	var delays, queries []time.Duration
	var resident [10]int64
	watchCount(b, server, total, func(count int64, took time.Duration) {
		for now := time.Now(); int64((len(delays)+1)*perTick) <= count; {
			delays = append(delays, now.Sub(began.Add(time.Duration(len(delays))*streamTick)))
		}
		tenth := min(len(resident)-1, len(delays)*len(resident)/ticks)
		queries, resident[tenth] = append(queries, took), max(resident[tenth], memory(server.PID(), "VmRSS")>>20)
	})
	steady := time.Since(began)
	harness.Must(b, <-produced)
	server.Stop()
	busy := server.State.UserTime() + server.State.SystemTime()
	slices.Sort(delays)

	var peak int64
	backlog := timed(func() {
		server = harness.Serve(b, harness.Config{Project: project})
		watchCount(b, server, total, func(int64, time.Duration) {})
		server.Build()
		peak = memory(server.PID(), "VmHWM")
	})
	server.Stop()
	bare := timed(func() { consumeAndDecode(b, project, total) })

	rate := func(took time.Duration) string { return fmt.Sprintf("%.0f", float64(total)/took.Seconds()) }
	printTable(fmt.Sprintf("A stream of %d events", total), [][]string{
		{"", "figure"},
		{"Steady: events a second, taken by the broker", rate(offered)},
		{"Steady: events a second, until the last is in the answer", rate(steady)},
		{"Steady: produce to visible, median (ms)", milliseconds(delays[len(delays)/2])},
		{"Steady: produce to visible, p99 (ms)", milliseconds(delays[len(delays)*99/100])},
		{"Steady: query with its uncubed events, median (ms)", milliseconds(median(queries))},
		{"Steady: server's CPU seconds for a million events", fmt.Sprintf("%.2f", busy.Seconds()*1e6/float64(total))},
		{"Steady: server's peak memory in each tenth (MiB)", strings.Trim(fmt.Sprint(resident), "[]")},
		{"Backlog: events a second, landed and cubed", rate(backlog)},
		{"Backlog: server's peak memory (MiB)", fmt.Sprint(peak >> 20)},
		{"Backlog: events a second, only consumed and decoded", rate(bare)},
	})
}

func produceClicks(ctx context.Context, producer *kgo.Client, began time.Time, ticks, perTick int) error {
	promise := kgo.AbortingFirstErrPromise(producer)
	for tick := range ticks {
		time.Sleep(time.Until(began.Add(time.Duration(tick) * streamTick)))
		records, text := make([]kgo.Record, perTick), make([]byte, 0, 100*perTick)
		now := time.Now().UnixMilli()
		for i := range records {
			n, start := int64(uint32(tick*perTick+i)*2654435761), len(text)
			text = strconv.AppendInt(append(text, `{"at":`...), now, 10)
			text = strconv.AppendInt(append(text, `,"page":"/products/`...), n%100, 10)
			text = strconv.AppendInt(append(text, `","country":"c`...), n/100%20, 10)
			text = strconv.AppendInt(append(text, `","user":{"id":`...), n%1_000_003, 10)
			text = append(strconv.AppendInt(append(text, `},"ms":`...), n%997, 10), '}')
			records[i] = kgo.Record{Partition: int32(tick % streamPartitions), Value: text[start:]}
			producer.Produce(ctx, &records[i], promise.Promise())
		}
	}
	return promise.Err()
}

// watchCount asks ten times a second for the events by country, until there are total of them.
func watchCount(b *testing.B, server *harness.Server, total int64, seen func(count int64, took time.Duration)) {
	conn, err := pgx.Connect(b.Context(), server.URL)
	harness.Must(b, err)
	defer func() { _ = conn.Close(b.Context()) }()
	for count, moved := int64(0), time.Now(); count != total; time.Sleep(100 * time.Millisecond) {
		before := count
		took := timed(func() {
			const sql = "SELECT coalesce(sum(n), 0)::bigint FROM (SELECT country, count(*) AS n, sum(ms) FROM clicks GROUP BY 1) AS countries"
			harness.Must(b, conn.QueryRow(b.Context(), sql).Scan(&count))
		})
		if seen(count, took); count > before {
			moved = time.Now()
		} else if count < before || time.Since(moved) > time.Minute {
			b.Fatalf("the count went from %d to %d, and should reach %d", before, count, total)
		}
	}
}

// consumeAndDecode uses Cubist's own client settings and decoder, and keeps nothing.
func consumeAndDecode(b *testing.B, project string, total int64) {
	draft, err := bind.Read("/web.yaml", project)
	harness.Must(b, err)
	clicks := &draft.Outline.Source.Streams[0]
	decoder, err := stream.NewDecoder(clicks, clicks.Columns, value.DefaultSettings("UTC"))
	harness.Must(b, err)
	client, err := stream.Connect(clicks.Kafka)
	harness.Must(b, err)
	defer client.Close()
	starts := map[int32]kgo.Offset{}
	for partition := range int32(streamPartitions) {
		starts[partition] = kgo.NewOffset().At(0)
	}
	client.AddConsumePartitions(map[string]map[int32]kgo.Offset{clicks.Topic: starts})
	for row := make([]value.Value, len(clicks.Columns)); total > 0; {
		fetches := client.PollFetches(b.Context())
		harness.Must(b, fetches.Err())
		for record := range fetches.RecordsAll() {
			clear(row)
			if err := decoder.Decode(record.Value, row); err != nil {
				b.Fatal(err)
			}
			total--
		}
	}
}
