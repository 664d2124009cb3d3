// Package admin owns the one administration service, which stands behind the command line, the REST API, CALL cubist.*
// and the cubist.* views.
package admin

import (
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/server/login"
)

// Service administers projects, cubes and jobs. Its methods may be called concurrently, and its errors have a SQLSTATE.
type Service struct {
	Catalog *catalog.Catalog
	Sources *pushdown.Sources
	Builder *builder.Builder
	Planner *planner.Planner
	Log     zerolog.Logger
}

// Authenticate reports whether password is that of user.
func (s *Service) Authenticate(user, password string) bool {
	verifier := ""
	if known := s.Catalog.Current().Users[user]; known != nil {
		verifier = known.Verifier
	}
	return login.Check(verifier, password)
}

// SetPassword sets a user's password, and adds the user if need be.
func (s *Service) SetPassword(user, password string) error {
	if s.Authenticate(user, password) {
		return nil
	}
	verifier, err := login.NewVerifier(password)
	if err != nil {
		return err
	}
	return s.Catalog.Update(func(e *catalog.Edit) error {
		e.Users[user] = &catalog.User{Name: user, Verifier: verifier}
		return nil
	})
}

// Project is a project as it is listed.
type Project struct {
	Name string `json:"name"`
	// Source holds no secret.
	Source     string `json:"source"`
	SourceDown bool   `json:"source_down"`
	Cubes      []Cube `json:"cubes"`
}

// Projects lists the projects by name.
func (s *Service) Projects() []Project {
	v := s.Catalog.Current()
	projects := []Project{}
	for _, name := range slices.Sorted(maps.Keys(v.Projects)) {
		project := v.Projects[name]
		projects = append(projects, Project{name, project.Source.Identity, s.Builder.SourceDown(name), s.cubes(project)})
	}
	return projects
}

// Export gives a project's file, with ${NAME} unexpanded.
func (s *Service) Export(name string) (string, error) {
	project, err := findProject(s.Catalog.Current(), name)
	if err != nil {
		return "", err
	}
	return project.Text, nil
}

// DropProject removes a project and all of its cubes.
func (s *Service) DropProject(name string) error {
	return s.Catalog.Update(func(e *catalog.Edit) error {
		_, err := findProject(e.Version, name)
		delete(e.Projects, name)
		return err
	})
}

func findProject(v *catalog.Version, name string) (*catalog.Project, error) {
	if project := v.Projects[name]; project != nil {
		return project, nil
	}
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
			return nil, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "cube %q no longer fits its source: %s", cube, broken.Cause)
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
