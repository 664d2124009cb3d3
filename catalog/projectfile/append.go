package projectfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// AddModels gives text with more models after its own. models is that key with its list, indented by two. Where the
// file is laid out in blocks, all of its lines stay as they are.
func AddModels(path, text, models string) (string, error) {
	document, err := parseYAML(path, text)
	if err != nil {
		return "", err
	}
	more, err := parseYAML(path, models)
	if err != nil {
		return "", err
	}
	root, added := document.Content[0], child(more.Content[0], "models")
	spliced, own := spliceModels(root, text, models), child(root, "models")
	if check, err := parseYAML(path, spliced); err == nil && len(child(check.Content[0], "models").Content) == len(own.Content)+len(added.Content) {
		return spliced, nil
	}
	if own.Kind == 0 {
		root.Content = append(root.Content, more.Content[0].Content...)
	} else {
		added.Content = slices.Concat(own.Content, added.Content)
		*own = *added
	}
	return encode(document)
}

func spliceModels(root *yaml.Node, text, models string) string {
	lines := slices.Collect(strings.Lines(strings.TrimSuffix(text, "\n") + "\n"))
	_, items, _ := strings.Cut(models, "\n")
	end, indent := len(lines), root.Column-1
	for i := 0; i < len(root.Content); i += 2 {
		if root.Content[i].Value != "models" {
			continue
		}
		if models, indent = items, root.Column-1; len(root.Content[i+1].Content) > 0 {
			indent = root.Content[i+1].Column - 3
		}
		if i+2 < len(root.Content) {
			end = min(end, root.Content[i+2].Line-1)
			// Comments above the next key belong to it.
			for end > 1 && (strings.TrimSpace(lines[end-1]) == "" || strings.HasPrefix(lines[end-1], "#")) {
				end--
			}
		}
	}
	var shifted strings.Builder
	for line := range strings.Lines(models) {
		if strings.Contains(text, "\r\n") {
			line = strings.TrimSuffix(line, "\n") + "\r\n"
		}
		shifted.WriteString(strings.Repeat(" ", max(indent, 0)) + line[min(max(-indent, 0), len(line)):])
	}
	return strings.Join(lines[:end], "") + shifted.String() + strings.Join(lines[end:], "")
}
