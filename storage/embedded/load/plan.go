package load

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// digit is one part of a table's key: an attribute of the fact rows, or all of a cuboid's attributes from one lookup. Taking
// those together keeps the key space as small as their dependencies allow: a city and its country need no more than the city.
type digit struct {
	table      int // as in storage.Input
	attributes []int
	// For a lookup: the number of different digits, the digit of each class, and for each attribute the code of each digit.
	size    int
	byClass []uint32
	codes   [][]uint32
}

// mapTo gives the map from d to another digit, if that follows from it.
func (d *digit) mapTo(other *digit) (mapping []uint32, follows bool) {
	if d == other || d.table == 0 || d.table != other.table || d.size < other.size {
		return nil, d == other
	}
	mapping = make([]uint32, 0, d.size)
	for class, own := range d.byClass {
		if int(own) == len(mapping) {
			mapping = append(mapping, other.byClass[class])
		} else if mapping[own] != other.byClass[class] {
			return nil, false
		}
	}
	return mapping, true
}

// shape is the key of the table that makes one cuboid.
type shape struct {
	cuboid int // index into storage.Load.Cuboids
	digits []*digit
	// children are made from this one's groups, and not from the rows.
	children []child
}

// child is a shape whose digit i follows from its parent's digit from[i], through maps[i].
type child struct {
	*shape
	from []int
	maps [][]uint32
}

// adopt makes other a child of the smallest of s and its descendants from which it follows.
func (s *shape) adopt(other *shape) bool {
	c := child{shape: other, from: make([]int, len(other.digits)), maps: make([][]uint32, len(other.digits))}
	for i, wanted := range other.digits {
		c.from[i] = slices.IndexFunc(s.digits, func(d *digit) (follows bool) {
			c.maps[i], follows = d.mapTo(wanted)
			return follows
		})
		if c.from[i] < 0 {
			return false
		}
	}
	for _, smaller := range slices.Backward(s.children) {
		if smaller.adopt(other) {
			return true
		}
	}
	s.children = append(s.children, c)
	return true
}

// plan is how a load turns rows into keys.
type plan struct {
	*storage.Load
	lookups []*lookup
	digits  map[string]*digit
	// factAttributes are those that the fact batches hold.
	factAttributes []int
	// fed are the shapes that are given every row.
	fed []*shape
}

func newPlan(spec *storage.Load) (*plan, error) {
	p := &plan{Load: spec, digits: map[string]*digit{}}
	if err := p.prepareLookups(); err != nil {
		return nil, err
	}
	shapes := make([]*shape, len(spec.Cuboids))
	for i := range shapes {
		shapes[i] = p.shapeOf(i)
	}
	// A shape can only follow from one with at least as large a key space.
	slices.SortStableFunc(shapes, func(a, b *shape) int { return slices.Compare(b.extent(), a.extent()) })
	for _, s := range shapes {
		if !slices.ContainsFunc(p.fed, func(parent *shape) bool { return parent.adopt(s) }) {
			p.fed = append(p.fed, s)
		}
	}
	return p, nil
}

// extent is the number of digits whose size is not known yet, and the product of the others.
func (s *shape) extent() []float64 {
	unknown, product := 0.0, 1.0
	for _, d := range s.digits {
		if d.table == 0 {
			unknown++
		} else {
			product *= float64(d.size)
		}
	}
	return []float64{unknown, product}
}

func (p *plan) prepareLookups() error {
	types := make([]map[int]value.Type, len(p.Lookups)+1)
	for table := range types {
		types[table] = map[int]value.Type{}
	}
	var asValues []storage.Input
	for _, spec := range p.Lookups {
		asValues = append(asValues, spec.Foreign...)
	}
	asValues = slices.DeleteFunc(append(asValues, slices.Concat(p.Measures...)...), func(in storage.Input) bool { return in.Table == 0 })
	for _, in := range asValues {
		types[in.Table][in.Column] = value.Text // any type will do for a lookup without rows
		if rows := p.Lookups[in.Table-1].Rows; len(rows) > 0 {
			types[in.Table][in.Column] = rows[0].Columns[in.Column].Type
		}
	}
	for _, attribute := range slices.Concat(p.Cuboids...) {
		in := p.Attributes[attribute]
		types[in.Table][in.Column] = p.Cube.Attributes[attribute].Expr.Type
	}
	for i, spec := range p.Lookups {
		prepared, err := newLookup(spec, types[i+1])
		if errors.Is(err, storage.ErrRepeatedKey) {
			return &storage.RepeatedKeyError{Lookup: i}
		}
		p.lookups = append(p.lookups, prepared)
	}
	for _, in := range asValues {
		p.columnOf(in).keepValues()
	}
	return nil
}

func (p *plan) columnOf(in storage.Input) *lookupColumn {
	return p.lookups[in.Table-1].columns[in.Column]
}

func (p *plan) shapeOf(cuboid int) *shape {
	s, byTable := &shape{cuboid: cuboid}, make([][]int, len(p.lookups)+1)
	for _, attribute := range slices.Sorted(slices.Values(p.Cuboids[cuboid])) {
		table := p.Attributes[attribute].Table
		byTable[table] = append(byTable[table], attribute)
	}
	for _, attribute := range byTable[0] {
		s.digits = append(s.digits, p.digitOf(0, []int{attribute}))
	}
	for table, attributes := range byTable {
		if table > 0 && len(attributes) > 0 {
			s.digits = append(s.digits, p.digitOf(table, attributes))
		}
	}
	return s
}

func (p *plan) digitOf(table int, attributes []int) *digit {
	name := fmt.Sprint(attributes)
	if known := p.digits[name]; known != nil {
		return known
	}
	d := &digit{table: table, attributes: attributes}
	p.digits[name] = d
	if table == 0 {
		p.factAttributes = append(p.factAttributes, attributes[0])
		return d
	}
	parts, sizes := make([]kernel.Digit, len(attributes)), make([]int, len(attributes))
	for i, attribute := range attributes {
		c := p.columnOf(p.Attributes[attribute])
		parts[i].Codes, sizes[i] = column.IntsOf(c.codes), c.dictionary.Len()
	}
	var groups *kernel.Groups
	d.byClass, groups = number(parts, sizes, p.lookups[table-1].classes)
	d.size = groups.Len()
	for i := range attributes {
		d.codes = append(d.codes, digitOf(groups, i))
	}
	return d
}
