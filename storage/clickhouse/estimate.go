package clickhouse

import (
	"fmt"
	"math"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

const sampleCells = 16 << 10

// sample is the hashes of some cells of a cuboid, and the number of values in each of its columns.
type sample struct {
	cells  value.Table
	values []value.Value
	counts map[int64]int32
}

func (d *draft) Estimate(attributes []int) catalog.Cuboid {
	index := smallestWith(d.cuboids, attributes...)
	if index < 0 {
		return catalog.Cuboid{Attributes: attributes}
	}
	parent := d.cuboids[index]
	estimate := catalog.Cuboid{Attributes: attributes, Rows: parent.Rows, Bytes: parent.Bytes}
	if len(attributes) == len(parent.Attributes) {
		return estimate
	}
	s, drawn := d.samples[index]
	if !drawn {
		s = d.draw(parent)
		d.samples[index] = s
	}
	if s == nil {
		return estimate // Build will meet the same fault, and report it
	}
	positions, product, widest := make([]int, len(attributes)), 1.0, 1.0
	for i, attribute := range attributes {
		positions[i] = slices.Index(parent.Attributes, attribute)
		values := float64(s.values[positions[i]].Int())
		product, widest = product*values, max(widest, values)
	}
	all := float64(parent.Rows)
	rows := min(all, max(widest, min(product, s.distinct(positions, all))))
	width := float64(len(attributes)+len(d.keepers)) / float64(len(parent.Attributes)+len(d.keepers))
	estimate.Rows, estimate.Bytes = int64(math.Round(rows)), int64(math.Ceil(float64(parent.Bytes)*width*rows/all))
	return estimate
}

// draw gives nil if ClickHouse fails.
func (d *draft) draw(cuboid catalog.Cuboid) *sample {
	var hashes, counts []string
	for _, name := range attributeNames(cuboid.Attributes) {
		hash := "ifNull(cityHash64(" + name + "), 0)"
		hashes, counts = append(hashes, hash), append(counts, "uniq("+hash+")")
	}
	from := " FROM " + d.everywhere(d.local(d.tableOf(d.layout, cuboid.Attributes))) + " WHERE " + inSegments(d.id)
	values, err := d.entry.Rows(d.ctx, "SELECT "+list(counts)+from)
	if err != nil {
		return nil
	}
	cells, err := d.entry.Rows(d.ctx, fmt.Sprintf("SELECT %s%s AND sipHash64(%[1]s) %% %[3]d < %d", list(hashes), from, cuboid.Rows, sampleCells))
	if err != nil || len(cells) == 0 {
		return nil
	}
	return &sample{cells: cells, values: values[0], counts: map[int64]int32{}}
}

func (s *sample) distinct(positions []int, all float64) float64 {
	clear(s.counts)
	for _, cell := range s.cells {
		var key int64
		for _, position := range positions {
			key = key*1099511628211 + cell[position].Int()
		}
		s.counts[key]++
	}
	once := 0
	for _, count := range s.counts {
		if count == 1 {
			once++
		}
	}
	return storage.EstimateDistinct(len(s.cells), len(s.counts), once, all)
}
