package builder

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/storage"
)

// scanPlan divides a build between the source, which evaluates every expression and filter, and the store, which joins the
// lookups that have a unique key and give only plain columns.
type scanPlan struct {
	model    *catalog.Model
	lookups  []*lookup // by join
	atSource []bool    // by join
	tables   []int     // by join: its storage.Input.Table
	targets  []*tree.Expr
	load     storage.Load
}

// planScan leaves the store no join if pulled is set.
func planScan(schema *tree.Schema, cube *catalog.Cube, lookups []*lookup, pulled bool) *scanPlan {
	model := cube.Model
	p := &scanPlan{model: model, lookups: lookups, tables: make([]int, len(model.Joins))}
	p.load = storage.Load{Cube: cube, Cuboids: rootCuboids(cube), Attributes: make([]storage.Input, len(cube.Attributes))}
	loaded := slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.load.Cuboids...))))

	var outputs []*tree.Expr
	for _, i := range loaded {
		outputs = append(outputs, cube.Attributes[i].Expr)
	}
	for _, measure := range cube.Measures {
		outputs = append(outputs, measure.Args...)
	}
	computed := slices.DeleteFunc(outputs, func(e *tree.Expr) bool { return e.Kind == tree.Column })
	computed = slices.Concat(computed, model.Where, partitionKeys(model))
	for i, join := range model.Joins {
		if pulled || !lookups[i].unique || !equatesKeys(schema, join) {
			computed = append(computed, join.Relation.Column(0))
		}
	}
	p.atSource = joinsFor(model, computed...)

	for i, join := range model.Joins {
		if !p.atSource[i] {
			p.joinInStore(i, join)
		}
	}
	for _, i := range loaded {
		p.load.Attributes[i] = p.input(cube.Attributes[i].Expr)
	}
	p.load.Measures = make([][]storage.Input, len(cube.Measures))
	for i, measure := range cube.Measures {
		for _, arg := range measure.Args {
			p.load.Measures[i] = append(p.load.Measures[i], p.input(arg))
		}
	}
	if len(p.targets) == 0 {
		p.targets = append(p.targets, tree.True)
	}
	return p
}

func (p *scanPlan) joinInStore(i int, join catalog.Join) {
	joined := storage.Lookup{Rows: p.lookups[i].batches, Inner: !join.Left}
	for _, key := range join.Keys {
		joined.Foreign = append(joined.Foreign, p.input(key.Foreign))
		joined.Primary = append(joined.Primary, slices.Index(p.lookups[i].columns, key.Primary.Index))
	}
	p.load.Lookups = append(p.load.Lookups, joined)
	p.tables[i] = len(p.load.Lookups)
}

func (p *scanPlan) input(e *tree.Expr) storage.Input {
	if e.Kind == tree.Column && e.Rel != factID && !p.atSource[joinOf(e.Rel)] {
		return storage.Input{Table: p.tables[joinOf(e.Rel)], Column: slices.Index(p.lookups[joinOf(e.Rel)].columns, e.Index)}
	}
	return storage.Input{Column: tree.Intern(&p.targets, e)}
}

// query reads the rows of some pieces. If there are several, its last column is the bucket.
func (p *scanPlan) query(pieces buckets) *tree.Query {
	targets := p.targets
	if len(pieces.ranges) > 1 {
		targets = append(slices.Clip(targets), pieces.expr)
	}
	q := tree.NewSelect(fromClause(p.model, p.atSource, false), targets...)
	q.Where = tree.NewAnd(append(slices.Clip(p.model.Where), pieces.filter)...)
	return q
}

// seesAllRows reports whether the store is given every fact row that a proof must cover.
func (p *scanPlan) seesAllRows() bool { return !slices.Contains(p.atSource, true) }

// factColumns lists the positions of the targets that are plain columns of the fact table.
func (p *scanPlan) factColumns() (positions []int) {
	for i, target := range p.targets {
		if target.Kind == tree.Column && target.Rel == factID {
			positions = append(positions, i)
		}
	}
	return positions
}
