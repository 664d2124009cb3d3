package catalog

import (
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Project is a source with its models and cubes: one database, to a client. It is immutable: any change to it, or to a
// cube or segment in it, makes a new *Project, and leaves the pointers to its unchanged parts as they were.
type Project struct {
	Name   string
	Schema *tree.Schema
	// Settings are the defaults of a session, and those of every build.
	Settings value.Settings
	Pushdown Pushdown

	Models []*Model
	Cubes  []*Cube
	// Retiring are earlier definitions of Cubes, which serve until their successors are built.
	Retiring []*Cube
}

// Pushdown bounds what misses may cost the source.
type Pushdown struct {
	Enabled     bool
	Timeout     time.Duration
	Connections int
}
