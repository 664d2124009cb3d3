package loops

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// Catalogs have types that package eval only carries as text: OIDs, "char", and vectors, which count from 0.

// OID is an object identifier as package value holds it: its digits.
func OID(oid uint32) value.Value { return value.OfText(strconv.FormatUint(uint64(oid), 10)) }

// OIDOf reads an object identifier or an integer.
func OIDOf(v value.Value) uint32 {
	if v.Kind() == value.KindInt {
		return uint32(v.Int())
	}
	oid, _ := strconv.ParseUint(v.Text(), 10, 32)
	return uint32(oid)
}

// Key is the same for equal integers, OIDs, or texts.
func Key(v value.Value) string {
	if v.Kind() == value.KindInt {
		return strconv.FormatInt(v.Int(), 10)
	}
	return v.Text()
}

// keyClass tells apart the families of types within which Key decides equality. It is 0 for any other type.
func keyClass(t value.Type) int {
	switch {
	case driver.IsIdentifier(t):
		return 1
	case t.IsInteger():
		return 2
	case t.IsText() && !t.Is(value.Bpchar), t.OID == pgtype.QCharOID:
		return 3
	}
	return 0
}

// order gives the comparison of values of t that are not NULL.
func (m *machine) order(t value.Type) func(a, b value.Value) int {
	if driver.IsIdentifier(t) {
		return func(a, b value.Value) int { return cmp.Compare(OIDOf(a), OIDOf(b)) }
	}
	m.require(t.OID == pgtype.QCharOID || m.env.Schema.Orders(t))
	return func(a, b value.Value) int { return value.Compare(t, a, b) }
}

// rowKey gives a function whose results are the same for equal values of exprs.
func (m *machine) rowKey(exprs []*tree.Expr) func(row []value.Value) string {
	for _, e := range exprs {
		t := e.Type
		if element, isArray := t.Element(); isArray {
			t = element
		}
		m.require(keyClass(t) != 0 || m.env.Schema.Equates(t))
	}
	var key []byte
	return func(row []value.Value) string {
		key = key[:0]
		for i, e := range exprs {
			key = value.AppendKey(key, e.Type, row[i])
		}
		return string(key)
	}
}

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

// onCatalogTypes gives nil unless e works on one of those types.
func (m *machine) onCatalogTypes(e *tree.Expr) eval.Func {
	if len(e.Args) == 0 || e.Args[0] == nil {
		return nil
	}
	first := e.Args[0]
	switch {
	case e.Kind == tree.Cast:
		return m.cast(first, e.Type)
	case e.Kind == tree.Operator && slices.Contains(comparisons, e.Name) && ordinary(first) != first:
		return m.expr(e.WithArgs(ordinary(first), ordinary(e.Args[1])))
	case (e.Kind == tree.Any || e.Kind == tree.All) && driver.IsVector(e.Args[1].Type):
		return m.expr(e.WithArgs(first, asArray(e.Args[1])))
	case e.Kind == tree.Subscript && (duck.LowerBound(first) == 0 || e.Name != ""):
		m.require(e.Name == "" && len(e.Args) == 2)
		return m.onElements(e, func(elements []value.Value, index int64) value.Value {
			if index < 0 || index >= int64(len(elements)) {
				return value.Null
			}
			return elements[index]
		})
	case e.Kind == tree.Call && (e.Name == "array_lower" || e.Name == "array_upper" || e.Name == "array_length"):
		lower := duck.LowerBound(first)
		return m.onElements(e, func(elements []value.Value, dimension int64) value.Value {
			if len(elements) == 0 || dimension != 1 {
				return value.Null
			}
			return value.OfInt(int64(map[string]int{"array_lower": lower, "array_upper": lower + len(elements) - 1, "array_length": len(elements)}[e.Name]))
		})
	}
	return nil
}

// onElements compiles a function of an array and an integer.
func (m *machine) onElements(e *tree.Expr, f func(elements []value.Value, n int64) value.Value) eval.Func {
	if m.declined {
		return constant(value.Null)
	}
	return m.call(true, e.Args, func(args []value.Value) (value.Value, error) {
		elements, err := elementsOf(e.Args[0].Type, args[0])
		return f(elements, args[1].Int()), err
	})
}

func elementsOf(t value.Type, array value.Value) ([]value.Value, error) {
	elements, err := driver.Elements(t, array)
	if err != nil {
		return nil, ErrDeclined
	}
	return elements, nil
}

// ordinary converts e to a type that package eval compares in the same order.
func ordinary(e *tree.Expr) *tree.Expr {
	switch {
	case driver.IsIdentifier(e.Type):
		return tree.NewCast(e, value.Int8)
	case e.Type.OID == pgtype.QCharOID:
		return tree.NewCast(e, value.Text)
	}
	return e
}

func asArray(vector *tree.Expr) *tree.Expr {
	element, _ := vector.Type.Element()
	array, _ := element.Array()
	return tree.NewCast(vector, array)
}

func (m *machine) cast(arg *tree.Expr, to value.Type) eval.Func {
	from := arg.Type
	fromElement, fromArray := from.Element()
	toElement, toArray := to.Element()
	if convert := Conversion(from, to); convert != nil {
		return m.call(true, []*tree.Expr{arg}, convert)
	}
	if !fromArray || !toArray || driver.IsVector(to) {
		return nil
	}
	convert := m.expr(tree.NewCast(tree.NewColumn(0, 0, fromElement), toElement))
	return m.call(true, []*tree.Expr{arg}, func(args []value.Value) (value.Value, error) {
		elements, err := elementsOf(from, args[0])
		converted := make([]value.Value, len(elements))
		for i := 0; err == nil && i < len(elements); i++ {
			converted[i], err = convert(elements[i : i+1])
		}
		return value.OfArray(converted), err
	})
}

// Conversion gives the cast of one value that is not NULL from or to a catalog's own type, or nil if it is not such a cast.
func Conversion(from, to value.Type) eval.Func {
	var convert func(value.Value) value.Value
	switch isOID := driver.IsIdentifier(from); {
	case driver.IsIdentifier(to) && (isOID || from.Is(value.Int2) || from.Is(value.Int4)):
		convert = func(v value.Value) value.Value { return OID(OIDOf(v)) }
	case isOID && to.Is(value.Int4):
		convert = func(v value.Value) value.Value { return value.OfInt(int64(int32(OIDOf(v)))) }
	case isOID && to.Is(value.Int8):
		convert = func(v value.Value) value.Value { return value.OfInt(int64(OIDOf(v))) }
	case (to.Is(value.Text) || to.Is(value.Varchar) && to.Mod == 0) && (from.OID == pgtype.OIDOID || from.OID == pgtype.QCharOID || driver.IsVector(from)):
		convert = func(v value.Value) value.Value { return v }
	default:
		return nil
	}
	return func(args []value.Value) (value.Value, error) { return convert(args[0]), nil }
}
