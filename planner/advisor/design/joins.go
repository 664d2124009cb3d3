package design

import (
	"context"
	"regexp"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

// fact is one fact table, with the lookups of all blocks that read it.
type fact struct {
	*Designer
	star    *star.Star
	demands []*demand
	sample  *star.Sample
	proofs  []catalog.JoinProof // by join
	trials  map[string]*catalog.Project
}

// demand is one block, in terms of its fact's star.
type demand struct {
	query *Query
	block *tree.Query
	// joins has the star's lookups that it joins, and whether it does so by an inner join.
	joins                        map[tree.RelID]bool
	conditions, keys, aggregates []*tree.Expr

	shape   shape
	flagged bool                // its shape only serves the values that its filters have now
	needs   dimensionSet        // in its plan
	filters map[int]selectivity // by dimension
	dropped bool
}

// addBlock places a block on its fact table, and takes as lookups the tables that it reaches from there by a unique key.
func (d *Designer) addBlock(ctx context.Context, query *Query, block *tree.Query) error {
	g := &joinGraph{conditions: tree.Conjuncts(block.Where), left: map[tree.RelID][]*tree.Expr{}, names: normal.Renaming{}}
	g.add(block.From)
	var root *tree.Relation
	var most int64
	for _, table := range g.tables {
		rows, err := d.Reader.Rows(ctx, table.Table)
		if err != nil {
			return err
		}
		if d.sizes[table.Table.String()] = rows; root == nil || rows > most {
			root, most = table, rows
		}
	}
	if query.Seconds == 0 {
		query.Seconds = float64(most) / scanRate
	}
	root, err := d.factAbove(ctx, g, root)
	if err != nil {
		return err
	}
	f := d.factOf(root.Table)
	own := &demand{query: query, block: block, joins: map[tree.RelID]bool{}}
	g.names[root.ID] = f.star.Fact.ID
	for parents := []*tree.Relation{root}; len(parents) > 0; parents = parents[1:] {
		for _, table := range g.tables {
			if _, joined := g.names[table.ID]; joined {
				continue
			}
			if err := f.join(ctx, g, parents[0], table); err != nil {
				return err
			}
			if id, joined := g.names[table.ID]; joined {
				own.joins[id], parents = own.joins[id] || g.left[table.ID] == nil, append(parents, table)
				delete(g.left, table.ID)
			}
		}
	}
	for _, table := range g.tables {
		g.conditions = append(g.conditions, g.left[table.ID]...)
	}
	for _, condition := range g.conditions {
		own.conditions = append(own.conditions, g.translate(condition))
	}
	for i, target := range block.Targets {
		if i < len(block.GroupBy) {
			own.keys = append(own.keys, g.translate(target.Expr))
		} else {
			own.aggregates = append(own.aggregates, g.translate(target.Expr))
		}
	}
	f.demands = append(f.demands, own)
	return nil
}

// factAbove follows from a table to one that has it as a lookup, and on from there: a calendar may be larger than its facts.
func (d *Designer) factAbove(ctx context.Context, g *joinGraph, table *tree.Relation) (*tree.Relation, error) {
	isLookup := func(of, lookup *tree.Relation) (bool, error) {
		keys, _ := g.keysBetween(of, lookup)
		return d.isUnique(ctx, lookup, keys)
	}
	for others := slices.Clone(g.tables); ; {
		var err error
		i := slices.IndexFunc(others, func(other *tree.Relation) (above bool) {
			var below bool
			if other == table || err != nil || g.left[other.ID] != nil {
				return false
			}
			// The smaller table is asked about first, which mostly settles it.
			if below, err = isLookup(table, other); err == nil && !below {
				above, err = isLookup(other, table)
			}
			return above
		})
		if i < 0 {
			return table, err
		}
		table = others[i]
		others = slices.Delete(others, i, i+1)
	}
}

func (d *Designer) isUnique(ctx context.Context, lookup *tree.Relation, keys []star.Key) (bool, error) {
	var primary []int
	for _, key := range keys {
		primary = append(primary, key.Primary)
	}
	if primary == nil || !lookup.IsWholeTable() {
		return false, nil
	}
	return d.Reader.Unique(ctx, lookup.Table, primary)
}

func (d *Designer) factOf(table *tree.Table) *fact {
	i := slices.IndexFunc(d.facts, func(f *fact) bool { return f.star.Fact.Table.Is(table) })
	if i < 0 {
		i, d.facts = len(d.facts), append(d.facts, &fact{Designer: d, star: star.New(table), trials: map[string]*catalog.Project{}})
	}
	return d.facts[i]
}

// join names a table in the star, if the block joins it to parent by a unique key.
func (f *fact) join(ctx context.Context, g *joinGraph, parent, table *tree.Relation) error {
	keys, rest := g.keysBetween(parent, table)
	if unique, err := f.isUnique(ctx, table, keys); !unique {
		return err
	}
	for i := range keys {
		keys[i].Foreign = g.translate(keys[i].Foreign)
	}
	lookup := f.star.Join(table.Table, keys, f.aliases(table.Table, keys[0].Foreign)...)
	g.names[table.ID] = lookup.ID
	last := len(f.star.Joins) - 1
	if _, isLeft := g.left[table.ID]; isLeft {
		for _, condition := range rest {
			f.star.Joins[last].On = append(f.star.Joins[last].On, g.translate(condition))
		}
	} else {
		g.conditions = rest
	}
	if slices.ContainsFunc(f.star.Joins[last].On, func(e *tree.Expr) bool { return !isOwn(e) }) {
		delete(g.names, table.ID)
		f.star.Joins = f.star.Joins[:last]
	} else if i := sameJoin(f.star); i >= 0 {
		g.names[table.ID], f.star.Joins = f.star.Joins[i].Relation.ID, f.star.Joins[:last]
	}
	return nil
}

// sameJoin finds an earlier join of a star that is the same as its last, or gives -1.
func sameJoin(s *star.Star) int {
	names, last := normal.Renaming{}, s.Joins[len(s.Joins)-1]
	for _, r := range s.Relations() {
		names[r.ID] = r.ID
	}
	return slices.IndexFunc(s.Joins[:len(s.Joins)-1], func(other catalog.Join) bool {
		names[last.Relation.ID] = other.Relation.ID
		return other.Relation.Table.Is(last.Relation.Table) && names.SameSet(last.On, other.On)
	})
}

var keyEnding = regexp.MustCompile(`_(?:id|key|sk|fk)$`)

// aliases are a lookup's own name, then names for its role.
func (f *fact) aliases(table *tree.Table, foreign *tree.Expr) []string {
	if foreign.Rel == f.star.Fact.ID {
		return []string{table.Name, keyEnding.ReplaceAllString(f.star.Column(foreign).Name, "")}
	}
	return []string{table.Name, f.star.Relation(foreign.Rel).Alias + "_" + table.Name}
}

// settleJoins decides which joins are inner ones, and what their builds will prove. A left join serves queries that leave
// the lookup out, so it is the rule.
func (f *fact) settleJoins() {
	for j := range f.star.Joins {
		join := &f.star.Joins[j]
		proof := f.sample.Proof(*join)
		// A sample misses the rare row without a partner, but a build does not.
		for _, cube := range f.Project.Serving() {
			if i := f.joinIn(cube.Model, j); i >= 0 {
				built := commonProofs(cube).Joins[i]
				proof.Complete, proof.NoOrphans = proof.Complete && built.Complete, proof.NoOrphans && built.NoOrphans
			}
		}
		alwaysInner := !slices.ContainsFunc(f.demands, func(d *demand) bool { return !d.joins[join.Relation.ID] })
		join.Left = !f.star.Guaranteed(*join) && (proof.Complete || !alwaysInner)
		f.proofs = append(f.proofs, proof)
	}
}

// joinIn finds the star's join j in a bound model, or gives -1.
func (f *fact) joinIn(model *catalog.Model, j int) int {
	join := f.star.Joins[j]
	parent := tree.RelID(1)
	if own := join.Keys[0].Foreign.Rel; own != parent {
		parent = tree.RelID(f.joinIn(model, int(own-2)) + 2)
		if parent < 2 {
			return -1
		}
	}
	return slices.IndexFunc(model.Joins, func(other catalog.Join) bool {
		return model.Fact.Table.Is(f.star.Fact.Table) && other.Relation.Table.Is(join.Relation.Table) && len(other.On) == len(join.On) &&
			slices.ContainsFunc(other.Keys, func(k catalog.JoinKey) bool {
				return k.Foreign.Rel == parent && k.Foreign.Index == join.Keys[0].Foreign.Index
			})
	})
}
