package builder

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
)

// lattice is the cuboids that an aggregation group allows. Each is reached from the mandatory dimensions by steps: a step
// adds a plain dimension, a whole joint, or the next level of a hierarchy.
type lattice struct {
	mandatory []int
	ladders   [][][]int // each is the steps that can be taken only in order
	most      int       // dimensions in a cuboid; 0 for no cap
}

func newLattice(group catalog.Group) lattice {
	l := lattice{mandatory: slices.Compact(slices.Sorted(slices.Values(group.Mandatory))), most: group.MaxDimensions}
	for _, hierarchy := range group.Hierarchies {
		l.ladders = append(l.ladders, slices.Collect(slices.Chunk(hierarchy, 1)))
	}
	for _, joint := range group.Joints {
		l.ladders = append(l.ladders, [][]int{joint})
	}
	ruled := slices.Concat(slices.Concat(group.Hierarchies...), slices.Concat(group.Joints...))
	for _, dimension := range group.Includes {
		if !slices.Contains(ruled, dimension) {
			l.ladders = append(l.ladders, [][]int{{dimension}})
		}
	}
	return l
}

// above lists the cuboids that are one step larger than the given one. The cap spares those of a single step.
func (l lattice) above(dimensions []int) (larger [][]int) {
	for _, ladder := range l.ladders {
		next := slices.IndexFunc(ladder, func(step []int) bool { return !holds(dimensions, step) })
		if next < 0 {
			continue
		}
		cuboid := slices.Compact(slices.Sorted(slices.Values(slices.Concat(dimensions, ladder[next]))))
		if l.most == 0 || len(cuboid) <= l.most || len(dimensions) == len(l.mandatory) {
			larger = append(larger, cuboid)
		}
	}
	return larger
}

// candidate is a cuboid that a group allows.
type candidate struct {
	dimensions []int // ascending
	steps      int
	lattice    *lattice
}

// candidates gathers the cuboids of some groups, each once.
type candidates struct {
	list []candidate
	seen map[string]bool
}

func (c *candidates) add(next candidate) {
	if key := orderKey(next.dimensions); !c.seen[key] && len(next.dimensions) > 0 {
		c.seen[key] = true
		c.list = append(c.list, next)
	}
}

// dropLargest leaves out the candidates of most steps, of which an unfinished listing has only a skewed part.
func (c *candidates) dropLargest() {
	list, most := c.list, c.list[len(c.list)-1].steps
	c.list, c.seen = nil, map[string]bool{}
	for _, candidate := range list {
		if candidate.steps < max(2, most) {
			c.add(candidate)
		}
	}
}

// listCandidates lists the groups' cuboids, those of the fewest steps first, and stops at about limit of them.
func listCandidates(groups []catalog.Group, limit int) (all *candidates, whole bool) {
	type visit struct {
		lattice *lattice
		key     string
	}
	all = &candidates{seen: map[string]bool{}}
	visited := map[visit]bool{}
	var queue []candidate
	for _, group := range groups {
		l := newLattice(group)
		queue = append(queue, candidate{dimensions: l.mandatory, lattice: &l})
	}
	for ; len(queue) > 0 && len(all.list) < limit; queue = queue[1:] {
		from := queue[0]
		all.add(from)
		if len(queue) > limit*len(groups) {
			continue
		}
		for _, larger := range from.above() {
			if at := (visit{from.lattice, orderKey(larger.dimensions)}); !visited[at] {
				visited[at] = true
				queue = append(queue, larger)
			}
		}
	}
	return all, len(queue) == 0
}

func (c candidate) above() (larger []candidate) {
	for _, dimensions := range c.lattice.above(c.dimensions) {
		larger = append(larger, candidate{dimensions: dimensions, steps: c.steps + 1, lattice: c.lattice})
	}
	return larger
}
