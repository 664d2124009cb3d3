package build

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/accum"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

const sampleRows = 16 << 10

// sample is some cells of a cuboid, chosen at random.
type sample struct {
	rows  int
	codes [][]uint32 // by position
	// The bytes of the whole cuboid: in measures of one size for each cell, and in neither measures nor codes.
	fixed, overhead int64
	states          map[int]*growth // by measure

	groups kernel.Groups
	counts []int32
}

// growth describes a measure whose cells grow as they merge, such as a set or a sketch.
type growth struct {
	total           accum.Accumulator // of the cells so far
	cells, measured int
	// The bytes of all cells, and the most that their total has had: a set of numbers shrinks again once it is complete.
	apart, merged float64
}

func (g *growth) add(groups []uint32, cells *value.Vector) error {
	if err := g.total.Merge(groups, 1, cells); err != nil {
		return err
	}
	if g.cells += len(groups); g.cells < 2*g.measured {
		return nil
	}
	total, err := g.total.Encode(groups[:1])
	if err == nil {
		g.measured, g.merged = g.cells, max(g.merged, float64(len(total.At(0).Text())))
	}
	return err
}

// bytesIn guesses the size of the measure in so many cells. Merging saves nothing until cells come near to holding everything.
func (g *growth) bytesIn(rows float64) float64 {
	full := rows * max(1, g.merged)
	return -full * math.Expm1(-g.apart/full)
}

// Estimate implements storage.Draft.
func (d *draft) Estimate(attributes []int) catalog.Cuboid {
	parent, err := (&input{Manifest: &d.manifest}).parentOf(attributes)
	if err != nil {
		return catalog.Cuboid{Attributes: attributes}
	}
	estimate := catalog.Cuboid{Attributes: attributes, Rows: parent.Rows(), Bytes: parent.Bytes()}
	if len(attributes) == len(parent.Attributes) {
		return estimate
	}
	s := d.samples[parent]
	if s == nil {
		s = &sample{codes: make([][]uint32, len(parent.Attributes)), states: map[int]*growth{}}
		for i, measure := range d.measures {
			if !slices.Contains([]catalog.MeasureKind{catalog.Count, catalog.Sum, catalog.Min, catalog.Max}, measure.Kind) {
				s.states[i] = &growth{total: measure.New(nil)}
			}
		}
		if disk.Guard(func() error { return s.draw(parent) }) != nil {
			return estimate // Build will meet the same fault, and report it
		}
		d.samples[parent] = s
	}
	sizes, digits, product, width := d.sizesOf(attributes), make([]kernel.Digit, len(attributes)), 1.0, 0
	for i, attribute := range attributes {
		digits[i].Codes = column.IntsOf(s.codes[slices.Index(parent.Attributes, attribute)])
		product, width = product*float64(sizes[i]), width+column.WidthOf(uint64(sizes[i]-1))
	}
	all := float64(parent.Rows())
	rows := max(min(s.distinct(digits, sizes, all), product, all), float64(slices.Max(append(sizes, 1))))
	estimate.Rows = int64(math.Round(rows))
	estimate.Bytes = s.overhead + int64(rows*float64(width)+float64(s.fixed)*rows/all)
	for _, state := range s.states {
		estimate.Bytes += int64(state.bytesIn(rows))
	}
	return estimate
}

func (s *sample) draw(cuboid *segment.Cuboid) error {
	random, left := rand.New(rand.NewPCG(1, 1)), cuboid.Rows()
	s.overhead = cuboid.Bytes()
	for _, chunk := range cuboid.Chunks {
		cells, err := chunk.Cells()
		if err != nil {
			return err
		}
		if err := s.weigh(cells); err != nil {
			return err
		}
		for row := range cells.Rows {
			if random.Int64N(left) < int64(sampleRows-s.rows) {
				for position, codes := range cells.Codes {
					s.codes[position] = append(s.codes[position], uint32(codes.At(row)))
				}
				s.rows++
			}
			left--
		}
	}
	s.overhead /= int64(len(cuboid.Chunks))
	for _, state := range s.states {
		state.total = nil
	}
	return nil
}

func (s *sample) weigh(cells *segment.Cells) error {
	for _, codes := range cells.Codes {
		s.overhead -= int64(len(codes.Data))
	}
	var buffer column.Buffer
	groups := make([]uint32, kernel.BatchRows)
	for i, measure := range cells.Measures {
		s.overhead, s.fixed = s.overhead-int64(measure.Size()), s.fixed+int64(measure.Size())
		state := s.states[i]
		if state == nil {
			continue
		}
		s.fixed, state.apart = s.fixed-int64(len(measure.Bytes)), state.apart+float64(len(measure.Bytes))
		for start := 0; start < cells.Rows; start += len(groups) {
			rows := column.Span(start, min(start+len(groups), cells.Rows))
			if err := state.add(groups[:rows.Count], buffer.Read(measure, rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

// distinct estimates the number of different keys among all cells.
func (s *sample) distinct(digits []kernel.Digit, sizes []int, all float64) float64 {
	s.groups.Reset(sizes, DirectEntries)
	groups := s.groups.Assign(digits, column.Span(0, s.rows))
	s.counts = column.Resize(s.counts, s.groups.Len())
	clear(s.counts)
	for _, group := range groups {
		s.counts[group]++
	}
	once := 0
	for _, count := range s.counts {
		if count == 1 {
			once++
		}
	}
	return storage.EstimateDistinct(s.rows, len(s.counts), once, all)
}
