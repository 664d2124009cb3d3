package stream

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/kafkatest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func (s *site) http(method, path, body string) string {
	request, err := http.NewRequestWithContext(s.Context(), method, s.HTTP+path, strings.NewReader(body))
	harness.Must(s.T, err)
	request.SetBasicAuth("admin", harness.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	harness.Must(s.T, err)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return s.must(string(reply), err)
}

func TestRejectsAreKeptAndTheStreamGoesOn(t *testing.T) {
	topic := newTopic(t, 1)
	events := append([]string{`not json`, `{"at": 1700000000, "ms": "slow"}`, `{"page": "/"}`, "{\"page\": \"\xff\"}"}, clicks(0, 100)...)
	kcat := exec.Command("kcat", "-P", "-z", "gzip", "-b", topic.Broker, "-t", topic.Name)
	kcat.Stdin = strings.NewReader(strings.Join(events, "\n") + "\n")
	if output, err := kcat.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	// As all events are there from the start, they land together and make one segment.
	s := serve(t, topic, "", harness.Config{})
	s.await(totals, totalsOf(100), onlyCubes)
	s.expect("SELECT _partition, _offset, reason, event FROM clicks_rejects ORDER BY _offset", `0|0|the event is not a JSON object|not json
0|1|ms must be of type bigint, and is "slow"|{"at": 1700000000, "ms": "slow"}
0|2|the event lacks its time, at|{"page": "/"}
0|3|the event is not UTF-8|{"page": "`+"\ufffd"+`"}`)
	s.expect("SELECT at, page, user_age, _offset FROM clicks WHERE ms = 7", "2023-11-14 22:13:27|/p2|27|11")
	s.expect("SELECT state, lag, events, rejects FROM cubist.streams", "running|0|100|4")
	s.expect("SELECT attname FROM pg_attribute WHERE attrelid = 'clicks'::regclass AND attname LIKE 'w%'", "week_start")
	s.await("SELECT offsets FROM cubist.segments WHERE source_rows > 0", "0: [4, 104)")

	s.contains(s.must(s.CLI("status")), "Stream clicks is running, with 100 events, 4 rejects and a lag of 0.")
	s.contains(s.http("GET", "/kylin/api/cubes", ""), `"is_streaming":true`, `"source_offset_end":104`)
	s.contains(s.http("PUT", "/kylin/api/cubes/traffic/build2", `{"buildType": "BUILD", "sourceOffsetStart": 0, "sourceOffsetEnd": 9223372036854775807}`), "job_status")
	s.contains(s.http("GET", "/metrics", ""), `cubist_stream_lag_offsets{project="web",stream="clicks"} 0`, `cubist_stream_rejects_total{project="web",stream="clicks"} 4`)
}

func TestOnlyCommittedEventsCountInAnyPartition(t *testing.T) {
	s := serve(t, newTopic(t, 1), "", harness.Config{})
	producer := s.topic.Client(kgo.TransactionalID(s.topic.Name), kgo.TransactionTimeout(10*time.Minute))
	begin := func(events []string) {
		harness.Must(t, producer.BeginTransaction())
		s.topic.SendWith(producer, 0, events...)
	}
	begin(clicks(0, 10))
	harness.Must(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	begin(clicks(500, 510))
	harness.Must(t, producer.EndTransaction(t.Context(), kgo.TryAbort))
	s.await("SELECT next_offset, lag FROM cubist.stream_partitions", "22|0")
	s.expect(totals, totalsOf(10))

	// A client's own transaction keeps its view, though the cube goes on.
	reader := pgtest.Connect(t, s.URL)
	countsTen := func() {
		var count int
		if err := reader.QueryRow(t.Context(), "SELECT count(*) FROM clicks").Scan(&count); err != nil || count != 10 {
			t.Errorf("a transaction counts %d events: %v", count, err)
		}
	}
	_, err := reader.Exec(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ")
	harness.Must(t, err)
	countsTen()

	begin(clicks(20, 30))
	s.topic.Grow(3)
	s.topic.Send(2, clicks(10, 20)...)
	s.await(totals, totalsOf(20))
	harness.Must(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	s.await(totals, totalsOf(30))
	s.Build()
	countsTen()
}

func TestMissingEventsStopTheStream(t *testing.T) {
	topic := newTopic(t, 2)
	topic.Send(1, clicks(900, 905)...)
	topic.DeleteBefore(1, 5) // a first reading takes the topic as it is
	topic.Send(0, clicks(0, 10)...)
	s := serve(t, topic, "", harness.Config{})
	s.await(totals, totalsOf(10))
	s.expect("CALL cubist.resume_stream('clicks')", `55000 stream "clicks" is not stopped`)
	stopped := func(count int, parts ...string) {
		t.Helper()
		s.await("SELECT state FROM cubist.streams", "stopped")
		s.contains(s.Query("SELECT error FROM cubist.streams")[0][0], append(parts, "CALL cubist.resume_stream('clicks')")...)
		s.expect(totals, totalsOf(count))
		s.Query("CALL cubist.resume_stream('clicks')")
	}

	s.Stop()
	topic.Send(0, clicks(800, 805)...)
	topic.Send(0, clicks(10, 20)...)
	topic.DeleteBefore(0, 15)
	s.Restart()
	stopped(10, "deleted", "10 to 14 of partition 0")
	s.await(totals, totalsOf(20))

	// The new topic grows past the old offsets.
	topic.Recreate(2)
	topic.Send(0, clicks(20, 60)...)
	topic.Send(1, clicks(60, 70)...)
	stopped(20, "was recreated", "25 of partition 0")
	s.await(totals, totalsOf(70))
	s.expect("SELECT state, error FROM cubist.streams", "running|NULL")
}

func TestOffsetsThatAreRewrittenWhileCubistIsDown(t *testing.T) {
	harness.Binary(t)
	t.Parallel()
	run := func(name string, options []kfake.Opt, rewrite func(*kafkatest.Topic), cause, want string) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			topic := kafkatest.NewFake(t, 1, options)
			topic.Send(0, clicks(0, 10)...)
			s := serve(t, topic, "", harness.Config{})
			s.await("SELECT count(*) FROM clicks", "10")
			s.Stop()
			rewrite(topic)
			s.Restart()
			s.await("SELECT state, events FROM cubist.streams", "stopped|10")
			s.contains(s.Query("SELECT error FROM cubist.streams")[0][0], cause)
			s.Query("CALL cubist.resume_stream('clicks')")
			s.await("SELECT count(*), count(DISTINCT ms) FROM clicks", want)
		})
	}
	run("a topic without an ID", []kfake.Opt{kfake.MaxVersions(kversion.V2_7_0())}, func(topic *kafkatest.Topic) {
		topic.Recreate(1)
		topic.Send(0, clicks(10, 30)...)
	}, "recreated or cut short", "30|30")

	// kfake never loses a record, so it is only made to say that it has, and gives the same ones again.
	run("a new leader", nil, func(topic *kafkatest.Topic) {
		topic.Send(0, clicks(10, 20)...)
		topic.Fake.ControlKey(kmsg.OffsetForLeaderEpoch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			topic.Fake.KeepControl()
			asked := request.(*kmsg.OffsetForLeaderEpochRequest)
			response := asked.ResponseKind().(*kmsg.OffsetForLeaderEpochResponse)
			response.Topics = []kmsg.OffsetForLeaderEpochResponseTopic{{Topic: topic.Name, Partitions: []kmsg.OffsetForLeaderEpochResponseTopicPartition{{EndOffset: 6}}}}
			return response, nil, true
		})
	}, "6 to 9 of partition 0", "24|20")
}

func TestInitAndServeThroughTLSAndSASL(t *testing.T) {
	binary := harness.Binary(t)
	t.Parallel()
	issuer := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	issuer.Close()
	trusted, ca := x509.NewCertPool(), filepath.Join(t.TempDir(), "ca.pem")
	trusted.AddCert(issuer.Certificate())
	harness.Must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600))
	topic := kafkatest.NewFake(t, 2,
		[]kfake.Opt{kfake.TLS(&tls.Config{Certificates: issuer.TLS.Certificates}), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "ann", "s3cret")},
		kgo.DialTLSConfig(&tls.Config{RootCAs: trusted}), kgo.SASL(scram.Auth{User: "ann", Pass: "s3cret"}.AsSha512Mechanism()))
	topic.Send(1, clicks(0, 300)...)

	file, err := exec.Command(binary, "init", fmt.Sprintf("kafka://ann:s3cret@%s/%s?sasl=scram-sha-512&ca=%s", topic.Broker, topic.Name, ca)).Output()
	harness.Must(t, err)
	table := strings.ReplaceAll(topic.Name, "-", "_")
	s := serve(t, topic, "", harness.Config{Project: string(file), Env: []string{"KAFKA_PASSWORD=s3cret"}})
	s.contains(s.file, "time: at", "at: timestamp with time zone", "user_age: bigint", "password: ${KAFKA_PASSWORD}")
	s.await("SELECT count(*), sum(ms) FROM "+table+" WHERE page = '/p0'", "60|8850", onlyCubes)

	s.must(s.apply("user: ann", "user: bob"))
	s.await("SELECT state, error LIKE '%SASL%' FROM cubist.streams", "retrying|t")
	s.must(s.apply("user: bob", "user: ann"))
	s.await("SELECT state FROM cubist.streams", "running")
	s.must(s.apply("tls:\n      ca: "+ca, "tls: true"))
	s.await("SELECT state, error LIKE '%certificate%' FROM cubist.streams", "retrying|t")
}
