package planner

import (
	"slices"

	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
	"github.com/cubist-db/cubist/storage"
)

// A generic plan is made without the values of its open parameters, so it is right for any. It stands in for plans whose
// values have not come before, if the store applies all of the filters that have those parameters.

// openParams marks the parameters that WHERE only compares with. Times are closed, since they choose segments and grains,
// and so are regular expressions, which planning compiles.
func openParams(q *tree.Query, count int) []bool {
	otherUses := make([]int, count)
	var mark func(*tree.Expr)
	mark = func(e *tree.Expr) {
		switch e.Kind {
		case tree.And, tree.Or, tree.Not:
			for _, term := range e.Args {
				mark(term)
			}
		case tree.Operator, tree.Any, tree.All:
			if takesRegex(e) {
				return
			}
			operands := e.Args[len(e.Args)-1:]
			if operands[0].Kind == tree.Array {
				operands = operands[0].Args
			}
			for _, operand := range operands {
				if operand = normal.WithoutWidening(operand); tree.IsParam(operand) && !operand.Type.IsInstant() {
					otherUses[operand.Index]--
				}
			}
		}
	}
	tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		if q.Where != nil {
			mark(q.Where)
		}
		return q
	}}).Query(q)
	q.Contains(func(e *tree.Expr) bool {
		if tree.IsParam(e) {
			otherUses[e.Index]++
		}
		return false
	})
	open := make([]bool, count)
	for i, uses := range otherUses {
		open[i] = uses == 0
	}
	return open
}

func (e *execution) openParams() []bool {
	query := e.request.Query
	if open, known := e.version.open.Get(query); known {
		return open
	}
	return e.version.open.Keep(query, openParams(query, len(e.request.Params)), e.key.nodes())
}

// genericKey is the request's key without the values of its open parameters.
func (e *execution) genericKey(open []bool) planKey {
	request := *e.request
	request.Params = slices.Clone(request.Params)
	for i := range open {
		if open[i] {
			request.Params[i] = value.Null
		}
	}
	key := keyOf(&request)
	key.generic = true
	return key
}

// planOnce plans for values that may never come again.
func (e *execution) planOnce() (*plan, error) {
	open := e.openParams()
	if !slices.Contains(open, true) {
		return e.build(nil)
	}
	key := e.genericKey(open)
	generic, tried := e.version.kept(key)
	if generic != nil {
		if p := e.instance(generic); p != nil {
			return p, nil
		}
	}
	p, err := e.build(nil)
	if err != nil || tried || !isPlain(p) || !e.version.cameBefore(key) {
		return p, err
	}
	if generic, err = e.build(open); err != nil {
		return p, nil
	}
	// Values can rule out segments, or let a better cube answer. Without a generic plan, the key notes that it was tried.
	if !isPlain(generic) || !slices.EqualFunc(generic.inputs, p.inputs, sameParts) {
		generic = nil
	}
	e.version.keep(key, generic)
	return p, nil
}

// isPlain reports whether a plan's rows follow from its segments and parameters alone.
func isPlain(p *plan) bool { return p.route == RouteCube && p.landedReads == 0 && !p.readsClock }

func sameParts(a, b *realization.Realization) bool {
	return slices.Equal(a.Rollup.Parts, b.Rollup.Parts)
}

// leavesParams reports whether a rewritten query needs a parameter anywhere but in the filter of a roll-up.
func leavesParams(q *tree.Query, inputs []*realization.Realization) bool {
	return q.Contains(tree.IsParam) || slices.ContainsFunc(inputs, (*realization.Realization).NeedsParams)
}

// instance gives a generic plan the request's values, or is nil if one of them decides a filter by itself.
func (e *execution) instance(generic *plan) *plan {
	filters, env := make([]*storage.Filter, len(generic.inputs)), e.env()
	for slot, input := range generic.inputs {
		var ok bool
		if filters[slot], ok = realization.WithParams(input.Rollup.Filter, e.request.Params, env); !ok {
			return nil
		}
	}
	return &plan{description: generic.description, exec: generic.exec.WithFilters(filters)}
}
