package stream

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
)

func TestRewrittenOffsetsStopTheStream(t *testing.T) {
	stream := &catalog.Stream{Name: "clicks"}
	log := &catalog.Log{Topic: "t", TopicID: "id", Partitions: map[int32]catalog.Position{0: {Next: 100, End: 100}}}
	// A new leader has other events from offset 90 on, and has already grown past what was read.
	regrown := topic{name: "t", id: "id", partitions: map[int32]catalog.Range{0: {To: 120}}, committed: map[int32]int64{0: 120}}
	if diverge(log, stream, 0, 100); log.Stopped != "" {
		t.Fatalf("nothing that had landed was lost, but %s", log.Stopped)
	}
	diverge(log, stream, 0, 90)
	if align(log, stream, regrown); !strings.Contains(log.Stopped, "90 to 99 of partition 0") {
		t.Fatalf("the stream is stopped for %q", log.Stopped)
	}
	log.Resumed = true
	if align(log, stream, regrown); log.Stopped != "" || log.Partitions[0] != (catalog.Position{Next: 90, End: 120}) {
		t.Errorf("once resumed, it is at %v and stopped for %q", log.Partitions, log.Stopped)
	}
}
