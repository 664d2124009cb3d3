// Package kafkatest gives tests a Kafka topic: at the broker that CUBIST_TEST_KAFKA names, or else at franz-go's kfake.
package kafkatest

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic is a topic of one test.
type Topic struct {
	Broker, Name string
	// Fake is nil with a real broker.
	Fake *kfake.Cluster

	t       testing.TB
	options []kgo.Opt
	client  *kgo.Client
}

// New makes an empty topic.
func New(t testing.TB, partitions int32) *Topic {
	if broker := os.Getenv("CUBIST_TEST_KAFKA"); broker != "" {
		topic := open(t, broker, partitions)
		t.Cleanup(topic.delete)
		return topic
	}
	return NewFake(t, partitions, nil)
}

// NewFake is New at a kfake with the given options, which its clients meet with theirs.
func NewFake(t testing.TB, partitions int32, broker []kfake.Opt, client ...kgo.Opt) *Topic {
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(2)}, broker...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	topic := open(t, fake.ListenAddrs()[0], partitions, client...)
	topic.Fake = fake
	return topic
}

func open(t testing.TB, broker string, partitions int32, options ...kgo.Opt) *Topic {
	topic := &Topic{Broker: broker, Name: "clicks-" + strings.ToLower(rand.Text()[:8]), t: t, options: options}
	topic.client = topic.Client()
	topic.create(partitions)
	return topic
}

// Client makes a producer for the topic, whose records name their partitions.
func (t *Topic) Client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(append([]kgo.Opt{
		kgo.SeedBrokers(t.Broker), kgo.DefaultProduceTopic(t.Name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(50 * time.Millisecond), kgo.UnknownTopicRetries(100),
	}, t.options...), options...)...)
	t.must(err)
	t.t.Cleanup(client.Close)
	return client
}

func (t *Topic) must(err error) {
	t.t.Helper()
	if err != nil {
		t.t.Fatal(err)
	}
}

// Send returns once the broker has some events.
func (t *Topic) Send(partition int32, events ...string) { t.SendWith(t.client, partition, events...) }

// SendWith is Send through a given client.
func (t *Topic) SendWith(client *kgo.Client, partition int32, events ...string) {
	t.t.Helper()
	records := make([]*kgo.Record, len(events))
	for i, event := range events {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(event)}
	}
	t.must(client.ProduceSync(t.t.Context(), records...).FirstErr())
}

// ask sends a request, and checks the error code that code finds in its response.
func ask[R kmsg.Response](t *Topic, request kmsg.Request, code func(R) int16) {
	t.t.Helper()
	response, err := t.client.Request(context.Background(), request)
	t.must(err)
	t.must(kerr.ErrorForCode(code(response.(R))))
}

const timeoutMillis = 30_000

func (t *Topic) create(partitions int32) {
	ask(t, &kmsg.CreateTopicsRequest{TimeoutMillis: timeoutMillis, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: t.Name, NumPartitions: partitions, ReplicationFactor: 1}}},
		func(r *kmsg.CreateTopicsResponse) int16 { return r.Topics[0].ErrorCode })
}

func (t *Topic) delete() {
	ask(t, &kmsg.DeleteTopicsRequest{TimeoutMillis: timeoutMillis, TopicNames: []string{t.Name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &t.Name}}},
		func(r *kmsg.DeleteTopicsResponse) int16 { return r.Topics[0].ErrorCode })
}

// Recreate replaces the topic by an empty one of the same name.
func (t *Topic) Recreate(partitions int32) {
	t.delete()
	t.create(partitions)
	t.client = t.Client()
}

// Grow adds partitions, up to the given number.
func (t *Topic) Grow(partitions int32) {
	ask(t, &kmsg.CreatePartitionsRequest{TimeoutMillis: timeoutMillis, Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: t.Name, Count: partitions}}},
		func(r *kmsg.CreatePartitionsResponse) int16 { return r.Topics[0].ErrorCode })
	t.client = t.Client()
}

// DeleteBefore removes a partition's first records, as the broker's retention does.
func (t *Topic) DeleteBefore(partition int32, offset int64) {
	ask(t, &kmsg.DeleteRecordsRequest{TimeoutMillis: timeoutMillis, Topics: []kmsg.DeleteRecordsRequestTopic{{
		Topic: t.Name, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: offset}},
	}}}, func(r *kmsg.DeleteRecordsResponse) int16 { return r.Topics[0].Partitions[0].ErrorCode })
}
