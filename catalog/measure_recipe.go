package catalog

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Recipe says how an aggregate follows from stored states.
type Recipe struct {
	Measures []Measure
	// Finish makes the aggregate's value from an expression for each measure. For a Count, Sum, Min or Max that is its
	// value for the whole group. For any other it is its state in one row, which Finish merges with MergeStates.
	Finish func(states []*tree.Expr) *tree.Expr
}

// MergeStates is an aggregate that only Cubist can run. It merges each of its arguments of type value.State, and calls
// the first one's Finish. The other arguments are constants: the second names the function.
const MergeStates = "cubist.merge"

// RepeatedState is a function that only Cubist can run. Of a value, a count and a MeasureKind, it gives the state of that
// many rows with that value.
const RepeatedState = "cubist.repeat"

// recipes holds every aggregate that a cube can store.
var recipes = map[string]func(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error){
	"count": countRecipe, "sum": sumRecipe, "avg": avgRecipe,
	"min": extremeRecipe(Min), "bool_and": extremeRecipe(Min), "every": extremeRecipe(Min),
	"max": extremeRecipe(Max), "bool_or": extremeRecipe(Max),
	"percentile_cont": percentileRecipe, "percentile_disc": percentileRecipe,
	"var_pop": momentsRecipe("var_pop"), "var_samp": momentsRecipe("var_samp"), "variance": momentsRecipe("var_samp"),
	"stddev_pop": momentsRecipe("stddev_pop"), "stddev_samp": momentsRecipe("stddev_samp"), "stddev": momentsRecipe("stddev_samp"),
	"approx_count_distinct": hyperLogLogRecipe, "percentile_approx": digestRecipe,
	"intersect_count": intersectRecipe, "top_n": topRecipe,
}

// RecipeOf takes a normalised aggregate apart, or says why no cube can store it.
func RecipeOf(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	recipe, known := recipes[aggregate.Name]
	switch {
	case aggregate.Kind != tree.Aggregate:
		return Recipe{}, errors.New("a measure must be one aggregate, such as sum(x)")
	case !known:
		return Recipe{}, fmt.Errorf("%s cannot be stored in a cube", aggregate.Name)
	case aggregate.Distinct && !slices.Contains([]string{"count", "min", "max"}, aggregate.Name):
		return Recipe{}, fmt.Errorf("%s(DISTINCT) cannot be stored in a cube", aggregate.Name)
	case aggregate.Order != nil && !aggregate.WithinGroup:
		return Recipe{}, fmt.Errorf("%s with ORDER BY cannot be stored in a cube", aggregate.Name)
	}
	return recipe(aggregate, schema)
}

// MeasuresOf lists the states that a declared aggregate needs.
func MeasuresOf(aggregate *tree.Expr, schema *tree.Schema) ([]Measure, error) {
	if aggregate.Name == "intersect_count" && aggregate.Kind == tree.Aggregate {
		// One set serves any keys, as long as they are values of a dimension.
		set, err := setOf(Distinct, aggregate.Args[0], aggregate.Filter, schema)
		return []Measure{set}, err
	}
	recipe, err := RecipeOf(aggregate, schema)
	return recipe.Measures, err
}

func unsupportedType(aggregate string, t value.Type) error {
	return fmt.Errorf("%s of type %s cannot be stored in a cube", aggregate, t)
}

// asIs is the recipe of an aggregate that is its one measure.
func asIs(aggregate *tree.Expr, m Measure) Recipe {
	return Recipe{[]Measure{m}, func(states []*tree.Expr) *tree.Expr { return tree.NewCast(states[0], aggregate.Type) }}
}

func countRecipe(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	if !aggregate.Distinct {
		return asIs(aggregate, newMeasure(Count, aggregate.Filter, aggregate.Args...)), nil
	}
	set, err := setOf(Distinct, aggregate.Args[0], aggregate.Filter, schema)
	return Recipe{[]Measure{set}, countOf("count")}, err
}

func sumRecipe(aggregate *tree.Expr, _ *tree.Schema) (Recipe, error) {
	if t := aggregate.Args[0].Type; !t.IsExact() && !t.IsFloat() && !t.Is(value.Interval) {
		return Recipe{}, unsupportedType(aggregate.Name, t)
	}
	return asIs(aggregate, newMeasure(Sum, aggregate.Filter, aggregate.Args...)), nil
}

func avgRecipe(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
	sum, err := sumRecipe(aggregate, schema)
	measures := append(sum.Measures, newMeasure(Count, aggregate.Filter, aggregate.Args...))
	return Recipe{measures, func(states []*tree.Expr) *tree.Expr {
		total, divisor := states[0], value.Float8
		switch {
		case total.Type.Is(value.Numeric):
			divisor = value.Numeric
		case total.Type.IsFloat(): // unlike sum, avg starts from 0, and so never gives -0
			total = tree.NewOperator("+", value.Float8, total, tree.NewConst(value.OfFloat(0), value.Float8))
		}
		// Over no values the total is NULL, so the division never sees its zero.
		return tree.NewOperator("/", aggregate.Type, total, tree.NewCast(states[1], divisor))
	}}, err
}

func extremeRecipe(kind MeasureKind) func(*tree.Expr, *tree.Schema) (Recipe, error) {
	return func(aggregate *tree.Expr, schema *tree.Schema) (Recipe, error) {
		arg := aggregate.Args[0]
		switch {
		case schema.Orders(arg.Type):
			return asIs(aggregate, newMeasure(kind, aggregate.Filter, arg)), nil
		case !schema.Equates(arg.Type):
			return Recipe{}, unsupportedType(aggregate.Name, arg.Type)
		}
		// Only the source knows this order, so all the values are kept.
		return Recipe{[]Measure{newMeasure(Distinct, aggregate.Filter, arg)}, func(states []*tree.Expr) *tree.Expr {
			return mergeStates(string(kind), aggregate.Type, states...)
		}}, nil
	}
}
