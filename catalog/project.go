package catalog

import (
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Project is a source with its models and cubes: one database, to a client. It is immutable: any change to it, or to a
// cube or segment in it, makes a new *Project, and leaves the pointers to its unchanged parts as they were.
type Project struct {
	Name string
	Definition
	Source Source
	// Settings are the defaults of a session, and those of every build.
	Settings value.Settings
	Pushdown Pushdown
	Advisor  Advisor

	Models []*Model
	Cubes  []*Cube
	// Retiring are earlier definitions of Cubes, which serve until their successors are built.
	Retiring []*Cube
	// Broken are the declared cubes that do not bind to Schema. They have no segments, and are not among Cubes.
	Broken []BrokenCube
}

// Definition is what is stored of a project. All else but its cubes' state is bound from it.
type Definition struct {
	// Path is the absolute path of the project file, for messages and for a folder that it names relatively.
	Path string
	// Text is the project file, with ${NAME} unexpanded.
	Text    string
	Schema  *tree.Schema
	History History
	// Learned is nil until the advisor has something to keep.
	Learned *Learned `json:",omitempty"`
}

// History tells a change to a project's file from a change that was made elsewhere.
type History struct {
	// ServedPath is the file on the server's command line, if any, and ServedSum the checksum of its text when it was
	// last applied.
	ServedPath, ServedSum string
	// Edited marks a Text that has been changed through the server, and so is in no file.
	Edited bool
}

// Binder makes a project without segments from its definition. A cube that does not bind is put in Broken.
type Binder func(Definition) (*Project, error)

// BrokenCube is a cube that cannot answer, and why.
type BrokenCube struct {
	Name     string
	Cause    error
	Disabled bool
}

// Cube finds one of Cubes by name, or gives nil.
func (p *Project) Cube(name string) *Cube {
	for _, cube := range p.Cubes {
		if cube.Name == name {
			return cube
		}
	}
	return nil
}

// Serving lists the cubes that may have segments: Cubes, then Retiring.
func (p *Project) Serving() []*Cube { return slices.Concat(p.Cubes, p.Retiring) }

// Find gives the cube or retiring cube with a name and signature, or nil.
func (p *Project) Find(name, signature string) *Cube {
	for _, cube := range p.Serving() {
		if cube.Name == name && cube.Signature == signature {
			return cube
		}
	}
	return nil
}

// Pushdown bounds what misses may cost the source.
type Pushdown struct {
	Enabled     bool
	Timeout     time.Duration
	Connections int
}
