package bind

import (
	"errors"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
)

const (
	defaultBudgetFactor = 3
	// maxUnbudgeted bounds the cuboids of a group all of which are built.
	maxUnbudgeted = 32768
)

// bindCuboids binds what decides which cuboids are built: the budget, the groups and the explicit cuboids.
func (c *cube) bindCuboids(declared projectfile.Cube) error {
	c.Budget = catalog.Budget{Factor: defaultBudgetFactor}
	if declared.Budget != nil {
		c.Budget = catalog.Budget{Factor: declared.Budget.Factor, Bytes: declared.Budget.Bytes}
	}
	groups := declared.Groups
	if groups == nil {
		groups = []projectfile.Group{{Place: declared.Place}}
	}
	if len(groups) == 0 && len(declared.Cuboids) == 0 {
		return declared.Fault("cube %s has no groups and no cuboids, so nothing would be built", c.Name).
			Suggest("List some cuboids, or leave out groups.")
	}
	return errors.Join(each(groups, c.addGroup), each(declared.Cuboids, c.addCuboid))
}

func (c *cube) addCuboid(declared []projectfile.Text) error {
	cuboid, err := c.dimensionList(declared)
	if err != nil {
		return err
	}
	sorted := slices.Sorted(slices.Values(cuboid))
	if !slices.ContainsFunc(c.Cuboids, func(other []int) bool { return slices.Equal(slices.Sorted(slices.Values(other)), sorted) }) {
		c.Cuboids = append(c.Cuboids, cuboid)
	} else if len(declared) > 0 {
		return declared[0].Fault("an earlier cuboid has the same dimensions as this one")
	}
	return nil
}

func (c *cube) addGroup(declared projectfile.Group) (err error) {
	group := catalog.Group{MaxDimensions: declared.MaxDimensions.Value}
	if group.Includes, err = c.dimensionList(declared.Includes); err != nil {
		return err
	}
	if declared.Includes == nil {
		for number := range c.dimensions {
			group.Includes = append(group.Includes, number)
		}
	}
	rules := groupRules{cube: c, at: declared.Place, includes: group.Includes, ruleOf: map[int]string{}}
	var faults [3]error
	group.Mandatory, faults[0] = rules.members(declared.Mandatory)
	group.Hierarchies, faults[1] = rules.sets(declared.Hierarchies, "hierarchy")
	group.Joints, faults[2] = rules.sets(declared.Joints, "joint")
	if err := errors.Join(faults[:]...); err != nil {
		return err
	}
	if c.Budget == (catalog.Budget{}) && countCuboids(group) > maxUnbudgeted {
		return declared.Fault("with an unlimited budget, this would build more than %d cuboids", maxUnbudgeted).
			Suggest("Set a budget, or narrow the group with mandatory, hierarchies, joints or max_dimensions.")
	}
	c.Groups = append(c.Groups, group)
	return nil
}

// groupRules checks the rules of one group against each other.
type groupRules struct {
	*cube
	at       projectfile.Place
	includes []int
	ruleOf   map[int]string // the kind of rule that a dimension is in
}

func (r groupRules) members(declared []projectfile.Text) ([]int, error) {
	members, err := r.dimensionList(declared)
	if err != nil {
		return nil, err
	}
	for i, number := range members {
		if !slices.Contains(r.includes, number) {
			return nil, declared[i].Fault("%s is in a rule of the group, but not in its includes", declared[i].Value).Suggest("Add it to includes.")
		}
	}
	return members, nil
}

func (r groupRules) sets(declared [][]projectfile.Text, kind string) (sets [][]int, err error) {
	err = each(declared, func(set []projectfile.Text) error {
		if len(set) < 2 {
			at := r.at
			if len(set) == 1 {
				at = set[0].Place
			}
			return at.Fault("a %s needs at least two dimensions", kind).Suggest("Write each as a list within the list: [[a, b], [c, d]].")
		}
		members, err := r.members(set)
		for i, number := range members {
			if earlier := r.ruleOf[number]; earlier != "" {
				return set[i].Fault("%s is already in a %s of this group", set[i].Value, earlier).
					Suggest("A dimension can be in one hierarchy or one joint of a group. Use a second group for the other.")
			}
			r.ruleOf[number] = kind
		}
		sets = append(sets, members)
		return err
	})
	return sets, err
}

// countCuboids counts a group's candidates, without the mandatory dimensions alone.
func countCuboids(group catalog.Group) float64 {
	optional := func(set []int) []int {
		return slices.DeleteFunc(slices.Clone(set), func(number int) bool { return slices.Contains(group.Mandatory, number) })
	}
	// bySize counts the ways to choose so many optional dimensions.
	bySize := []float64{1}
	mayAdd := func(sizes ...int) {
		next := append(slices.Clone(bySize), make([]float64, slices.Max(append(sizes, 0)))...)
		for size, ways := range bySize {
			for _, added := range sizes {
				next[size+added] += ways
			}
		}
		bySize = next
	}
	ruled := slices.Concat(slices.Concat(group.Hierarchies...), slices.Concat(group.Joints...))
	for _, number := range optional(group.Includes) {
		if !slices.Contains(ruled, number) {
			mayAdd(1)
		}
	}
	for _, joint := range group.Joints {
		if size := len(optional(joint)); size > 0 {
			mayAdd(size)
		}
	}
	for _, hierarchy := range group.Hierarchies {
		var depths []int
		for depth := range optional(hierarchy) {
			depths = append(depths, depth+1)
		}
		mayAdd(depths...)
	}
	total := 0.0
	for size, ways := range bySize {
		if size > 0 && (group.MaxDimensions == 0 || size+len(group.Mandatory) <= group.MaxDimensions) {
			total += ways
		}
	}
	return total
}
