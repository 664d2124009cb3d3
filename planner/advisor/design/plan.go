package design

import (
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

const (
	// smallBytes is a size that is not worth saving.
	smallBytes = 16 << 20
	// cheapRows is a size below which a cuboid is read in less time than the rest of a query takes.
	cheapRows = 2048
	// maxDerivedRows is the largest lookup of which even the columns that no query has used are derived.
	maxDerivedRows = 10_000
	maxDimensions  = 64
)

// dimensionSet has a bit for each of some dimensions of a plan.
type dimensionSet uint64

func (s dimensionSet) holds(other dimensionSet) bool { return s&other == other }

func (s dimensionSet) members() (numbers []int) {
	for ; s != 0; s &= s - 1 {
		numbers = append(numbers, bits.TrailingZeros64(uint64(s)))
	}
	return numbers
}

// plan is one cube in the making.
type plan struct {
	*fact
	shape
	name    string
	demands []*demand
	cuboids []*cuboid
	counted map[dimensionSet]float64
}

// plans makes one cube of a fact's demands. Sets and sketches get their own if they would bloat the cuboids that do not need
// them, and so do flags, which the matcher would take in place of the columns that serve any value.
func (f *fact) plans() []*plan {
	var general, light, heavy, flagged []*demand
	var states []*tree.Expr
	for _, d := range f.demands {
		switch own := slices.DeleteFunc(slices.Clone(d.shape.measures), f.isPlain); {
		case d.flagged:
			flagged = append(flagged, d)
		case len(own) > 0:
			general, heavy, states = append(general, d), append(heavy, d), append(states, own...)
		default:
			general, light = append(general, d), append(light, d)
		}
	}
	bloat := 0.0
	for _, d := range light {
		bloat += f.measureBytes(d.shape.dimensions, states)
	}
	if bloat < min(smallBytes, float64(f.Budget)/4) {
		light, heavy = general, nil
	}
	name := "auto_" + modelfile.Name(f.star.Fact.Table.Name)
	return slices.Concat(f.spread(name, light), f.spread(name+"_sets", heavy), f.spread(name+"_fixed", flagged))
}

// spread puts each demand in the first plan that has room for its dimensions.
func (f *fact) spread(name string, demands []*demand) (plans []*plan) {
	for _, d := range demands {
		i := slices.IndexFunc(plans, func(p *plan) bool { return len(p.dimensionsWith(d)) <= maxDimensions })
		switch {
		case len(d.shape.dimensions) > maxDimensions:
			decline([]*demand{d}, "it needs over %d dimensions", maxDimensions)
			continue
		case i < 0:
			i, plans = len(plans), append(plans, &plan{fact: f, name: f.freeName(name)})
		}
		plans[i].demands, plans[i].dimensions = append(plans[i].demands, d), plans[i].dimensionsWith(d)
	}
	return plans
}

func (p *plan) dimensionsWith(d *demand) []*tree.Expr {
	dimensions := slices.Clone(p.dimensions)
	for _, e := range d.shape.dimensions {
		tree.Intern(&dimensions, e)
	}
	return dimensions
}

// resolve unites the demands' shapes, and finds what each needs of the whole. It reports whether all are still served.
func (p *plan) resolve() bool {
	p.demands, p.shape, p.counted = slices.DeleteFunc(p.demands, isDropped), shape{}, map[dimensionSet]float64{}
	if len(p.demands) == 0 {
		return true
	}
	for _, d := range p.demands {
		p.dimensions = p.dimensionsWith(d)
		for _, e := range d.shape.measures {
			tree.Intern(&p.measures, e)
		}
	}
	p.deriveLookups()
	// In a fixed order, a new design with the same dimensions and measures keeps the old one's segments.
	p.dimensions, p.measures = p.inOrder(p.dimensions), p.inOrder(p.measures)
	trial, err := p.trial(p.shape, p.demands)
	if err != nil {
		decline(p.demands, "%v", err)
		return false
	}
	for _, d := range p.demands {
		found, err := d.match(trial)
		if err == nil {
			var used []int
			used, d.filters = usage(found)
			d.needs = 0
			for _, dimension := range used {
				d.needs |= 1 << dimension
			}
			if p.rowsOf(d.needs) > largestShare*p.sample.Rows {
				err = p.tooLarge(p.exprsOf(d.needs))
			}
		}
		if err != nil {
			decline([]*demand{d}, "%v", err)
		}
	}
	return !slices.ContainsFunc(p.demands, isDropped)
}

func (p *plan) lacks(e *tree.Expr) bool { return tree.IndexOf(p.dimensions, e) < 0 }

func (p *plan) inOrder(exprs []*tree.Expr) []*tree.Expr {
	slices.SortFunc(exprs, func(a, b *tree.Expr) int { return strings.Compare(p.sql(a), p.sql(b)) })
	return slices.CompactFunc(exprs, func(a, b *tree.Expr) bool { return p.sql(a) == p.sql(b) })
}

// deriveLookups puts a lookup's foreign key in place of its columns, where that costs few rows. Any of its columns can then
// be asked for, and a change to them rebuilds nothing.
func (p *plan) deriveLookups() {
	lists := make([][]*tree.Expr, len(p.demands))
	for i, d := range p.demands {
		lists[i] = d.shape.dimensions
	}
	for _, join := range p.star.Joins {
		foreign, lookup := join.Keys[0].Foreign, join.Relation
		ofLookup := func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel == lookup.ID }
		keyed := func(list []*tree.Expr) []*tree.Expr {
			if slices.ContainsFunc(list, ofLookup) {
				list = slices.DeleteFunc(slices.Clone(list), ofLookup)
				tree.Intern(&list, foreign)
			}
			return list
		}
		if len(join.On) > 1 || foreign.Rel != p.star.Fact.ID || !slices.ContainsFunc(p.dimensions, ofLookup) ||
			slices.ContainsFunc(lists, func(list []*tree.Expr) bool {
				return p.sample.Distinct(keyed(list)...) > min(max(cheapRows, 1.5*p.sample.Distinct(list...)), largestShare*p.sample.Rows)
			}) {
			continue
		}
		for i := range lookup.Columns {
			column := lookup.Column(i)
			if !p.lacks(column) || p.sizes[lookup.Table.String()] <= maxDerivedRows && p.Project.Schema.Equates(column.Type) {
				p.derived = append(p.derived, column)
			}
		}
		p.dimensions = keyed(p.dimensions)
		for i := range lists {
			lists[i] = keyed(lists[i])
		}
	}
}

func (p *plan) exprsOf(set dimensionSet) (exprs []*tree.Expr) {
	for _, number := range set.members() {
		exprs = append(exprs, p.dimensions[number])
	}
	return exprs
}

func (p *plan) rowsOf(set dimensionSet) float64 {
	if _, known := p.counted[set]; !known {
		p.counted[set] = p.sample.Distinct(p.exprsOf(set)...)
	}
	return p.counted[set]
}

// generalise spends a little of the room that is left on queries that have not been asked yet, and gives the rest back.
func (p *plan) generalise(room float64) float64 {
	before := p.bytes()
	p.addWideCuboids(room)
	p.prune()
	if bytes := p.bytes(); bytes < smallBytes && 4*bytes < room {
		for _, measure := range slices.Clone(p.measures) {
			if !p.isPlain(measure) || measure.Filter != nil || measure.Args[0].Kind != tree.Column {
				continue
			}
			if column := measure.Args[0]; column.Type.IsExact() || column.Type.IsFloat() {
				p.measures = slices.DeleteFunc(p.measures, func(e *tree.Expr) bool {
					return slices.Contains([]string{"sum", "avg", "min", "max", "count"}, e.Name) && !e.Distinct && e.Filter == nil && tree.Equal(e.Args[0], column)
				})
				// avg holds both the sum and the count.
				for _, name := range []string{"avg", "min", "max"} {
					p.measures = append(p.measures, tree.NewAggregate(name, column.Type, column))
				}
			}
		}
		p.measures = p.inOrder(p.measures)
	}
	return room + before - p.bytes()
}

func (p *plan) bytes() (total float64) {
	for _, c := range p.cuboids {
		total += p.bytesOf(c.set)
	}
	return total
}

func (p *plan) finish() Cube {
	var used dimensionSet
	var cuboids []modelfile.Cuboid
	for _, c := range p.cuboids {
		used |= c.set
		written := modelfile.Cuboid{Note: fmt.Sprintf("about %s rows, %s", rowsText(p.rowsOf(c.set)), bytesText(p.bytesOf(c.set)))}
		for _, number := range p.sortOrder(c.set, c.demands) {
			written.Dimensions = append(written.Dimensions, p.sql(p.dimensions[number]))
		}
		if c.demands == nil {
			written.Note += ", for new combinations"
		}
		cuboids = append(cuboids, written)
	}
	kept := p.shape
	kept.dimensions = p.exprsOf(used)
	kept.derived = slices.DeleteFunc(slices.Clone(p.derived), func(e *tree.Expr) bool {
		return tree.IndexOf(kept.dimensions, p.star.Joins[e.Rel-2].Keys[0].Foreign) < 0
	})
	model, _ := p.model(p.name, kept, p.demands)
	model.Cubes[0].Cuboids = cuboids
	if column := p.partition(); column != nil {
		model.Partition.SQL = p.sql(column)
	}
	return Cube{Model: model, Fact: p.star.Fact.Table, Bytes: int64(p.bytes()), FactRows: int64(p.sample.Rows)}
}

// partition gives the time of the fact table that queries use most, or nil. A change then rebuilds only its own range.
func (p *plan) partition() (best *tree.Expr) {
	most := 0
	for _, column := range ownColumns(p.dimensions...) {
		uses := 0
		for _, d := range p.demands {
			if tree.IndexOf(ownColumns(p.exprsOf(d.needs)...), column) >= 0 {
				uses++
			}
		}
		if column.Rel == p.star.Fact.ID && column.Type.IsInstant() && uses > most {
			best, most = column, uses
		}
	}
	return best
}
