package builder

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
)

// demandWeight is how much more the observed queries count, together, than all that are only thought possible.
const demandWeight = 9

// demanded makes a query of the least candidate that serves each observed demand, and gives their shares by key.
func (c *choice) demanded() map[string]float64 {
	shares := map[string]float64{}
	for _, demand := range c.cube.Demand {
		var dimensions []int
		for _, name := range demand.Dimensions {
			dimensions = append(dimensions, slices.IndexFunc(c.cube.Attributes, func(a catalog.Attribute) bool { return a.Name == name }))
		}
		var best *candidate
		for _, group := range c.cube.Groups {
			if found := new(newLattice(group)).least(dimensions); found != nil && (best == nil || len(found.dimensions) < len(best.dimensions)) {
				best = found
			}
		}
		if best != nil {
			c.all.add(*best)
			shares[orderKey(best.dimensions)] += demand.Share
		}
	}
	return shares
}

// least gives the smallest cuboid of the lattice that has some dimensions, or nil.
func (l *lattice) least(dimensions []int) *candidate {
	found := &candidate{dimensions: slices.Clone(l.mandatory), lattice: l}
	for _, ladder := range l.ladders {
		for i := len(ladder) - 1; i >= 0; i-- {
			if slices.ContainsFunc(ladder[i], func(d int) bool { return slices.Contains(dimensions, d) && !slices.Contains(l.mandatory, d) }) {
				found.dimensions, found.steps = append(found.dimensions, slices.Concat(ladder[:i+1]...)...), found.steps+i+1
				break
			}
		}
	}
	found.dimensions = slices.Compact(slices.Sorted(slices.Values(found.dimensions)))
	if !holds(found.dimensions, dimensions) || l.most > 0 && len(found.dimensions) > l.most && found.steps > 1 {
		return nil
	}
	return found
}
