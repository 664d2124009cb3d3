package projectfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// CloneCube gives text with a copy of a cube after it, under another name.
func CloneCube(path, text, name, newName string) (string, error) {
	return editCubes(path, text, name, func(cubes []*yaml.Node, i int) []*yaml.Node {
		clone := withoutAnchors(resolve(cubes[i]))
		clone.HeadComment, clone.FootComment = "", ""
		child(clone, "name").SetString(newName)
		return slices.Insert(cubes, i+1, clone)
	})
}

// DropCube gives text without a cube.
func DropCube(path, text, name string) (string, error) {
	return editCubes(path, text, name, func(cubes []*yaml.Node, i int) []*yaml.Node { return slices.Delete(cubes, i, i+1) })
}

// editCubes changes the list that holds the named cube. Comments and ${NAME} survive; the layout may not.
func editCubes(path, text, name string, change func(cubes []*yaml.Node, i int) []*yaml.Node) (string, error) {
	document, err := parseYAML(path, text)
	if err != nil {
		return "", err
	}
	for _, model := range child(document.Content[0], "models").Content {
		cubes := child(model, "cubes")
		if i := slices.IndexFunc(cubes.Content, func(cube *yaml.Node) bool { return child(cube, "name").Value == name }); i >= 0 {
			cubes.Content = change(cubes.Content, i)
			return encode(document)
		}
	}
	return "", fmt.Errorf("%s does not spell out the name %s: edit the file and apply it", path, name)
}

func encode(document *yaml.Node) (string, error) {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(document)
	return refolded(out.String(), document), err
}

var joinStart = regexp.MustCompile(`(?i)(\S) ((?:(?:LEFT|INNER) (?:OUTER )?)?JOIN )`)

// refolded gives each join of a folded FROM clause its line again, as the encoder writes them all on one. Folding reads such
// a break as the space that it replaces.
func refolded(text string, document *yaml.Node) string {
	clauses := map[string]bool{}
	var collect func(node *yaml.Node)
	collect = func(node *yaml.Node) {
		for i, part := range node.Content {
			if collect(part); i > 0 && node.Content[i-1].Value == "from" && part.Style == yaml.FoldedStyle {
				clauses[strings.TrimSpace(part.Value)] = true
			}
		}
	}
	collect(document)
	lines := strings.Split(text, "\n")
	for i, line := range lines[1:] {
		if clause := strings.TrimLeft(line, " "); clauses[clause] && strings.Contains(lines[i], "from: >") {
			lines[i+1] = joinStart.ReplaceAllString(line, "$1\n"+strings.TrimSuffix(line, clause)+"$2")
		}
	}
	return strings.Join(lines, "\n")
}

// child gives the value of a key, or an empty node.
func child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(resolve(mapping).Content, 2) {
		if pair[0].Value == key {
			return resolve(pair[1])
		}
	}
	return new(yaml.Node)
}

func withoutAnchors(node *yaml.Node) *yaml.Node {
	clone := *resolve(node)
	clone.Anchor, clone.Content = "", slices.Clone(clone.Content)
	for i, part := range clone.Content {
		clone.Content[i] = withoutAnchors(part)
	}
	return &clone
}
