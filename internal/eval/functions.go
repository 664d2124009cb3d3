package eval

import (
	"errors"
	"maps"
	"strings"
	"sync/atomic"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

type val = value.Value

// table maps signatures to their builders. A signature is one or more names, then the classes of the arguments:
// "ceil ceiling(float)". With "..." for those, the builder judges the arguments itself.
type table map[string]builder

var functions = map[string]builder{}

func init() {
	all := table{}
	for _, part := range []table{
		comparisons, arithmetic, mathematics, logarithms, dateArithmetic, dateFunctions, dateParts,
		textFunctions, patterns, regexFunctions, formatting, quoting, arrayFunctions, jsonReading, jsonWriting,
	} {
		maps.Copy(all, part)
	}
	for signature, build := range all {
		names, params, _ := strings.Cut(signature, "(")
		for name := range strings.FieldsSeq(names) {
			functions[name+"("+params] = build
		}
	}
}

// class names the types that share their functions.
func class(t value.Type) string {
	switch _, isArray := t.Element(); {
	case t.IsInteger():
		return "int"
	case t.IsFloat():
		return "float"
	case t.IsText() && !t.Is(value.Bpchar), t.Is(value.Unknown):
		return "text"
	case isArray:
		return "array"
	case t.Info() != nil:
		return t.Info().Name
	}
	return t.Name
}

func buildCall(n *node) Func {
	classes := make([]string, len(n.Args))
	for i, arg := range n.Args {
		classes[i] = class(arg.Type)
	}
	for _, params := range []string{strings.Join(classes, ", "), "..."} {
		if build, ok := functions[n.Name+"("+params+")"]; ok {
			return build(n)
		}
	}
	if info := n.Type.Info(); info != nil && info.Name == n.Name && len(n.Args) == 1 {
		return buildCast(n) // as in date(x)
	}
	return nil
}

// unary, binary and strict make the builders of functions that give NULL for any NULL argument.

func unary(f func(n *node, a val) (val, error)) builder {
	return func(n *node) Func {
		arg := n.args[0]
		return func(row []val) (val, error) {
			a, err := arg(row)
			if err != nil || a.IsNull() {
				return value.Null, err
			}
			return f(n, a)
		}
	}
}

func binary(f func(n *node, a, b val) (val, error)) builder {
	return func(n *node) Func {
		left, right := n.args[0], n.args[1]
		return func(row []val) (val, error) {
			a, err := left(row)
			if err != nil {
				return value.Null, err
			}
			b, err := right(row)
			if err != nil || a.IsNull() || b.IsNull() {
				return value.Null, err
			}
			return f(n, a, b)
		}
	}
}

func strict(f func(n *node, args []val) (val, error)) builder {
	return lenient(func(n *node, args []val) (val, error) {
		for _, arg := range args {
			if arg.IsNull() {
				return value.Null, nil
			}
		}
		return f(n, args)
	})
}

// lenient makes the builder of a function that is given NULLs too. It may keep args.
func lenient(f func(n *node, args []val) (val, error)) builder {
	return func(n *node) Func {
		return func(row []val) (_ val, err error) {
			args := make([]val, len(n.args))
			for i, arg := range n.args {
				if args[i], err = arg(row); err != nil {
					return value.Null, err
				}
			}
			return f(n, args)
		}
	}
}

func swapped(f func(n *node, a, b val) (val, error)) builder {
	return binary(func(n *node, a, b val) (val, error) { return f(n, b, a) })
}

// prepared makes the builder of a function whose argument at the given index is text that is worth parsing just once:
// a unit, zone, format or pattern.
func prepared[T any](index int, parse func(n *node, text string) (T, error), build func(parsed func(val) (T, error)) builder) builder {
	type entry struct {
		text   string
		parsed T
		err    error
	}
	return func(n *node) Func {
		var last atomic.Pointer[entry]
		parsed := func(v val) (T, error) {
			known := last.Load()
			if known == nil || known.text != v.Text() {
				known = &entry{text: strings.Clone(v.Text())}
				known.parsed, known.err = parse(n, known.text)
				last.Store(known)
			}
			return known.parsed, known.err
		}
		if arg := n.Args[index]; arg.Kind == tree.Const && !arg.Value.IsNull() {
			if _, err := parsed(arg.Value); errors.Is(err, ErrDelegate) {
				return nil
			}
		}
		return build(parsed)(n)
	}
}

// binaryPrepared is prepared for a function of two arguments.
func binaryPrepared[T any](index int, parse func(n *node, text string) (T, error), f func(n *node, parsed T, other val) (val, error)) builder {
	return prepared(index, parse, func(parsed func(val) (T, error)) builder {
		return binary(func(n *node, text, other val) (val, error) {
			if index == 1 {
				text, other = other, text
			}
			p, err := parsed(text)
			if err != nil {
				return value.Null, err
			}
			return f(n, p, other)
		})
	})
}
