package projectfile

import (
	"strings"
	"testing"
)

func TestAddModelsToAnyLayout(t *testing.T) {
	const head, added = "project: p\nsource: /data\n", "models:\n  # why\n  - name: new\n    from: t\n"
	for name, c := range map[string]struct {
		text       string
		keepsLines bool
	}{
		"none":       {head + "# the end", true},
		"empty":      {head + "models:\ntables: [t]\n", true},
		"indented":   {head + "models:\n    - name: old   # mine\n      from: t\n\n# zones\ntimezone: UTC\n", true},
		"unindented": {head + "models:\n- name: old\n  from: t\n", true},
		"windows":    {strings.ReplaceAll(head+"models:\n  - {name: old, from: t}\n", "\n", "\r\n"), true},
		"flow":       {head + "models: [{name: old, from: t}]\n", false},
		"json":       {`{"project": "p", "source": "/data"}`, false},
		"ended":      {head + "...\n", false},
	} {
		text, err := AddModels("/p.yaml", c.text, added)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		file, err := Parse("/p.yaml", text)
		if err != nil || len(file.Models) != 1+strings.Count(c.text, "old") || file.Models[len(file.Models)-1].Name.Value != "new" {
			t.Fatalf("%s: %v\n%s", name, err, text)
		}
		for line := range strings.Lines(c.text) {
			if c.keepsLines && !strings.Contains(text, line) {
				t.Errorf("%s: %q is gone from\n%s", name, line, text)
			}
		}
	}
}
