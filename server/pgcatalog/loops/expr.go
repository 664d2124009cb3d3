package loops

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func constant(v value.Value) eval.Func {
	return func([]value.Value) (value.Value, error) { return v, nil }
}

func slotValue(slot int) eval.Func {
	return func(frame []value.Value) (value.Value, error) { return frame[slot], nil }
}

func (m *machine) expr(e *tree.Expr) eval.Func {
	f, ok := eval.Compile(e, &m.env)
	if m.require(ok); !ok {
		return constant(value.Null)
	}
	return f
}

// exprs compiles a list to the function that gives all its values.
func (m *machine) exprs(list []*tree.Expr) func(frame []value.Value) ([]value.Value, error) {
	funcs := make([]eval.Func, len(list))
	for i, e := range list {
		funcs[i] = m.expr(e)
	}
	return func(frame []value.Value) (_ []value.Value, err error) {
		values := make([]value.Value, len(funcs))
		for i, f := range funcs {
			if values[i], err = f(frame); err != nil {
				return nil, err
			}
			m.steps += (len(values[i].Text()) + 32*len(values[i].Elements())) / stepBytes
		}
		return values, nil
	}
}

// condition compiles e, which may be nil.
func (m *machine) condition(e *tree.Expr) func() (bool, error) {
	if e == nil {
		e = tree.True
	}
	f := m.expr(e)
	return func() (bool, error) {
		v, err := f(m.frame)
		return err == nil && v.IsTrue(), err
	}
}

// call makes a function of the values of args. A strict one is not given NULL.
func (m *machine) call(strict bool, args []*tree.Expr, f eval.Func) eval.Func {
	compute := m.exprs(args)
	return func(frame []value.Value) (value.Value, error) {
		values, err := compute(frame)
		if err != nil || strict && slices.ContainsFunc(values, value.Value.IsNull) {
			return value.Null, err
		}
		return f(values)
	}
}

// extend compiles the nodes that package eval does not know. A column of relation 0 is eval's own.
func (m *machine) extend(e *tree.Expr) eval.Func {
	if m.require(m.spend(1) == nil); m.declined {
		return constant(value.Null)
	}
	if slot, ok := m.computed[e]; ok {
		return slotValue(slot)
	}
	switch {
	case e.Kind == tree.Column && e.Rel != 0:
		return slotValue(m.slotOf(e))
	case e.Kind <= tree.Column || e.ReturnsSet:
		return nil
	case e.Query != nil:
		return m.subquery(e)
	case e.Kind == tree.Field: // the only records are those of _pg_expandarray
		return m.call(true, e.Args, func(args []value.Value) (value.Value, error) { return args[0].Elements()[e.Index], nil })
	}
	if f := m.function(e); f != nil {
		return m.call(e.Strict, e.Args, f)
	}
	return m.onCatalogTypes(e)
}

func (m *machine) subquery(e *tree.Expr) eval.Func {
	rows := m.nested(e.Query)
	finish := infallible(func(table value.Table) value.Value { return value.OfBool(len(table) > 0) })
	switch e.Kind {
	case tree.Scalar:
		finish = onlyValue
	case tree.ArrayOf:
		_, ofArrays := e.Query.Targets[0].Expr.Type.Element()
		m.require(!ofArrays)
		finish = infallible(firstColumn)
	case tree.AnyOf, tree.AllOf:
		finish = m.quantified(e)
	}
	return func(frame []value.Value) (value.Value, error) {
		table, err := rows()
		if err == nil {
			err = m.spend(1 + len(table)/8)
		}
		if err != nil {
			return value.Null, err
		}
		return finish(table, frame)
	}
}

// finisher gives a subquery's value from its rows.
type finisher func(table value.Table, frame []value.Value) (value.Value, error)

func infallible(f func(value.Table) value.Value) finisher {
	return func(table value.Table, _ []value.Value) (value.Value, error) { return f(table), nil }
}

func onlyValue(table value.Table, _ []value.Value) (value.Value, error) {
	switch len(table) {
	case 0:
		return value.Null, nil
	case 1:
		return table[0][0], nil
	}
	return value.Null, sqlerr.New(pgerrcode.CardinalityViolation, "more than one row returned by a subquery used as an expression")
}

func firstColumn(table value.Table) value.Value {
	elements := make([]value.Value, len(table))
	for i, row := range table {
		elements[i] = row[0]
	}
	return value.OfArray(elements)
}

// quantified treats the rows of a subquery as the array of ANY or ALL.
func (m *machine) quantified(e *tree.Expr) finisher {
	arrayType, ok := e.Query.Targets[0].Expr.Type.Array()
	m.require(ok && len(e.Args) == 1)
	onArray, slot := *e, m.newSlot()
	onArray.Kind, onArray.Query, onArray.Args = tree.Any, nil, []*tree.Expr{e.Args[0], tree.NewColumn(0, slot, arrayType)}
	if e.Kind == tree.AllOf {
		onArray.Kind = tree.All
	}
	test := m.expr(&onArray)
	return func(table value.Table, frame []value.Value) (value.Value, error) {
		frame[slot] = firstColumn(table)
		return test(frame)
	}
}

// nested compiles a query within another. If it does not depend on that, it is run once.
func (m *machine) nested(q *tree.Query) rowsFunc {
	rows := m.query(q)
	if q.IsCorrelated() {
		return rows
	}
	var table value.Table
	var err error
	return func() (value.Table, error) {
		if rows != nil {
			table, err = rows()
			rows = nil
		}
		return table, err
	}
}
