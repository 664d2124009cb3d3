package bind

import (
	"errors"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/internal/tree"
)

// cube is a cube that is being bound.
type cube struct {
	*catalog.Cube
	model *model
	// exprs are the declared attributes so far, dimensions first, and lines where they stand.
	exprs      []*tree.Expr
	lines      []int
	dimensions int
}

// maxParts is about the number of columns that one query of PostgreSQL can give a build.
const maxParts = 1600

func (m *model) bindCube(declared projectfile.Cube) (*catalog.Cube, error) {
	if len(declared.Dimensions)+len(declared.Derived)+len(declared.Measures) > maxParts {
		return nil, declared.Fault("a cube may have at most %d dimensions, derived columns and measures together", maxParts)
	}
	c := &cube{model: m, Cube: &catalog.Cube{Name: declared.Name.Value, Description: declared.Description.Value, Model: m.Model}}
	measuresErr := c.bindMeasures(declared.Measures)
	// What follows names dimensions, so a faulty one would be reported again and again.
	if err := each(declared.Dimensions, c.addDimension); err != nil {
		return nil, errors.Join(err, measuresErr)
	}
	if err := errors.Join(c.bindDerived(declared.Derived), measuresErr, c.bindPolicies(declared), c.bindCuboids(declared)); err != nil {
		return nil, err
	}
	c.Sign()
	return c.Cube, nil
}

// each calls do for every item, and joins the errors.
func each[T any](items []T, do func(T) error) error {
	var faults []error
	for _, item := range items {
		faults = append(faults, do(item))
	}
	return errors.Join(faults...)
}

func (c *cube) addDimension(declared projectfile.Text) error {
	e, err := c.newAttribute(declared, "a dimension")
	if err != nil {
		return err
	}
	c.Attributes = append(c.Attributes, catalog.Attribute{Name: declared.Value, Expr: e})
	c.dimensions++
	return nil
}

// newAttribute binds a dimension or derived column that the cube does not have yet.
func (c *cube) newAttribute(declared projectfile.Text, what string) (*tree.Expr, error) {
	e, err := c.model.rowExpr(declared, what)
	if err != nil {
		return nil, err
	}
	switch earlier := tree.IndexOf(c.exprs, e); {
	case earlier >= 0:
		return nil, declared.Fault("%s is in the cube twice", declared.Value).Suggest("It is also on line %d.", c.lines[earlier])
	case !e.Contains(isColumn):
		return nil, declared.Fault("%s must use a column, but %s is a constant", what, declared.Value)
	case !e.Type.HasKey():
		return nil, declared.Fault("%s cannot be of type %s", what, e.Type).Suggest("Cast it to text, here and in queries.")
	}
	c.exprs, c.lines = append(c.exprs, e), append(c.lines, declared.Line)
	return e, nil
}

func isColumn(e *tree.Expr) bool { return e.Kind == tree.Column }

// dimensionOf gives the number of the dimension e, or -1.
func (c *cube) dimensionOf(e *tree.Expr) int { return tree.IndexOf(c.exprs[:c.dimensions], e) }

// dimensionList gives the numbers of the dimensions that a list names, each once.
func (c *cube) dimensionList(declared []projectfile.Text) (list []int, err error) {
	err = each(declared, func(item projectfile.Text) error {
		number, err := c.dimension(item)
		if err != nil {
			return err
		}
		if slices.Contains(list, number) {
			return item.Fault("%s is in this list twice", item.Value)
		}
		list = append(list, number)
		return nil
	})
	return list, err
}

func (c *cube) dimension(declared projectfile.Text) (int, error) {
	var names []string
	for number, attribute := range c.Attributes[:c.dimensions] {
		if attribute.Name == declared.Value {
			return number, nil
		}
		names = append(names, attribute.Name)
	}
	e, err := c.model.rowExpr(declared, "a dimension")
	if err != nil {
		return 0, err
	}
	if number := c.dimensionOf(e); number >= 0 {
		return number, nil
	}
	fault := declared.Fault("%s is not a dimension of cube %s", declared.Value, c.Name)
	if tree.IndexOf(c.exprs, e) >= 0 {
		return 0, fault.Suggest("It is derived, and so comes with the dimensions that it follows from: name those.")
	}
	if nearest, ok := suggest.Nearest(declared.Value, names); ok {
		return 0, fault.Suggest("Did you mean %s? Otherwise add it to dimensions.", nearest)
	}
	return 0, fault.Suggest("Add it to dimensions.")
}

func (c *cube) bindMeasures(declared []projectfile.Text) error {
	c.Measures = []catalog.Measure{{Kind: catalog.Count}}
	var seen []*tree.Expr
	var lines []int
	return each(declared, func(item projectfile.Text) error {
		e, err := c.model.expr(item)
		if err != nil {
			return err
		}
		if err := checkStorable(e, item, "a measure"); err != nil {
			return err
		}
		if !e.Contains(isAggregate) {
			return item.Fault("the measure %s is not an aggregate", item.Value).Suggest("Write sum(%s), or list it under dimensions.", item.Value)
		}
		if earlier := tree.IndexOf(seen, e); earlier >= 0 {
			return item.Fault("%s is in the cube twice", item.Value).Suggest("It is also on line %d.", lines[earlier])
		}
		seen, lines = append(seen, e), append(lines, item.Line)
		if err := c.addMeasures(normal.Expr(e, c.model.env)); err != nil {
			return item.Wrap(err)
		}
		return nil
	})
}

// addMeasures adds the states of each aggregate in e, which may be a formula such as sum(a) / sum(b).
func (c *cube) addMeasures(e *tree.Expr) (err error) {
	e.Visit(func(part *tree.Expr) {
		if part.Kind != tree.Aggregate || err != nil {
			return
		}
		var measures []catalog.Measure
		measures, err = catalog.MeasuresOf(part, c.model.env.Schema)
		for _, measure := range measures {
			if !slices.ContainsFunc(c.Measures, measure.Equal) {
				c.Measures = append(c.Measures, measure)
			}
		}
	})
	return err
}
