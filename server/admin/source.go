package admin

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/server/access"
)

// SourceSchema is a schema of a project's source, with the number of its tables and of those that are visible.
type SourceSchema struct {
	Name    string `json:"name"`
	Tables  int    `json:"tables"`
	Visible int    `json:"visible"`
}

// SourceTable is a table of a project's source.
type SourceTable struct {
	Table
	Visible bool `json:"visible"`
	// Obstacle says why it cannot be made visible as it is.
	Obstacle string `json:"obstacle,omitzero"`
}

// openSource gives a source that the caller must close, and that shows what the project hides.
func (s Caller) openSource(projectName string) (*catalog.Project, pushdown.Source, error) {
	project, err := s.Project(access.ChooseSource, projectName)
	if err != nil {
		return nil, nil, err
	}
	source, err := s.Sources.Open(project)
	return project, source, err
}

// SourceSchemas lists by name the schemas in which a project's source has a table that it can read.
func (s Caller) SourceSchemas(ctx context.Context, projectName string) ([]SourceSchema, error) {
	project, source, err := s.openSource(projectName)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	names, err := source.Tables(ctx)
	visible, schemas := map[catalog.TablePattern]int{}, map[string]SourceSchema{}
	for _, table := range project.Schema.Tables {
		visible[catalog.TablePattern{Schema: table.Schema, Name: table.Name}] = 1
	}
	for _, name := range names {
		known := schemas[name.Schema]
		schemas[name.Schema] = SourceSchema{name.Schema, known.Tables + 1, known.Visible + visible[name]}
	}
	return slices.SortedFunc(maps.Values(schemas), func(a, b SourceSchema) int { return cmp.Compare(a.Name, b.Name) }), err
}

// SourceTables lists by name the tables in a schema of a project's source, be they visible or not.
func (s Caller) SourceTables(ctx context.Context, projectName, schema string) (tables []SourceTable, err error) {
	project, source, err := s.openSource(projectName)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	if tables, err = describeSource(ctx, project, source, catalog.TablePattern{Schema: schema}); err != nil && !sqlerr.Is(err, "08") {
		tables, err = describeEach(ctx, project, source, schema)
	}
	slices.SortFunc(tables, func(a, b SourceTable) int { return cmp.Compare(a.Name, b.Name) })
	return tables, err
}

func describeSource(ctx context.Context, project *catalog.Project, source pushdown.Source, wanted catalog.TablePattern) (tables []SourceTable, err error) {
	described, err := source.Describe(ctx, []catalog.TablePattern{wanted})
	if err != nil {
		return nil, err
	}
	for _, table := range described.Tables {
		one := SourceTable{Table: DescribeTable(table), Visible: project.Schema.Table(table.Schema, table.Name) != nil}
		if project.Source.Withholds(table) {
			one.Obstacle = "It has row-level security. To share its rows with every user, list it in the project file with accept_row_security."
		}
		if wanted.Matches(table) { // a stream is described in any case
			tables = append(tables, one)
		}
	}
	return tables, nil
}

// describeEach keeps one table that cannot be read, such as a damaged file, from hiding the rest of its schema.
func describeEach(ctx context.Context, project *catalog.Project, source pushdown.Source, schema string) (tables []SourceTable, err error) {
	names, err := source.Tables(ctx)
	for _, name := range slices.DeleteFunc(names, func(name catalog.TablePattern) bool { return name.Schema != schema }) {
		described, err := describeSource(ctx, project, source, name)
		if err != nil {
			described = []SourceTable{{Table: Table{Schema: schema, Name: name.Name, Columns: []Column{}}, Obstacle: err.Error()}}
		}
		tables = append(tables, described...)
	}
	return tables, cmp.Or(err, ctx.Err())
}

// ShowTables makes tables of one schema visible.
func (s Caller) ShowTables(ctx context.Context, projectName, schema string, names []string) error {
	project, err := s.Project(access.ChooseSource, projectName)
	if err != nil {
		return err
	}
	if len(names) == 0 || slices.Contains(names, "") {
		return sqlerr.New(pgerrcode.InvalidParameterValue, "choose at least one table")
	}
	return s.editFile(ctx, projectName, func(file projectfile.Node) error {
		for _, name := range names {
			if project.Schema.Table(schema, name) == nil {
				file.Append("tables", projectfile.Scalar(projectfile.Literal(star.TableSQL(&tree.Table{Schema: schema, Name: name}))))
			}
		}
		return nil
	})
}
