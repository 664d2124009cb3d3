// Package admin owns the one administration service, which stands behind the command line, the REST API, CALL cubist.*
// and the cubist.* views.
package admin

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgerrcode"
	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/planner/advisor"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/landed"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/storage"
)

// Service administers projects, cubes, jobs and users, through a Caller. Its methods may be called concurrently, and its
// errors have a SQLSTATE.
type Service struct {
	Access  *access.Control
	Catalog *catalog.Catalog
	Sources *pushdown.Sources
	Builder *builder.Builder
	Planner *planner.Planner
	Advisor *advisor.Advisor
	Store   storage.Store
	Landed  *landed.Store
	Log     zerolog.Logger
	// Release is Cubist's version, and TempDir a directory that is on the file system of Store.
	Release, TempDir string

	studies sync.Map // *tree.Schema to *study
}

// Project is a project as it is listed.
type Project struct {
	Name string `json:"name"`
	// Source holds no secret.
	Source     string `json:"source"`
	SourceDown bool   `json:"source_down"`
	// Role is the caller's.
	Role    catalog.Role `json:"role"`
	Cubes   []Cube       `json:"cubes"`
	Streams []Stream     `json:"streams"`
}

// Projects lists by name the projects that the caller may view.
func (s Caller) Projects() []Project {
	v := s.Catalog.Current()
	projects := []Project{}
	for _, name := range slices.Sorted(maps.Keys(v.Projects)) {
		if project := v.Projects[name]; s.Allows(access.View, name) {
			projects = append(projects, s.summary(project))
		}
	}
	return projects
}

// Summary is one of Projects.
func (s Caller) Summary(name string) (Project, error) {
	project, err := s.Project(access.View, name)
	if err != nil {
		return Project{}, err
	}
	return s.summary(project), nil
}

func (s Caller) summary(project *catalog.Project) Project {
	role := catalog.AdminRole
	if user, err := s.Access.User(s.Who); err == nil {
		role, _ = access.RoleOf(s.Catalog.Current(), user, project.Name)
	}
	return Project{Name: project.Name, Source: project.Source.Identity, SourceDown: s.Builder.SourceDown(project.Name), Role: role, Cubes: s.cubes(project),
		Streams: s.streams(project)}
}

// Project gives a project as it is now, if the caller may do action on it.
func (s Caller) Project(action access.Action, name string) (*catalog.Project, error) {
	if err := s.Check(action, name); err != nil {
		return nil, err
	}
	return findProject(s.Catalog.Current(), name)
}

// Export gives a project's file, with ${NAME} unexpanded and its secrets hidden.
func (s Caller) Export(name string) (string, error) {
	project, err := s.Project(access.ViewDefinition, name)
	if err != nil {
		return "", err
	}
	return projectfile.HideSecrets(project.Text), nil
}

// DropProject removes a project, all of its cubes, and the roles and saved queries on it.
func (s Caller) DropProject(name string) error {
	return s.edit(access.DropProject, on("drop project", name, ""), func(e *catalog.Edit) error {
		_, err := findProject(e.Version, name)
		delete(e.Projects, name)
		isOurs := func(q catalog.SavedQuery) bool { return q.Project == name }
		for _, user := range e.Users {
			if user.Role(name) != "" || slices.ContainsFunc(user.Queries, isOurs) {
				user = user.Clone()
				delete(user.Roles, name)
				user.Queries, e.Users[user.Name] = slices.DeleteFunc(user.Queries, isOurs), user
			}
		}
		return err
	})
}

func findProject(v *catalog.Version, name string) (*catalog.Project, error) {
	if project := v.Projects[name]; project != nil {
		return project, nil
	}
	// Roles are only on projects that exist, so nobody but a server administrator gets to see these names.
	return nil, unknown(pgerrcode.InvalidCatalogName, "project", name, slices.Sorted(maps.Keys(v.Projects)))
}

// findDeclared gives the project that declares a cube, be that broken or not.
func findDeclared(v *catalog.Version, projectName, cube string) (*catalog.Project, error) {
	project, err := findProject(v, projectName)
	if err == nil && !slices.Contains(cubeNames(project), cube) {
		return nil, unknown(pgerrcode.UndefinedObject, "cube", cube, cubeNames(project))
	}
	return project, err
}

// findBound gives the project that has a cube, which must not be broken.
func findBound(v *catalog.Version, projectName, cube string) (*catalog.Project, error) {
	project, err := findDeclared(v, projectName, cube)
	if err != nil {
		return nil, err
	}
	for _, broken := range project.Broken {
		if broken.Name == cube {
			return nil, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "cube %q no longer fits its source: %s", cube, renamed(broken.Cause, project.Path, ""))
		}
	}
	return project, nil
}

func cubeNames(project *catalog.Project) (names []string) {
	for _, cube := range project.Cubes {
		names = append(names, cube.Name)
	}
	for _, broken := range project.Broken {
		names = append(names, broken.Name)
	}
	return names
}

func unknown(code, kind, name string, known []string) error {
	err := sqlerr.New(code, "%s %q does not exist", kind, name)
	if nearest, ok := suggest.Nearest(name, known); ok {
		return err.WithHint("Did you mean %s?", nearest)
	} else if len(known) > 0 {
		return err.WithHint("Choose from: %s.", strings.Join(known, ", "))
	}
	return err
}
