package kylin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/server/kylin/dialect"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// Kylin's definitions hold only plain columns, so what Cubist declares as an expression is left out of them, and so is a
// model's filter.

func (c call) models() (any, error) {
	projects, err := c.chosenProjects()
	if err != nil {
		return nil, err
	}
	var models []metadata.Model
	for _, project := range projects {
		for _, model := range project.Models {
			if contains(model.Name, c.parameter("modelName")) {
				models = append(models, describeModel(project, model))
			}
		}
	}
	return page(c, models)
}

// columnOf names a plain column by its table's alias and its own name. For any other expression it gives neither.
func columnOf(model *catalog.Model, e *tree.Expr) (alias, column string) {
	for e.Kind == tree.Cast && e.Implicit {
		e = e.Args[0]
	}
	if e.Kind != tree.Column {
		return "", ""
	}
	relation := model.Relation(e.Rel)
	alias = relation.Alias
	if relation == model.Fact {
		alias = relation.Table.Name // the only name that kylinpy knows it by
	}
	return dialect.Name(alias), dialect.Name(relation.Columns[e.Index].Name)
}

// qualified gives ALIAS.COLUMN, or "".
func qualified(model *catalog.Model, e *tree.Expr) string {
	alias, column := columnOf(model, e)
	return strings.TrimPrefix(alias+"."+column, ".")
}

func partitionOf(model *catalog.Model) (p metadata.Partition) {
	if by := model.Origin.PartitionBy; len(by) > 0 {
		p.DateColumn, p.DateFormat = orNull(qualified(model, by[0])), cmp.Or(model.Origin.PartitionFormat, "yyyy-MM-dd")
		if len(by) > 1 {
			p.TimeColumn = qualified(model, by[1])
			p.DateFormat, p.TimeFormat, _ = strings.Cut(p.DateFormat, " ")
		}
	}
	return p
}

func describeModel(project *catalog.Project, model *catalog.Model) metadata.Model {
	described := metadata.Model{
		Entity: entity("model", project.Name, model.Name), FactTable: identityOf(model.Fact.Table), Partition: partitionOf(model),
		Lookups: []metadata.Lookup{}, Dimensions: []metadata.ModelDimensions{}, Metrics: []string{},
	}
	for _, join := range model.Joins {
		lookup := metadata.Lookup{Table: identityOf(join.Relation.Table), Alias: dialect.Name(join.Relation.Alias), Kind: "LOOKUP"}
		if lookup.Join.Type = "inner"; join.Left {
			lookup.Join.Type = "left"
		}
		for _, key := range join.Keys {
			lookup.Join.PrimaryKey = append(lookup.Join.PrimaryKey, qualified(model, key.Primary))
			lookup.Join.ForeignKey = append(lookup.Join.ForeignKey, qualified(model, key.Foreign))
		}
		described.Lookups = append(described.Lookups, lookup)
	}
	for _, cube := range project.Cubes {
		if cube.Model.Name == model.Name {
			addUsedColumns(&described, cube)
		}
	}
	return described
}

func addUsedColumns(described *metadata.Model, cube *catalog.Cube) {
	for _, attribute := range cube.Attributes {
		alias, column := columnOf(cube.Model, attribute.Expr)
		switch i := slices.IndexFunc(described.Dimensions, func(d metadata.ModelDimensions) bool { return d.Table == alias }); {
		case alias == "":
		case i < 0:
			described.Dimensions = append(described.Dimensions, metadata.ModelDimensions{Table: alias, Columns: []string{column}})
		case !slices.Contains(described.Dimensions[i].Columns, column):
			described.Dimensions[i].Columns = append(described.Dimensions[i].Columns, column)
		}
	}
	for _, measure := range cube.Measures {
		for _, arg := range measure.Args {
			if name := qualified(cube.Model, arg); name != "" && !slices.Contains(described.Metrics, name) {
				described.Metrics = append(described.Metrics, name)
			}
		}
	}
}

func (c call) definitionInList() (any, error) {
	cube, err := c.definition()
	return []any{cube}, err
}

func (c call) definition() (any, error) {
	d, err := c.findBound()
	if err != nil {
		return nil, err
	}
	cube := d.cube
	described := metadata.Cube{
		Entity: entity("cube_desc", d.project.Name, cube.Name), Model: cube.Model.Name, Description: cube.Description,
		Dimensions: []metadata.Dimension{}, Groups: []metadata.Group{}, Cuboids: setsOf(cube, cube.Cuboids), AutoMerge: []metadata.Integer{},
		Start: metadata.Integer(toMillis(cube.Model.Partition, cube.Start)), Volatile: metadata.Integer(cube.Volatile.Milliseconds()),
		Retention: metadata.Integer(cube.Retention.Milliseconds()),
	}
	for _, length := range cube.AutoMerge {
		described.AutoMerge = append(described.AutoMerge, metadata.Integer(length.Milliseconds()))
	}
	for _, attribute := range cube.Attributes {
		switch alias, column := columnOf(cube.Model, attribute.Expr); {
		case alias == "":
		case attribute.Hosts != nil:
			described.Dimensions = append(described.Dimensions, metadata.Dimension{Name: column, Table: alias, Derived: []string{column}})
		default:
			described.Dimensions = append(described.Dimensions, metadata.Dimension{Name: column, Table: alias, Column: &column})
			key := metadata.RowKeyColumn{Column: alias + "." + column, ShardBy: cube.ShardBy == attribute.Expr}
			described.RowKey.Columns = append(described.RowKey.Columns, key)
		}
	}
	for _, measure := range cube.Measures {
		if m, plain := describeMeasure(cube.Model, measure); plain {
			described.Measures = append(described.Measures, m)
		}
	}
	for _, group := range cube.Groups {
		described.Groups = append(described.Groups, metadata.Group{Includes: setOf(cube, group.Includes), Rule: metadata.Rule{
			Mandatory: setOf(cube, group.Mandatory), Hierarchies: setsOf(cube, group.Hierarchies), Joints: setsOf(cube, group.Joints),
			Cap: metadata.Integer(group.MaxDimensions),
		}})
	}
	return described, nil
}

func setOf(cube *catalog.Cube, attributes []int) []string {
	names := []string{}
	for _, number := range attributes {
		if name := qualified(cube.Model, cube.Attributes[number].Expr); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func setsOf(cube *catalog.Cube, sets [][]int) [][]string {
	names := make([][]string, len(sets))
	for i, set := range sets {
		names[i] = setOf(cube, set)
	}
	return names
}

// functions holds Kylin's function and return type for each kind of measure that it has. An empty type is the measure's own.
var functions = map[catalog.MeasureKind]metadata.Function{
	catalog.Count: {Expression: "COUNT"}, catalog.Sum: {Expression: "SUM"}, catalog.Min: {Expression: "MIN"}, catalog.Max: {Expression: "MAX"},
	catalog.Distinct: {Expression: "COUNT_DISTINCT", ReturnType: "bitmap"}, catalog.TopN: {Expression: "TOP_N", ReturnType: "topn"},
	catalog.Digest:    {Expression: "PERCENTILE_APPROX", ReturnType: "percentile(100)"},
	catalog.Histogram: {Expression: "PERCENTILE_APPROX", ReturnType: "percentile(100)"},
}

func describeMeasure(model *catalog.Model, measure catalog.Measure) (_ metadata.Measure, plain bool) {
	function, known := functions[measure.Kind]
	name := function.Expression
	for _, arg := range slices.Backward(measure.Args) {
		function.Parameter = &metadata.Parameter{Type: "column", Value: qualified(model, arg), Next: function.Parameter}
		known = known && function.Parameter.Value != ""
		name = strings.ReplaceAll(function.Parameter.Value, ".", "_") + "_" + name
	}
	switch {
	case len(measure.Args) == 0:
		name, function.Parameter, function.ReturnType = "_COUNT_", &metadata.Parameter{Type: "constant", Value: "1"}, "bigint"
	case measure.Kind == catalog.TopN:
		function.ReturnType += fmt.Sprintf("(%d)", measure.Size)
	case measure.Kind == catalog.Sum && measure.Args[0].Type.IsInteger():
		function.ReturnType = "bigint"
	case function.ReturnType == "":
		function.ReturnType = strings.ToLower(jdbcTypeOf(measure.Type()).declaration())
	}
	return metadata.Measure{Name: name, Function: function}, known
}
