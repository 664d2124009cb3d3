package console

import (
	"path/filepath"
	"strings"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/server/admin"
)

func (q *request) home() error {
	if project := q.presentProject(q.projectNames()); project != "" {
		return q.finish(outcome{Location: projectPath(project)})
	}
	return q.finish(outcome{Location: "/projects"})
}

func (q *request) projectsPage() error { return q.show("projects", "Projects", q.Projects()) }

func (q *request) createProject() (outcome, error) {
	name := strings.TrimSpace(q.field("name"))
	text, err := projectfile.Mapping("project", name, "source", strings.TrimSpace(q.field("source"))).YAML()
	if err != nil {
		return outcome{}, err
	}
	// There is no such file. A folder that is named relatively lies beside it.
	path, err := filepath.Abs("console.yaml")
	if err != nil {
		return outcome{}, err
	}
	plan, err := q.Apply(q.r.Context(), admin.Application{Path: path, Text: text, Base: new("")})
	return outcome{Location: projectPath(plan.Project), Notice: "Created project " + plan.Project}, err
}

func (q *request) dropProject() (outcome, error) {
	return outcome{Location: "/projects", Notice: "Dropped project " + q.project()}, q.DropProject(q.project())
}
