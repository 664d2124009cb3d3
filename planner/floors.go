package planner

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/realization"
)

// While a range is being built, queries read it from the source, and see changes that the build's snapshot does not. So
// that answers never go back in time, its new segment answers only once it has been verified after the last of them.

// floor says that an answer has shown a range of a cube as the source had it at some time up to at.
type floor struct {
	cube, signature string
	catalog.Range
	at time.Time
}

func (f floor) isOf(cube *catalog.Cube) bool {
	return f.cube == cube.Name && f.signature == cube.Signature
}

// floors are those of one project.
type floors struct {
	mu  sync.Mutex // serialises edits
	all atomic.Pointer[[]floor]
}

func (f *floors) load() []floor {
	if all := f.all.Load(); all != nil {
		return *all
	}
	return nil
}

func (f *floors) replace(old func(floor) bool, next ...floor) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.all.Store(new(append(slices.DeleteFunc(slices.Clone(f.load()), old), next...)))
}

// uncovered lists the ranges of a cube that are unbuilt or stale, or that confirm has just found changed.
func (e *execution) uncovered(cube *catalog.Cube) []catalog.Range {
	return catalog.AllTime.Gaps(slices.DeleteFunc(slices.Clone(cube.Segments), func(s *catalog.Segment) bool {
		return s.Stale || e.distrusted[s.ID] && slices.Contains(e.confirmed, s.ID)
	}))
}

// raiseFloors notes what a plan, which has begun to give rows, may have read from the source in place of segments.
func (e *execution) raiseFloors() {
	if e.plan.sourceReads == 0 {
		return
	}
	var raised []floor
	project, relations := e.request.Project, e.request.Query.Relations()
	for _, cube := range realization.Owners(e.version.around(relations), relations) {
		// A manual cube answers as of its build, and what has landed of a stream does not change.
		if !cube.Manual && cube.Model.Stream == nil {
			for _, r := range e.uncovered(cube) {
				raised = append(raised, floor{cube.Name, cube.Signature, r, time.Now()})
			}
		}
	}
	if len(raised) == 0 {
		return
	}
	e.project.floors.replace(func(old floor) bool {
		return slices.ContainsFunc(raised, func(next floor) bool {
			return next.cube == old.cube && next.signature == old.signature && next.Intersect(old.Range) == old.Range && !next.at.Before(old.at)
		}) || project.Find(old.cube, old.signature) == nil && time.Since(old.at) > time.Hour
	}, raised...)
}

// belowFloor lists the segments of an input that may be older than an earlier answer, and forgets the floors that are met.
func (e *execution) belowFloor(input *realization.Realization) (below []*catalog.Segment) {
	cube := input.Owner
	for _, f := range e.project.floors.load() {
		if !f.isOf(cube) || cube.Manual {
			continue
		}
		reached, met := false, true
		for _, segment := range cube.Segments {
			if !segment.Range.Overlaps(f.Range) {
				continue
			}
			if reached = true; segment.Stale || e.freshness.VerifiedAt(cube, segment).Before(f.at) {
				if met = false; slices.Contains(input.Segments, segment) {
					below = append(below, segment)
				}
			}
		}
		if reached && met && len(f.Gaps(cube.Segments)) == 0 {
			e.project.floors.replace(func(old floor) bool { return old == f })
		}
	}
	return below
}

// confirm verifies the segments of an input that are below a floor, unless the source is down.
func (e *execution) confirm(input *realization.Realization) error {
	below := slices.DeleteFunc(e.belowFloor(input), func(s *catalog.Segment) bool { return slices.Contains(e.confirmed, s.ID) })
	if len(below) == 0 || e.rehearsal != nil || e.freshness.SourceDown(e.request.Project.Name) {
		return nil
	}
	for _, segment := range below {
		e.confirmed = append(e.confirmed, segment.ID)
	}
	err := e.openSnapshot()
	if err == nil {
		var stale []string
		e.run.SourceCalls++
		stale, err = e.freshness.Confirm(e.run.Context, e.request.Project, input.Owner, below, e.snapshot, e.started)
		for _, segmentID := range stale {
			e.distrust(segmentID)
		}
	}
	if sqlerr.Is(err, "08") {
		return nil
	}
	return err
}
