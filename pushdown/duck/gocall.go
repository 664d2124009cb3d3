package duck

import (
	"errors"
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// goCall is an expression that Go computes from lowered arguments.
type goCall struct {
	args    []*tree.Expr
	compute eval.Func
}

// evaluate leaves e to package eval.
func (l *lowering) evaluate(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	node := *e
	node.Args = make([]*tree.Expr, len(args))
	for i, arg := range args {
		if node.Args[i] = tree.NewColumn(0, i, arg.Type); arg.Kind == tree.Const {
			node.Args[i] = tree.NewConst(arg.Value, arg.Type)
		}
	}
	what := describe(e, args)
	compute, ok := eval.Compile(&node, l.env)
	if !ok || e.Volatility == tree.System {
		l.fail(refusal(what))
		return null(unsized(e.Type))
	}
	return l.callGo(resultType(e, args), what, compute, args...)
}

// supplied gives nil unless the engine's user computes e.
func (l *lowering) supplied(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	if e.ReturnsSet {
		return nil
	}
	return l.suppliedAs(unsized(e.Type), e, args)
}

func (l *lowering) suppliedAs(t value.Type, e *tree.Expr, args []*tree.Expr) *tree.Expr {
	if l.engine.Function == nil {
		return nil
	}
	compute := l.engine.Function(e.WithArgs(args...))
	if compute == nil {
		return nil
	}
	if e.Strict {
		compute = strict(compute)
	}
	if e.Volatility == tree.Volatile {
		call := l.register(t, l.fuse(args, compute), false)
		return volatile(sql(t, "CASE WHEN random() < 2 THEN $0 END", call)) // so that it is not folded
	}
	return l.callGo(t, describe(e, args), compute, args...)
}

func volatile(e *tree.Expr) *tree.Expr {
	e.Volatility = tree.Volatile
	return e
}

func strict(compute eval.Func) eval.Func {
	return func(args []value.Value) (value.Value, error) {
		if slices.ContainsFunc(args, value.Value.IsNull) {
			return value.Null, nil
		}
		return compute(args)
	}
}

// callGo lowers a call of compute. Constants, and arguments that Go computes too, never pass through DuckDB.
func (l *lowering) callGo(t value.Type, what string, compute eval.Func, args ...*tree.Expr) *tree.Expr {
	call := l.fuse(args, func(row []value.Value) (value.Value, error) {
		v, err := compute(row)
		if err != nil && (errors.Is(err, eval.ErrDelegate) || errors.Is(err, value.ErrUnfamiliar)) {
			err = refusal(what + " on such a value")
		}
		return v, err
	})
	node := l.register(t, call, true)
	l.goCalls[node] = call
	return node
}

func (l *lowering) register(t value.Type, call goCall, pure bool) *tree.Expr {
	types := make([]value.Type, len(call.args))
	template := ""
	for i, arg := range call.args {
		types[i] = arg.Type
		template += ", " + placeholders(i, i+1, "")
	}
	start, err := l.callbacks.Function(driver.Column{Type: t, Storage: Storage(t)}, types, pure, call.compute)
	l.fail(err)
	return sql(t, start+template+")", call.args...)
}

func (l *lowering) fuse(args []*tree.Expr, compute eval.Func) goCall {
	var leaves []*tree.Expr
	parts := make([]eval.Func, len(args))
	for i, arg := range args {
		first := len(leaves)
		if inner, fused := l.goCalls[arg]; fused {
			leaves = append(leaves, inner.args...)
			parts[i] = func(row []value.Value) (value.Value, error) { return inner.compute(row[first:]) }
		} else if arg.Kind == tree.Const {
			parts[i] = func([]value.Value) (value.Value, error) { return arg.Value, nil }
		} else {
			leaves = append(leaves, arg)
			parts[i] = func(row []value.Value) (value.Value, error) { return row[first], nil }
		}
	}
	return goCall{leaves, func(row []value.Value) (value.Value, error) {
		values := make([]value.Value, len(parts))
		for i, part := range parts {
			var err error
			if values[i], err = part(row); err != nil {
				return value.Null, err
			}
		}
		return compute(values)
	}}
}

// guarded lowers e to the template fast wherever the template safe holds, and to Go on other rows. Both templates may
// use e's arguments; safe may also use fast's result, as the next one.
func (l *lowering) guarded(e *tree.Expr, args []*tree.Expr, fast, safe string) *tree.Expr {
	return l.share(args, func(args []*tree.Expr) *tree.Expr {
		slow := l.evaluate(e, args)
		result := cast(slow.Type, fast, args...)
		condition := sql(value.Bool, safe, append(slices.Clone(args), result)...)
		return sql(slow.Type, "CASE WHEN $0 THEN $1 ELSE $2 END", condition, result, slow)
	})
}
