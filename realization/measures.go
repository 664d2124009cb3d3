package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// output is how one of the block's aggregates is computed from the roll-up's columns: by a recipe from each row's share
// of its measures, or else as the aggregate itself.
type output struct {
	recipe catalog.Recipe
	shares []*tree.Expr
	native *tree.Expr
}

// ignoresRepeats lists the aggregates that give the same for a cell as for all of its rows.
var ignoresRepeats = []string{"min", "max", "bool_and", "bool_or", "every", "bit_and", "bit_or"}

func (m *matcher) matchAggregates() []output {
	var outputs []output
	for _, target := range m.Block.Targets[len(m.Block.GroupBy):] {
		wanted := target.Expr
		out, ok := m.matchAggregate(wanted)
		if exact := wanted.Exact(); !ok && exact != wanted {
			out, ok = m.matchAggregate(exact)
		}
		if !ok {
			m.lacksMeasure(wanted)
		}
		outputs = append(outputs, out)
	}
	return outputs
}

func (m *matcher) matchAggregate(wanted *tree.Expr) (output, bool) {
	if recipe, err := catalog.RecipeOf(wanted, m.Env.Schema); err == nil && recipe.Finish != nil {
		shares := make([]*tree.Expr, len(recipe.Measures))
		for i, measure := range recipe.Measures {
			shares[i] = m.share(measure)
		}
		if !slices.Contains(shares, nil) {
			for i := range shares {
				shares[i] = m.onRollup(shares[i])
			}
			return output{recipe: recipe, shares: shares}, true
		}
	}
	if !wanted.Distinct && !slices.Contains(ignoresRepeats, wanted.Name) {
		return output{}, false
	}
	expressed, missing := m.express(wanted)
	if missing != nil {
		return output{}, false
	}
	return output{native: m.onRollup(expressed)}, true
}

func (m *matcher) lacksMeasure(wanted *tree.Expr) {
	if _, err := catalog.RecipeOf(wanted, m.Env.Schema); err != nil {
		m.refuseAll(Unsupported, "%v", err)
		return
	}
	text, fix := m.queryText(wanted), ""
	if m.onModelAlone(wanted) {
		fix = addLine("measures", text)
	}
	m.refuse(MissingMeasure, fix, "%s does not follow from the measures", text)
}

// share is the value of a measure over the rows of one cell, in terms of attributes and stored measures, or nil.
func (m *matcher) share(wanted catalog.Measure) *tree.Expr {
	if len(wanted.Args) == 0 {
		return m.rows()
	}
	if stored := m.stored(wanted); stored != nil {
		return stored
	}
	for _, rule := range []func(catalog.Measure) *tree.Expr{
		m.shareOfCount, m.shareOfCase, m.shareOfAttributes, m.shareOfCast, m.shareOfLinear, m.shareOfNullTest,
	} {
		if share := rule(wanted); share != nil {
			return share
		}
	}
	return nil
}

// stored refers to the cube's own measure, if it has one that serves.
func (m *matcher) stored(wanted catalog.Measure) *tree.Expr {
	// A row that an outer join adds has no cell, and so must count for nothing.
	if m.nullable && len(wanted.Args) > 0 && !normal.Nulled(m.ofModel).Null(wanted.Args[0]) {
		return nil
	}
	i := slices.IndexFunc(m.cube.Measures, func(has catalog.Measure) bool {
		return has.Kind == wanted.Kind && slices.EqualFunc(wanted.Args, has.Args, m.same) &&
			(wanted.Kind == catalog.HyperLogLog && wanted.Size == catalog.DefaultPrecision || has.Size >= wanted.Size)
	})
	if i < 0 {
		return nil
	}
	reference := tree.NewColumn(measureRel, i, m.cube.Measures[i].Type())
	m.asked[reference] = wanted
	return reference
}

// rows counts the rows that a cell stands for, and the one that an outer join adds in place of a cell.
func (m *matcher) rows() *tree.Expr {
	if m.nullable {
		return tree.NewCoalesce(m.factRows(), tree.NewBigint(1))
	}
	return m.factRows()
}

// factRows is NULL in a row that an outer join adds.
func (m *matcher) factRows() *tree.Expr { return m.stored(catalog.Measure{Kind: catalog.Count}) }

// marksPartner reports whether e is a column that is NULL just where an outer join found no row of the fact table.
func (m *matcher) marksPartner(e *tree.Expr) bool {
	return m.nullable && e.Kind == tree.Column && e.Rel == m.fact.ID && m.fact.Table.Columns[e.Index].NotNull
}

// shareOfCount counts an expression by what alone can make it NULL.
func (m *matcher) shareOfCount(wanted catalog.Measure) *tree.Expr {
	arg := wanted.Args[0]
	switch {
	case wanted.Kind != catalog.Count:
		return nil
	case m.neverNull(arg):
		return m.rows()
	case m.marksPartner(arg):
		return m.factRows()
	case !m.total(arg):
		return nil
	}
	nullable := slices.DeleteFunc(slices.Clone(arg.Args), m.neverNull)
	if len(nullable) != 1 {
		return nil
	}
	return m.share(wanted.Of(nullable[0]))
}

// shareOfCase chooses by attributes among the shares of a CASE's branches.
func (m *matcher) shareOfCase(wanted catalog.Measure) *tree.Expr {
	arg := wanted.Args[0]
	if arg.Kind != tree.Case {
		return nil
	}
	args, values := slices.Clone(arg.Args), 0
	if len(args) == 3 && isNull(args[2]) {
		// The terms of a FILTER that are not on attributes may be those of a stored measure.
		var onCells, onRows []*tree.Expr
		for _, term := range tree.Conjuncts(args[0]) {
			if _, missing := m.express(term); missing == nil {
				onCells = append(onCells, term)
			} else {
				onRows = append(onRows, term)
			}
		}
		if onCells != nil && onRows != nil {
			args[0], args[1] = tree.NewAnd(onCells...), tree.NewIf(tree.NewAnd(onRows...), args[1], nil)
		}
	}
	for i, part := range args {
		var missing *tree.Expr
		switch isCondition := i%2 == 0 && i < len(args)-1; {
		case isCondition:
			args[i], missing = m.express(part)
		case isNull(part):
			args[i] = tree.NewConst(value.Null, wanted.Type())
		default:
			args[i] = m.share(wanted.Of(part))
			values++
		}
		if missing != nil || args[i] == nil {
			return nil
		}
	}
	if values != 1 && wanted.Type().Is(value.State) {
		return nil // states of different measures do not merge
	}
	return &tree.Expr{Kind: tree.Case, Type: wanted.Type(), Args: args}
}

func isNull(e *tree.Expr) bool { return e.Kind == tree.Const && e.Value.IsNull() }

// shareOfAttributes uses that an expression of attributes is the same for all the rows of a cell.
func (m *matcher) shareOfAttributes(wanted catalog.Measure) *tree.Expr {
	return m.weighted(wanted, m.rows())
}

// weighted is a measure of an expression of attributes over a number of a cell's rows, or nil.
func (m *matcher) weighted(wanted catalog.Measure, rows *tree.Expr) *tree.Expr {
	arg := wanted.Args[0]
	if wanted.Kind == catalog.Count {
		arg = hasValue(arg)
	}
	arg, missing := m.express(arg)
	switch t := wanted.Type(); {
	case missing != nil:
		return nil
	case wanted.Kind == catalog.Count:
		return tree.NewIf(arg, rows, nil)
	case wanted.Kind == catalog.Min || wanted.Kind == catalog.Max:
		return arg
	case wanted.Kind == catalog.Sum && !t.Is(value.Interval):
		return tree.NewOperator("*", t, m.folded(tree.NewCast(arg, t)), tree.NewCast(rows, t))
	case wanted.Kind == catalog.Histogram || wanted.Kind == catalog.Moments:
		return tree.NewCall(catalog.RepeatedState, t, arg, rows, tree.NewConst(value.OfText(string(wanted.Kind)), value.Text))
	}
	return nil
}

// shareOfCast moves out of a measure a cast that changes no value.
func (m *matcher) shareOfCast(wanted catalog.Measure) *tree.Expr {
	arg := wanted.Args[0]
	if arg.Kind != tree.Cast || arg.Type.Mod != 0 {
		return nil
	}
	from := arg.Args[0].Type
	extreme := (wanted.Kind == catalog.Min || wanted.Kind == catalog.Max) && normal.Widens(from, arg.Type) && !from.IsText()
	floatSum := wanted.Kind == catalog.Sum && arg.Type.Is(value.Float8) && (from.Is(value.Int2) || from.Is(value.Int4))
	if !extreme && !floatSum {
		return nil
	}
	if share := m.share(wanted.Of(arg.Args[0])); share != nil {
		return tree.NewCast(share, arg.Type)
	}
	return nil
}

// hasValue is what count tests. For a row, that is not IS NOT NULL, which looks at its fields.
func hasValue(e *tree.Expr) *tree.Expr {
	if e.Type.HasKey() {
		return tree.NewIs(e, "not null")
	}
	nonNulls := tree.NewCall("num_nonnulls", value.Int4, e)
	nonNulls.Strict = false
	return tree.NewOperator("=", value.Bool, nonNulls, tree.NewConst(value.OfInt(1), value.Int4))
}

func (m *matcher) folded(e *tree.Expr) *tree.Expr {
	if e.Kind == tree.Cast && e.Args[0].Kind == tree.Const {
		return normal.Expr(e, m.Env)
	}
	return e
}
