package builder

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

const (
	maxUnlimited = 32768 // cuboids without a budget
	maxWeighed   = 1024  // candidates at the start of a choice
	maxEstimates = 8192  // and at its end
	maxChosen    = 64
	// cheapRows is a size below which a cuboid is read in less time than the rest of a query takes.
	cheapRows = 2048
	// rowBytes of a set or sketch count as one more row. It is generous, as only some queries read those.
	rowBytes = 256
	// usualSegments is about how many a query reads of a cube that has a partition.
	usualSegments = 8
)

// chooseCuboids gives all the cuboids to build: the required ones, then candidates within the budget.
func chooseCuboids(cube *catalog.Cube, estimate func(attributes []int) catalog.Cuboid) ([][]int, error) {
	cuboids := RequiredCuboids(cube)
	switch {
	case len(cube.Groups) == 0:
		return cuboids, nil
	case cube.Budget != catalog.Budget{}:
		return newChoice(cube, estimate, cuboids).run(), nil
	}
	all, whole := listCandidates(cube.Groups, maxUnlimited+1)
	if !whole || len(all.list) > maxUnlimited {
		return nil, sqlerr.New(pgerrcode.ProgramLimitExceeded, "cube %q has over %d candidate cuboids", cube.Name, maxUnlimited).
			WithHint("Give it a budget, or narrow its groups.")
	}
	required := cuboids
	for _, candidate := range all.list {
		cuboid := withDerived(cube, candidate.dimensions)
		if !slices.ContainsFunc(required, func(other []int) bool { return len(other) == len(cuboid) && holds(other, cuboid) }) {
			cuboids = append(cuboids, cuboid)
		}
	}
	return cuboids, nil
}

// choice picks cuboids greedily, by the rows that they save per byte. Queries are taken to ask for the candidates of
// fewest steps, each number of steps being as likely as any other, unless some have been observed. Larger
// candidates are met by climbing.
type choice struct {
	cube     *catalog.Cube
	estimate func([]int) catalog.Cuboid
	all      *candidates
	options  []option // by index into all.list
	queries  int      // the first so many options stand for queries
	chosen   []catalog.Cuboid
	room     int64 // bytes
	cheap    int64 // rows
}

type option struct {
	catalog.Cuboid
	cost    int64   // the rows read for it now
	weight  float64 // as a query
	answers []int   // the queries that it holds
}

func newChoice(cube *catalog.Cube, estimate func([]int) catalog.Cuboid, required [][]int) *choice {
	c := &choice{cube: cube, estimate: estimate}
	var largest catalog.Cuboid
	for _, attributes := range required {
		cuboid := c.sized(attributes)
		c.chosen, c.room = append(c.chosen, cuboid), c.room-cuboid.Bytes
		largest.Rows, largest.Bytes = max(largest.Rows, cuboid.Rows), max(largest.Bytes, cuboid.Bytes)
	}
	c.room += cube.Budget.Bytes + int64(cube.Budget.Factor*float64(largest.Bytes))
	c.cheap = cheapRows
	if cube.Model.Partition != nil {
		c.cheap /= usualSegments
	}
	c.cheap = max(1, min(c.cheap, largest.Rows/16))
	var whole bool
	if c.all, whole = listCandidates(cube.Groups, maxWeighed); !whole {
		c.all.dropLargest()
	}
	shares := c.demanded()
	c.queries = len(c.all.list)
	c.weighNew()
	bySteps := map[int]float64{}
	for _, candidate := range c.all.list {
		bySteps[candidate.steps]++
	}
	for i, candidate := range c.all.list {
		c.options[i].weight = 1/bySteps[candidate.steps] + demandWeight*float64(len(bySteps))*shares[orderKey(candidate.dimensions)]
	}
	return c
}

// sized counts a cell that holds a large set or sketch as the many rows that it costs to read.
func (c *choice) sized(attributes []int) catalog.Cuboid {
	cuboid := c.estimate(attributes)
	cuboid.Attributes, cuboid.Rows = attributes, cuboid.Rows+cuboid.Bytes/rowBytes
	return cuboid
}

func (c *choice) weighNew() {
	for _, candidate := range c.all.list[len(c.options):] {
		o := option{Cuboid: c.sized(withDerived(c.cube, candidate.dimensions)), cost: 1 << 62}
		for i, query := range c.all.list[:c.queries] {
			if holds(candidate.dimensions, query.dimensions) {
				o.answers = append(o.answers, i)
			}
		}
		for _, cuboid := range c.chosen {
			o.offer(cuboid)
		}
		c.options = append(c.options, o)
	}
}

func (o *option) offer(cuboid catalog.Cuboid) {
	if holds(cuboid.Attributes, o.Attributes) {
		o.cost = min(o.cost, cuboid.Rows)
	}
}

func (c *choice) run() [][]int {
	for left := maxChosen; left > 0; left-- {
		best := c.best(left)
		if best < 0 {
			break
		}
		cuboid := c.options[best].Cuboid
		c.chosen, c.room = append(c.chosen, cuboid), c.room-cuboid.Bytes
		for i := range c.options {
			c.options[i].offer(cuboid)
		}
	}
	return attributesOf(c.chosen)
}

// best finds the option that is worth most, by climbing until no candidate one step larger is better; -1 if none is of use.
func (c *choice) best(left int) int {
	best, most := -1, 0.0
	for weighed := 0; weighed < len(c.options); c.weighNew() {
		for ; weighed < len(c.options); weighed++ {
			if worth := c.worth(&c.options[weighed], left); worth > most {
				best, most = weighed, worth
			}
		}
		if best >= 0 && len(c.options) < maxEstimates {
			for _, larger := range c.all.list[best].above() {
				c.all.add(larger)
			}
		}
	}
	return best
}

// worth is the rows saved per byte, where a cuboid is also charged its share of the room for being one of so many that
// are left to choose. It must at least halve the rows of its parent.
func (c *choice) worth(o *option, left int) (saved float64) {
	rows := max(o.Rows, c.cheap)
	if o.Bytes > c.room || 2*rows > o.cost {
		return 0
	}
	for _, i := range o.answers {
		saved += c.options[i].weight * float64(max(0, c.options[i].cost-rows))
	}
	return saved / float64(1+o.Bytes+c.room/int64(left))
}
