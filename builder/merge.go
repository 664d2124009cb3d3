package builder

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// defaultAutoMerge keeps a few segments of each length below a year. The years of a first build are left as they are.
var defaultAutoMerge = []time.Duration{7 * day, 28 * day, 91 * day, yearDays * day}

// present is where a cube's data ends. An open segment counts as one day, and no segment counts for the future.
func present(cube *catalog.Cube) (at int64, known bool) {
	if len(cube.Segments) == 0 || cube.Segments[len(cube.Segments)-1].Range == catalog.AllTime {
		return 0, false
	}
	last, partition := cube.Segments[len(cube.Segments)-1].Range, cube.Model.Partition
	if last.To == catalog.NoEnd {
		last.To = partition.Midnight(last.From, 1)
	}
	return min(last.To, partition.Midnight(value.FromTime(time.Now()), 2)), true
}

// earlier goes back from a point, with whole days counted by the calendar.
func earlier(partition *catalog.Partition, at int64, by time.Duration) int64 {
	return partition.Midnight(at, -int(by/day)) + at - partition.Midnight(at, 0) - (by % day).Microseconds()
}

// horizon is the point before which retention keeps nothing, when the data ends at present.
func horizon(cube *catalog.Cube, present int64) int64 {
	if cube.Retention == 0 {
		return catalog.NoStart
	}
	return cube.Model.Partition.Midnight(earlier(cube.Model.Partition, present, cube.Retention), 0)
}

// keptRange is what a complete cube covers. That of a stream is complete as far as it goes.
func keptRange(cube *catalog.Cube) catalog.Range {
	kept := catalog.Range{From: cube.Start, To: catalog.NoEnd}
	if cube.Model.Stream != nil && len(cube.Segments) > 0 {
		kept = spanOf(cube.Segments)
	}
	if at, known := present(cube); known {
		kept.From = max(kept.From, horizon(cube, at))
	}
	return kept
}

func expired(cube *catalog.Cube) []*catalog.Segment {
	kept := keptRange(cube)
	return filter(cube.Segments, func(segment *catalog.Segment) bool { return !kept.Overlaps(segment.Range) })
}

// autoMerge finds segments that are due to become one. Lengths are tried from the longest, and starts from the oldest.
func autoMerge(cube *catalog.Cube) []*catalog.Segment {
	if segments := microMerge(cube); segments != nil {
		return segments
	}
	at, known := present(cube)
	if !known {
		return nil
	}
	partition, lengths := cube.Model.Partition, cube.AutoMerge
	if lengths == nil {
		lengths = defaultAutoMerge
	}
	settled := filter(inUse(cube), func(s *catalog.Segment) bool {
		return bounded(s.Range) && !lacksRoots(cube, s) && s.Range.To <= earlier(partition, at, cube.Volatile)
	})
	for _, length := range slices.Backward(slices.Sorted(slices.Values(lengths))) {
		days := float64(length) / float64(day)
		for start, first := range settled {
			span := catalog.Range{From: first.Range.From, To: first.Range.From}
			for i, segment := range settled[start:] {
				if segment.Range.From != span.To || partition.Days(segment.Range) >= days {
					break
				}
				if span.To = segment.Range.To; partition.Days(span) >= days {
					return settled[start : start+i+1]
				}
			}
		}
	}
	return nil
}

// mergeable gives the segments that lie within a range, if they can be made one.
func mergeable(cube *catalog.Cube, r catalog.Range) ([]*catalog.Segment, error) {
	segments := filter(cube.Segments, func(s *catalog.Segment) bool { return r.Intersect(s.Range) == s.Range })
	name := cube.Model.Partition.FormatRange
	if len(segments) == 0 {
		return nil, sqlerr.New(pgerrcode.InvalidParameterValue, "no whole segment lies within %s", name(r))
	}
	holes := spanOf(segments).Gaps(inUse(cube))
	if len(holes) > 0 {
		return nil, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "%s is unbuilt or stale", name(holes[0])).WithHint("Build it first.")
	}
	return segments, nil
}

func spanOf(segments []*catalog.Segment) catalog.Range {
	return catalog.Range{From: segments[0].Range.From, To: segments[len(segments)-1].Range.To}
}

// misshapen reports whether a segment's cuboids were chosen for an earlier definition.
func misshapen(cube *catalog.Cube, segment *catalog.Segment) bool {
	if !cube.FollowsDemand {
		return segment.SourceRows > 0 && !strings.HasPrefix(segment.Layout, declaredLayout(cube))
	}
	return segment.SourceRows > 0 && segment.Layout != layoutOf(cube)
}

// lacksRoots reports whether only the source can give a segment the cuboids that it needs.
func lacksRoots(cube *catalog.Cube, segment *catalog.Segment) bool {
	return misshapen(cube, segment) &&
		slices.ContainsFunc(rootCuboids(cube), func(root []int) bool { return !derivable(attributesOf(segment.Cuboids), root) })
}

// merge makes one segment, with the cuboids that the cube now wants, from those of adjoining ones.
func (r *run) merge(ctx context.Context, c *commit, segments []*catalog.Segment) error {
	if i := slices.IndexFunc(segments, func(s *catalog.Segment) bool { return lacksRoots(c.cube, s) }); i >= 0 {
		return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "%s lacks some of the cube's cuboids",
			c.cube.Model.Partition.FormatRange(segments[i].Range)).WithHint("Build it first.")
	}
	whole := *segments[0]
	for _, segment := range segments[1:] {
		whole.Range.To, whole.SourceRows = segment.Range.To, whole.SourceRows+segment.SourceRows
		whole.Proofs = bothProve(whole.Proofs, segment.Proofs)
		whole.Provenance.Fingerprint = whole.Provenance.Fingerprint.Plus(segment.Provenance.Fingerprint)
		whole.Offsets = whole.Offsets.Plus(segment.Offsets)
		whole.Provenance.Bytes += segment.Provenance.Bytes
		if segment.Provenance.Definition != whole.Provenance.Definition {
			whole.Provenance.Definition = ""
		}
		if segment.BuiltAt.Before(whole.BuiltAt) {
			whole.BuiltAt = segment.BuiltAt
		}
	}
	draft, err := c.builder.store.Merge(ctx, c.cube, segments, rootCuboids(c.cube), c.limits)
	if err != nil {
		return err
	}
	c.cleanups = append(c.cleanups, draft.Close)
	var cuboids [][]int
	if !isEmpty(draft) {
		if cuboids, err = cuboidsFor(c.cube, draft, whole.SourceRows); err != nil {
			return err
		}
	}
	share := r.nextShare(ctx, 0.5)
	sealed, err := complete(ctx, draft, cuboids, func(part float64) { share(part, 0) })
	if err != nil {
		return err
	}
	sealed.Range, sealed.Proofs, sealed.Provenance, sealed.BuiltAt = whole.Range, whole.Proofs, whole.Provenance, whole.BuiltAt
	sealed.Layout, sealed.Offsets = layoutOf(c.cube), whole.Offsets
	c.builder.ledger.inherit(sealed, segments)
	c.segments, c.merged = []*catalog.Segment{sealed}, segments
	return nil
}
