package stream

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// align brings a log's positions in line with its topic. Where events are missing it stops the log instead, unless a user
// has accepted that.
func align(log *catalog.Log, stream *catalog.Stream, t topic) {
	resume := resumeCall(stream)
	replaced := replacement(log, t)
	missing, truncated := losses(log, t)
	log.Shrank = log.Shrank || log.Topic == t.name && (replaced != "" && (t.id == "" || log.TopicID == "") || replaced == "" && truncated != "")
	switch {
	case log.Resumed:
	case replaced != "":
		log.Stopped = fmt.Sprintf("%s. Whatever it had after the offsets %s is missing. To keep the landed events and add the "+
			"topic's present ones from their start, %s", replaced, nextOffsets(log), resume)
		return
	case missing != "":
		log.Stopped = fmt.Sprintf("the broker has deleted offsets of topic %s before they were read: %s. To go on without them, %s", t.name, missing, resume)
		return
	case truncated != "":
		log.Stopped = fmt.Sprintf("the broker has lost offsets of topic %s that were read, and will give them to other events: %s. "+
			"To keep the landed events and go on from its present end, %s", t.name, truncated, resume)
		return
	case log.Stopped != "" && log.Shrank:
		return // the topic may just have grown past the old offsets again
	}
	if replaced != "" || log.Partitions == nil || log.Shrank && !sameID(log, t) {
		log.Partitions = map[int32]catalog.Position{}
	}
	log.Topic, log.TopicID, log.Stopped, log.Resumed, log.Shrank = t.name, t.id, "", false, false
	for partition, offsets := range t.partitions {
		position := log.Partitions[partition]
		if next := min(max(position.Next, offsets.From), offsets.To); next != position.Next {
			position = catalog.Position{Next: next}
		}
		position.End = max(position.Next, t.committed[partition])
		log.Partitions[partition] = position
	}
}

func identify(record *kgo.Record) catalog.LastRecord {
	return catalog.LastRecord{Epoch: record.LeaderEpoch, Checksum: xxh3.HashSeed(record.Value, xxh3.HashSeed(record.Key, uint64(record.Timestamp.UnixMilli())))}
}

// startAt gives where a reader takes up a partition: at the last record that was read, to see that it is still the same. By
// its epoch, the broker also tells from where on a later leader has other records.
func startAt(position catalog.Position, offsets catalog.Range) kgo.Offset {
	start := kgo.NoResetOffset().At(position.Next)
	if position.Last == (catalog.LastRecord{}) || offsets.From == position.Next {
		return start
	}
	return start.At(position.Next - 1).WithEpoch(position.Last.Epoch)
}

func resumeCall(stream *catalog.Stream) string {
	return fmt.Sprintf("CALL cubist.resume_stream(%s)", sqlprint.Literal(stream.Name))
}

// diverge stops a log that has read past the offset from which a partition has other events.
func diverge(log *catalog.Log, stream *catalog.Stream, partition int32, from int64) {
	switch next := log.Partitions[partition].Next; {
	case from >= next:
	case log.TopicID == "":
		log.Shrank = true
		log.Stopped = fmt.Sprintf("the topic %s was recreated or cut short, and offset %d of its partition %d is now another event's. To keep the "+
			"landed events and add the topic's present ones from their start, %s", log.Topic, from, partition, resumeCall(stream))
	default:
		log.Partitions[partition], log.Shrank = catalog.Position{Next: from, End: from}, true
		log.Stopped = fmt.Sprintf("the broker has lost offsets of topic %s that were read, and gives them to other events: %d to %d of partition %d. "+
			"To keep the landed events and add the others, %s", log.Topic, from, next-1, partition, resumeCall(stream))
	}
}

func sameID(log *catalog.Log, t topic) bool { return t.id != "" && t.id == log.TopicID }

// replacement says why t is not the topic that has been read, or nothing if it is.
func replacement(log *catalog.Log, t topic) string {
	switch {
	case log.Topic == "":
		return ""
	case log.Topic != t.name:
		return fmt.Sprintf("the stream now names the topic %s, and has been reading %s", t.name, log.Topic)
	case log.TopicID != t.id && log.TopicID != "" && t.id != "":
		return fmt.Sprintf("the topic %s was recreated", t.name)
	}
	for _, partition := range slices.Sorted(maps.Keys(log.Partitions)) {
		if offsets, exists := t.partitions[partition]; !exists {
			return fmt.Sprintf("the topic %s was recreated, and has no partition %d", t.name, partition)
		} else if offsets.To < log.Partitions[partition].Next && !sameID(log, t) {
			return fmt.Sprintf("the topic %s was recreated, and its partition %d now ends at offset %d", t.name, partition, offsets.To)
		}
	}
	return ""
}

// losses lists the offsets that went before they were read, and those that went from the end after it. A first reading
// takes the topic as it finds it.
func losses(log *catalog.Log, t topic) (deleted, truncated string) {
	var before, after []string
	for _, partition := range slices.Sorted(maps.Keys(t.partitions)) {
		if next, offsets := log.Partitions[partition].Next, t.partitions[partition]; log.Topic != "" && next < offsets.From {
			before = append(before, fmt.Sprintf("%d to %d of partition %d", next, offsets.From-1, partition))
		} else if next > offsets.To {
			after = append(after, fmt.Sprintf("%d to %d of partition %d", offsets.To, next-1, partition))
		}
	}
	return strings.Join(before, ", "), strings.Join(after, ", ")
}

func nextOffsets(log *catalog.Log) string {
	var parts []string
	for _, partition := range slices.Sorted(maps.Keys(log.Partitions)) {
		parts = append(parts, fmt.Sprintf("%d of partition %d", log.Partitions[partition].Next, partition))
	}
	return strings.Join(parts, ", ")
}
