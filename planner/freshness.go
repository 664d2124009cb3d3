package planner

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/realization"
)

const (
	unbounded time.Duration = math.MaxInt64
	// noticeableAge is the lag past which an answer says so.
	noticeableAge = time.Minute
)

// boundFor is how long ago a cube's segments may have been verified.
func (e *execution) boundFor(cube *catalog.Cube) time.Duration {
	bound := unbounded
	if cube.MaxStaleness != nil {
		bound = *cube.MaxStaleness
	}
	if e.request.Options.Bounded {
		bound = min(bound, e.request.Options.MaxStaleness)
	}
	if e.request.Snapshot != nil {
		return 0
	}
	return bound
}

// checkFreshness distrusts the plan's segments that are past their bound, and reports whether there were none.
func (e *execution) checkFreshness() (settled bool, err error) {
	for _, input := range e.plan.inputs {
		switch bound := e.boundFor(input.Owner); bound {
		case unbounded:
			err = e.confirm(input)
		case 0:
			err = e.verify(input.Owner)
		default:
			err = e.confirm(input)
			for _, segment := range input.Segments {
				if e.ageOf(input.Owner, segment) > bound {
					e.distrust(segment.ID)
				}
			}
		}
		if err != nil {
			return false, err
		}
	}
	return e.distrusted == nil || !slices.ContainsFunc(e.plan.inputs, func(input *realization.Realization) bool {
		return slices.ContainsFunc(input.Segments, func(s *catalog.Segment) bool { return e.distrusted[s.ID] })
	}), nil
}

// verify compares a cube with the snapshot that the rest of the statement then reads.
func (e *execution) verify(cube *catalog.Cube) error {
	if slices.Contains(e.verified, cube) {
		return nil
	}
	if err := e.openSnapshot(); err != nil {
		return err
	}
	e.run.SourceCalls++
	stale, err := e.freshness.Verify(e.run.Context, e.request.Project, cube, e.snapshot)
	for _, segmentID := range stale {
		e.distrust(segmentID)
	}
	e.verified = append(e.verified, cube)
	return err
}

func (e *execution) ageOf(cube *catalog.Cube, segment *catalog.Segment) time.Duration {
	return max(e.started.Sub(e.freshness.VerifiedAt(cube, segment)), 0)
}

// age is how far an input may lag behind the source.
func (e *execution) age(input *realization.Realization) (oldest time.Duration) {
	if e.boundFor(input.Owner) == 0 {
		return 0
	}
	for _, segment := range input.Segments {
		oldest = max(oldest, e.ageOf(input.Owner, segment))
	}
	return oldest
}

// warnOfAge tells the client of an answer that lags more than it would expect. A manual cube is expected to.
func (e *execution) warnOfAge() {
	if len(e.plan.inputs) == 0 || e.request.Notice == nil {
		return
	}
	down := e.freshness.SourceDown(e.request.Project.Name)
	for _, input := range e.plan.inputs {
		switch age := e.age(input).Round(time.Second); {
		case down:
			e.request.Notice(fmt.Sprintf("the source cannot be reached; cube %s was last verified %s ago", input.Owner.Name, age))
			return
		case age > noticeableAge && !input.Owner.Manual:
			e.request.Notice(fmt.Sprintf("cube %s was last verified against the source %s ago", input.Owner.Name, age))
			return
		}
	}
}
