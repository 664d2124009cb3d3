package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/console/drawing"
)

// designForm is a model's YAML as controls. What needs the model bound is empty while that has a fault.
type designForm struct {
	Model, Cube node
	Cubes       []node
	Partition   string
	// Lists are the cube's dimensions, derived columns and measures.
	Lists  map[string][]string
	Groups []groupForm

	Star      *drawing.Star
	Joins     []joinForm
	Suggested []modelfile.Item // joins that the model lacks
	Tables    []tableForm
	Times     []string // the columns that can be its partition
	Survey    *admin.Survey
}

// joinForm is a join, with the FROM clauses that lack it and that have its other kind.
type joinForm struct {
	SQL, Without, Flipped string
	// Aliases are those of the lookups that go with it: its own, and those that are joined through it.
	Aliases []string
	Left    bool
}

type tableForm struct {
	Alias   string
	Columns []columnForm
}

type columnForm struct {
	Name, Type     string
	Distinct       int64
	Uses, Measures []toggle
}

// toggle is an item that one of the cube's lists may have.
type toggle struct {
	Label, List, SQL string
	On               bool
}

type groupForm struct {
	Cap     string
	Choices [][2]string // each rule with its label
	Rules   []string    // by dimension
}

// sketch binds the model alone, with only the cube that is shown. Either it has the model, or its one cube is broken.
func (q *request) sketch(d *design, model node) (*catalog.Project, error) {
	models, cubes := d.file.Get("models").Items(), model.Get("cubes").Items()
	defer d.file.SetItems("models", models)
	defer model.SetItems("cubes", cubes)
	shown := d.shown(model)
	if len(cubes) == 0 {
		shown = projectfile.Mapping("name", "blank")
	}
	model.SetItems("cubes", []node{shown})
	d.file.SetItems("models", []node{model})
	text, err := d.file.YAML()
	if err != nil {
		return nil, err
	}
	return q.Sketch(q.project(), text)
}

func (q *request) fillForm(d *design, model node, survey bool) {
	f := &designForm{Model: model, Cube: d.shown(model), Cubes: model.Get("cubes").Items(), Partition: columnOf(model.Get("partition")), Lists: map[string][]string{}}
	d.Form = f
	for _, list := range []string{"dimensions", "derived", "measures"} {
		for _, item := range f.Cube.Get(list).Items() {
			f.Lists[list] = append(f.Lists[list], columnOf(item))
		}
	}
	for _, group := range groupsOf(f.Cube) {
		f.Groups = append(f.Groups, groupFormOf(group, f.Lists["dimensions"]))
	}
	report := func(err error) { d.Faults = append(d.Faults, d.placed(faultsOf(err))...) }
	sketch, err := q.sketch(d, model)
	if err != nil {
		report(err)
		return
	}
	var cube *catalog.Cube
	if len(sketch.Cubes) > 0 && len(f.Cubes) > 0 {
		cube = sketch.Cubes[0]
	} else if len(sketch.Models) == 0 || len(f.Cubes) > 0 {
		report(sketch.Broken[0].Cause)
	}
	if len(sketch.Models) == 0 {
		return
	}
	if survey {
		if found, err := q.Survey(q.r.Context(), q.project(), sketch.Models[0], cube); err != nil {
			report(err)
		} else {
			f.Survey = &found
		}
	}
	shape := &star.Star{Model: *sketch.Models[0]}
	f.Star = new(drawing.Joins(&shape.Model))
	f.fillJoins(shape)
	f.fillColumns(shape)
}

func (f *designForm) fillJoins(shape *star.Star) {
	clauses := shape.From()
	for i, join := range shape.Joins {
		flipped := slices.Clone(clauses)
		if flipped[i+1] = "LEFT " + clauses[i+1]; join.Left {
			flipped[i+1] = strings.TrimPrefix(clauses[i+1], "LEFT ")
		}
		without, aliases := unjoined(shape, clauses, join.Relation.ID)
		f.Joins = append(f.Joins, joinForm{
			Aliases: aliases, SQL: clauses[i+1], Left: join.Left,
			Without: projectfile.Literal(strings.Join(without, " ")), Flipped: projectfile.Literal(strings.Join(flipped, " ")),
		})
	}
	if f.Survey == nil {
		return
	}
	joined := func(clause string) string {
		table, _, _ := strings.Cut(strings.TrimPrefix(clause, "LEFT "), " ON ")
		return table
	}
	for _, item := range f.Survey.Suggested.From[1:] {
		if !slices.ContainsFunc(clauses[1:], func(clause string) bool { return joined(clause) == joined(item.SQL) }) {
			item.SQL = projectfile.Literal(item.SQL)
			f.Suggested = append(f.Suggested, item)
		}
	}
}

// unjoined gives the clauses that are left without a lookup and those that are joined through it, and the aliases of all these.
func unjoined(shape *star.Star, clauses []string, lookup tree.RelID) (left, aliases []string) {
	gone := map[tree.RelID]bool{lookup: true}
	left = []string{clauses[0]}
	for i, join := range shape.Joins {
		if gone[join.Relation.ID] || slices.ContainsFunc(star.ColumnsOf(join.On...), func(column *tree.Expr) bool { return gone[column.Rel] }) {
			gone[join.Relation.ID], aliases = true, append(aliases, builtin.QuoteIdentifier(join.Relation.Alias))
		} else {
			left = append(left, clauses[i+1])
		}
	}
	return left, aliases
}

func (f *designForm) fillColumns(shape *star.Star) {
	lists := map[string]sqlSet{}
	for name, items := range f.Lists {
		lists[name] = setOf(items...)
	}
	for _, relation := range shape.Relations() {
		table := tableForm{Alias: relation.Alias}
		for i, column := range relation.Table.Columns {
			sql := shape.SQL(relation.Column(i))
			form := columnFormOf(lists, column, projectfile.Literal(sql), relation != shape.Fact)
			if f.Survey != nil {
				form.Distinct = f.Survey.Distinct[sql]
			}
			if table.Columns = append(table.Columns, form); column.Type.IsInstant() {
				f.Times = append(f.Times, projectfile.Literal(sql))
			}
		}
		f.Tables = append(f.Tables, table)
	}
}

func columnFormOf(lists map[string]sqlSet, column tree.TableColumn, sql string, ofLookup bool) columnForm {
	offer := func(label, list, format string) toggle {
		item := fmt.Sprintf(format, sql)
		return toggle{label, list, item, lists[list].has(item)}
	}
	form := columnForm{Name: column.Name, Type: column.Type.String(), Uses: []toggle{offer("dimension", "dimensions", "%s")}}
	if ofLookup {
		form.Uses = append(form.Uses, offer("derived", "derived", "%s"))
	}
	switch {
	case column.Type.Is(value.Date):
		form.Uses = append(form.Uses, offer("month", "dimensions", "date_trunc('month', %s)"))
	case column.Type.IsInstant():
		for _, unit := range []string{"day", "month"} {
			form.Uses = append(form.Uses, offer(unit, "dimensions", "date_trunc('"+unit+"', %s)"))
		}
	case column.Type.IsExact() || column.Type.IsFloat():
		for _, name := range []string{"sum", "avg", "min", "max"} {
			form.Measures = append(form.Measures, offer(name, "measures", name+"(%s)"))
		}
	}
	form.Measures = append(form.Measures, offer("distinct", "measures", "count(DISTINCT %s)"))
	return form
}

func groupFormOf(group node, dimensions []string) groupForm {
	form := groupForm{Cap: group.Get("max_dimensions").Text(), Choices: [][2]string{{"", "Optional"}, {"mandatory", "Mandatory"}}}
	for _, kind := range [][2]string{{"hierarchies", "Hierarchy"}, {"joints", "Joint"}} {
		for i := range len(group.Get(kind[0]).Items()) + 1 {
			form.Choices = append(form.Choices, [2]string{fmt.Sprint(kind[0], " ", i), fmt.Sprint(kind[1], " ", i+1)})
		}
	}
	form.Choices = append(form.Choices, [2]string{"out", "Left out"})
	for _, dimension := range dimensions {
		form.Rules = append(form.Rules, ruleOf(group, dimension))
	}
	return form
}
