package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
)

// cubeState is all of a cube that is not bound from its definition.
type cubeState struct {
	cubeRecord
	segments []*Segment
}

// Define adds or replaces a project, given as its Binder made it. A cube keeps its segments if its signature is
// unchanged. Otherwise its old definition goes on serving from Retiring, provided that it still binds as it did.
func (e *Edit) Define(project *Project) {
	old := e.Projects[project.Name]
	e.Projects[project.Name] = project.remembering(old, e.bind).succeed(old, e.bind)
}

// Rebind binds a project again after its source's tables have changed. A cube that no longer binds goes to Broken.
func (e *Edit) Rebind(name string, schema *tree.Schema) error {
	old, err := e.project(name)
	if err != nil {
		return err
	}
	definition := old.Definition
	definition.Schema = schema
	project, err := e.bind(definition)
	if err != nil {
		return err
	}
	e.Define(project)
	return nil
}

// succeed gives p with what it inherits from old, which may be nil.
func (p *Project) succeed(old *Project, bind Binder) *Project {
	if old == nil {
		return p
	}
	var states []cubeState
	for _, cube := range old.Serving() {
		state := cubeState{cube.record(), cube.Segments}
		if successor := p.Cube(cube.Name); successor == nil || successor.Signature != cube.Signature {
			state.RetiredText = cmp.Or(state.RetiredText, old.textOf(cube))
		}
		// A signature covers only the columns in use, but a proof may speak of any.
		if table := p.Schema.Table(cube.Model.Fact.Table.Schema, cube.Model.Fact.Table.Name); table != nil {
			state.segments = withoutLostProofs(cube.Segments, cube.Model.Fact.Table, table)
		}
		states = append(states, state)
	}
	for _, broken := range old.Broken {
		states = append(states, cubeState{cubeRecord: cubeRecord{Name: broken.Name, Disabled: broken.Disabled}})
	}
	return p.inherit(states, bind)
}

func withoutLostProofs(segments []*Segment, before, after *tree.Table) []*Segment {
	lost := func(column int) bool {
		return column >= len(after.Columns) || after.Columns[column].Name != before.Columns[column].Name
	}
	segments = slices.Clone(segments)
	for i, segment := range segments {
		if slices.ContainsFunc(segment.Proofs.NotNull, lost) {
			edited := *segment
			edited.Proofs.NotNull = slices.DeleteFunc(slices.Clone(segment.Proofs.NotNull), lost)
			segments[i] = &edited
		}
	}
	return segments
}

// inherit gives a copy of p whose cubes have the states that fit them. Of several that could retire, the last does.
func (p *Project) inherit(states []cubeState, bind Binder) *Project {
	disabled := func(name string) bool {
		return slices.ContainsFunc(states, func(s cubeState) bool { return s.Name == name && s.Disabled })
	}
	next := *p
	next.Cubes, next.Retiring, next.Broken = nil, nil, slices.Clone(p.Broken)
	for i, broken := range next.Broken {
		next.Broken[i].Disabled = disabled(broken.Name)
	}
	earlier := earlierProjects{current: p, bind: bind, bound: map[string]*Project{}}
	for _, cube := range p.Cubes {
		own := cubeState{}
		var retiring *Cube
		for _, state := range states {
			switch {
			case state.Name != cube.Name:
			case state.Signature == cube.Signature:
				own = state
			case state.RetiredText != "" && len(state.segments) > 0:
				if defined := earlier.cube(state.cubeRecord); defined != nil {
					retiring = defined.with(state, disabled(cube.Name))
					retiring.retiredText = state.RetiredText
					// The bound on staleness is the user's present wish, whichever definition answers.
					retiring.MaxStaleness, retiring.Manual = cube.MaxStaleness, cube.Manual
				}
			}
		}
		next.Cubes = append(next.Cubes, cube.with(own, disabled(cube.Name)))
		if retiring != nil {
			next.Retiring = append(next.Retiring, retiring)
		}
	}
	slices.SortFunc(next.Retiring, func(a, b *Cube) int { return strings.Compare(a.Name, b.Name) })
	return &next
}

// earlierProjects binds earlier texts of a project to its present schema.
type earlierProjects struct {
	current *Project
	bind    Binder
	bound   map[string]*Project // by text; nil where it is of no use
}

// cube gives the retired cube of a record, or nil if its segments would not be right for the present source.
func (e earlierProjects) cube(record cubeRecord) *Cube {
	project, tried := e.bound[record.RetiredText]
	if !tried {
		definition := e.current.Definition
		if record.Learned {
			definition.Learned = &Learned{Cubes: []LearnedCube{{Name: record.Name, Text: record.RetiredText}}}
		} else {
			definition.Text = record.RetiredText
		}
		if bound, err := e.bind(definition); err == nil && bound.Source.readsAs(e.current.Source) {
			project = bound
		}
		e.bound[record.RetiredText] = project
	}
	if project == nil {
		return nil
	}
	return project.Find(record.Name, record.Signature)
}

func (c *Cube) with(state cubeState, disabled bool) *Cube {
	next := *c
	next.Disabled, next.Segments, next.Snapshots = disabled, state.segments, nil
	for join, stored := range state.Snapshots {
		next.Snapshots = append(next.Snapshots, c.restoreSnapshot(join, stored))
	}
	return &next
}
