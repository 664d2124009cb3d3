package importer

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

const lineWidth = 120

// writer lays out YAML for people to read. The library's encoder would not wrap a list.
type writer struct {
	strings.Builder
	indent string
	dashed bool // the next line starts an item of a list
	// silent comments lines out, so that removing "# " brings them back.
	silent bool
}

// scalar quotes text if YAML needs that, in a list in brackets or outside one, and keeps ${ from being expanded.
func scalar(text string, inBrackets bool) string {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ReplaceAll(text, "${", "$${")}
	if strings.ContainsAny(text, "\n\r\u0085\u2028\u2029") || inBrackets && strings.ContainsAny(text, ",[]{}:?") {
		node.Style = yaml.DoubleQuotedStyle
	}
	encoded, _ := yaml.Marshal(node) // a string always encodes
	return strings.TrimSuffix(string(encoded), "\n")
}

func (w *writer) line(text string) {
	if w.silent {
		w.WriteString("# ")
	}
	if w.dashed {
		w.WriteString(w.indent[2:] + "- ")
	} else {
		w.WriteString(w.indent)
	}
	w.dashed = false
	w.WriteString(text + "\n")
}

func (w *writer) nested(write func()) {
	w.indent += "  "
	write()
	w.indent = w.indent[2:]
}

func (w *writer) item(write func()) {
	w.dashed = true
	w.nested(write)
}

// field writes nothing for an empty text.
func (w *writer) field(key, text string) {
	if text != "" {
		w.line(key + ": " + scalar(text, false))
	}
}

// section writes nothing for no items.
func section[T any](w *writer, key string, items []T, write func(T)) {
	if len(items) == 0 {
		return
	}
	w.line(key + ":")
	w.nested(func() {
		for _, item := range items {
			w.item(func() { write(item) })
		}
	})
}

// wrapped writes encoded items between open and end, on as many lines as they need.
func (w *writer) wrapped(open string, items []string, end string) {
	line := open
	for i, item := range items {
		switch {
		case i == 0:
			line += item
		case len(w.indent)+len(line)+len(item)+3 > lineWidth:
			w.line(line + ",")
			line = strings.Repeat(" ", len(open)) + item
		default:
			line += ", " + item
		}
	}
	w.line(line + end)
}

// list writes texts in brackets, after a prefix such as "key: ".
func (w *writer) list(prefix string, texts []string) {
	items := make([]string, len(texts))
	for i, text := range texts {
		items[i] = scalar(text, true)
	}
	w.wrapped(prefix+"[", items, "]")
}

// pairs encodes keys and texts in turn, and leaves out a key whose text is empty.
func pairs(parts ...string) (items []string) {
	for i := 0; i < len(parts); i += 2 {
		if parts[i+1] != "" {
			items = append(items, scalar(parts[i], true)+": "+scalar(parts[i+1], true))
		}
	}
	return items
}
