package kylin

import (
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/server/kylin/dialect"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// tablesAndColumns has exactly the keys of the JDBC driver's classes, which allow no others.
func (c call) tablesAndColumns() (any, error) {
	project, err := c.project(c.parameter("project"))
	if err != nil {
		return nil, err
	}
	tables := []map[string]any{}
	for _, table := range project.Schema.Tables {
		schema, name := dialect.SchemaName(table.Schema), dialect.Name(table.Name)
		columns := []map[string]any{}
		for i, column := range table.Columns {
			t, nullable, isNullable := jdbcTypeOf(column.Type), 1, "YES"
			if column.NotNull {
				nullable, isNullable = 0, "NO"
			}
			columns = append(columns, map[string]any{
				"table_CAT": dialect.Catalog, "table_SCHEM": schema, "table_NAME": name, "column_NAME": dialect.Name(column.Name),
				"data_TYPE": t.code, "type_NAME": t.declaration(), "column_SIZE": t.precision, "buffer_LENGTH": -1,
				"decimal_DIGITS": t.scale, "num_PREC_RADIX": 10, "nullable": nullable, "remarks": orNull(column.Comment), "column_DEF": nil,
				"sql_DATA_TYPE": -1, "sql_DATETIME_SUB": -1, "char_OCTET_LENGTH": t.precision, "ordinal_POSITION": i + 1,
				"is_NULLABLE": isNullable, "scope_CATLOG": nil, "scope_SCHEMA": nil, "scope_TABLE": nil, "source_DATA_TYPE": -1, "is_AUTOINCREMENT": "",
			})
		}
		tables = append(tables, map[string]any{
			"table_CAT": dialect.Catalog, "table_SCHEM": schema, "table_NAME": name, "table_TYPE": "TABLE", "remarks": orNull(table.Comment),
			"type_CAT": nil, "type_SCHEM": nil, "type_NAME": nil, "self_REFERENCING_COL_NAME": nil, "ref_GENERATION": nil, "columns": columns,
		})
	}
	return tables, nil
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (c call) tables() (any, error) {
	project, err := c.project(c.parameter("project"))
	if err != nil {
		return nil, err
	}
	tables := []metadata.Table{}
	for _, table := range project.Schema.Tables {
		described := metadata.Table{Entity: entity("table", project.Name, identityOf(table)), Database: dialect.SchemaName(table.Schema)}
		described.Name = dialect.Name(table.Name)
		for i, column := range table.Columns {
			described.Columns = append(described.Columns, metadata.Column{
				ID: strconv.Itoa(i + 1), Name: dialect.Name(column.Name), Datatype: strings.ToLower(jdbcTypeOf(column.Type).declaration()),
			})
		}
		tables = append(tables, described)
	}
	return tables, nil
}

func (c call) projects() (any, error) {
	var projects []metadata.Project
	for _, project := range c.viewable() {
		described := metadata.Project{
			Entity: entity("project", "", project.Name), Status: "ENABLED", Tables: []string{}, Models: []string{}, Realizations: []metadata.Realization{},
		}
		for _, table := range project.Schema.Tables {
			described.Tables = append(described.Tables, identityOf(table))
		}
		for _, model := range project.Models {
			described.Models = append(described.Models, model.Name)
		}
		for _, cube := range cubesOf(project) {
			described.Realizations = append(described.Realizations, metadata.Realization{Type: "CUBE", Name: cube.name})
		}
		projects = append(projects, described)
	}
	return page(c, projects)
}

func entity(kind, project, name string) metadata.Entity {
	return metadata.Entity{UUID: uuidOf(kind, project, name), Name: name}
}

func identityOf(table *tree.Table) string {
	return dialect.SchemaName(table.Schema) + "." + dialect.Name(table.Name)
}
