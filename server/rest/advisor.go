package rest

import (
	"github.com/cubist-db/cubist/planner/advisor/draft"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

var advisorRoutes = []route{
	takes("POST /draft", "Draft a project file from a source", func(c *call, request draft.Request) (Definition, error) {
		text, err := c.DraftProject(c.r.Context(), request)
		return Definition{text}, err
	}),
	gives("GET "+projectPath+"/tables/{table}/draft", "Draft a model of a table", func(c *call) (modelfile.Model, error) {
		return c.DraftModel(c.r.Context(), c.project(), c.r.PathValue("table"))
	}),
}
