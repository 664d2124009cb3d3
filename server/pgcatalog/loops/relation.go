package loops

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
)

// relation compiles anything in a FROM clause but a join.
func (m *machine) relation(r *tree.Relation) rowsFunc {
	var parts []rowsFunc
	switch r.Kind {
	case tree.Input:
		return func() (value.Table, error) { return m.inputs[r.Slot].Rows, nil }
	case tree.Subquery:
		return m.nested(r.Queries[0])
	case tree.CTERef:
		m.require(m.ctes[r.CTE] != nil)
		return m.ctes[r.CTE]
	case tree.Functions:
		return m.functions(r)
	case tree.Union:
		for _, q := range r.Queries {
			parts = append(parts, m.nested(q))
		}
	case tree.Values:
		for _, row := range r.Rows {
			parts = append(parts, m.query(tree.NewSelect(nil, row...)))
		}
	default:
		m.require(false)
	}
	distinct := func(table value.Table) value.Table { return table }
	if r.Kind == tree.Union && !r.All {
		columns := make([]*tree.Expr, len(r.Columns))
		for i := range columns {
			columns[i] = r.Column(i)
		}
		distinct = m.distinct(columns, 0)
	}
	return func() (all value.Table, _ error) {
		for _, part := range parts {
			table, err := part()
			if err != nil {
				return nil, err
			}
			all = append(all, table...)
		}
		return distinct(all), nil
	}
}

// distinct keeps the first row for each value of exprs, which rows have from the given column on.
func (m *machine) distinct(exprs []*tree.Expr, column int) func(value.Table) value.Table {
	keyOf := m.rowKey(exprs)
	return func(table value.Table) value.Table {
		seen := map[string]bool{}
		return slices.DeleteFunc(table, func(row []value.Value) bool {
			key := keyOf(row[column:])
			repeated := seen[key]
			seen[key] = true
			return repeated
		})
	}
}

func (m *machine) functions(r *tree.Relation) rowsFunc {
	width, expands := len(r.Calls), r.Calls[0].Type.Is(value.Record)
	if expands {
		width++
	}
	if r.Ordinality {
		width++
	}
	m.require(width == len(r.Columns) && (!expands || len(r.Calls) == 1))
	sets := m.sets(r.Calls)
	return func() (value.Table, error) {
		table, err := sets()
		for i := range table {
			if expands {
				table[i] = slices.Clip(table[i][0].Elements())
			}
			if r.Ordinality {
				table[i] = append(table[i], value.OfInt(int64(i+1)))
			}
		}
		return table, err
	}
}

// sets compiles calls whose results are put side by side.
func (m *machine) sets(calls []*tree.Expr) rowsFunc {
	members := make([]func() ([]value.Value, error), len(calls))
	for i, call := range calls {
		args, generate := m.exprs(call.Args), generators[call.Name]
		m.require(generate != nil && (call.Name != "generate_series" || call.Type.IsInteger()))
		members[i] = func() ([]value.Value, error) {
			values, err := args(m.frame)
			if err != nil || slices.ContainsFunc(values, value.Value.IsNull) {
				return nil, err
			}
			return generate(call, values)
		}
	}
	return func() (table value.Table, _ error) {
		for column, member := range members {
			values, err := member()
			if err == nil {
				err = m.spend(len(values))
			}
			if err != nil {
				return nil, err
			}
			table = append(table, value.NewTable(max(0, len(values)-len(table)), len(members))...)
			for i, v := range values {
				table[i][column] = v
			}
		}
		return table, nil
	}
}

// generators are the functions that return sets.
var generators = map[string]func(call *tree.Expr, args []value.Value) ([]value.Value, error){
	"unnest": func(call *tree.Expr, args []value.Value) ([]value.Value, error) {
		return elementsOf(call.Args[0].Type, args[0])
	},
	"generate_series": func(_ *tree.Expr, args []value.Value) ([]value.Value, error) {
		if len(args) > 2 && args[2].Int() != 1 {
			return nil, ErrDeclined
		}
		return series(args[0].Int(), args[1].Int())
	},
	"generate_subscripts": func(call *tree.Expr, args []value.Value) ([]value.Value, error) {
		elements, err := elementsOf(call.Args[0].Type, args[0])
		if err != nil || len(args) > 2 || args[1].Int() != 1 {
			return nil, ErrDeclined
		}
		first := int64(duck.LowerBound(call.Args[0]))
		return series(first, first+int64(len(elements))-1)
	},
	"_pg_expandarray": func(call *tree.Expr, args []value.Value) (records []value.Value, err error) {
		elements, err := elementsOf(call.Args[0].Type, args[0])
		for i, element := range elements {
			records = append(records, value.OfArray([]value.Value{element, value.OfInt(int64(i + 1))}))
		}
		return records, err
	},
}

func series(first, last int64) (numbers []value.Value, _ error) {
	if first > last {
		return nil, nil
	}
	if uint64(last-first) > maxSteps {
		return nil, ErrDeclined
	}
	for n := range last - first + 1 {
		numbers = append(numbers, value.OfInt(first+n))
	}
	return numbers, nil
}
