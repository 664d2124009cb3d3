package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// Attributes are rivals if they hold one time at different grains. Each expression takes the coarsest that serves it, but
// there may be no cuboid with that one, or only a large one with the mix that a block's expressions took.

// otherGrains lists sets of attributes to match without, each of which leaves one of some rivals.
func (m *matcher) otherGrains() (hidden [][]int) {
	for _, used := range m.needed {
		rivals := rivalsOf(m.cube, used)
		taken := slices.DeleteFunc(slices.Clone(rivals), func(a int) bool { return !slices.Contains(m.needed, a) })
		if len(rivals) < 2 || taken[0] != used || len(taken) == 1 && !m.lackedCuboid {
			continue
		}
		for i := range rivals {
			hidden = append(hidden, slices.Concat(rivals[:i], rivals[i+1:]))
		}
	}
	return hidden
}

// rivalsOf includes the attribute itself, if that holds a time.
func rivalsOf(cube *catalog.Cube, attribute int) (rivals []int) {
	time := timeOf(cube.Attributes[attribute].Expr)
	if !time.Type.IsInstant() {
		return nil
	}
	for i, other := range cube.Attributes {
		if tree.Equal(timeOf(other.Expr), time) {
			rivals = append(rivals, i)
		}
	}
	return rivals
}

func timeOf(e *tree.Expr) *tree.Expr {
	if g, ok := grainOf(e); ok {
		return g.time
	}
	return e
}
