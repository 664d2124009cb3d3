package admin

import (
	"reflect"
	"slices"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
)

// Plan says what applying a project file does.
type Plan struct {
	Project   string   `json:"project"`
	New       bool     `json:"new_project"`
	Cubes     []Change `json:"cubes"`
	DropsData bool     `json:"drops_data"`
	Applied   bool     `json:"applied"`

	// dropsEvents marks a loss that no build can make good.
	dropsEvents bool
}

// Change is what happens to one cube.
type Change struct {
	Cube   string `json:"cube"`
	Action Action `json:"action"`
	Reason string `json:"reason"`
	// DropsData marks a change after which built data stops answering at once.
	DropsData bool  `json:"drops_data"`
	Bytes     int64 `json:"bytes"` // what the cube holds before the change
}

// Action is a kind of Change.
type Action string

// The actions.
const (
	Add     Action = "add"
	Keep    Action = "keep"
	Adjust  Action = "adjust"
	Rebuild Action = "rebuild"
	Drop    Action = "drop"
)

// planOf compares a project, which may be nil, with its successor.
func planOf(old, next *catalog.Project) Plan {
	plan := Plan{Project: next.Name, New: old == nil, Cubes: []Change{}}
	if old == nil {
		old = &catalog.Project{}
	}
	for _, cube := range next.Cubes {
		plan.Cubes = append(plan.Cubes, changeOf(old, next, cube))
	}
	for _, name := range cubeNames(old) {
		if next.Cube(name) == nil {
			plan.Cubes = append(plan.Cubes, Change{Cube: name, Action: Drop, Reason: "it is not in the file", DropsData: hasData(old, name)})
		}
	}
	for i, change := range plan.Cubes {
		plan.DropsData = plan.DropsData || change.DropsData
		if before := old.Cube(change.Cube); before != nil {
			for _, node := range builder.CuboidTree(before) {
				plan.Cubes[i].Bytes += node.Bytes
			}
		}
	}
	return plan
}

func changeOf(old, next *catalog.Project, cube *catalog.Cube) Change {
	change := Change{Cube: cube.Name}
	switch before := old.Find(cube.Name, cube.Signature); {
	case before == nil && old.Cube(cube.Name) == nil:
		change.Action, change.Reason = Add, "it is new"
	case before == nil:
		change.Action, change.Reason = Rebuild, "its source, model, dimensions or measures have changed"
		if change.DropsData = hasData(old, cube.Name) && !hasData(next, cube.Name); hasData(next, cube.Name) {
			change.Reason += "; the old version answers until the new one is built"
		}
	case cube.Start > before.Start || cube.Retention > 0 && (before.Retention == 0 || cube.Retention < before.Retention):
		change.Action, change.Reason = Adjust, "its start or retention keeps less of the past"
		change.DropsData = len(before.Segments) > 0
	case !reflect.DeepEqual([]any{before.Groups, before.Cuboids, before.Budget}, []any{cube.Groups, cube.Cuboids, cube.Budget}):
		change.Action, change.Reason = Adjust, "its cuboids are chosen again, and built from the present ones where they can be"
	default:
		change.Action, change.Reason = Keep, "its segments stay"
	}
	return change
}

func hasData(project *catalog.Project, name string) bool {
	return slices.ContainsFunc(project.Serving(), func(c *catalog.Cube) bool { return c.Name == name && len(c.Segments) > 0 })
}
