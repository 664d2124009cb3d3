package advisor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/planner/advisor/design"
)

const (
	maxDemands = 64
	// leastShift is the share of a cube's queries that must have moved to other dimensions before its demand is rewritten.
	leastShift = 0.2
	// The wait between rewritings doubles from firstTuneWait up to reviewEvery.
	firstTuneWait = 10 * time.Second
)

// choosesCuboids reports whether a cube is the user's, and leaves its cuboids to be chosen within a budget.
func choosesCuboids(cube *catalog.Cube) bool {
	return !cube.Learned && len(cube.Groups) > 0 && cube.Budget != catalog.Budget{}
}

// tune tells each declared cube what queries ask of it.
func (r *review) tune() {
	pace, demands, changed := &r.pace, map[string][]catalog.Demand{}, false
	wait := min(reviewEvery, firstTuneWait<<min(pace.tunings, 16)/2)
	for _, cube := range r.declared {
		demand := r.demandOn(cube)
		if demands[cube.Name] = cube.Demand; !choosesCuboids(cube) || shift(cube.Demand, demand) < leastShift {
			continue
		}
		if pace.tunings > 0 && time.Since(pace.tuned) < wait {
			// No situation has this revision, so the project is reviewed again.
			pace.seen.revision, pace.notBefore = -1, time.Now().Add(min(wait, patience/2))
			continue
		}
		demands[cube.Name], changed = demand, true
		if r.project.Advisor.Mode == catalog.AdvisorAuto {
			r.decide(cube.Name, "tuned", fmt.Sprintf("its cuboids are chosen again within its budget, as queries ask for %s, most often [%s]",
				counted(len(demand), "set of dimensions"), strings.Join(demand[0].Dimensions, ", ")))
		}
	}
	if changed {
		r.learned.Demand, pace.tuned, pace.tunings = demands, time.Now(), pace.tunings+1
	}
}

// demandOn lists the sets of a cube's dimensions that repeated queries need, the commonest first.
func (r *review) demandOn(cube *catalog.Cube) []catalog.Demand {
	byKey, total := map[string]catalog.Demand{}, 0.0
	for _, one := range r.subjects {
		for _, read := range one.byDeclared.Reads {
			if dimensions := design.Dimensions(read); one.Count > 1 && read.Rollup.Cube == read.Owner && read.Owner.Name == cube.Name {
				key := strings.Join(dimensions, "\x00")
				byKey[key], total = catalog.Demand{Dimensions: dimensions, Share: byKey[key].Share + float64(one.Count)}, total+float64(one.Count)
			}
		}
	}
	demands := slices.SortedFunc(maps.Values(byKey), func(a, b catalog.Demand) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), slices.Compare(a.Dimensions, b.Dimensions))
	})
	for i := range demands {
		demands[i].Share /= total
	}
	return demands[:min(len(demands), maxDemands)]
}

// shift is the share of queries that are now where they were not.
func shift(before, now []catalog.Demand) (moved float64) {
	for _, demand := range now {
		if i := slices.IndexFunc(before, func(d catalog.Demand) bool { return slices.Equal(d.Dimensions, demand.Dimensions) }); i >= 0 {
			demand.Share -= before[i].Share
		}
		moved += max(0, demand.Share)
	}
	return moved
}
