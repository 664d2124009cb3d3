package console

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/planner/advisor"
	"github.com/cubist-db/cubist/server/access"
)

type advisorView struct {
	SQL    string
	Advice *advisor.Advice
	Diffs  [][]diffLine // by proposal
}

// advisorPage has no advice yet. That takes a while, so the script asks for it once the page is there.
func (q *request) advisorPage() error {
	if err := q.Check(access.ViewQueries, q.project()); err != nil {
		return err
	}
	sql, err := q.givenSQL()
	if err != nil {
		return err
	}
	return q.show("advisor", "Advisor", advisorView{SQL: sql})
}

func (q *request) advise() error {
	view := advisorView{SQL: q.field("sql")}
	queries := &view.SQL
	if strings.TrimSpace(view.SQL) == "" {
		queries = nil
	}
	advice, err := q.Advise(q.r.Context(), q.project(), queries)
	if err != nil {
		return err
	}
	view.Advice = &advice
	for _, proposal := range advice.Proposals {
		// The lines around it belong to some other model.
		view.Diffs = append(view.Diffs, slices.DeleteFunc(linesOf(proposal.Diff), func(line diffLine) bool { return line.Class == "" }))
	}
	return q.show("advisor", "Advisor", view)
}

func (q *request) acceptProposals() (outcome, error) {
	ids := q.r.PostForm["id"]
	return outcome{Location: q.at("cubes"), Notice: "Accepted " + plural(len(ids), "proposal")}, q.Accept(q.project(), ids)
}
