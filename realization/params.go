package realization

import (
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// A block may have parameters. Nothing is deduced from a condition with one: it is matched as any other expression.

// NeedsParams reports whether any but the roll-up's own filter has a parameter.
func (r *Realization) NeedsParams() bool {
	return r.Live != nil || slices.ContainsFunc(r.Rollup.Keys, func(key storage.Term) bool { return key.Expr.Contains(tree.IsParam) }) ||
		slices.ContainsFunc(r.Rollup.Aggregates, func(a storage.Aggregate) bool { return hasParams(a.Filter) })
}

func hasParams(f *storage.Filter) bool {
	return f != nil && (f.Expr.Contains(tree.IsParam) || slices.ContainsFunc(f.All, hasParams) || slices.ContainsFunc(f.Any, hasParams))
}

// WithParams gives a filter the values of its parameters, and is f itself if that has none. It reports false if a test then
// needs no attribute.
func WithParams(f *storage.Filter, params []value.Value, env *eval.Env) (_ *storage.Filter, ok bool) {
	switch {
	case f == nil:
		return nil, true
	case f.Expr.Contains(tree.IsParam):
		condition := normal.Expr(f.Expr.Replace(tree.ParamValues(params)), env)
		_, ok = soleAttribute(condition)
		return testOf(f.Attribute, condition, env), ok
	}
	all, anyOf := slices.Clone(f.All), slices.Clone(f.Any)
	for _, terms := range [][]*storage.Filter{all, anyOf} {
		for i := range terms {
			if terms[i], ok = WithParams(terms[i], params, env); !ok {
				return nil, false
			}
		}
	}
	if slices.Equal(all, f.All) && slices.Equal(anyOf, f.Any) {
		return f, true
	}
	return &storage.Filter{All: all, Any: anyOf}, true
}
