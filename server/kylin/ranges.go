package kylin

import (
	"math"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

// Kylin writes a point of a partition as the milliseconds of its wall-clock time read as UTC. 0 and the greatest number are
// the open ends.

// lastMillis is the end of the year 9999. Scripts write "for ever" as any time past it.
const lastMillis = 253_402_300_799_999

func toMillis(partition *catalog.Partition, at int64) int64 {
	switch at {
	case catalog.NoStart:
		return 0
	case catalog.NoEnd:
		return math.MaxInt64
	}
	clock := partition.WallClock(at)
	_, offset := clock.Zone()
	return clock.UnixMilli() + int64(offset)*1000
}

// toPoint gives a point as a request for a job takes it: empty for an open end.
func toPoint(millis int64) string {
	if millis == 0 || millis > lastMillis {
		return ""
	}
	clock := time.UnixMilli(millis).UTC()
	if clock.Truncate(24 * time.Hour).Equal(clock) {
		return clock.Format(time.DateOnly) // which also stands for a midnight that the clocks skip
	}
	return clock.Format("2006-01-02 15:04:05.999")
}

func segmentName(partition *catalog.Partition, r catalog.Range) string {
	if partition == nil {
		return "FULL_BUILD"
	}
	const layout = "20060102150405"
	return time.UnixMilli(toMillis(partition, r.From)).UTC().Format(layout) + "_" + time.UnixMilli(toMillis(partition, r.To)).UTC().Format(layout)
}

// holesOf lists the gaps between a cube's segments.
func holesOf(cube *catalog.Cube) []catalog.Range {
	if len(cube.Segments) == 0 {
		return nil
	}
	return catalog.Range{From: cube.Segments[0].Range.From, To: cube.Segments[len(cube.Segments)-1].Range.To}.Gaps(cube.Segments)
}
