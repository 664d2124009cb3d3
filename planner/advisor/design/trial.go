package design

import (
	"errors"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/realization"
)

// shape is what a cube holds, in terms of a star.
type shape struct{ dimensions, derived, measures []*tree.Expr }

// sql writes an expression without the casts that the binder would add again.
func (f *fact) sql(e *tree.Expr) string {
	var hide func(e *tree.Expr) *tree.Expr
	hide = func(e *tree.Expr) *tree.Expr {
		e = e.Map(tree.Mapper{Expr: hide})
		if e.Kind != tree.Operator && e.Kind != tree.Case && e.Kind != tree.Choice || len(e.Args) < 2 {
			return e
		}
		args := slices.Clone(e.Args)
		for i, arg := range args {
			// An argument that has the type by itself draws the others to it.
			drawn := slices.ContainsFunc(args, func(other *tree.Expr) bool { return other.Kind == tree.Column && other.Type.Is(arg.Type) })
			if drawn && arg.Kind == tree.Cast && arg.Type.Mod == 0 && arg.Type.IsExact() && normal.Widens(arg.Args[0].Type, arg.Type) && !arg.Type.IsInteger() {
				args[i] = arg.Args[0]
			}
		}
		return e.WithArgs(args...)
	}
	return f.star.SQL(hide(e))
}

func (f *fact) items(exprs []*tree.Expr) (items []modelfile.Item) {
	for _, e := range exprs {
		if item := (modelfile.Item{SQL: f.sql(e)}); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

// model writes a shape as a model with the joins of some demands. Its cube has the default groups.
func (f *fact) model(name string, s shape, demands []*demand) (model modelfile.Model, proofs catalog.Proofs) {
	model.Name = name
	for i, clause := range f.star.From() {
		if i > 0 && !slices.ContainsFunc(demands, func(d *demand) bool { _, joined := d.joins[tree.RelID(i+1)]; return joined }) {
			continue
		}
		if model.From = append(model.From, modelfile.Item{SQL: clause}); i > 0 {
			proofs.Joins = append(proofs.Joins, f.proofs[i-1])
		}
	}
	model.Cubes = []modelfile.Cube{{Name: name, Dimensions: f.items(s.dimensions), Derived: f.items(s.derived), Measures: f.items(s.measures)}}
	return model, proofs
}

// trial gives a project whose one cube has a shape, and is built. It goes through the file's text, as the real one will.
func (f *fact) trial(s shape, demands []*demand) (*catalog.Project, error) {
	model, proofs := f.model("proposed", s, demands)
	text := modelfile.Write([]modelfile.Model{model})
	if f.trials[text] == nil {
		cubes, err := bind.Cubes(f.Project, text)
		if fault := new(projectfile.Error); errors.As(err, &fault) {
			return nil, errors.New(fault.Cause)
		} else if err != nil {
			return nil, err
		}
		f.trials[text] = Assume(f.Project, nil)
		f.trials[text].Cubes = []*catalog.Cube{assumeBuilt(cubes[0], proofs)}
	}
	return f.trials[text], nil
}

// match finds how a trial's cube would answer a demand, or why it would not.
func (d *demand) match(trial *catalog.Project) (*realization.Realization, error) {
	const unusedID = 1 << 20
	found, reasons := realization.Choose(&realization.Request{Block: d.block, Project: trial, Env: d.query.Env, InputID: unusedID})
	switch {
	case found == nil && len(reasons) > 0:
		return nil, errors.New(reasons[0].Message)
	case found == nil:
		return nil, errors.New("no cube can answer it")
	case found.Rollup.Cube != trial.Cubes[0]:
		// A lookup's snapshot answers it, and needs no cuboid.
		found.Rollup.Filter, found.Rollup.Keys, found.Rollup.Aggregates = nil, nil, nil
	}
	return found, nil
}

// dimensionsOf gives the expressions of a shape that stand for some attributes of its trial.
func (f *fact) dimensionsOf(s shape, trial *catalog.Project, attributes []int) (exprs []*tree.Expr) {
	for _, attribute := range attributes {
		name := trial.Cubes[0].Attributes[attribute].Name
		exprs = append(exprs, s.dimensions[slices.IndexFunc(s.dimensions, func(e *tree.Expr) bool { return f.sql(e) == name })])
	}
	return exprs
}
