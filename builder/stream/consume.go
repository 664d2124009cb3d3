package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	// landEvery is the least time between two batches that are not full.
	landEvery = 250 * time.Millisecond
	// surveyEvery is the time between looks at a topic's partitions and offsets.
	surveyEvery = time.Second
	// pollRecords bounds by how much a batch can pass its limits.
	pollRecords = 2048
)

// errMoved means that a log is not where its reader left it, so what was read since must be read again.
var errMoved = errors.New("the stream's position was moved")

// reader reads a topic from a log's positions until anything goes wrong. It keeps nothing that the log does not have, so
// the way to recover is always a new reader.
type reader struct {
	*consumer
	client *kgo.Client
	// log is the state that this reader last found or left.
	log      *catalog.Log
	batch    batch
	assigned map[int32]bool
}

func (c *consumer) read(ctx context.Context, log *catalog.Log) error {
	decoder, err := NewDecoder(&c.stream, log.Columns, c.settings)
	if err != nil {
		return err
	}
	client, err := Connect(c.stream.Kafka)
	if err != nil {
		return err
	}
	defer client.Close()
	r := &reader{consumer: c, client: client, log: log, assigned: map[int32]bool{}, batch: batch{decoder: decoder, columns: len(log.Columns)}}
	var surveyed, landed time.Time
	for ctx.Err() == nil && err == nil {
		due := surveyed.Add(surveyEvery)
		if r.batch.positions != nil {
			due = landed.Add(landEvery)
		}
		switch now := time.Now(); {
		case now.Before(due) && r.batch.room() > 0:
			err = r.poll(ctx, due)
		case r.batch.positions != nil:
			landed, err = now, r.land(ctx)
		default:
			surveyed, err = now, r.survey(ctx)
		}
	}
	return err
}

// edit changes the log, provided that nobody else has moved it: of two readers, only one lands any offset.
func (r *reader) edit(change func(*catalog.Log)) error {
	var edited *catalog.Log
	err := r.catalog.Update(func(e *catalog.Edit) error {
		return e.EditLog(r.key, r.log, func(latest *catalog.Log) error {
			sameOffset := func(a, b catalog.Position) bool { return a.Next == b.Next }
			if latest.Head != r.log.Head || latest.TopicID != r.log.TopicID || !maps.EqualFunc(latest.Partitions, r.log.Partitions, sameOffset) ||
				!slices.Equal(latest.Columns, r.log.Columns) {
				return errMoved
			}
			change(latest)
			edited = latest
			return nil
		})
	})
	if err == nil {
		r.log = edited
	}
	return err
}

// survey checks the log against the topic, and takes up new partitions.
func (r *reader) survey(ctx context.Context) error {
	t, err := describe(ctx, r.client, r.stream.Kafka)
	if err != nil {
		return err
	}
	before := r.log
	if err := r.edit(func(log *catalog.Log) { align(log, &r.stream, t) }); err != nil {
		return err
	} else if r.log.Stopped != "" {
		return errors.New(r.log.Stopped)
	}
	added := map[int32]kgo.Offset{}
	for partition, position := range r.log.Partitions {
		if !r.assigned[partition] {
			added[partition], r.assigned[partition] = startAt(position, t.partitions[partition]), true
		} else if position.Next != before.Partitions[partition].Next {
			return errMoved
		}
	}
	if len(added) > 0 {
		r.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{r.stream.Topic: added})
	}
	// With a lag, only a batch that lands shows that an earlier failure is over.
	if r.log.Error != "" && r.log.Lag() == 0 {
		return r.edit(func(log *catalog.Log) { log.Error = "" })
	}
	return nil
}

func (r *reader) poll(ctx context.Context, until time.Time) error {
	waiting, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	for _, fetch := range r.client.PollRecords(waiting, min(pollRecords, r.batch.room())) {
		for _, t := range fetch.Topics {
			if id := topicID(t.TopicID); id != "" && r.log.TopicID != "" && id != r.log.TopicID {
				return errMoved
			}
			for _, p := range t.Partitions {
				if loss, lost := errors.AsType[*kgo.ErrDataLoss](p.Err); lost {
					return r.diverge(p.Partition, loss.ResetTo)
				} else if p.Err != nil && !errors.Is(p.Err, waiting.Err()) {
					return r.unreadable(p)
				}
				if known := r.log.Partitions[p.Partition]; len(p.Records) > 0 && p.Records[0].Offset < known.Next {
					if identify(p.Records[0]).Checksum != known.Last.Checksum {
						return r.diverge(p.Partition, p.Records[0].Offset)
					}
					p.Records = p.Records[1:]
				}
				r.batch.add(p)
			}
		}
	}
	return nil
}

func (r *reader) unreadable(p kgo.FetchPartition) error {
	if p.Partition < 0 { // the whole fetch has failed
		return fmt.Errorf("cannot read the topic %s: %w", r.stream.Topic, p.Err)
	}
	return fmt.Errorf("cannot read partition %d of topic %s: %w", p.Partition, r.stream.Topic, p.Err)
}

func (r *reader) diverge(partition int32, from int64) error {
	return cmp.Or(r.edit(func(log *catalog.Log) { diverge(log, &r.stream, partition, from) }), errMoved)
}

// land makes the batch's events visible, in the same commit that moves their offsets.
func (r *reader) land(ctx context.Context) error {
	b := &r.batch
	defer b.reset()
	// Head lies past the file, so that a cube has a range to start with even once that is dropped.
	publish := func(file *catalog.LandedFile) error {
		return r.edit(func(log *catalog.Log) {
			maps.Copy(log.Partitions, b.positions)
			if log.Error = ""; file != nil {
				log.Files, log.Head = append(slices.Clip(log.Files), file), file.Landed.To+1
			}
		})
	}
	if len(b.rows) == 0 {
		return publish(nil)
	}
	at := max(r.log.Head, value.FromTime(time.Now()))
	b.extent.Landed = catalog.Range{From: at, To: at + 1}
	return r.store.Land(ctx, r.log, b.rows, b.extent, publish)
}
