package admin

import (
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/access"
)

// Enable lets a cube answer and be built again.
func (s Caller) Enable(project, cube string) error {
	return s.editCube("enable", project, cube, func(e *catalog.Edit) error { return e.SetDisabled(project, cube, false) })
}

// Disable keeps a cube from answering and from being built by itself. Its data stays.
func (s Caller) Disable(project, cube string) error {
	return s.editCube("disable", project, cube, func(e *catalog.Edit) error { return e.SetDisabled(project, cube, true) })
}

// Purge drops a cube's data, and keeps its definition.
func (s Caller) Purge(project, cube string) error {
	return s.editCube("purge", project, cube, func(e *catalog.Edit) error { return e.Purge(project, cube) })
}

// DropSegment drops one segment, whose range is then read from the source until it is built again.
func (s Caller) DropSegment(project, cube, id string) error {
	return s.editCube("drop a segment of", project, cube, func(e *catalog.Edit) error {
		return e.EditCube(project, e.Projects[project].Cube(cube), func(c *catalog.Cube) error {
			i := slices.IndexFunc(c.Segments, func(segment *catalog.Segment) bool { return segment.ID == id })
			if i < 0 {
				return unknown(pgerrcode.UndefinedObject, "segment", id, nil)
			}
			c.Segments = slices.Delete(c.Segments, i, i+1)
			return nil
		})
	})
}

func (s Caller) editCube(verb, project, cube string, change func(*catalog.Edit) error) error {
	return s.edit(access.Design, on(verb+" cube", project, cube), func(e *catalog.Edit) error {
		if _, err := findBound(e.Version, project, cube); err != nil {
			return err
		}
		return change(e)
	})
}

// Clone adds a cube with the definition of another, and no data.
func (s Caller) Clone(project, cube, newName string) error {
	return s.editText("clone", project, cube, func(path, text string) (string, error) { return projectfile.CloneCube(path, text, cube, newName) })
}

// Drop removes a cube's definition and data.
func (s Caller) Drop(project, cube string) error {
	return s.editText("drop", project, cube, func(path, text string) (string, error) { return projectfile.DropCube(path, text, cube) })
}

// editText changes the stored file of the project that declares a cube. It needs no source.
func (s Caller) editText(verb, project, cube string, change func(path, text string) (string, error)) error {
	return s.edit(access.Design, on(verb+" cube", project, cube), func(e *catalog.Edit) error {
		old, err := findDeclared(e.Version, project, cube)
		if err != nil {
			return err
		}
		text, err := change(old.Path, old.Text)
		if err != nil {
			return renamed(fileError(err), old.Path, "")
		}
		return s.redefine(e, old, text)
	})
}

// redefine gives a project another file, without asking its source. It must break no further cube.
func (s Caller) redefine(e *catalog.Edit, old *catalog.Project, text string) (err error) {
	defer func() { err = renamed(err, old.Path, "") }()
	if err := s.checkApplication(e.Version, old.Name, text); err != nil {
		return err
	}
	definition := old.Definition
	definition.Text, definition.History.Edited = text, true
	next, err := bind.Project(definition)
	if err != nil {
		return fileError(err)
	} else if len(next.Broken) > len(old.Broken) {
		return fileError(next.Broken[len(next.Broken)-1].Cause)
	}
	e.Define(next)
	return nil
}

// Verification is the outcome of comparing a cube with its source.
type Verification struct {
	Project string `json:"project"`
	Cube    string `json:"cube"`
	Queries int    `json:"queries"`
	// Hits counts the queries that a cube answered. Only those prove anything.
	Hits        int          `json:"hits"`
	Differences []Difference `json:"differences"`
}

// Difference is a query that a cube and its source answer differently.
type Difference struct {
	Query      string `json:"query"`
	Difference string `json:"difference"`
}

// Verify compares a cube's answers with its source's, on generated and logged queries.
func (s Caller) Verify(ctx context.Context, projectName, cube string) (Verification, error) {
	result := Verification{Project: projectName, Cube: cube, Differences: []Difference{}}
	if err := s.Check(access.Verify, projectName); err != nil {
		return result, err
	}
	v := s.Catalog.Pin()
	defer v.Release()
	project, err := findBound(v, projectName, cube)
	if err != nil {
		return result, err
	}
	err = s.Planner.Verify(ctx, project, cube, func(finding planner.Finding) {
		if result.Queries++; finding.Hit {
			result.Hits++
		}
		if finding.Difference != "" {
			result.Differences = append(result.Differences, Difference{finding.Query, finding.Difference})
		}
	})
	return result, err
}
