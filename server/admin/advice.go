package admin

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/planner/advisor"
	"github.com/cubist-db/cubist/server/access"
)

// Advise proposes cubes for the statements in queries, or if that is nil for those that the project and its source have
// been asked. It changes nothing.
func (s Caller) Advise(ctx context.Context, projectName string, queries *string) (advisor.Advice, error) {
	project, err := s.Project(access.ViewQueries, projectName)
	if err != nil {
		return advisor.Advice{}, err
	}
	return s.Advisor.Advise(ctx, project, queries)
}

// Accept adds proposals, by their IDs, to the project's file as the server has it. They are the user's cubes from then on.
func (s Caller) Accept(projectName string, ids []string) error {
	if err := s.Check(access.Design, projectName); err != nil {
		return err
	}
	models, err := advisor.Proposed(ids)
	if err != nil {
		return err
	}
	var names []string
	for _, model := range models {
		names = append(names, model.Name)
	}
	return s.edit(access.Design, on("accept proposals", projectName, strings.Join(names, ", ")), func(e *catalog.Edit) error {
		old, err := findProject(e.Version, projectName)
		if err != nil {
			return err
		}
		text, err := advisor.Accepted(old, models)
		if err != nil {
			return err
		}
		return s.redefine(e, old, text)
	})
}

// Recommendation is a row of cubist.recommendations.
type Recommendation struct {
	// State is proposed or applied for a cube, declined for statements that stay misses, or else what the advisor has done.
	State        string    `json:"state"`
	ID           string    `json:"id,omitzero"`
	Cube         string    `json:"cube,omitzero"`
	Reason       string    `json:"reason"`
	Statements   int64     `json:"statements,omitzero"`
	HitRate      float64   `json:"hit_rate,omitzero"`
	SavedSeconds float64   `json:"saved_seconds,omitzero"`
	Bytes        int64     `json:"bytes,omitzero"`
	SourceRows   int64     `json:"source_rows,omitzero"`
	BuildSeconds float64   `json:"build_seconds,omitzero"`
	Diff         string    `json:"diff,omitzero"`
	Example      string    `json:"example,omitzero"`
	DecidedAt    time.Time `json:"decided_at,omitzero"`
}

func (s Caller) recommendations(ctx context.Context, project *catalog.Project) (rows []Recommendation, err error) {
	advice, err := s.Advisor.Advise(ctx, project, nil)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		rows = append(rows, Recommendation{State: "failed", Reason: "no cubes can be proposed now: " + err.Error()})
	}
	for _, p := range advice.Proposals {
		row := Recommendation{
			State: "proposed", ID: p.ID, Cube: p.Cube, Reason: fmt.Sprintf("no declared cube answers these statements on %s", p.FactTable),
			Statements: p.Statements, HitRate: rounded(p.HitRate), SavedSeconds: rounded(p.SavedSeconds), Bytes: p.Bytes,
			SourceRows: p.SourceRows, BuildSeconds: rounded(p.BuildSeconds), Diff: p.Diff,
		}
		if p.Applied {
			row.State = "applied"
		}
		rows = append(rows, row)
	}
	for _, d := range advice.Declined {
		rows = append(rows, Recommendation{State: "declined", Reason: d.Reason, Statements: d.Statements, Example: d.Example})
	}
	for _, d := range advice.Decisions {
		rows = append(rows, Recommendation{State: d.Action, Cube: d.Cube, Reason: d.Reason, DecidedAt: d.At})
	}
	return rows, nil
}
