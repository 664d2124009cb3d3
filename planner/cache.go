package planner

import (
	"encoding/binary"
	"hash/maphash"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/bounded"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/execute"
)

const (
	// A project keeps cachedPlans plans of up to usualNodes nodes, and cachedLargePlans others.
	cachedPlans, cachedLargePlans = 2048, 16
	usualNodes                    = 1000
	nodeBytes                     = 300
)

// projectState is what the planner keeps for a project across its versions.
type projectState struct {
	pushdowns atomic.Int32 // see Limits
	current   atomic.Pointer[versionState]
	floors    floors
	log       queryLog
	misses    queryLog
	hits      sync.Map // cuboidKey to *atomic.Int64
}

// versionState lasts as long as one version of a project is in use.
type versionState struct {
	project *catalog.Project
	plans   *lru.Cache[planKey, *plan]
	large   *lru.Cache[planKey, *plan]
	memo    *execute.Memo
	results *bounded.Cache[planKey, value.Table]
	open    *bounded.Cache[*tree.Query, []bool] // see openParams
	// readers lists the cubes that hold rows of each table, by its name.
	readers map[string][]*catalog.Cube
	// seen has the hashes of keys that were planned once. Most values of parameters never come again, and keeping their plans
	// would push out the others and busy the collector.
	seen [4 * cachedPlans]atomic.Uint64
}

var seed = maphash.MakeSeed()

// cameBefore notes a key, and reports whether that was done before.
func (v *versionState) cameBefore(key planKey) bool {
	hash := maphash.Comparable(seed, key)
	return v.seen[hash%uint64(len(v.seen))].Swap(hash) == hash
}

func (v *versionState) keep(key planKey, p *plan) {
	if key.nodes() > usualNodes {
		v.large.Add(key, p)
	} else {
		v.plans.Add(key, p)
	}
}

func (v *versionState) kept(key planKey) (*plan, bool) {
	if p, found := v.plans.Get(key); found {
		return p, true
	}
	return v.large.Get(key)
}

// around gives the project with only the cubes that could serve one of the relations, so that others cost no time.
func (v *versionState) around(relations []*tree.Relation) *catalog.Project {
	narrowed := *v.project
	narrowed.Cubes, narrowed.Retiring = nil, nil
	for _, r := range relations {
		if isTable(r) {
			for _, cube := range v.readers[r.Table.Name] {
				narrowed.Cubes = appendNew(narrowed.Cubes, cube)
			}
		}
	}
	return &narrowed
}

// planKey holds the parameters' values, so that a plan may depend on them as it does on literals.
type planKey struct {
	query            *tree.Query
	params           string
	settings         value.Settings
	noCubes, generic bool
}

// nodes measures what a cache holds on to with the key. A value among the parameters takes a few bytes.
func (k planKey) nodes() int {
	nodes := len(k.params) / 4
	k.query.Contains(func(*tree.Expr) bool {
		nodes++
		return false
	})
	return nodes
}

func (p *Planner) stateOf(project string) *projectState {
	state, known := p.projects.Load(project)
	if !known {
		state, _ = p.projects.LoadOrStore(project, new(projectState))
	}
	return state.(*projectState)
}

func (s *projectState) at(project *catalog.Project) *versionState {
	previous := s.current.Load()
	if previous != nil && previous.project == project {
		return previous
	}
	plans, _ := lru.New[planKey, *plan](cachedPlans)
	large, _ := lru.New[planKey, *plan](cachedLargePlans)
	next := &versionState{
		project: project, plans: plans, large: large, memo: new(execute.Memo), readers: map[string][]*catalog.Cube{},
		results: bounded.NewCache[planKey, value.Table](cachedBytes, largestResult),
		open:    bounded.NewCache[*tree.Query, []bool](cachedLargePlans*usualNodes, cachedLargePlans*usualNodes),
	}
	for _, cube := range project.Serving() {
		for id := range tree.RelID(len(cube.Model.Joins) + 1) {
			name := cube.Model.Relation(id + 1).Table.Name
			next.readers[name] = append(next.readers[name], cube)
		}
	}
	if previous != nil && previous.project.Schema == project.Schema {
		next.memo = previous.memo
	}
	s.current.Store(next)
	return next
}

func keyOf(request *Request) planKey {
	var params []byte
	for _, param := range request.Params {
		params = value.AppendStored(params, param)
	}
	return planKey{query: request.Query, params: string(params), settings: request.Options.Settings, noCubes: request.Options.NoCubes}
}

type cuboidKey struct{ cube, attributes string }

func (s *projectState) hitCounter(cube string, attributes []int) *atomic.Int64 {
	var packed []byte
	for _, attribute := range attributes {
		packed = binary.AppendUvarint(packed, uint64(attribute))
	}
	counter, _ := s.hits.LoadOrStore(cuboidKey{cube, string(packed)}, new(atomic.Int64))
	return counter.(*atomic.Int64)
}

// CuboidHits counts the statements that have read a cuboid since the server started.
func (p *Planner) CuboidHits(project, cube string, attributes []int) int64 {
	return p.stateOf(project).hitCounter(cube, attributes).Load()
}
