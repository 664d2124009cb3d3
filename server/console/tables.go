package console

import (
	"cmp"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

type tablesView struct {
	Tables []*tree.Table
	Chosen *tree.Table
	// SQL names the chosen table, and Keys describe its columns' constraints.
	SQL     string
	Columns []admin.Column
	Keys    map[string]string
}

func (q *request) tablesPage() error {
	project, err := q.Project(access.View, q.project())
	if err != nil {
		return err
	}
	view := tablesView{Tables: project.Schema.Tables, Keys: map[string]string{}}
	if len(view.Tables) == 0 {
		return q.show("tables", "Tables", view)
	}
	if view.Chosen, err = q.Table(q.project(), cmp.Or(q.field("table"), view.Tables[0].String())); err != nil {
		return err
	}
	view.SQL, view.Columns = star.TableSQL(view.Chosen), admin.DescribeTable(view.Chosen).Columns
	for _, key := range view.Chosen.Keys {
		for _, column := range key.Columns {
			if name := view.Chosen.Columns[column].Name; key.References != nil {
				view.Keys[name] = "→ " + key.References.Table
			} else {
				view.Keys[name] = cmp.Or(view.Keys[name], "key")
			}
		}
	}
	return q.show("tables", "Tables", view)
}

type sourceView struct {
	Source, Schema string
	Schemas        []admin.SourceSchema
	Tables         []admin.SourceTable
	Faults         []fault
}

func (q *request) sourcePage() error {
	project, err := q.Project(access.ChooseSource, q.project())
	if err != nil {
		return err
	}
	view := sourceView{Source: project.Source.Identity}
	if view.Schemas, err = q.SourceSchemas(q.r.Context(), q.project()); err == nil && len(view.Schemas) > 0 {
		usual := max(0, slices.IndexFunc(view.Schemas, func(schema admin.SourceSchema) bool { return schema.Name == "public" }))
		view.Schema = cmp.Or(q.field("schema"), view.Schemas[usual].Name)
		view.Tables, err = q.SourceTables(q.r.Context(), q.project(), view.Schema)
	}
	if err != nil {
		view.Faults = faultsOf(err)
	}
	return q.show("source", "Browse the source", view)
}

func (q *request) showTables() (outcome, error) {
	names := q.r.PostForm["table"]
	err := q.ShowTables(q.r.Context(), q.project(), q.field("schema"), names)
	return outcome{Location: q.at("tables"), Notice: "Made " + plural(len(names), "table") + " visible"}, err
}
