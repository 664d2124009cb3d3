package builder

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/catalog"
)

func isStale(segment *catalog.Segment) bool { return segment.Stale }

func keptRange(cube *catalog.Cube) catalog.Range {
	return catalog.Range{From: cube.Start, To: catalog.NoEnd}
}

func orderKey(attributes []int) string { return fmt.Sprint(attributes) }

func holds(all, some []int) bool {
	return !slices.ContainsFunc(some, func(attribute int) bool { return !slices.Contains(all, attribute) })
}
