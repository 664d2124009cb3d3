package console

import (
	"slices"
	"strconv"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/realization"
)

// remedy is why one cube, or with no name any cube, did not answer, and what a button can do about it.
type remedy struct {
	Cube    string
	Reasons []realization.Reason
	// Action is extend, enable, build or advise; or empty if no cube could answer.
	Action    string
	Additions []string
}

func remediesFor(project *catalog.Project, reasons []realization.Reason) (remedies []remedy) {
	for _, reason := range reasons {
		i := slices.IndexFunc(remedies, func(r remedy) bool { return r.Cube == reason.Cube })
		if i < 0 {
			i, remedies = len(remedies), append(remedies, remedy{Cube: reason.Cube})
		}
		remedies[i].Reasons = append(remedies[i].Reasons, reason)
	}
	for i := range remedies {
		remedies[i].chooseAction()
		// The advisor's cubes are not in the file.
		if cube := project.Cube(remedies[i].Cube); cube != nil && cube.Learned && remedies[i].Action == "extend" {
			remedies[i].Action = "advise"
		}
	}
	return remedies
}

func (r *remedy) chooseAction() {
	for _, reason := range r.Reasons {
		switch _, _, adds := realization.Addition(reason.Fix); {
		case adds && !slices.Contains(r.Additions, reason.Fix):
			r.Action, r.Additions = "extend", append(r.Additions, reason.Fix)
		case adds:
		case reason.Cause == realization.Disabled && r.Cube != "":
			r.Action = "enable"
			return
		case slices.Contains([]realization.Cause{realization.NoAggregate, realization.Unsupported, realization.Disabled}, reason.Cause):
			r.Action = ""
			return
		case reason.Cause != realization.NotBuilt:
			r.Action = "advise"
			return
		case r.Action == "":
			r.Action = "build"
		}
	}
}

// fixMiss makes a remedy's change, and builds the cube.
func (q *request) fixMiss() (outcome, error) {
	cube := q.field("cube")
	var err error
	switch action := q.field("do"); action {
	case "extend":
		err = q.Extend(q.r.Context(), q.project(), cube, q.r.PostForm["addition"])
	case "enable":
		err = q.Enable(q.project(), cube)
	case "build":
	default:
		err = unknownAction(action)
	}
	if err != nil {
		return outcome{}, err
	}
	job, err := q.Submit(builder.Request{Project: q.project(), Cube: cube, Kind: catalog.BuildJob})
	return outcome{Notice: "Building " + cube + ". The query runs again when that is done.", Await: q.at("jobs", strconv.FormatInt(job.ID, 10))}, err
}
