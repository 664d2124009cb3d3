package realization

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
)

// Cause is the kind of a miss.
type Cause string

// The causes of a miss.
const (
	NoAggregate      Cause = "no aggregate"
	NoModel          Cause = "no model"
	Unsupported      Cause = "unsupported"
	Disabled         Cause = "disabled"
	JoinMismatch     Cause = "join"
	JoinUnproven     Cause = "unproven join"
	FilterNotImplied Cause = "model filter"
	MissingDimension Cause = "missing dimension"
	MissingMeasure   Cause = "missing measure"
	MissingCuboid    Cause = "missing cuboid"
	NotBuilt         Cause = "not built"
	RaggedRange      Cause = "ragged range"
)

// Reason says why the source is needed.
type Reason struct {
	Cause   Cause
	Cube    string // empty if it holds for all cubes
	Message string
	// Fix is what would remove the reason, usually a line for the project file. It is empty if nothing would.
	Fix string
}

func (r Reason) String() string {
	text := fmt.Sprintf("%s: %s", r.Cause, r.Message)
	if r.Cube != "" {
		text = "cube " + r.Cube + ": " + text
	}
	if r.Fix != "" {
		text += " (" + r.Fix + ")"
	}
	return text
}

// A miss explains up to nearestCubes cubes, each less than oneChange further than the first.
const nearestCubes, oneChange = 3, 2

// nearest chooses among the reasons of several cubes. Where one holds for any cube, the others would only mislead.
func nearest(misses [][]Reason) (reasons []Reason) {
	slices.SortStableFunc(misses, func(a, b []Reason) int { return distance(a) - distance(b) })
	if i := slices.IndexFunc(misses[0], func(r Reason) bool { return r.Cube == "" }); i >= 0 {
		return misses[0][i : i+1]
	}
	for _, miss := range misses[:min(len(misses), nearestCubes)] {
		if distance(miss) < distance(misses[0])+oneChange {
			reasons = append(reasons, miss...)
		}
	}
	return reasons
}

// distance ranks a cube by how much would have to change. One that only lacks a build is the nearest.
func distance(reasons []Reason) int {
	total := 0
	for _, reason := range reasons {
		switch reason.Cause {
		case NotBuilt, MissingCuboid:
			total++
		case MissingDimension, MissingMeasure, Disabled:
			total += oneChange
		case FilterNotImplied:
			total += oneChange + 1
		default:
			total += 10
		}
	}
	return total
}

// NoModelFor is the reason when no cube covers any of the relations.
func NoModelFor(relations []*tree.Relation) Reason {
	var tables []string
	for _, r := range relations {
		if r.Sample != nil {
			return Reason{Cause: Unsupported, Message: "the query samples " + r.Table.String()}
		} else if r.Only {
			return Reason{Cause: Unsupported, Message: "the query reads ONLY " + r.Table.String()}
		}
		if r.Kind == tree.TableScan && !slices.Contains(tables, r.Table.String()) {
			tables = append(tables, r.Table.String())
		}
	}
	return Reason{
		Cause: NoModel, Message: "no cube has " + strings.Join(tables, " or ") + " as its fact table",
		Fix: "add a model with a cube",
	}
}

func (m *matcher) reason(cause Cause, fix, format string, args ...any) Reason {
	return Reason{Cause: cause, Cube: m.owner.Name, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func (m *matcher) refuse(cause Cause, fix, format string, args ...any) {
	if reason := m.reason(cause, fix, format, args...); !slices.Contains(m.reasons, reason) {
		m.reasons = append(m.reasons, reason)
	}
}

// refuseAll records what no change to a cube would mend.
func (m *matcher) refuseAll(cause Cause, format string, args ...any) {
	m.reasons = append(m.reasons, Reason{Cause: cause, Message: fmt.Sprintf(format, args...)})
}

// lacks records that the query needs an expression of the model's tables that is no attribute.
func (m *matcher) lacks(e *tree.Expr) {
	list := "dimensions"
	if e.Kind == tree.Column && m.followsFromDimensions(m.names[e.Rel]) {
		list = "derived"
	}
	text := m.queryText(e)
	m.refuse(MissingDimension, addLine(list, text), "%s is not a dimension", text)
}

// followsFromDimensions reports whether a relation of the model is a lookup whose foreign key the cube has.
func (m *matcher) followsFromDimensions(id tree.RelID) bool {
	j := m.joinOf(id)
	if j < 0 || len(m.model.Joins[j].Keys) == 0 {
		return false
	}
	for _, k := range m.model.Joins[j].Keys {
		if m.attributeOf(k.Foreign) < 0 {
			return false
		}
	}
	return true
}

// addLine spells the line that adds an item to one of a cube's lists, in quotes where YAML needs them.
func addLine(list, item string) string {
	if strings.ContainsAny(item[:1], `"'*&!|>%@-[{`) || strings.Contains(item, ": ") || strings.Contains(item, " #") {
		item = "'" + strings.ReplaceAll(item, "'", "''") + "'"
	}
	return "add to " + list + ": - " + item
}

// Addition reads a Fix that adds an item, given as YAML, to one of a cube's lists.
func Addition(fix string) (list, item string, ok bool) {
	rest, adds := strings.CutPrefix(fix, "add to ")
	list, item, ok = strings.Cut(rest, ": - ")
	return list, item, ok && adds
}

// queryText writes an expression of the query with the model's names, as the project file would have it.
func (m *matcher) queryText(e *tree.Expr) string {
	return tree.Format(e, func(column *tree.Expr) string {
		if id, ok := m.names[column.Rel]; ok {
			return columnName(m.modelRelation(id), column.Index)
		}
		for _, r := range m.Block.From.Leaves() {
			if r.ID == column.Rel {
				return columnName(r, column.Index)
			}
		}
		return "(outer column)"
	})
}

func (m *matcher) modelText(e *tree.Expr) string {
	return tree.Format(e, func(column *tree.Expr) string { return columnName(m.modelRelation(column.Rel), column.Index) })
}

func (m *matcher) modelRelation(id tree.RelID) *tree.Relation {
	if j := m.joinOf(id); j >= 0 {
		return m.model.Joins[j].Relation
	}
	return m.model.Fact
}

func columnName(r *tree.Relation, index int) string {
	if r.Kind == tree.TableScan {
		return tree.FormatName(r.Alias) + "." + tree.FormatName(r.Table.Columns[index].Name)
	}
	return tree.FormatName(r.Columns[index].Name)
}
