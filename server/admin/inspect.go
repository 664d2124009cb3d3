package admin

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/server/access"
)

// list gives the rows of a view, if the caller may do action on the project.
func list[Row any](s Caller, action access.Action, name string, rows func(Caller, *catalog.Project) []Row) ([]Row, error) {
	project, err := s.Project(action, name)
	if err != nil {
		return nil, err
	}
	return rows(s, project), nil
}

// Table is a visible table.
type Table struct {
	Schema  string   `json:"schema"`
	Name    string   `json:"name"`
	View    bool     `json:"view"`
	Comment string   `json:"comment,omitzero"`
	Columns []Column `json:"columns"`
}

// Column is a column of a Table.
type Column struct {
	Name     string `json:"name"`
	Type     string `json:"type"`
	Nullable bool   `json:"nullable"`
	Comment  string `json:"comment,omitzero"`
}

// Tables lists a project's visible tables.
func (s Caller) Tables(project string) ([]Table, error) {
	return list(s, access.View, project, func(_ Caller, project *catalog.Project) (tables []Table) {
		for _, table := range project.Schema.Tables {
			tables = append(tables, DescribeTable(table))
		}
		return tables
	})
}

// DescribeTable gives a table as Tables lists it.
func DescribeTable(table *tree.Table) Table {
	described := Table{Schema: table.Schema, Name: table.Name, View: table.Kind == tree.View, Comment: table.Comment, Columns: []Column{}}
	for _, column := range table.Columns {
		described.Columns = append(described.Columns, Column{column.Name, column.Type.String(), !column.NotNull, column.Comment})
	}
	return described
}

// Table finds a visible table by SCHEMA.NAME, or by its name in the schema public.
func (s Caller) Table(projectName, name string) (*tree.Table, error) {
	project, err := s.Project(access.View, projectName)
	if err != nil {
		return nil, err
	}
	for _, table := range project.Schema.Tables {
		if table.String() == name || table.String() == "public."+name {
			return table, nil
		}
	}
	return nil, sqlerr.New(pgerrcode.UndefinedTable, "table %q does not exist", name)
}

// Model is a model as it was declared.
type Model struct {
	Name      string   `json:"name"`
	From      string   `json:"from"`
	Where     string   `json:"where,omitzero"`
	Partition string   `json:"partition,omitzero"`
	Cubes     []string `json:"cubes"`
}

// declared gives a project with its file.
func (s Caller) declared(name string) (*catalog.Project, *projectfile.File, error) {
	project, err := s.Project(access.View, name)
	if err != nil {
		return nil, nil, err
	}
	file, err := projectfile.Parse(project.Path, project.Text)
	return project, file, err
}

// Models lists a project's models.
func (s Caller) Models(project string) (models []Model, err error) {
	_, file, err := s.declared(project)
	if err != nil {
		return nil, err
	}
	for _, declared := range file.Models {
		model := Model{Name: declared.Name.Value, From: declared.From.Value, Where: declared.Where.Value, Cubes: []string{}}
		if declared.Partition != nil {
			model.Partition = declared.Partition.Column.Value
		}
		for _, cube := range declared.Cubes {
			model.Cubes = append(model.Cubes, cube.Name.Value)
		}
		models = append(models, model)
	}
	return models, nil
}

// Model is one of Models.
func (s Caller) Model(project, name string) (Model, error) {
	models, err := s.Models(project)
	if err != nil {
		return Model{}, err
	}
	var names []string
	for _, model := range models {
		if names = append(names, model.Name); model.Name == name {
			return model, nil
		}
	}
	return Model{}, unknown(pgerrcode.UndefinedObject, "model", name, names)
}

// CubeDetail is a cube with what it was declared to hold.
type CubeDetail struct {
	Cube
	Dimensions []string `json:"dimensions"`
	Derived    []string `json:"derived"`
	Measures   []string `json:"measures"`
}

// Cubes lists a project's cubes.
func (s Caller) Cubes(project string) ([]Cube, error) {
	return list(s, access.View, project, Caller.cubes)
}

// Cube gives one cube.
func (s Caller) Cube(projectName, name string) (detail CubeDetail, err error) {
	project, file, err := s.declared(projectName)
	if err != nil {
		return detail, err
	}
	cubes := s.cubes(narrowed(project, name))
	if len(cubes) == 0 {
		return detail, unknown(pgerrcode.UndefinedObject, "cube", name, cubeNames(project))
	}
	models := file.Models
	if cube := project.Cube(name); cube != nil && cube.Learned {
		i := slices.IndexFunc(project.Learned.Cubes, func(own catalog.LearnedCube) bool { return own.Name == name })
		if models, err = bind.Declared(project.Learned.Cubes[i].Text); err != nil {
			return detail, err
		}
	}
	detail = CubeDetail{Cube: cubes[0], Derived: []string{}}
	for _, model := range models {
		for _, declared := range model.Cubes {
			if declared.Name.Value != name {
				continue
			}
			detail.Dimensions, detail.Measures = values(declared.Dimensions), values(declared.Measures)
			for _, derived := range declared.Derived {
				detail.Derived = append(detail.Derived, derived.Column.Value)
			}
		}
	}
	return detail, nil
}

func values(texts []projectfile.Text) []string {
	all := []string{}
	for _, text := range texts {
		all = append(all, strings.TrimSpace(text.Value))
	}
	return all
}

// Cuboids lists a cube's cuboids, each followed by its descendants.
func (s Caller) Cuboids(project, cube string) ([]Cuboid, error) {
	return listOfCube(s, project, cube, Caller.cuboids)
}

// Segments lists a cube's segments.
func (s Caller) Segments(project, cube string) ([]Segment, error) {
	return listOfCube(s, project, cube, Caller.segments)
}

func listOfCube[Row any](s Caller, projectName, cube string, rows func(Caller, *catalog.Project) []Row) ([]Row, error) {
	project, err := s.Project(access.View, projectName)
	if err != nil {
		return nil, err
	} else if !slices.Contains(cubeNames(project), cube) {
		return nil, unknown(pgerrcode.UndefinedObject, "cube", cube, cubeNames(project))
	}
	return rows(s, narrowed(project, cube)), nil
}

// narrowed gives a project without its other cubes, so that a look at one does not cost what a look at all does.
func narrowed(project *catalog.Project, name string) *catalog.Project {
	isOther := func(cube *catalog.Cube) bool { return cube.Name != name }
	only := *project
	only.Cubes, only.Retiring = slices.DeleteFunc(slices.Clone(project.Cubes), isOther), slices.DeleteFunc(slices.Clone(project.Retiring), isOther)
	only.Broken = slices.DeleteFunc(slices.Clone(project.Broken), func(cube catalog.BrokenCube) bool { return cube.Name != name })
	return &only
}

// Queries lists a project's recent queries, newest first: the caller's own, or with the right to that everyone's.
func (s Caller) Queries(project string) ([]Query, error) {
	queries, err := list(s, access.View, project, Caller.queries)
	slices.Reverse(queries)
	return queries, err
}
