package design

import (
	"cmp"
	"math"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
)

const (
	// A wide cuboid, which serves new combinations of dimensions, has at most wideRows and wideShare of the fact table's.
	wideRows  = 100_000
	wideShare = 0.1
	// seekCells is the cells that could be read in the time of one search.
	seekCells = 16
	// rangeShare is the guess at what a filter keeps that does not name its values.
	rangeShare = 1.0 / 3
	// maxSought bounds the filtered dimensions of a cuboid whose orders are compared.
	maxSought = 7
)

// cuboid is a chosen cuboid with the demands that it is sorted for.
type cuboid struct {
	set     dimensionSet
	demands []*demand
}

// saving is the time at the source that answering a demand saves.
func (d *demand) saving() float64 {
	return d.query.Count * max(d.query.Seconds, 1e-3) / float64(len(d.query.Blocks))
}

// closure adds the dimensions that follow from one of a set, and so cost no rows: a city's country, an hour's day.
func (p *plan) closure(set dimensionSet) dimensionSet {
	for _, host := range p.exprsOf(set) {
		for number, e := range p.dimensions {
			related := e.Rel == host.Rel && e.Rel != p.star.Fact.ID || tree.IndexOf(ownColumns(e), ownColumns(host)[0]) >= 0
			if !set.holds(1<<number) && related && p.sample.Determines(host, e) {
				set |= 1 << number
			}
		}
	}
	return set
}

// choose picks cuboids for all plans, by time saved per byte, and gives the room that is left. It reports whether every
// demand got one; the others are dropped.
func choose(plans []*plan, budget float64) (room float64, complete bool) {
	type option struct {
		plan  *plan
		set   dimensionSet
		bytes float64
	}
	var options []option
	served := map[*demand]bool{}
	for _, p := range plans {
		p.cuboids = nil
		for _, d := range p.demands {
			for _, set := range []dimensionSet{p.closure(d.needs), d.needs} {
				if !slices.ContainsFunc(options, func(o option) bool { return o.plan == p && o.set == set }) {
					options = append(options, option{p, set, p.bytesOf(set)})
				}
			}
		}
	}
	waiting := func(o option) (demands []*demand, saving float64) {
		for _, d := range o.plan.demands {
			if !served[d] && o.set.holds(d.needs) {
				demands, saving = append(demands, d), saving+d.saving()
			}
		}
		return demands, saving
	}
	for room = budget; ; {
		best, most := -1, 0.0
		for i, o := range options {
			if _, saving := waiting(o); o.bytes <= room && saving/o.bytes > most {
				best, most = i, saving/o.bytes
			}
		}
		if best < 0 {
			break
		}
		o := options[best]
		demands, _ := waiting(o)
		for _, d := range demands {
			served[d] = true
		}
		o.plan.cuboids, room = append(o.plan.cuboids, &cuboid{o.set, demands}), room-o.bytes
		room += o.plan.makeRoom(o.set, room < budget/2)
	}
	complete = true
	for _, p := range plans {
		room = p.refine(room)
		for _, d := range p.demands {
			if !served[d] {
				complete = false
				decline([]*demand{d}, "its cuboid would take about %s, and only %s of the budget is left after those that save more per byte",
					bytesText(p.bytesOf(d.needs)), bytesText(room))
			}
		}
	}
	return room, complete
}

// makeRoom gives up, if room is scarce, the cuboids that the last one holds. It gives the bytes that this frees.
func (p *plan) makeRoom(last dimensionSet, scarce bool) (freed float64) {
	keeper := p.cuboids[len(p.cuboids)-1]
	p.cuboids = slices.DeleteFunc(p.cuboids, func(c *cuboid) bool {
		if !scarce || c == keeper || !last.holds(c.set) {
			return false
		}
		keeper.demands, freed = append(keeper.demands, c.demands...), freed+p.bytesOf(c.set)
		return true
	})
	return freed
}

// refine spends room on speed, once all that can be served is: a demand that reads a much larger cuboid than it needs gets
// its own, and each cuboid takes in what follows from its dimensions.
func (p *plan) refine(room float64) float64 {
	for _, c := range slices.Clone(p.cuboids) {
		c.demands = slices.DeleteFunc(c.demands, func(d *demand) bool {
			if d.needs == c.set || p.rowsOf(c.set) <= 2*max(cheapRows, p.rowsOf(d.needs)) || p.bytesOf(d.needs) > room {
				return false
			}
			room -= p.place(d.needs, d)
			return true
		})
	}
	chosen := p.cuboids
	p.cuboids = nil
	for _, c := range chosen {
		set := p.closure(c.set)
		if room += p.bytesOf(c.set); p.bytesOf(set) > room {
			set = c.set
		}
		if len(c.demands) > 0 {
			room -= p.place(set, c.demands...)
		}
	}
	return room
}

// place gives demands to the cuboid of a set, and gives its bytes if it is new.
func (p *plan) place(set dimensionSet, demands ...*demand) float64 {
	if i := slices.IndexFunc(p.cuboids, func(c *cuboid) bool { return c.set == set }); i >= 0 {
		p.cuboids[i].demands = append(p.cuboids[i].demands, demands...)
		return 0
	}
	p.cuboids = append(p.cuboids, &cuboid{set, demands})
	return p.bytesOf(set)
}

// addWideCuboids unites cuboids for as long as the union stays small.
func (p *plan) addWideCuboids(room float64) {
	slices.SortStableFunc(p.cuboids, func(a, b *cuboid) int { return cmp.Compare(p.rowsOf(a.set), p.rowsOf(b.set)) })
	var unions []dimensionSet
	for _, c := range p.cuboids {
		i := slices.IndexFunc(unions, func(union dimensionSet) bool { return p.rowsOf(union|c.set) <= min(wideRows, wideShare*p.sample.Rows) })
		if i < 0 {
			i, unions = len(unions), append(unions, 0)
		}
		unions[i] |= c.set
	}
	for _, union := range unions {
		if p.bytesOf(union) <= room/2 {
			room -= p.place(union)
		}
	}
}

// prune drops each cuboid whose demands a larger one can take, without either's taking much longer.
func (p *plan) prune() {
	for _, c := range slices.Backward(slices.Clone(p.cuboids)) {
		i := slices.IndexFunc(p.cuboids, func(parent *cuboid) bool { return parent != c && parent.set.holds(c.set) && p.canShare(parent, c) })
		if i >= 0 {
			p.cuboids[i].demands = append(p.cuboids[i].demands, c.demands...)
			p.cuboids = slices.DeleteFunc(p.cuboids, func(other *cuboid) bool { return other == c })
		}
	}
}

func (p *plan) canShare(parent, child *cuboid) bool {
	shared := p.sortOrder(parent.set, slices.Concat(parent.demands, child.demands))
	for _, c := range []*cuboid{parent, child} {
		own := p.sortOrder(c.set, c.demands)
		for _, d := range c.demands {
			if p.cells(d, parent.set, shared) > max(cheapRows/2, 1.5*p.cells(d, c.set, own)) {
				return false
			}
		}
	}
	return true
}

// cells estimates the work of a demand on a cuboid, which is searched by as many of its first dimensions as pays.
func (p *plan) cells(d *demand, set dimensionSet, order []int) float64 {
	rows, kept, seeks := p.rowsOf(set), 1.0, 0.0
	least := rows
	var before dimensionSet
	for _, number := range order {
		if points, filtered := d.filters[number]; filtered && rows > cheapRows/2 {
			seeks += p.rowsOf(before) * kept * float64(max(points, 1))
			if points == 0 {
				kept *= rangeShare
			} else {
				kept *= min(1, float64(points)/p.rowsOf(1<<number))
			}
			least = min(least, rows*kept+seeks*seekCells)
		}
		before |= 1 << number
	}
	return least
}

// sortOrder puts first the dimensions that are filtered, in the order that costs the demands least, then those that are
// grouped by, then the rest.
func (p *plan) sortOrder(set dimensionSet, demands []*demand) []int {
	named, filtered, needed := map[int]float64{}, map[int]float64{}, map[int]float64{}
	for _, d := range demands {
		for _, number := range d.needs.members() {
			needed[number] += d.query.Count
		}
		for number, points := range d.filters {
			if filtered[number] += d.query.Count; points > 0 {
				named[number] += d.query.Count
			}
		}
	}
	order := set.members()
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(named[b], named[a]), cmp.Compare(filtered[b], filtered[a]), cmp.Compare(needed[b], needed[a]),
			cmp.Compare(p.rowsOf(1<<a), p.rowsOf(1<<b)))
	})
	cost := func(order []int) (total float64) {
		for _, d := range demands {
			total += d.query.Count * math.Log(cheapRows/2+p.cells(d, set, order))
		}
		return total
	}
	sought := min(len(filtered), maxSought)
	for least, improved := cost(order), true; improved; {
		improved = false
		for move := range sought * sought {
			from, to := move/sought, move%sought
			moved := slices.Insert(slices.Delete(slices.Clone(order), from, from+1), to, order[from])
			if c := cost(moved); c < least-1e-9 {
				order, least, improved = moved, c, true
			}
		}
	}
	return order
}
