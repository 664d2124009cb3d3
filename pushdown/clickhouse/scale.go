package clickhouse

import (
	"slices"
	"strconv"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// A numeric has a scale of its own, and ClickHouse's decimal that of its type. So where the scale varies by row, as in
// coalesce(price, 0), a second column computes it.

func isRagged(e *tree.Expr) bool {
	size, sized := chclient.SizeOf(e)
	return sized && size.Ragged
}

// raggedTargets lists those of a query whose scales follow its own columns, in this order.
func raggedTargets(q *tree.Query) (positions []int) {
	for i, target := range q.Targets {
		if isRagged(target.Expr) {
			positions = append(positions, i)
		}
	}
	return positions
}

// scale gives that of an expression which can be translated, where it is not NULL. The query is grouped by keys.
func (s *scope) scale(e *tree.Expr, keys []*tree.Expr) string {
	if !isRagged(e) {
		size, _ := chclient.SizeOf(e)
		return strconv.Itoa(size.Scale)
	}
	of := func(arg int) string { return s.scale(e.Args[arg], keys) }
	switch {
	case tree.IndexOf(keys, e) >= 0:
		return call("any", s.scale(e, nil))
	case e.Kind == tree.Aggregate:
		arg := s.expr(e.Args[0])
		counted := call("isNotNull", arg)
		if e.Filter != nil {
			counted = call("and", counted, call("ifNull", s.expr(e.Filter), "0"))
		}
		if e.Name == "sum" {
			return call("maxIf", s.scale(e.Args[0], nil), counted)
		}
		return call(map[string]string{"min": "argMinIf", "max": "argMaxIf"}[e.Name], s.scale(e.Args[0], nil), arg, counted)
	case e.Kind == tree.Case || e.Kind == tree.Choice:
		var branches []string
		for i := 0; i < len(e.Args)-1; i++ {
			condition := s.expr(e.Args[i])
			if e.Kind == tree.Case {
				i++
			} else {
				condition = call("isNotNull", condition)
			}
			branches = append(branches, condition, of(i))
		}
		if branches == nil {
			return of(0)
		}
		return call("multiIf", append(branches, of(len(e.Args)-1))...)
	case len(e.Args) == 1:
		return of(0)
	case e.Name == "*":
		return infix(of(0), "+", of(1))
	}
	return call("greatest", of(0), of(1))
}

// scales gives the column of a block that has those of one of the part's own, or nil.
func (p part) scales(block chclient.Block, column int) *chclient.Column {
	if i := slices.Index(p.ragged, column); i >= 0 {
		return block[len(p.types)+i]
	}
	return nil
}

func unpadded(v, scale value.Value) value.Value {
	if v.IsNull() {
		return v
	}
	return value.RoundNumeric(v, int32(scale.Int()), value.HalfAway)
}
