package builder

import (
	"slices"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i)
	}
	return numbers
}

func cubeOf(dimensions int, groups ...catalog.Group) *catalog.Cube {
	return &catalog.Cube{Model: &catalog.Model{}, Attributes: make([]catalog.Attribute, dimensions), Groups: groups}
}

// independent estimates the cuboids of a million rows whose dimensions have ten values each.
func independent(attributes []int) catalog.Cuboid {
	rows := int64(1)
	for range attributes {
		rows = min(10*rows, 1_000_000)
	}
	return catalog.Cuboid{Attributes: attributes, Rows: rows, Bytes: rows * int64(8+len(attributes))}
}

func TestCandidatesFollowTheGroups(t *testing.T) {
	four := upTo(4)
	for name, c := range map[string]struct {
		cube *catalog.Cube
		want int
	}{
		"no rules":          {cubeOf(4, catalog.Group{Includes: four}), 15},
		"mandatory":         {cubeOf(4, catalog.Group{Includes: four, Mandatory: []int{0}}), 8},
		"hierarchy":         {cubeOf(4, catalog.Group{Includes: four, Hierarchies: [][]int{{2, 1, 0}}}), 7},
		"joint":             {cubeOf(4, catalog.Group{Includes: four, Joints: [][]int{{0, 1}}}), 7},
		"two groups":        {cubeOf(4, catalog.Group{Includes: four[:3]}, catalog.Group{Includes: four[1:]}), 12},
		"cap":               {cubeOf(4, catalog.Group{Includes: four, MaxDimensions: 2}), 11},
		"cap and joint":     {cubeOf(4, catalog.Group{Includes: four, Joints: [][]int{{0, 1}}, MaxDimensions: 2}), 5},
		"cap below a joint": {cubeOf(4, catalog.Group{Includes: four, Joints: [][]int{{0, 1, 2}}, MaxDimensions: 2}), 3},
		"mandatory top":     {cubeOf(3, catalog.Group{Includes: four[:3], Mandatory: []int{0}, Hierarchies: [][]int{{0, 1, 2}}}), 3},
		"cap on seventy":    {cubeOf(70, catalog.Group{Includes: upTo(70), MaxDimensions: 2}), 70 + 70*69/2 + 1},
		"shaped like Kylin's sample": {cubeOf(18, catalog.Group{Includes: upTo(15), Mandatory: []int{0},
			Hierarchies: [][]int{{1, 2, 3, 4}}, Joints: [][]int{{5, 6}, {7, 8}, {9, 10}, {11, 12}, {13, 14}}}), 161},
	} {
		if cuboids, err := chooseCuboids(c.cube, nil); err != nil || len(cuboids) != c.want {
			t.Errorf("%s: %d cuboids (%v), want %d", name, len(cuboids), err, c.want)
		}
	}
}

func TestNoBudgetOnTooManyCandidatesIsRefused(t *testing.T) {
	if _, err := chooseCuboids(cubeOf(100, catalog.Group{Includes: upTo(100)}), nil); !sqlerr.Is(err, "54000") {
		t.Errorf("got %v, want 54000", err)
	}
}

func TestChoiceKeepsTheBudgetAndSparesSmallQueriesTheBase(t *testing.T) {
	for _, dimensions := range []int{8, 12, 100} {
		cube := cubeOf(dimensions, catalog.Group{Includes: upTo(dimensions)})
		cube.Budget.Factor = 1.5
		estimates := 0
		cuboids, err := chooseCuboids(cube, func(attributes []int) catalog.Cuboid { estimates++; return independent(attributes) })
		if err != nil {
			t.Fatal(err)
		}
		var bytes int64
		for _, cuboid := range cuboids {
			bytes += independent(cuboid).Bytes
		}
		if most := independent(upTo(dimensions)).Bytes * 3 / 2; bytes > most || estimates > 10_000 {
			t.Errorf("%d dimensions: %d bytes of %d, after %d estimates", dimensions, bytes, most, estimates)
		}
		small := filter(cuboids, func(cuboid []int) bool { return independent(cuboid).Rows <= 100_000 })
		for a := range dimensions {
			for b := range a + 1 {
				if (a == b || dimensions <= 12) && !derivable(small, []int{a, b}) {
					t.Fatalf("%d dimensions: a query on %d and %d reads the base; chosen: %v", dimensions, a, b, cuboids[1:])
				}
			}
		}
	}
}

func TestWithoutGroupsOnlyTheListedCuboidsAreBuilt(t *testing.T) {
	cube := cubeOf(4)
	cube.Attributes = append(cube.Attributes, catalog.Attribute{Hosts: []int{1}}, catalog.Attribute{Hosts: []int{0}, Snapshot: true})
	cube.Cuboids = [][]int{{0}, {2, 1, 0}, {3}}
	cuboids, _ := chooseCuboids(cube, nil)
	if want := [][]int{{0}, {2, 1, 0, 4}, {3}}; !slices.EqualFunc(cuboids, want, slices.Equal) {
		t.Errorf("cuboids %v, want %v", cuboids, want)
	}
	if roots, want := rootCuboids(cube), [][]int{{2, 1, 0, 4}, {3}}; !slices.EqualFunc(roots, want, slices.Equal) {
		t.Errorf("roots %v, want %v", roots, want)
	}
}

func TestChoiceFollowsDemandWithinTheGroups(t *testing.T) {
	cube := cubeOf(10, catalog.Group{Includes: upTo(10), Hierarchies: [][]int{{0, 1}}})
	cube.Budget.Factor = 1.1
	for i := range cube.Attributes {
		cube.Attributes[i].Name = string(rune('a' + i))
	}
	asked := []int{0, 1, 5, 7, 9}
	for _, demand := range [][]catalog.Demand{nil, {{Dimensions: []string{"b", "f", "h", "j"}, Share: 0.8}, {Dimensions: []string{"gone"}, Share: 0.2}}} {
		cube.Demand = demand
		cuboids, err := chooseCuboids(cube, independent)
		if err != nil || listed(cuboids, asked) != (demand != nil) {
			t.Errorf("with the demand %v, the cuboids are %v (%v)", demand, cuboids, err)
		}
	}
}
