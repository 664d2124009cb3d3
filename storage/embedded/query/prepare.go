// Package query owns roll-ups of stored segments: it puts their values and expressions in terms of each segment's codes,
// runs the kernel, and turns the groups back into values.
package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/accum"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
	"github.com/cubist-db/cubist/storage/measure"
)

// Engine prepares roll-ups.
type Engine struct {
	segments     *segment.Directory
	dictionaries *distinct.Directory
	cache        cache
}

// New makes an engine over the given files.
func New(segments *segment.Directory, dictionaries *distinct.Directory) *Engine {
	return &Engine{segments: segments, dictionaries: dictionaries, cache: newCache()}
}

// prepared is a roll-up in terms of codes. Its runs may be concurrent.
type prepared struct {
	*Engine
	cube     *catalog.Cube
	files    []*segment.File // of the parts and of snapshots
	parts    []*part         // those that the filter does not rule out
	measures []accum.Measure
	keys     []key
	memory   int64
	leading  *storage.Leading
	// spaces has nil for a key whose numbering is left to Run, which knows how many cells it will read.
	spaces []*keySpace

	ranBefore atomic.Bool
	located   atomic.Pointer[reading]
}

type part struct {
	file   *segment.File
	source kernel.Source
}

// preparer has what is needed only during Prepare.
type preparer struct {
	*prepared
	evaluate  storage.Evaluator
	fleeting  map[dict.ID]cached
	spellings map[*tree.Expr]spelling
	snapshots map[*catalog.Attribute]*snapshot
	// translated counts the bytes of the different values that expressions have given.
	translated int64
}

// Prepare implements storage.Store.
func (e *Engine) Prepare(ctx context.Context, rollup *storage.Rollup, evaluate storage.Evaluator) (storage.Prepared, error) {
	p := preparer{
		prepared: &prepared{Engine: e, cube: rollup.Cube, memory: cmp.Or(rollup.Memory, math.MaxInt64), leading: rollup.Leading}, evaluate: evaluate,
		fleeting: map[dict.ID]cached{}, spellings: map[*tree.Expr]spelling{}, snapshots: map[*catalog.Attribute]*snapshot{},
	}
	if err := disk.Guard(func() error { return p.prepare(ctx, rollup) }); err != nil {
		return nil, segment.Blame(err, p.files)
	}
	return p.prepared, nil
}

func (p *preparer) prepare(ctx context.Context, rollup *storage.Rollup) error {
	p.measures = make([]accum.Measure, len(rollup.Aggregates))
	for i, aggregate := range rollup.Aggregates {
		p.measures[i] = accum.Measure{Measure: p.cube.Measures[aggregate.Measure], Filtered: aggregate.Filter != nil}
		if p.measures[i].Kind == catalog.Distinct {
			p.measures[i].Scope = &distinct.Scope{Ref: p.dictionaries.Ref(p.cube, aggregate.Measure)}
		}
	}
	for _, wanted := range rollup.Parts {
		if len(wanted.Segment.Cuboids) > 0 {
			if err := p.addPart(ctx, rollup, wanted); err != nil {
				return err
			}
		}
	}
	if len(p.parts) == 0 {
		return nil
	}
	cuboids := make([]*segment.Cuboid, len(p.parts))
	for i, part := range p.parts {
		cuboids[i] = part.source.Cuboid
	}
	segment.ReadAhead(cuboids)
	p.keys, p.spaces = make([]key, len(rollup.Keys)), make([]*keySpace, len(rollup.Keys))
	for i, term := range rollup.Keys {
		views := make([]view, len(p.parts))
		for j, part := range p.parts {
			var err error
			if views[j], err = p.viewOf(ctx, part, term); err != nil {
				return err
			}
		}
		p.keys[i] = newKey(views)
		effort := smallDictionaries
		if term.Expr != nil {
			effort = p.keys[i].entries // evaluating it has cost more than that
		}
		var err error
		if p.spaces[i], err = p.keys[i].unite(ctx, p.prepared, effort); err != nil {
			return err
		}
	}
	if !slices.Contains(p.spaces, nil) {
		for j, part := range p.parts {
			part.source.Keys = keysOf(p.spaces, j)
		}
	}
	return nil
}

func keysOf(spaces []*keySpace, part int) []kernel.Key {
	keys := make([]kernel.Key, len(spaces))
	for i, space := range spaces {
		keys[i] = space.parts[part]
	}
	return keys
}

func (p *preparer) open(id string) (*segment.File, error) {
	file, err := p.segments.Open(id)
	if err != nil {
		return nil, err
	}
	p.files = append(p.files, file)
	return file, file.CheckLength()
}

func (p *preparer) addPart(ctx context.Context, rollup *storage.Rollup, wanted storage.Part) error {
	file, err := p.open(wanted.Segment.ID)
	if err != nil {
		return err
	}
	part := &part{file: file}
	source := &part.source
	if source.Cuboid, err = file.Cuboid(wanted.Segment.Cuboids[wanted.Cuboid].Attributes, wanted.Cuboid); err != nil {
		return err
	}
	if source.Filter, err = p.filterOf(ctx, part, rollup.Filter); err != nil || source.Filter == kernel.Never {
		return err
	}
	source.Measures = make([]kernel.Measure, len(rollup.Aggregates))
	for i, aggregate := range rollup.Aggregates {
		source.Measures[i].Index = aggregate.Measure
		if source.Measures[i].Filter, err = p.filterOf(ctx, part, aggregate.Filter); err != nil {
			return err
		}
		if scope := p.measures[i].Scope; scope != nil {
			if err := scope.Include(file.ID, file.Distinct[aggregate.Measure]); err != nil {
				return err
			}
		}
	}
	p.parts = append(p.parts, part)
	return nil
}

// NewState implements storage.Prepared.
func (p *prepared) NewState(aggregate int) measure.State {
	m := &p.measures[aggregate]
	if m.Scope != nil {
		return distinct.NewState(m.Scope, distinct.Set{})
	}
	return measure.New(m.Measure)
}
