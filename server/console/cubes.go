package console

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/console/drawing"
)

const listedCuboids, listedSegments = 50, 20

type modelView struct {
	admin.Model
	Rows []admin.Cube
	// Learned marks the advisor's cubes, which are not in the project's file.
	Learned bool
}

func (q *request) cubesPage() error {
	cubes, err := q.Cubes(q.project())
	if err != nil {
		return err
	}
	models, err := q.Models(q.project())
	if err != nil {
		return err
	}
	var view []modelView
	for _, model := range models {
		declares := func(cube admin.Cube) bool { return slices.Contains(model.Cubes, cube.Name) }
		view = append(view, modelView{Model: model, Rows: slices.DeleteFunc(slices.Clone(cubes), func(cube admin.Cube) bool { return !declares(cube) })})
		cubes = slices.DeleteFunc(cubes, declares)
	}
	if len(cubes) > 0 {
		view = append(view, modelView{Model: admin.Model{Name: "Kept by the advisor"}, Rows: cubes, Learned: true})
	}
	return q.show("cubes", "Cubes", view)
}

type cubeView struct {
	admin.CubeDetail
	Partitioned, Learned bool
	Active               *admin.JobDetail

	Tree        drawing.Tree
	Cuboids     []admin.Cuboid
	CuboidPages pager
	Largest     int64 // the bytes of a cuboid

	Timeline     drawing.Timeline
	Segments     []admin.Segment
	SegmentPages pager
}

func (q *request) cubePage() (err error) {
	name := q.r.PathValue("cube")
	var view cubeView
	if view.CubeDetail, err = q.Cube(q.project(), name); err != nil {
		return err
	}
	project, err := q.Project(access.View, q.project())
	if err != nil {
		return err
	}
	cuboids, err := q.Cuboids(q.project(), name)
	if err != nil {
		return err
	}
	segments, err := q.Segments(q.project(), name)
	if err != nil {
		return err
	}
	if cube := project.Cube(name); cube != nil {
		view.Partitioned, view.Learned, view.Timeline = cube.Model.Partition != nil, cube.Learned, drawing.Segments(cube)
	}
	if job, err := q.Job(view.Job); err == nil {
		view.Active = &job
	}
	nodes := make([]drawing.Cuboid, len(cuboids))
	for i, c := range cuboids {
		nodes[i] = drawing.Cuboid{Parent: int(c.Parent) - 1, Dimensions: c.Dimensions, Rows: c.Rows, Bytes: c.Bytes, Hits: c.Hits}
		view.Largest = max(view.Largest, c.Bytes)
	}
	view.Tree = drawing.Cuboids(nodes)
	view.Cuboids, view.CuboidPages = paged(q, "cuboids", cuboids, listedCuboids)
	slices.Reverse(segments)
	view.Segments, view.SegmentPages = paged(q, "segments", segments, listedSegments)
	return q.show("cube", name, view)
}

func (q *request) changeCube() (outcome, error) {
	project, cube := q.project(), q.r.PathValue("cube")
	switch action := q.field("do"); action {
	case "build", "refresh", "merge":
		job, err := q.Submit(builder.Request{Project: project, Cube: cube, Kind: catalog.JobKind(action), From: q.field("from"), To: q.field("to")})
		return outcome{Notice: fmt.Sprintf("Started job %d to %s %s", job.ID, action, cube)}, err
	case "enable":
		return outcome{Notice: "Enabled " + cube}, q.Enable(project, cube)
	case "disable":
		return outcome{Notice: "Disabled " + cube}, q.Disable(project, cube)
	case "purge":
		return outcome{Notice: "Purged " + cube}, q.Purge(project, cube)
	case "drop segment":
		return outcome{Notice: "Dropped the segment"}, q.DropSegment(project, cube, q.field("segment"))
	case "clone":
		name := strings.TrimSpace(q.field("name"))
		return outcome{Location: q.at("cubes", name), Notice: "Cloned " + cube}, q.Clone(project, cube, name)
	case "drop":
		return outcome{Location: q.at("cubes"), Notice: "Dropped " + cube}, q.Drop(project, cube)
	case "verify":
		return q.verify(cube)
	default:
		return outcome{}, unknownAction(action)
	}
}

func (q *request) verify(cube string) (outcome, error) {
	found, err := q.Verify(q.r.Context(), q.project(), cube)
	if err == nil && len(found.Differences) > 0 {
		err = sqlerr.New(pgerrcode.DataCorrupted, "%d of %d answers differ from the source's", len(found.Differences), found.Hits).
			WithDetail("%s\n%s", found.Differences[0].Query, found.Differences[0].Difference).WithHint("Refresh the cube.")
	}
	return outcome{Notice: fmt.Sprintf("The cube answered %d of %d queries, each as the source does", found.Hits, found.Queries)}, err
}
