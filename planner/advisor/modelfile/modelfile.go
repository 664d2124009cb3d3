// Package modelfile owns the writing of models as the YAML of a project file, with comments, as a person would lay it out.
package modelfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// Model is a model of a project file. Its expressions are SQL.
type Model struct {
	Name string `json:"name"`
	// From is the fact table, then each join.
	From            []Item `json:"from"`
	Partition       Item   `json:"partition,omitzero"`
	PartitionFormat string `json:"partition_format,omitzero"`
	Cubes           []Cube `json:"cubes"`
}

// Cube is a cube of a Model.
type Cube struct {
	Name string `json:"name"`
	// Notes are comments above it.
	Notes       []string   `json:"notes,omitzero"`
	Dimensions  []Item     `json:"dimensions,omitzero"`
	Derived     []Item     `json:"derived,omitzero"`
	Measures    []Item     `json:"measures,omitzero"`
	Mandatory   []string   `json:"mandatory,omitzero"`
	Hierarchies [][]string `json:"hierarchies,omitzero"`
	// Cuboids, if there are any, are the only ones.
	Cuboids []Cuboid `json:"cuboids,omitzero"`
}

// Item is a piece of SQL, with a remark for the reader.
type Item struct {
	SQL  string `json:"sql"`
	Note string `json:"note,omitzero"`
	// Of is the dimension that a derived column follows from, unless a join says so.
	Of string `json:"of,omitzero"`
}

// Cuboid lists dimensions in their sort order.
type Cuboid struct {
	Dimensions []string `json:"dimensions"`
	Note       string   `json:"note,omitzero"`
}

// Write gives the key models with its list.
func Write(models []Model) string {
	w := new(writer)
	w.line(0, "models:", "")
	for _, model := range models {
		w.model(model)
	}
	return w.String()
}

type writer struct{ strings.Builder }

func (w *writer) line(indent int, text, note string) {
	if note != "" {
		text += "  " + Comment(note)
	}
	fmt.Fprintf(w, "%*s%s\n", indent, "", text)
}

func (w *writer) model(m Model) {
	w.line(2, "- name: "+Scalar(m.Name), "")
	w.from(m.From)
	switch {
	case m.PartitionFormat != "":
		w.line(4, fmt.Sprintf("partition: {column: %s, format: %s}", inFlow(m.Partition.SQL), inFlow(m.PartitionFormat)), m.Partition.Note)
	case m.Partition.SQL != "":
		w.line(4, "partition: "+Scalar(m.Partition.SQL), m.Partition.Note)
	}
	w.line(4, "cubes:", "")
	for _, cube := range m.Cubes {
		w.cube(cube)
	}
}

func (w *writer) from(items []Item) {
	var clauses []string
	for _, item := range items {
		if clauses = append(clauses, item.SQL); item.Note != "" {
			w.line(4, Comment(item.Note), "")
		}
	}
	if whole := strings.Join(clauses, " "); len(items) == 1 || unprintable.MatchString(whole) {
		w.line(4, "from: "+Scalar(whole), "")
		return
	}
	w.line(4, "from: >-", "")
	for _, clause := range clauses {
		w.line(6, literal(clause), "")
	}
}

func (w *writer) cube(c Cube) {
	for _, note := range c.Notes {
		w.line(6, Comment(note), "")
	}
	w.line(6, "- name: "+Scalar(c.Name), "")
	w.items("dimensions", c.Dimensions)
	w.items("derived", c.Derived)
	w.items("measures", c.Measures)
	switch {
	case len(c.Cuboids) > 0:
		w.line(8, "groups: []", "")
		w.line(8, "cuboids:", "")
		for _, cuboid := range c.Cuboids {
			w.line(10, "- "+list(cuboid.Dimensions), cuboid.Note)
		}
	case len(c.Mandatory)+len(c.Hierarchies) > 0:
		w.group(c)
	}
}

func (w *writer) group(c Cube) {
	w.line(8, "groups:", "")
	start := "- "
	if len(c.Mandatory) > 0 {
		w.line(10, start+"mandatory: "+list(c.Mandatory), "")
		start = "  "
	}
	if len(c.Hierarchies) > 0 {
		w.line(10, start+"hierarchies:", "from the coarsest to the finest")
	}
	for _, hierarchy := range c.Hierarchies {
		w.line(14, "- "+list(hierarchy), "")
	}
}

func (w *writer) items(key string, items []Item) {
	if len(items) > 0 {
		w.line(8, key+":", "")
	}
	for _, item := range items {
		if item.Of == "" {
			w.line(10, "- "+Scalar(item.SQL), item.Note)
		} else {
			w.line(10, fmt.Sprintf("- {column: %s, of: %s}", inFlow(item.SQL), inFlow(item.Of)), item.Note)
		}
	}
}

var (
	unprintable = regexp.MustCompile(`[\pC\p{Zl}\p{Zp}]`)
	variable    = regexp.MustCompile(`\$\{[A-Za-z_][A-Za-z0-9_]*\}`)
	needsQuotes = regexp.MustCompile(`^[^\pL_/(]|: |:$| #| $|^(?i:null)$|^$`)
)

// Comment makes a YAML comment of any text.
func Comment(text string) string { return "# " + unprintable.ReplaceAllString(text, " ") }

// literal keeps text, which may stem from a query, from reading the server's environment.
func literal(text string) string { return variable.ReplaceAllString(text, "$$$0") }

// Scalar writes text so that a project file gives it back unchanged.
func Scalar(text string) string { return quoted(text, needsQuotes.MatchString(text)) }

func inFlow(text string) string {
	return quoted(text, needsQuotes.MatchString(text) || strings.ContainsAny(text, `,[]{}'"?:`))
}

func quoted(text string, needed bool) string {
	switch text = literal(text); {
	case unprintable.MatchString(text), needed && strings.Contains(text, "'") && !strings.Contains(text, `"`):
		return strconv.Quote(text)
	case needed:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return text
}

func list(items []string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = inFlow(item)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

var unfitForName = regexp.MustCompile(`[^\pL\pN_]+`)

// Name makes any text fit to name a project, model or cube, and leaves room for a suffix.
func Name(text string) string {
	name := strings.Trim(unfitForName.ReplaceAllString(text, "_"), "_")
	if name == "" {
		return "data"
	}
	return strings.ToValidUTF8(name[:min(len(name), 44)], "")
}
