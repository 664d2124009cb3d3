package stream

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/cubist-db/cubist/catalog"
)

const (
	// These bound what the client holds ahead of the decoder, however long the backlog is. A fetch is measured compressed,
	// and takes some ten times as much as records. A broker sends a larger batch of records all the same.
	fetchBytes = 1 << 20
	maxFetches = 2

	requestTimeout = 10 * time.Second
)

// Connect makes a client that reads only committed transactions, and never moves an offset by itself.
func Connect(kafka catalog.Kafka) (*kgo.Client, error) {
	options := []kgo.Opt{
		kgo.SeedBrokers(kafka.Brokers...), kgo.ClientID("cubist"), kgo.DisableClientMetrics(),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.ConsumeResetOffset(kgo.NoResetOffset()),
		kgo.KeepControlRecords(), // their offsets must be passed too
		kgo.FetchMaxBytes(fetchBytes), kgo.MaxConcurrentFetches(maxFetches), kgo.FetchMaxWait(250 * time.Millisecond),
		kgo.MetadataMinAge(250 * time.Millisecond), kgo.RetryTimeout(requestTimeout / 5),
	}
	if kafka.TLS != nil {
		config, err := tlsConfig(kafka.TLS)
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if login := kafka.SASL; login != nil {
		mechanism := plain.Auth{User: login.User, Pass: login.Password}.AsMechanism()
		switch auth := (scram.Auth{User: login.User, Pass: login.Password}); login.Mechanism {
		case "scram-sha-256":
			mechanism = auth.AsSha256Mechanism()
		case "scram-sha-512":
			mechanism = auth.AsSha512Mechanism()
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return kgo.NewClient(options...)
}

func tlsConfig(files *catalog.KafkaTLS) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if files.CA != "" {
		authorities, err := os.ReadFile(files.CA)
		if err != nil {
			return nil, err
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no PEM certificate", files.CA)
		}
	}
	if files.Certificate != "" {
		own, err := tls.LoadX509KeyPair(files.Certificate, files.Key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

// topic is what the brokers have of a topic.
type topic struct {
	name, id string
	// partitions span the offsets that are there, committed those that can be read so far.
	partitions map[int32]catalog.Range
	committed  map[int32]int64
}

// topicID is empty where a broker is too old to tell one.
func topicID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return hex.EncodeToString(id[:])
}

func describe(ctx context.Context, client *kgo.Client, kafka catalog.Kafka) (t topic, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	defer func() {
		if errors.Is(err, io.EOF) {
			err = fmt.Errorf("the broker closed the connection, as it does when TLS or the SASL login is not what it expects: %w", err)
		}
		if err != nil {
			err = fmt.Errorf("cannot read the topic %s at %s: %w", kafka.Topic, strings.Join(kafka.Brokers, ", "), err)
		}
	}()
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &kafka.Topic}}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return t, err
	} else if len(response.Topics) != 1 {
		return t, kerr.UnknownTopicOrPartition
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return t, err
	}
	const earliest, latest, uncommitted, committed = -2, -1, 0, 1
	starts, startErr := listOffsets(ctx, client, found, earliest, uncommitted)
	stable, stableErr := listOffsets(ctx, client, found, latest, committed)
	ends, endErr := listOffsets(ctx, client, found, latest, uncommitted)
	t = topic{name: kafka.Topic, id: topicID(found.TopicID), partitions: map[int32]catalog.Range{}, committed: stable}
	for partition, start := range starts {
		t.partitions[partition] = catalog.Range{From: start, To: ends[partition]}
	}
	return t, cmp.Or(startErr, stableErr, endErr)
}

func listOffsets(ctx context.Context, client *kgo.Client, of kmsg.MetadataResponseTopic, which int64, isolation int8) (map[int32]int64, error) {
	asked := kmsg.ListOffsetsRequestTopic{Topic: *of.Topic}
	for _, partition := range of.Partitions {
		one := kmsg.NewListOffsetsRequestTopicPartition()
		one.Partition, one.Timestamp = partition.Partition, which
		asked.Partitions = append(asked.Partitions, one)
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel, request.Topics = isolation, []kmsg.ListOffsetsRequestTopic{asked}
	response, err := request.RequestWith(ctx, client)
	if err != nil {
		return nil, err
	}
	offsets := map[int32]int64{}
	for _, answer := range response.Topics {
		for _, partition := range answer.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				return nil, fmt.Errorf("partition %d: %w", partition.Partition, err)
			}
			offsets[partition.Partition] = partition.Offset
		}
	}
	if len(offsets) < len(of.Partitions) {
		return nil, errors.New("some partitions did not answer")
	}
	return offsets, nil
}
