package demo

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// StreamProject is the name of the sample stream's project.
const StreamProject = "web"

//go:embed clicks.yaml
var streamFile []byte

var (
	pages     = []string{"/", "/search", "/tents", "/boots", "/jackets", "/basket", "/checkout", "/help"}
	countries = []string{"US", "DE", "GB", "FR", "CA", "JP", "NO", "NZ"}
	devices   = []string{"phone", "desktop", "tablet"}
)

// Broker stands in for Kafka, in this process and on a loopback port.
type Broker struct{ *kfake.Cluster }

// StartBroker starts one that has an empty topic of clicks, and keeps the newest 64 MiB of each partition.
func StartBroker() (Broker, error) {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "clicks"),
		kfake.BrokerConfigs(map[string]string{"log.retention.bytes": fmt.Sprint(64 << 20)}))
	return Broker{cluster}, err
}

// ProjectFile gives the text of a project that reads the broker's clicks.
func (b Broker) ProjectFile() []byte {
	return bytes.Replace(streamFile, []byte("localhost:9092"), []byte(b.ListenAddrs()[0]), 1)
}

// Produce sends so many clicks a second until ctx ends. A few of them are late, and one each minute is faulty.
func (b Broker) Produce(ctx context.Context, rate int) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.ListenAddrs()...), kgo.DefaultProduceTopic("clicks"))
	if err != nil {
		return err
	}
	defer client.Close()
	skewed := func(choices []string) string { return choices[rand.IntN(1+rand.IntN(len(choices)))] }
	began, ticks := time.Now(), time.Tick(50*time.Millisecond)
	for sent := 0; ; {
		var records []*kgo.Record
		now := time.Now()
		for due := min(sent+rate, int(now.Sub(began).Seconds()*float64(rate))); sent < due; sent++ {
			at, ms := now, fmt.Sprint(20+int(80*rand.ExpFloat64()))
			if rand.IntN(100) == 0 {
				at = at.Add(-rand.N(10 * time.Minute))
			}
			if sent%(60*rate) == 0 {
				ms = `"slow"`
			}
			records = append(records, &kgo.Record{Value: fmt.Appendf(nil, `{"at":%d,"page":%q,"user":{"id":%d,"country":%q,"device":%q},"ms":%s}`,
				at.UnixMilli(), skewed(pages), rand.IntN(50_000), skewed(countries), skewed(devices), ms)})
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil && ctx.Err() == nil {
			return err
		}
		b.ApplyRetention()
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
	}
}
