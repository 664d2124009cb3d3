package builder

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
)

func orderKey(attributes []int) string { return fmt.Sprint(attributes) }

func holds(all, some []int) bool {
	return !slices.ContainsFunc(some, func(attribute int) bool { return !slices.Contains(all, attribute) })
}

func digest(parts ...any) string {
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%#v", parts)))
}

// layoutOf gives the Segment.Layout of the cube's present definition.
func layoutOf(cube *catalog.Cube) string {
	if len(cube.Demand) == 0 {
		return declaredLayout(cube)
	}
	return declaredLayout(cube) + "/" + digest(cube.Demand)
}

func declaredLayout(cube *catalog.Cube) string {
	return digest(fmt.Sprint(cube.Groups, cube.Cuboids, cube.Budget))
}

// withDerived adds to some dimensions the stored derived columns that they host.
func withDerived(cube *catalog.Cube, dimensions []int) []int {
	attributes := append([]int{}, dimensions...)
	for i, attribute := range cube.Attributes {
		if len(attribute.Hosts) > 0 && !attribute.Snapshot && holds(dimensions, attribute.Hosts) && !slices.Contains(dimensions, i) {
			attributes = append(attributes, i)
		}
	}
	return attributes
}

func dimensionsOf(cube *catalog.Cube) (dimensions []int) {
	for i, attribute := range cube.Attributes {
		if len(attribute.Hosts) == 0 {
			dimensions = append(dimensions, i)
		}
	}
	return dimensions
}

// RequiredCuboids are built whatever the budget: the listed ones, and the base unless the cube has only those.
func RequiredCuboids(cube *catalog.Cube) (cuboids [][]int) {
	for _, dimensions := range cube.Cuboids {
		if cuboid := withDerived(cube, dimensions); !listed(cuboids, cuboid) {
			cuboids = append(cuboids, cuboid)
		}
	}
	base := withDerived(cube, dimensionsOf(cube))
	if (len(cube.Groups) > 0 || len(cuboids) == 0) && !derivable(cuboids, base) {
		cuboids = append(cuboids, base)
	}
	return cuboids
}

// rootCuboids are the required cuboids that no other one contains, and so must be built from the source's rows.
func rootCuboids(cube *catalog.Cube) (roots [][]int) {
	required := RequiredCuboids(cube)
	slices.SortStableFunc(required, func(a, b []int) int { return len(b) - len(a) })
	for _, cuboid := range required {
		if !derivable(roots, cuboid) {
			roots = append(roots, cuboid)
		}
	}
	return roots
}

func listed(cuboids [][]int, cuboid []int) bool {
	return slices.ContainsFunc(cuboids, func(other []int) bool { return slices.Equal(other, cuboid) })
}

func derivable(parents [][]int, cuboid []int) bool {
	return slices.ContainsFunc(parents, func(parent []int) bool { return holds(parent, cuboid) })
}

func attributesOf(cuboids []catalog.Cuboid) (lists [][]int) {
	for _, cuboid := range cuboids {
		lists = append(lists, cuboid.Attributes)
	}
	return lists
}

// outgrown is how many times more rows a segment must have than any before it, for its cuboids to be chosen anew. Each
// tier of merging exceeds it: what suits one day, in which the day is no dimension to speak of, does not suit a year.
const outgrown = 2

// cuboidsFor gives the cuboids for a draft of so many rows: those of the cube's largest segment, or else a new choice.
func cuboidsFor(cube *catalog.Cube, draft storage.Draft, rows int64) ([][]int, error) {
	template, layout := &catalog.Segment{}, layoutOf(cube)
	for _, segment := range cube.Segments {
		if segment.Layout == layout && segment.SourceRows > template.SourceRows {
			template = segment
		}
	}
	if template.SourceRows > 0 && rows <= outgrown*max(template.SourceRows, template.Provenance.Fingerprint.Rows) {
		return attributesOf(template.Cuboids), nil
	}
	return chooseCuboids(cube, draft.Estimate)
}

// complete gives a draft the cuboids that it lacks, and seals it. It reports its progress, from 0 to 1.
func complete(ctx context.Context, draft storage.Draft, cuboids [][]int, progress func(float64)) (*catalog.Segment, error) {
	built := map[string]bool{}
	for _, cuboid := range draft.Cuboids() {
		built[orderKey(cuboid.Attributes)] = true
	}
	missing := slices.DeleteFunc(slices.Clone(cuboids), func(cuboid []int) bool { return built[orderKey(cuboid)] })
	if len(missing) > 0 && !isEmpty(draft) {
		var done atomic.Int64
		if err := draft.Build(ctx, missing, func() { progress(float64(done.Add(1)) / float64(len(missing))) }); err != nil {
			return nil, err
		}
	}
	return draft.Seal(ctx)
}

func isEmpty(draft storage.Draft) bool {
	return !slices.ContainsFunc(draft.Cuboids(), func(cuboid catalog.Cuboid) bool { return cuboid.Rows > 0 })
}
