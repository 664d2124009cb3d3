package design

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// isPlain reports whether an aggregate takes a few bytes in each cell, rather than a set or a sketch.
func (f *fact) isPlain(aggregate *tree.Expr) bool {
	states, _ := catalog.MeasuresOf(aggregate, f.Project.Schema)
	return !slices.ContainsFunc(states, func(m catalog.Measure) bool { return cellBytes[m.Kind] == 0 })
}

// What a measure takes in each cell, or else for each different value in a cell.
var (
	cellBytes  = map[catalog.MeasureKind]float64{catalog.Count: 2, catalog.Sum: 5, catalog.Min: 4, catalog.Max: 4, catalog.Moments: 40}
	valueBytes = map[catalog.MeasureKind]float64{catalog.Distinct: 3, catalog.Histogram: 6, catalog.HyperLogLog: 4, catalog.Digest: 12}
)

const (
	stateOverhead = 8
	// sketchValues is the number of values past which a sketch stops growing.
	sketchValues = 2048
)

func (f *fact) measureBytes(dimensions, measures []*tree.Expr) (total float64) {
	rows := f.sample.Distinct(dimensions...)
	var seen []catalog.Measure
	for _, measure := range measures {
		states, _ := catalog.MeasuresOf(measure, f.Project.Schema)
		for _, state := range states {
			if slices.ContainsFunc(seen, state.Equal) {
				continue
			}
			if seen, total = append(seen, state), total+rows*cellBytes[state.Kind]; cellBytes[state.Kind] > 0 {
				continue
			}
			values := f.sample.Distinct(append(slices.Clip(dimensions), state.Args[0])...)
			if state.Kind == catalog.HyperLogLog || state.Kind == catalog.Digest {
				values = min(values, rows*sketchValues)
			}
			total += rows*stateOverhead + values*valueBytes[state.Kind]
		}
	}
	return total
}

// cuboidOverhead is what even an empty cuboid takes in a file.
const cuboidOverhead = 2048

func (p *plan) bytesOf(set dimensionSet) float64 {
	width := cellBytes[catalog.Count]
	for _, number := range set.members() {
		switch values := p.rowsOf(1 << number); {
		case values <= 1<<8:
			width++
		case values <= 1<<16:
			width += 2
		default:
			width += 4
		}
	}
	return cuboidOverhead + width*p.rowsOf(set) + p.measureBytes(p.exprsOf(set), p.measures)
}
