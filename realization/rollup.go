package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// key and aggregate are the roll-up's columns, each with the query's own form of it. That is nil if there is none.
type key struct {
	attribute    int
	expr, origin *tree.Expr
}

type aggregate struct {
	storage.Aggregate
	wanted catalog.Measure
	// condition is the Filter on attributes, or nil.
	condition *tree.Expr
}

func (m *matcher) matchKeys(groupBy []*tree.Expr) []*tree.Expr {
	keys := make([]*tree.Expr, len(groupBy))
	for i, e := range groupBy {
		expressed, missing := m.express(e)
		if missing != nil {
			m.lacks(missing)
		} else if keys[i] = m.keyFor(expressed); keys[i] == nil {
			keys[i] = m.onRollup(expressed)
		}
	}
	return keys
}

// matchOutside puts what is left of FROM and WHERE in terms of the roll-up's columns.
func (m *matcher) matchOutside() group {
	outside := m.outside.clone()
	onRollup := func(conditions []*tree.Expr) []*tree.Expr {
		mapped := make([]*tree.Expr, len(conditions))
		for i, e := range conditions {
			mapped[i] = m.onRollup(m.mustExpress(e))
		}
		return mapped
	}
	for i, join := range outside.outer {
		outside.outer[i].on = onRollup(join.on)
	}
	outside.where = onRollup(outside.where)
	filter := &outside.where
	if m.nullable {
		filter = &outside.vacancy().on
	}
	for _, e := range m.residual {
		*filter = append(*filter, m.onRollup(e))
	}
	return outside
}

// onRollup leaves to the store as much as it can do of an expression of attributes and measures.
func (m *matcher) onRollup(e *tree.Expr) *tree.Expr {
	return e.Replace(func(part *tree.Expr) *tree.Expr {
		if _, isMeasure := m.asked[part]; isMeasure {
			return m.aggregateFor(part, nil, nil)
		}
		if part.Kind == tree.Case && len(part.Args) == 3 && isNull(part.Args[2]) {
			if _, isMeasure := m.asked[part.Args[1]]; isMeasure {
				if filter := m.storeFilter(part.Args[0], true); filter != nil {
					return m.aggregateFor(part.Args[1], part.Args[0], filter)
				}
			}
		}
		reference := m.keyFor(part)
		switch {
		case reference != nil && !part.Type.HasOneSpelling():
			m.keyFor(spelling(part)) // what is computed from the key may tell 1.0 from 1.00
		case reference == nil && part.Kind == tree.Column && part.Rel == attributeRel:
			m.refuse(Unsupported, "", "the query needs cells grouped by %s, which only the source can do here",
				m.cube.Attributes[part.Index].Name)
		}
		return reference
	})
}

// spelling differs for the values of e that are equal but are written differently.
func spelling(e *tree.Expr) *tree.Expr {
	if e.Type.Is(value.Bpchar) {
		return tree.NewCall("octet_length", value.Int4, e)
	}
	text := tree.NewCast(e, value.Text)
	text.Volatility = tree.Stable
	return text
}

// keyFor makes e a key of the roll-up, or gives nil if the store cannot group by it.
func (m *matcher) keyFor(e *tree.Expr) *tree.Expr {
	attribute, single := soleAttribute(e)
	if !single || !m.Env.Schema.Equates(e.Type) || m.Late && e.Kind != tree.Column {
		return nil
	}
	origin := m.originOf(e)
	// An outer join makes the key NULL, so the expression that it stands for must be NULL then too.
	if m.nullable && (origin == nil || !normal.Nulled(m.ofModel).Null(origin)) {
		return nil
	}
	i := slices.IndexFunc(m.keys, func(k key) bool { return tree.Equal(k.expr, e) && tree.Equal(k.origin, origin) })
	if i < 0 {
		i, m.keys = len(m.keys), append(m.keys, key{attribute, e, origin})
	}
	return tree.NewColumn(keyRel, i, e.Type)
}

func (m *matcher) aggregateFor(reference, condition *tree.Expr, filter *storage.Filter) *tree.Expr {
	wanted := m.asked[reference]
	i := slices.IndexFunc(m.aggregates, func(a aggregate) bool {
		return a.Measure == reference.Index && a.wanted.Equal(wanted) && tree.Equal(a.condition, condition) &&
			tree.Equal(m.originOf(a.condition), m.originOf(condition))
	})
	if i < 0 {
		i = len(m.aggregates)
		m.aggregates = append(m.aggregates, aggregate{storage.Aggregate{Measure: reference.Index, Filter: filter}, wanted, condition})
	}
	return tree.NewColumn(aggregateRel, i, reference.Type)
}

// originOf gives the query's own form of an expression of attributes, or nil.
func (m *matcher) originOf(e *tree.Expr) *tree.Expr {
	lost := false
	origin := e.Replace(func(part *tree.Expr) *tree.Expr {
		own := m.origins[part]
		lost = lost || own == nil && part.Kind == tree.Column
		return own
	})
	if lost {
		return nil
	}
	return origin
}

// rollup is the request to the store, without its parts.
func (m *matcher) rollup() storage.Rollup {
	rollup := storage.Rollup{Cube: m.cube}
	switch len(m.filters) {
	case 0:
	case 1:
		rollup.Filter = m.filters[0]
	default:
		rollup.Filter = &storage.Filter{All: m.filters}
	}
	for _, k := range m.keys {
		term := storage.Term{Attribute: k.attribute}
		if k.expr.Kind != tree.Column {
			term.Expr = k.expr
		}
		rollup.Keys = append(rollup.Keys, term)
	}
	for _, a := range m.aggregates {
		rollup.Aggregates = append(rollup.Aggregates, a.Aggregate)
	}
	return rollup
}

// input makes the relation that stands for the roll-up, and the rewrite of references to its columns.
func (m *matcher) input() (*tree.Relation, tree.Mapper) {
	input := &tree.Relation{Kind: tree.Input, ID: m.InputID, Slot: m.Slot, Alias: m.owner.Name}
	for _, k := range m.keys {
		input.Columns = append(input.Columns, tree.RelColumn{Type: k.expr.Type})
	}
	for _, a := range m.aggregates {
		input.Columns = append(input.Columns, tree.RelColumn{Type: m.cube.Measures[a.Measure].Type()})
	}
	return input, tree.Replacer(func(e *tree.Expr) *tree.Expr {
		switch {
		case e.Kind == tree.Column && e.Rel == keyRel:
			return input.Column(e.Index)
		case e.Kind == tree.Column && e.Rel == aggregateRel:
			return input.Column(len(m.keys) + e.Index)
		}
		return nil
	})
}

// assemble writes the block's replacement. If the roll-up's groups are already the block's, that only computes each
// row's outputs; otherwise it groups them again.
func (m *matcher) assemble(found *Realization, keys []*tree.Expr, outputs []output, outside group, sameKeys bool) {
	input, toInput := m.input()
	regroup := !sameKeys || !allStored(keys) || len(keys) == 0 || found.Live != nil ||
		len(outside.inner)+len(outside.outer)+len(outside.where) > 0 || slices.ContainsFunc(outputs, output.merges)
	if m.nullable {
		outside.vacancy().relation = input
	} else {
		outside.inner = slices.Insert(outside.inner, 0, input)
	}
	exprs := slices.Clone(keys)
	for _, out := range outputs {
		exprs = append(exprs, out.expr(regroup))
	}
	query := tree.NewSelect(outside.from(), exprs...)
	query.Where = tree.NewAnd(outside.where...)
	if regroup {
		query.Grouped = true
		for _, k := range keys {
			tree.Intern(&query.GroupBy, k)
		}
	}
	found.Input, found.Query = input, toInput.Query(query)
	if m.Wanted.Plainly && !regroup && !slices.ContainsFunc(outputs, output.computes) {
		by := exprs[len(keys)+m.Wanted.Aggregate]
		if by.Kind == tree.Cast && by.Type.Is(value.Int8) { // a sum of integers
			by = by.Args[0]
		}
		if by.Kind == tree.Column && by.Rel == aggregateRel {
			found.Rollup.Leading = &storage.Leading{Aggregate: by.Index, Descending: m.Wanted.Descending, Count: int(m.Wanted.Rows)}
		}
	}
}

// computes reports whether the output is more than stored measures put together by their recipe.
func (o output) computes() bool {
	return slices.ContainsFunc(o.shares, func(e *tree.Expr) bool { return e.Kind != tree.Column })
}

// allStored reports whether the store groups by just these keys.
func allStored(keys []*tree.Expr) bool {
	return !slices.ContainsFunc(keys, func(k *tree.Expr) bool {
		return k.Kind != tree.Const && (k.Kind != tree.Column || k.Rel != keyRel)
	})
}

// merges reports whether the output is an aggregate even over one row.
func (o output) merges() bool {
	return o.native != nil || slices.ContainsFunc(o.shares, func(e *tree.Expr) bool { return e.Type.Is(value.State) })
}

// Total makes an aggregate from its recipe's measures over parts of its rows.
func Total(recipe catalog.Recipe, shares []*tree.Expr) *tree.Expr {
	return output{recipe: recipe, shares: shares}.expr(true)
}

func (o output) expr(regroup bool) *tree.Expr {
	if o.native != nil {
		return o.native
	}
	states := slices.Clone(o.shares)
	for i, measure := range o.recipe.Measures {
		isCount := measure.Kind == catalog.Count
		if regroup && !states[i].Type.Is(value.State) {
			total := catalog.Measure{Kind: measure.Kind, Args: []*tree.Expr{states[i]}}
			if isCount {
				total.Kind = catalog.Sum
			}
			states[i] = tree.NewCast(total.Aggregate(), value.Type{OID: measure.Type().OID})
		}
		if isCount && states[i].Kind != tree.Column {
			states[i] = tree.NewCoalesce(states[i], tree.NewBigint(0))
		}
	}
	return o.recipe.Finish(states)
}
