// Package realization owns matching: a pure function from an aggregate block and a project to the cheapest way to answer
// the block from one cube, or to the reasons why there is none. It works by allow-list: what it does not positively
// understand is a miss.
package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/storage"
)

// Request is an aggregate block to be matched.
type Request struct {
	// Block is normalised, has only FROM, WHERE and a plain GROUP BY, and selects its keys and then bare aggregates.
	Block  *tree.Query
	Wanted Wanted

	Project *catalog.Project
	Env     *eval.Env
	// Distrusted segments, by ID, are treated as unbuilt.
	Distrusted map[string]bool
	// Late keeps from the store every expression that could fail, so that only surviving cells can raise an error.
	Late bool

	// InputID and Slot are for the relation that stands for the roll-up.
	InputID tree.RelID
	Slot    int
}

// Wanted says that only the first Rows of a block are used, in the order of one of its aggregates. The zero value wants all.
type Wanted struct {
	Rows       int64
	Aggregate  int
	Descending bool
	// Plainly says that nothing is computed from the other rows, which could raise an error.
	Plainly bool
}

// Realization is a way to answer a block from one cube.
type Realization struct {
	// Query gives the block's rows. In place of the model's tables it reads Input: the rows of Rollup and of Live.
	Query  *tree.Query
	Input  *tree.Relation
	Rollup storage.Rollup
	// Top, if not 0, says that the roll-up's last column is a TopN state, which stands for the first Top of its keys and
	// sums: the last two columns of Input.
	Top int64

	// Live is what the source must add, or nil: the Gaps, and the ragged Edges of a time filter. Where the roll-up has
	// a state, it has an array of the values; for a Top, it has the columns of Input.
	Live  *tree.Query
	Gaps  []catalog.Range
	Edges bool
	// Landed says that Live reads only a stream's uncubed events, which are Cubist's own, so that this is still a hit.
	Landed bool

	// Owner is the declared cube: that of the roll-up, unless that reads a lookup's snapshot.
	Owner *catalog.Cube
	// Segments must all be current for the answer to be. They include empty ones and those of snapshots.
	Segments []*catalog.Segment
	// Remarks say why the source is still needed, if it is.
	Remarks []Reason

	cost float64
}

// What is read from the source outweighs any number of cells.
const (
	costOfEdges = 1e10
	costOfGaps  = 1e11
	costOfTable = 1e12
)

// Choose finds the cheapest realization. If there is none it gives the reasons, those of the nearest cube first.
func Choose(request *Request) (*Realization, []Reason) {
	star, refusal := groupOfBlock(request.Block)
	if refusal != nil {
		return nil, []Reason{*refusal}
	}
	var best *Realization
	var misses [][]Reason
	for _, c := range candidates(request.Project, request.Block.From.Leaves()) {
		found, reasons := c.match(request, star)
		switch {
		case found != nil && (best == nil || found.cost < best.cost):
			best = found
		case found == nil && c.cube == c.owner:
			misses = append(misses, reasons)
		}
	}
	if best != nil {
		return best, nil
	}
	if len(misses) == 0 {
		return nil, []Reason{NoModelFor(request.Block.From.Leaves())}
	}
	return nil, nearest(misses)
}

// Owners lists the cubes that hold rows of one of the tables, themselves or in the snapshot of a lookup.
func Owners(project *catalog.Project, relations []*tree.Relation) (owners []*catalog.Cube) {
	for _, c := range candidates(project, relations) {
		owners = append(owners, c.owner)
	}
	return slices.Compact(owners)
}

// candidate is a cube, or one of its owner's snapshots.
type candidate struct{ cube, owner *catalog.Cube }

func candidates(project *catalog.Project, relations []*tree.Relation) []candidate {
	reads := func(fact *tree.Relation) bool {
		return slices.ContainsFunc(relations, func(r *tree.Relation) bool { return scans(r, fact.Table) })
	}
	var found []candidate
	for _, cube := range project.Serving() {
		if reads(cube.Model.Fact) {
			found = append(found, candidate{cube, cube})
		}
		// Those who choose when a cube is built do not expect its lookups to stand still with it.
		if cube.Manual || cube.Disabled {
			continue
		}
		for _, snapshot := range cube.Snapshots {
			if snapshot != nil && reads(snapshot.Model.Fact) {
				found = append(found, candidate{snapshot, cube})
			}
		}
	}
	return found
}

func (c candidate) match(request *Request, star group) (*Realization, []Reason) {
	found, m := c.matchWithout(nil, request, star)
	for _, hidden := range m.otherGrains() {
		if other, _ := c.matchWithout(hidden, request, star); other != nil && (found == nil || other.cost < found.cost) {
			found = other
		}
	}
	return found, m.reasons
}

func (c candidate) matchWithout(hidden []int, request *Request, star group) (*Realization, *matcher) {
	try := func(match func(*matcher, group) *Realization) (*Realization, *matcher) {
		m := newMatcher(request, c, hidden, true)
		found := match(m, star)
		if found != nil && found.Live != nil && m.trusted {
			// What a build found out about NULLs says nothing of the rows that it has not seen.
			m = newMatcher(request, c, hidden, false)
			found = match(m, star)
		}
		return found, m
	}
	found, m := try((*matcher).match)
	if found == nil && request.Wanted.Descending && len(request.Block.Targets) == len(request.Block.GroupBy)+1 {
		found, _ = try((*matcher).matchTop)
	}
	return found, m
}

// matcher holds what is known while one block is matched to one cube.
type matcher struct {
	*Request
	candidate
	model    *catalog.Model
	segments []*catalog.Segment // those that may be read
	hidden   []int              // attributes to do without
	reasons  []Reason

	// From the joins.
	names    normal.Renaming
	fact     *tree.Relation
	uses     []use
	needs    []catalog.JoinProof // what a segment must have proved, by join
	outside  group               // what is left of the FROM clause
	nullable bool                // the model's tables are on the nullable side of an outer join

	// From the filter.
	own, edges  []*tree.Expr // the conjuncts on the model's tables alone, and the ragged edges of those
	constraints []normal.Constraint
	filters     []*storage.Filter
	impossible  bool
	residual    []*tree.Expr

	// origins has the query's own expression for each one that was put in terms of attributes, and asked the query's own
	// measure for each reference to a stored one. They are what the source is asked for.
	origins map[*tree.Expr]*tree.Expr
	asked   map[*tree.Expr]catalog.Measure
	// mayTrust lets the match rest on the builds' finding no NULL in a column, and trusted says that it does.
	mayTrust, trusted bool
	nullTests         int // those that shareOfNullTest is inside

	keys       []key
	aggregates []aggregate
	// needed is what a cuboid must have, and lackedCuboid says that some segment has no such cuboid.
	needed       []int
	lackedCuboid bool
}

func newMatcher(request *Request, c candidate, hidden []int, mayTrust bool) *matcher {
	m := &matcher{
		Request: request, candidate: c, model: c.cube.Model, hidden: hidden, mayTrust: mayTrust,
		names: normal.Renaming{}, origins: map[*tree.Expr]*tree.Expr{}, asked: map[*tree.Expr]catalog.Measure{},
	}
	for _, segment := range c.cube.Segments {
		if m.usable(segment) {
			m.segments = append(m.segments, segment)
		}
	}
	return m
}

func (m *matcher) usable(segment *catalog.Segment) bool {
	return !segment.Stale && !m.Distrusted[segment.ID]
}

// match runs the stages in order. Those after the joins go on past a fault, so that a miss names all that is missing.
func (m *matcher) match(star group) *Realization {
	if !m.matchSource(star) {
		return nil
	}
	keys := m.matchKeys(m.Block.GroupBy)
	own := len(m.keys)
	outputs := m.matchAggregates()
	outside := m.matchOutside()
	if len(m.reasons) > 0 {
		// Without these, a cube on one of the query's lookups would seem nearer than the cube of its facts.
		m.reasons = append(m.reasons, m.missingJoins()...)
		return nil
	}
	found := m.cover()
	if found != nil {
		m.assemble(found, keys, outputs, outside, len(m.keys) == own)
	}
	return found
}

// matchSource matches FROM and WHERE, and reports whether the joins did.
func (m *matcher) matchSource(star group) bool {
	if m.cube.Disabled {
		m.refuse(Disabled, "cubist enable "+m.cube.Name, "it is disabled")
		return false
	}
	conjuncts, ok := m.matchJoins(star)
	if ok {
		m.matchFilter(conjuncts)
	}
	return ok
}
