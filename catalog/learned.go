package catalog

import (
	"slices"
	"time"
)

// Advisor is how a project learns from its queries.
type Advisor struct {
	Mode AdvisorMode
	// Budget bounds the bytes of the advisor's cubes together.
	Budget int64
	// SourceLoad is the share of the time in which the advisor may have the source read for it.
	SourceLoad float64
	// RetireAfter is how long a query counts after it was last asked.
	RetireAfter time.Duration
}

// AdvisorMode says how far the advisor goes.
type AdvisorMode string

// The modes.
const (
	AdvisorOff     AdvisorMode = "off"
	AdvisorSuggest AdvisorMode = "suggest"
	AdvisorAuto    AdvisorMode = "auto"
)

// Learned is what the advisor has added to a project. It is kept beside the project's file, and never in it.
type Learned struct {
	Cubes []LearnedCube
	// Queries are those that Cubes were designed for, so that a node which has not seen them does not design them away.
	Queries []LoggedQuery
	// Refused has, by a query's key, why no cube is designed for it for the time being.
	Refused map[string]Decision
	// Underestimate is by what factor cubes have turned out larger than expected, where that broke the budget.
	Underestimate float64
	// Demand is what queries ask of each declared cube, by its name.
	Demand map[string][]Demand
	// Decisions are the latest ones, the oldest first.
	Decisions []Decision
}

// LearnedCube is a cube that the advisor wrote, in a model of its own.
type LearnedCube struct {
	Name, Fact string
	// Text is the key models of a project file.
	Text  string
	Bytes int64 // as estimated
}

// LoggedQuery stands for the statements that differ only in the values of their filters.
type LoggedQuery struct {
	Key string
	// SQL is one of them, in a form that depends on no session, and Text the start of it as it was sent.
	SQL, Text, TimeZone string
	// Varies says that they have not all had the same values.
	Varies bool `json:",omitempty"`
	Count  int64
	// Misses counts those that the source was seen to answer, and Seconds is how long they took together.
	Misses  int64
	Seconds float64
	Last    time.Time
}

// Demand is the share of a cube's queries that need just some dimensions.
type Demand struct {
	Dimensions []string // as Attribute.Name
	Share      float64
}

// Decision is a change that the advisor made.
type Decision struct {
	At                   time.Time
	Cube, Action, Reason string
}

// Learn replaces what a project has learned.
func (e *Edit) Learn(name string, learned *Learned) error {
	old, err := e.project(name)
	if err != nil {
		return err
	}
	definition := old.Definition
	definition.Learned = learned
	project, err := e.bind(definition)
	if err == nil {
		e.Define(project)
	}
	return err
}

// remembering gives a project that comes from a file with what its predecessor, which may be nil, had learned.
func (p *Project) remembering(old *Project, bind Binder) *Project {
	if old == nil || old.Learned == nil || p.Learned != nil {
		return p
	}
	definition := p.Definition
	definition.Learned = old.Learned
	if bound, err := bind(definition); err == nil {
		return bound
	}
	return p
}

// textOf gives the YAML that defines a cube.
func (p *Project) textOf(cube *Cube) string {
	if !cube.Learned {
		return p.Text
	}
	if i := slices.IndexFunc(p.Learned.Cubes, func(c LearnedCube) bool { return c.Name == cube.Name }); i >= 0 {
		return p.Learned.Cubes[i].Text
	}
	return ""
}
