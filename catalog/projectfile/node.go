package projectfile

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Node is a part of a project file that can be edited. Comments and ${NAME} survive; the layout may not. One that was
// left out reads as empty.
type Node struct{ node *yaml.Node }

// Open reads YAML for editing. Aliases are spelled out, so that an edit shows in one place only.
func Open(path, text string) (Node, error) {
	document, err := parseYAML(path, text)
	if err != nil {
		return Node{}, err
	}
	// This refuses aliases that hold themselves, or that grow out of bounds.
	if err := document.Decode(new(map[string]any)); err != nil {
		return Node{}, syntaxFault(path, text, err)
	}
	root := withoutAnchors(document.Content[0])
	root.HeadComment = strings.TrimSpace(document.HeadComment + "\n" + root.HeadComment)
	root.FootComment = strings.TrimSpace(root.FootComment + "\n" + document.FootComment)
	return Node{root}, nil
}

// Literal keeps text from reading the server's environment.
func Literal(text string) string { return variable.ReplaceAllString(text, "$$$0") }

// Scalar makes a single value.
func Scalar(text string) Node { return Node{&yaml.Node{Kind: yaml.ScalarNode, Value: text}} }

// From makes a FROM clause, which is written with a line for each join.
func From(text string) Node {
	from := Scalar(text)
	if joinStart.MatchString(text) && !strings.Contains(text, "\n") {
		from.node.Style = yaml.FoldedStyle
	}
	return from
}

// List makes a list of values on one line.
func List(texts ...string) Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, text := range texts {
		list.Content = append(list.Content, Scalar(text).node)
	}
	return Node{list}
}

// Mapping makes a mapping of keys and values, which alternate.
func Mapping(pairs ...string) Node {
	return Node{&yaml.Node{Kind: yaml.MappingNode, Content: List(pairs...).node.Content}}
}

// Given reports whether the file has n.
func (n Node) Given() bool { return n.node.Kind != 0 && !isNull(n.node) }

// IsMapping reports whether n has keys.
func (n Node) IsMapping() bool { return n.node.Kind == yaml.MappingNode }

// Text gives a single value as it is written.
func (n Node) Text() string { return n.node.Value }

// Get gives the value of a key.
func (n Node) Get(key string) Node {
	if n.node == nil || !n.IsMapping() {
		return Node{new(yaml.Node)}
	}
	return Node{child(n.node, key)}
}

// Items gives the parts of a list. Anything else is a list of itself.
func (n Node) Items() (items []Node) {
	if n.Given() && n.node.Kind != yaml.SequenceNode {
		return []Node{n}
	}
	for _, item := range n.node.Content {
		items = append(items, Node{item})
	}
	return items
}

// Texts gives the Text of each of Items.
func (n Node) Texts() (texts []string) {
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Index finds among Items the one with a name, or gives -1.
func (n Node) Index(name string) int {
	return slices.IndexFunc(n.Items(), func(item Node) bool { return item.Get("name").Text() == name })
}

// Set gives a key of a mapping a value. An empty value, or an empty list, removes the key.
func (n Node) Set(key string, to Node) {
	if !n.IsMapping() {
		return
	}
	empty := to.Text() == "" && len(to.node.Content) == 0
	for i := 0; i < len(n.node.Content); i += 2 {
		if n.node.Content[i].Value != key {
			continue
		}
		if to.node.LineComment = n.node.Content[i+1].LineComment; empty {
			n.node.Content = slices.Delete(n.node.Content, i, i+2)
		} else {
			n.node.Content[i+1] = to.node
		}
		return
	}
	if empty {
		return
	}
	// Models and cubes are long, and stay last.
	at := len(n.node.Content)
	if at > 0 && slices.Contains([]string{"models", "cubes"}, n.node.Content[at-2].Value) {
		at -= 2
	}
	n.node.Content = slices.Insert(n.node.Content, at, Scalar(key).node, to.node)
}

// SetItems makes a key's value a list, in the style that it has.
func (n Node) SetItems(key string, items []Node) {
	list := &yaml.Node{Kind: yaml.SequenceNode}
	if old := n.Get(key).node; old.Kind == yaml.SequenceNode && len(old.Content) > 0 {
		list.Style = old.Style
	}
	for _, item := range items {
		list.Content = append(list.Content, item.node)
	}
	n.Set(key, Node{list})
}

// Append adds an item to a key's list.
func (n Node) Append(key string, item Node) { n.SetItems(key, append(n.Get(key).Items(), item)) }

// Prune removes the unwanted items of a key's list and of the lists in that, and any list that this leaves empty.
func (n Node) Prune(key string, unwanted func(Node) bool) {
	var prune func(items []Node) []Node
	prune = func(items []Node) []Node {
		return slices.DeleteFunc(items, func(item Node) bool {
			if item.node.Kind != yaml.SequenceNode || len(item.node.Content) == 0 {
				return unwanted(item)
			}
			kept := prune(item.Items())
			item.node.Content = nil
			for _, part := range kept {
				item.node.Content = append(item.node.Content, part.node)
			}
			return len(kept) == 0
		})
	}
	if items := n.Get(key).Items(); len(items) > 0 {
		n.SetItems(key, prune(items))
	}
}

// YAML writes n.
func (n Node) YAML() (string, error) { return encode(n.node) }
