package bind

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/eval"
)

const (
	defaultAdvisorBudget = 1 << 30
	defaultSourceLoad    = 0.1
	defaultRetireAfter   = 30 * 24 * time.Hour
)

func (d *Draft) readAdvisor() error {
	declared := d.file.Advisor
	mode, err := oneOf(declared.Mode, "advisor", "suggest", "auto", "off")
	d.Outline.Advisor = catalog.Advisor{
		Mode:        cmp.Or(catalog.AdvisorMode(mode), catalog.AdvisorSuggest),
		Budget:      cmp.Or(declared.Budget.Value, defaultAdvisorBudget),
		SourceLoad:  cmp.Or(declared.SourceLoad.Value, defaultSourceLoad),
		RetireAfter: cmp.Or(declared.RetireAfter.Value, defaultRetireAfter),
	}
	if declared.RetireAfter.Given() && declared.RetireAfter.Value < time.Second {
		return errors.Join(err, declared.RetireAfter.Fault("retire_after must be at least 1s"))
	}
	return err
}

// Declared reads the key models alone, which is how the advisor keeps a cube.
func Declared(text string) ([]projectfile.Model, error) {
	file, err := projectfile.Parse("the advisor's models", "project: unused\nsource: unused\n"+text)
	if err != nil {
		return nil, err
	}
	return file.Models, nil
}

// Cubes binds the cubes of the key models alone to a project's visible tables. The project is left as it is.
func Cubes(project *catalog.Project, text string) (cubes []*catalog.Cube, err error) {
	models, err := Declared(text)
	if err != nil {
		return nil, err
	}
	for _, declared := range models {
		m, err := bindModel(project, declared, &eval.Env{Settings: project.Settings, Schema: project.Schema})
		if err != nil {
			return nil, err
		}
		for _, declared := range declared.Cubes {
			cube, err := m.bindCube(declared)
			if err != nil {
				return nil, err
			}
			cubes = append(cubes, cube)
		}
	}
	return cubes, nil
}

// addLearned adds the advisor's cubes to a project. One that no longer binds is left out, as is one whose name the file
// has taken over.
func addLearned(project *catalog.Project, learned *catalog.Learned) {
	if learned != nil && project.Advisor.Mode == catalog.AdvisorOff {
		learned = &catalog.Learned{}
	}
	if project.Learned = learned; learned == nil {
		return
	}
	for _, cube := range project.Cubes {
		cube.Demand = learned.Demand[cube.Name]
		cube.FollowsDemand = project.Advisor.Mode == catalog.AdvisorAuto
	}
	for _, own := range learned.Cubes {
		if project.Cube(own.Name) != nil || slices.ContainsFunc(project.Broken, func(b catalog.BrokenCube) bool { return b.Name == own.Name }) {
			continue
		}
		cubes, _ := Cubes(project, own.Text)
		for _, cube := range cubes {
			cube.Learned = true
			project.Models, project.Cubes = append(project.Models, cube.Model), append(project.Cubes, cube)
		}
	}
}
