package harness

import (
	"testing"

	"go.yaml.in/yaml/v3"
)

// Project is a project file, or a model or cube in one, as plain YAML that a test can edit.
type Project map[string]any

// ParseProject reads a project file's text.
func ParseProject(t testing.TB, text string) Project {
	t.Helper()
	var project map[string]any
	Must(t, yaml.Unmarshal([]byte(text), &project))
	return project
}

// List gives the mappings under a key, such as a project's "models" or a model's "cubes".
func (p Project) List(key string) (items []Project) {
	list, _ := p[key].([]any)
	for _, item := range list {
		if mapping, ok := item.(map[string]any); ok {
			items = append(items, mapping)
		}
	}
	return items
}

// Cubes gives the cubes of all models.
func (p Project) Cubes() (cubes []Project) {
	for _, model := range p.List("models") {
		cubes = append(cubes, model.List("cubes")...)
	}
	return cubes
}

// Text writes the project file.
func (p Project) Text(t testing.TB) string {
	t.Helper()
	text, err := yaml.Marshal(p)
	Must(t, err)
	return string(text)
}
