package projectfile

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"
)

func TestSchemaAgreesWithParse(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := Schema()
	must(err)
	if bytes.Contains(text, []byte(`"description": ""`)) {
		t.Error("a key in file.go has no help")
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(err)
	compiler := jsonschema.NewCompiler()
	must(compiler.AddResource("schema.json", document))
	schema := compiler.MustCompile("schema.json")

	const cube = "project: p\nmodels: [{name: m, from: t, cubes: [{name: c, "
	files := map[string]bool{
		"project: p\nadvisor: off\ntables: [t, {name: u, header: no, columns: {a: int}}]\npushdown:": true,
		cube + "derived: [a, {column: b, of: c}], cuboids: [[a]], notify: {to: a}, budget: 3x}]}]":   true,
		cube + "dimensons: [a]}]}]":       false,
		cube + "dimensions: a}]}]":        false,
		cube + "cuboids: [a]}]}]":         false,
		cube + "build: 2GB}]}]":           false,
		cube + "derived: [{of: a}]}]}]":   false,
		cube + "retention: {days: 1}}]}]": false,
		"source: files":                   false,
	}
	t.Setenv("SOURCE_URL", "files")
	for _, pattern := range []string{"../../e2e/suites/*/project.yaml", "../../examples/*/project.yaml", "../../cmd/cubist/demo/*.yaml"} {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			t.Errorf("there is no %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(err)
			files[string(text)] = true
		}
	}
	for text, valid := range files {
		var content any
		must(yaml.Unmarshal([]byte(text), &content))
		_, parseErr := Parse("p.yaml", text)
		if schemaErr := schema.Validate(content); (schemaErr == nil) != valid || (parseErr == nil) != valid {
			t.Errorf("%.200s\nthe schema says: %v\nParse says: %v", text, schemaErr, parseErr)
		}
	}
}
