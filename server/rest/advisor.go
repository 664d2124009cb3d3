package rest

import (
	"github.com/cubist-db/cubist/planner/advisor"
	"github.com/cubist-db/cubist/planner/advisor/draft"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

// AdviceRequest says what to advise on.
type AdviceRequest struct {
	// Queries is the text of a file of statements. Without it, the query log and pg_stat_statements are read.
	Queries *string `json:"queries,omitzero"`
}

// Acceptance names proposals by their IDs.
type Acceptance struct {
	Proposals []string `json:"proposals"`
}

var advisorRoutes = []route{
	takes("POST "+projectPath+"/advice", "Propose cubes", func(c *call, request AdviceRequest) (advisor.Advice, error) {
		return c.Advise(c.r.Context(), c.project(), request.Queries)
	}),
	takes("POST "+projectPath+"/advice/accept", "Accept proposals", func(c *call, accepted Acceptance) (Status, error) {
		return done, c.Accept(c.project(), accepted.Proposals)
	}),
	takes("POST /draft", "Draft a project file from a source", func(c *call, request draft.Request) (Definition, error) {
		text, err := c.DraftProject(c.r.Context(), request)
		return Definition{text}, err
	}),
	gives("GET "+projectPath+"/tables/{table}/draft", "Draft a model of a table", func(c *call) (modelfile.Model, error) {
		return c.DraftModel(c.r.Context(), c.project(), c.r.PathValue("table"))
	}),
}
