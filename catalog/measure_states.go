package catalog

import (
	"errors"
	"fmt"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// The recipes of aggregates whose state is more than one number.

// DefaultPrecision is that of approx_count_distinct. A query that asks for it takes whichever precision is stored.
const DefaultPrecision = 14

const (
	minPrecision, maxPrecision = 4, 18
	maxTopN                    = 10_000
)

func mergeStates(function string, result value.Type, args ...*tree.Expr) *tree.Expr {
	name := tree.NewConst(value.OfText(function), value.Text)
	return tree.NewAggregate(MergeStates, result, append([]*tree.Expr{args[0], name}, args[1:]...)...)
}

// countOf finishes with a function that is 0 over no rows.
func countOf(function string) func([]*tree.Expr) *tree.Expr {
	return func(states []*tree.Expr) *tree.Expr {
		return tree.NewCoalesce(mergeStates(function, value.Int8, states...), tree.NewBigint(0))
	}
}

// setOf makes a measure of arg's distinct values. Those of a row are told apart by its text.
func setOf(kind MeasureKind, arg, filter *tree.Expr, schema *tree.Schema) (Measure, error) {
	if arg.Kind == tree.Row {
		fields := make([]*tree.Expr, len(arg.Args))
		for i, field := range arg.Args {
			switch t := field.Type; {
			case !schema.Equates(t) || t.Is(value.Interval):
				return Measure{}, unsupportedType("a distinct count with a column", t)
			case t.Is(value.Numeric) && t.Mod == 0:
				field = tree.NewCall("trim_scale", t, field)
			case t.IsFloat():
				field = tree.NewOperator("+", t, field, tree.NewConst(value.OfFloat(0), t)) // -0 becomes 0
			case t.Is(value.Bpchar):
				field = tree.NewCast(field, value.Text)
			}
			fields[i] = field
		}
		arg = tree.NewCast(arg.WithArgs(fields...), value.Text)
		for _, field := range fields {
			if field.Type.IsInstant() || field.Type.IsFloat() {
				arg.Volatility = tree.Stable // their text depends on settings
			}
		}
	}
	if !schema.Equates(arg.Type) {
		return Measure{}, unsupportedType("a distinct count", arg.Type)
	}
	return newMeasure(kind, filter, arg), nil
}

func hyperLogLogRecipe(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	m, err := setOf(HyperLogLog, aggregate.Args[0], aggregate.Filter, schema)
	m.Size = DefaultPrecision
	if err == nil && len(aggregate.Args) > 1 {
		m.Size, err = sizeOf(aggregate.Args[1], "the precision of approx_count_distinct", minPrecision, maxPrecision)
	}
	return Recipe{[]Measure{m}, countOf("count")}, err
}

func sizeOf(arg *tree.Expr, what string, least, most int64) (int, error) {
	if arg.Kind != tree.Const || arg.Value.Kind() != value.KindInt || arg.Value.Int() < least || arg.Value.Int() > most {
		return 0, fmt.Errorf("%s must be a whole number from %d to %d", what, least, most)
	}
	return int(arg.Value.Int()), nil
}

func intersectRecipe(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	dimension, keys := aggregate.Args[1], aggregate.Args[2]
	if keys.Kind != tree.Const || len(keys.Value.Elements()) == 0 {
		return Recipe{}, errors.New("the keys of intersect_count must be a list of constants")
	}
	keyType, _ := keys.Type.Element()
	if keyType.Is(value.Varchar) {
		keyType.OID = value.Text.OID
	}
	recipe := Recipe{Finish: countOf("intersect_count")}
	for _, key := range keys.Value.Elements() {
		under := tree.NewOperator("=", value.Bool, tree.NewCast(dimension, keyType), tree.NewConst(key, keyType))
		set, err := setOf(Distinct, aggregate.Args[0], tree.NewAnd(aggregate.Filter, under), schema)
		if err != nil {
			return Recipe{}, err
		}
		recipe.Measures = append(recipe.Measures, set)
	}
	return recipe, nil
}

// fractionsOf reads a constant fraction, or a constant array of them.
func fractionsOf(arg *tree.Expr) ([]value.Value, error) {
	fractions := []value.Value{arg.Value}
	if len(arg.Value.Elements()) > 0 {
		fractions = arg.Value.Elements()
	}
	for _, f := range fractions {
		if valid := arg.Kind == tree.Const && f.Kind() == value.KindFloat && f.Float() >= 0 && f.Float() <= 1; !valid {
			return nil, errors.New("a percentile's fraction must be a constant from 0 to 1")
		}
	}
	return fractions, nil
}

func percentileRecipe(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	arg := aggregate.Order[0].Expr
	result := arg.Type
	// Keeping the values as they were lets one measure serve percentile_disc too.
	if aggregate.Name == "percentile_cont" && arg.Kind == tree.Cast && (arg.Args[0].Type.IsExact() || arg.Args[0].Type.IsFloat()) {
		arg = arg.Args[0]
	}
	if !schema.Orders(arg.Type) || result.Is(value.Interval) {
		return Recipe{}, unsupportedType(aggregate.Name, arg.Type)
	}
	fractions, err := fractionsOf(aggregate.Args[0])
	descending := tree.NewConst(value.OfBool(aggregate.Order[0].Descending), value.Bool)
	return Recipe{[]Measure{newMeasure(Histogram, aggregate.Filter, arg)}, func(states []*tree.Expr) *tree.Expr {
		each := make([]*tree.Expr, len(fractions))
		for i, fraction := range fractions {
			each[i] = mergeStates(aggregate.Name, result, states[0], tree.NewConst(fraction, value.Float8), descending)
		}
		if aggregate.Args[0].Value.Kind() != value.KindArray {
			return each[0]
		}
		return tree.NewIf(tree.NewIs(each[0], "not null"), &tree.Expr{Kind: tree.Array, Type: aggregate.Type, Args: each}, nil)
	}}, err
}

func digestRecipe(aggregate *tree.Expr, _ *tree.Schema) (Recipe, error) {
	_, err := fractionsOf(aggregate.Args[1])
	return Recipe{[]Measure{newMeasure(Digest, aggregate.Filter, aggregate.Args[0])}, func(states []*tree.Expr) *tree.Expr {
		return mergeStates(aggregate.Name, value.Float8, states[0], aggregate.Args[1])
	}}, err
}

func momentsRecipe(function string) func(*tree.Expr, *tree.Schema) (Recipe, error) {
	return func(aggregate *tree.Expr, _ *tree.Schema) (Recipe, error) {
		return Recipe{[]Measure{newMeasure(Moments, aggregate.Filter, aggregate.Args...)}, func(states []*tree.Expr) *tree.Expr {
			return mergeStates(function, aggregate.Type, states[0])
		}}, nil
	}
}

// topRecipe has no Finish: top_n is only ever declared, and serves ORDER BY sum(x) DESC LIMIT k.
func topRecipe(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	sum, key := aggregate.Args[0], aggregate.Args[1]
	if sum.Kind != tree.Aggregate || sum.Name != "sum" || sum.Distinct || !sum.Args[0].Type.IsExact() {
		return Recipe{}, errors.New("the first argument of top_n must be a sum of integers or numerics")
	}
	if !schema.Equates(key.Type) {
		return Recipe{}, unsupportedType("top_n with a key", key.Type)
	}
	size, err := sizeOf(aggregate.Args[2], "the size of top_n", 1, maxTopN)
	summed := newMeasure(Sum, sum.Filter, sum.Args...).Args[0]
	return Recipe{Measures: []Measure{{Kind: TopN, Args: []*tree.Expr{summed, key}, Size: size}}}, err
}
