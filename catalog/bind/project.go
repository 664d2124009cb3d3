// Package bind owns the meaning of a project file: it turns the file's SQL into a catalog's models and cubes, against the
// tables of the source.
package bind

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	defaultSchema      = "public"
	defaultTimeout     = 5 * time.Minute
	defaultConnections = 8
)

// Draft is a project file that has been read, but has not met its source's tables yet.
type Draft struct {
	// Outline is the project without its schema, settings, models and cubes: enough to open its source.
	Outline catalog.Project
	file    *projectfile.File
	// named says where the file first names each of Outline.Source.Tables.
	named []projectfile.Place
}

// Project is the catalog's Binder. A cube that does not bind goes to Broken, and the others are unaffected.
func Project(definition catalog.Definition) (*catalog.Project, error) {
	draft, err := Read(definition.Path, definition.Text)
	if err != nil {
		return nil, err
	}
	project, _ := draft.bind(definition.Schema)
	project.History = definition.History
	addLearned(project, definition.Learned)
	return project, nil
}

// Read checks all of a project file that can be checked without its source.
func Read(path, text string) (*Draft, error) {
	file, err := projectfile.Parse(path, text)
	if err != nil {
		return nil, err
	}
	d := &Draft{file: file, Outline: catalog.Project{
		Name:       file.Project.Value,
		Definition: catalog.Definition{Path: path, Text: text},
		Pushdown:   pushdownOf(file.Pushdown),
	}}
	if err := errors.Join(checkNames(file), d.readAdvisor(), d.readTimeZone(), d.readSource(), d.readStreams(), d.readTables()); err != nil {
		return nil, err
	}
	return d, nil
}

// Bind makes the project, or reports every fault. schema describes Outline.Source.Tables. If one of them is missing,
// others is called for the tables of the source that may have been meant.
func (d *Draft) Bind(schema *tree.Schema, others func(schema string) []*tree.Table) (*catalog.Project, error) {
	if err := d.checkTables(schema, others); err != nil {
		return nil, err
	}
	project, err := d.bind(schema)
	if err != nil {
		return nil, err
	}
	return project, nil
}

// SourcePlace is where the file names its source.
func (d *Draft) SourcePlace() projectfile.Place { return d.file.Source.Place }

// bind always gives a project, along with the faults of its models and cubes.
func (d *Draft) bind(schema *tree.Schema) (*catalog.Project, error) {
	project := d.Outline
	project.Schema = schema
	if !d.file.TimeZone.Given() {
		project.Settings = value.DefaultSettings(schema.TimeZone)
	}
	env := &eval.Env{Settings: project.Settings, Schema: schema}
	var faults []error
	for _, declared := range d.file.Models {
		m, modelErr := bindModel(&project, declared, env)
		if faults = append(faults, modelErr); modelErr == nil {
			project.Models = append(project.Models, m.Model)
		}
		for _, declared := range declared.Cubes {
			err := modelErr
			var cube *catalog.Cube
			if err == nil {
				cube, err = m.bindCube(declared)
				faults = append(faults, err)
			}
			if err != nil {
				project.Broken = append(project.Broken, catalog.BrokenCube{Name: declared.Name.Value, Cause: err})
			} else {
				project.Cubes = append(project.Cubes, cube)
			}
		}
	}
	return &project, errors.Join(faults...)
}

func pushdownOf(declared projectfile.Pushdown) catalog.Pushdown {
	limits := catalog.Pushdown{Enabled: true, Timeout: defaultTimeout, Connections: defaultConnections}
	if declared.Enabled != nil {
		limits.Enabled = declared.Enabled.Value
	}
	if declared.Timeout != nil {
		limits.Timeout = declared.Timeout.Value
	}
	if declared.Connections.Given() {
		limits.Connections = declared.Connections.Value
	}
	return limits
}

func (d *Draft) readTimeZone() error {
	declared := d.file.TimeZone
	if !declared.Given() {
		return nil
	}
	zone, err := value.CanonicalZone(declared.Value)
	if err != nil {
		return declared.Fault("unknown time zone %q", declared.Value).Suggest("Use a name such as UTC or Europe/Paris.")
	}
	d.Outline.Settings = value.DefaultSettings(zone)
	return nil
}

// oneOf gives the choice that declared spells in any letter case, or nothing if it was left out.
func oneOf(declared projectfile.Text, what string, choices ...string) (string, error) {
	choice := strings.ToLower(declared.Value)
	if !declared.Given() || slices.Contains(choices, choice) {
		return choice, nil
	}
	fault := declared.Fault("%s cannot be %q", what, declared.Value)
	if nearest, ok := suggest.Nearest(choice, choices); ok {
		return "", fault.Suggest("Did you mean %s?", nearest)
	}
	return "", fault.Suggest("The choices are %s.", strings.Join(choices, ", "))
}

// A name is a database's name to clients, a part of the catalog's keys, and a part of URLs.
var namePattern = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_ .-]*$`)

const maxNameBytes = 63

func checkNames(file *projectfile.File) error {
	var faults []error
	lines := map[[2]string]int{}
	check := func(kind string, name projectfile.Text) {
		key := [2]string{kind, name.Value}
		switch {
		case !namePattern.MatchString(name.Value) || len(name.Value) > maxNameBytes:
			faults = append(faults, name.Fault("%q cannot name a %s", name.Value, kind).
				Suggest("Use up to %d letters, digits, underscores, hyphens, dots and spaces.", maxNameBytes))
		case lines[key] > 0:
			faults = append(faults, name.Fault("there are two %ss named %s", kind, name.Value).Suggest("The other is on line %d.", lines[key]))
		}
		lines[key] = name.Line
	}
	check("project", file.Project)
	for _, model := range file.Models {
		check("model", model.Name)
		for _, cube := range model.Cubes {
			check("cube", cube.Name)
		}
	}
	return errors.Join(faults...)
}
