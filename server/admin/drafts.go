package admin

import (
	"context"

	"github.com/cubist-db/cubist/planner/advisor/draft"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/server/access"
)

// DraftProject drafts a project file for a source. It applies nothing.
func (s Caller) DraftProject(ctx context.Context, request draft.Request) (string, error) {
	if err := s.Check(access.ChooseSource, ""); err != nil {
		return "", err
	}
	return draft.File(ctx, s.Sources, request)
}

// DraftModel suggests joins, dimensions and measures for one of a project's tables, or with no name for the largest.
func (s Caller) DraftModel(ctx context.Context, projectName, factName string) (modelfile.Model, error) {
	project, err := s.Project(access.Design, projectName)
	if err != nil {
		return modelfile.Model{}, err
	}
	fact, err := draft.FindTable(project.Schema, factName)
	if err != nil {
		return modelfile.Model{}, err
	}
	source, err := s.Sources.For(project)
	if err != nil {
		return modelfile.Model{}, err
	}
	return draft.Model(ctx, star.NewReader(source, project.Schema, project.Settings), fact)
}
