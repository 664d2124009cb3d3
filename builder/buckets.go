package builder

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// buckets lets one query read several ranges, and tell which of them each row is in.
type buckets struct {
	ranges []catalog.Range // ascending and disjoint
	filter *tree.Expr      // true for the rows in any of them; nil for all
	expr   *tree.Expr      // such a row's index into ranges
}

func newBuckets(partition *catalog.Partition, ranges []catalog.Range) buckets {
	var starts []int64
	runs := slices.Clone(ranges[:1])
	for _, r := range ranges[1:] {
		starts = append(starts, r.From)
		if last := &runs[len(runs)-1]; last.To == r.From {
			last.To = r.To
		} else {
			runs = append(runs, r)
		}
	}
	var terms []*tree.Expr
	for _, run := range runs {
		terms = append(terms, partition.Predicate(run))
	}
	return buckets{ranges: ranges, filter: tree.NewOr(terms...), expr: partition.Locate(starts)}
}

func rangesOf(segments []*catalog.Segment) (ranges []catalog.Range) {
	for _, segment := range segments {
		ranges = append(ranges, segment.Range)
	}
	return ranges
}

func isStale(segment *catalog.Segment) bool { return segment.Stale }

// inUse lists the segments that are not stale.
func inUse(cube *catalog.Cube) []*catalog.Segment {
	return slices.DeleteFunc(slices.Clone(cube.Segments), isStale)
}

func overlapping(segments []*catalog.Segment, r catalog.Range) []*catalog.Segment {
	return filter(segments, func(s *catalog.Segment) bool { return s.Range.Overlaps(r) })
}

func idsOf(segments []*catalog.Segment) (ids []string) {
	for _, segment := range segments {
		ids = append(ids, segment.ID)
	}
	return ids
}

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
