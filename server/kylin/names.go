package kylin

import (
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
)

// project finds a project that the caller may view. As in Kylin, case does not matter.
func (c call) project(name string) (*catalog.Project, error) {
	if name == "" {
		return nil, malformed("the project must be given")
	}
	if c.Catalog.Current().Projects[name] == nil {
		for _, project := range c.viewable() {
			if strings.EqualFold(project.Name, name) {
				return project, nil
			}
		}
	}
	return c.Project(access.View, name)
}

func (c call) viewable() (projects []*catalog.Project) {
	for _, name := range slices.Sorted(maps.Keys(c.Catalog.Current().Projects)) {
		if project, err := c.Project(access.View, name); err == nil {
			projects = append(projects, project)
		}
	}
	return projects
}

// chosenProjects gives the project that a query parameter names, or else all.
func (c call) chosenProjects() ([]*catalog.Project, error) {
	name := c.parameter("projectName", "project")
	if name == "" {
		return c.viewable(), nil
	}
	project, err := c.project(name)
	return []*catalog.Project{project}, err
}

// declared is a cube in its project.
type declared struct {
	project *catalog.Project
	name    string
	cube    *catalog.Cube // nil if it is broken
	cause   error         // why it is broken
}

func cubesOf(projects ...*catalog.Project) (cubes []declared) {
	for _, project := range projects {
		for _, cube := range project.Cubes {
			cubes = append(cubes, declared{project: project, name: cube.Name, cube: cube})
		}
		for _, broken := range project.Broken {
			cubes = append(cubes, declared{project: project, name: broken.Name, cause: broken.Cause})
		}
	}
	return cubes
}

// findCube finds the cube of the request's path. Kylin's paths name no project.
func (c call) findCube() (declared, error) {
	projects, err := c.chosenProjects()
	if err != nil {
		return declared{}, err
	}
	name := c.request.PathValue("cube")
	found := slices.DeleteFunc(cubesOf(projects...), func(d declared) bool { return !strings.EqualFold(d.name, name) })
	if slices.ContainsFunc(found, func(d declared) bool { return d.name == name }) {
		found = slices.DeleteFunc(found, func(d declared) bool { return d.name != name })
	}
	switch len(found) {
	case 0:
		return declared{}, sqlerr.New(pgerrcode.UndefinedObject, "cube %q does not exist", name)
	case 1:
		return found[0], nil
	}
	return declared{}, malformed("cube %q is in the projects %s and %s: add ?project=NAME", name, found[0].project.Name, found[1].project.Name)
}

// findBound is findCube for a cube that must not be broken.
func (c call) findBound() (declared, error) {
	d, err := c.findCube()
	if d.cause != nil {
		return d, wrongState("cube %q no longer fits its source: %v", d.name, d.cause)
	}
	return d, err
}

func wrongState(format string, args ...any) error {
	return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, format, args...)
}

// contains is Kylin's test of a name against a filter.
func contains(name, part string) bool {
	return strings.Contains(strings.ToLower(name), strings.ToLower(part))
}
