package advisor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/planner/advisor/design"
)

const (
	// A design replaces another only if it saves leastGain times what it gives up, or if it loses nothing and takes at most
	// shrunkShare of the bytes. Two designs can therefore not take turns.
	leastGain   = 2
	shrunkShare = 0.75
	// refusalSpan is how long a query that has failed a build is left out. Its data may have been mended by then.
	refusalSpan = 7 * 24 * time.Hour
)

// redesign changes the advisor's cubes where queries need more, where they need much less, or where a build went wrong.
func (r *review) redesign(ctx context.Context) error {
	forced := r.refuseFaulty()
	r.enforceBudget(forced)
	idle := r.findIdle()
	unserved := slices.ContainsFunc(r.subjects, func(one *subject) bool { return one.isWanted() && !one.now.isHit() && len(one.now.Missed) > 0 })
	if !unserved && !idle && len(forced) == 0 {
		r.remember(r.outcomesNow(), false)
		return nil
	}
	designed, outcomes, err := r.design(ctx, int64(float64(r.project.Advisor.Budget)/max(1, r.learned.Underestimate)), (*subject).isWanted)
	if err != nil {
		return err
	}
	fresh := learnedCubes(designed)
	// Each fact table keeps its cubes unless it has a reason of its own to change them.
	reasons := r.reasonsFor(fresh, outcomes, forced)
	changes := func(c catalog.LearnedCube) bool { return reasons[c.Fact] != "" }
	next := slices.Concat(slices.DeleteFunc(slices.Clone(r.learned.Cubes), changes), slices.DeleteFunc(slices.Clone(fresh), func(c catalog.LearnedCube) bool { return !changes(c) }))
	if len(reasons) > 0 && float64(bytesOf(next, ""))*max(1, r.learned.Underestimate) > float64(r.project.Advisor.Budget) {
		next = fresh
	}
	if outcomes, err = r.outcomesWith(ctx, next); err != nil {
		return err
	}
	if gain, loss := r.balance(outcomes); len(reasons) == 0 || len(forced) == 0 && loss > 0 && gain < leastGain*loss {
		next, outcomes = r.learned.Cubes, r.outcomesNow()
	}
	changed := r.adopt(next, outcomes, reasons, forced)
	r.remember(outcomes, changed)
	return nil
}

// bytesOf sums up the cubes of a fact table, or with no name all.
func bytesOf(cubes []catalog.LearnedCube, fact string) (bytes int64) {
	for _, cube := range cubes {
		if fact == "" || cube.Fact == fact {
			bytes += cube.Bytes
		}
	}
	return bytes
}

func (r *review) outcomesNow() (outcomes []outcome) {
	for _, one := range r.subjects {
		outcomes = append(outcomes, one.now)
	}
	return outcomes
}

// refuseFaulty rules out the queries that are likeliest to have failed a build. It gives, by fact table, why the cubes
// must change.
func (r *review) refuseFaulty() map[string]string {
	forced, refused := map[string]string{}, map[string]catalog.Decision{}
	for _, one := range r.subjects {
		if refusal := r.learned.Refused[one.Key]; time.Since(refusal.At) < refusalSpan {
			refused[one.Key] = refusal
		}
	}
	for _, own := range r.learned.Cubes {
		if cube := r.project.Cube(own.Name); cube == nil {
			forced[own.Fact] = "it no longer fits the source's tables"
		} else if !cube.Learned {
			forced[own.Fact] = "the project's file now has the cube " + own.Name
		}
		fault := r.faults[own.Name]
		if fault == "" {
			continue
		}
		forced[own.Fact] = "its build failed: " + fault
		suspects := map[int][]string{}
		for _, one := range r.subjects {
			if risk := design.Risk(one.byDeclared.Missed); one.now.reads(own.Name) && refused[one.Key].Reason == "" {
				suspects[risk] = append(suspects[risk], one.Key)
			}
		}
		for _, key := range suspects[slices.Max(append(slices.Collect(maps.Keys(suspects)), 0))] {
			refused[key] = catalog.Decision{At: time.Now(), Reason: "a cube for it could not be built: " + fault}
		}
	}
	if len(refused)+len(r.learned.Refused) > 0 {
		r.learned.Refused = refused
	}
	for _, one := range r.subjects {
		one.reason = cmp.Or(one.reason, refused[one.Key].Reason)
	}
	return forced
}

// enforceBudget forces a new design if the cubes, as they have turned out, do not fit.
func (r *review) enforceBudget(forced map[string]string) {
	var actual, expected int64
	for _, own := range r.learned.Cubes {
		actual, expected = actual+cmp.Or(r.bytes[own.Name], own.Bytes), expected+own.Bytes
	}
	if budget := r.project.Advisor.Budget; actual > budget {
		r.learned.Underestimate = max(r.learned.Underestimate, 1.1*float64(actual)/float64(expected))
		for _, own := range r.learned.Cubes {
			forced[own.Fact] = fmt.Sprintf("the advisor's cubes took %s of a budget of %s", bytesText(actual), bytesText(budget))
		}
	}
}

// findIdle reports whether a query that the cubes were designed for no longer needs them.
func (r *review) findIdle() bool {
	needed := map[string]bool{}
	for _, one := range r.subjects {
		needed[one.Key] = one.now.level > one.byDeclared.level
	}
	unread := func(own catalog.LearnedCube) bool {
		return !slices.ContainsFunc(r.subjects, func(one *subject) bool { return needed[one.Key] && one.now.reads(own.Name) })
	}
	return slices.ContainsFunc(r.learned.Queries, func(q catalog.LoggedQuery) bool { return !needed[q.Key] }) || slices.ContainsFunc(r.learned.Cubes, unread)
}

// balance weighs the queries that other outcomes answer better than now, and those that they answer worse.
func (r *review) balance(outcomes []outcome) (gain, loss float64) {
	for i, one := range r.subjects {
		if outcomes[i].level > one.now.level && one.isWanted() {
			gain += one.weight()
		} else if outcomes[i].level < one.now.level {
			loss += one.weight()
		}
	}
	return gain, loss
}

// reasonsFor says, by fact table, why its fresh cubes are better than its present ones, where they are.
func (r *review) reasonsFor(fresh []catalog.LearnedCube, outcomes []outcome, forced map[string]string) map[string]string {
	reasons := maps.Clone(forced)
	for _, own := range fresh {
		if gain := r.gainOf(own.Name, outcomes); gain != "" && reasons[own.Fact] == "" {
			reasons[own.Fact] = own.Name + " " + gain
		}
	}
	for _, own := range r.learned.Cubes {
		if before, after := bytesOf(r.learned.Cubes, own.Fact), bytesOf(fresh, own.Fact); reasons[own.Fact] == "" && float64(after) <= shrunkShare*float64(before) && r.findIdle() {
			reasons[own.Fact] = fmt.Sprintf("queries that it was for have not been asked for %s, or a declared cube answers them", spanText(r.project.Advisor.RetireAfter))
		}
	}
	return reasons
}

// gainOf says which queries that miss now a cube would answer, or nothing.
func (r *review) gainOf(cube string, outcomes []outcome) string {
	var kinds, statements int64
	var example string
	for i, one := range r.subjects {
		if outcomes[i].level > one.now.level && one.isWanted() && outcomes[i].reads(cube) {
			kinds, statements, example = kinds+1, statements+one.Count, one.Text
		}
	}
	if kinds == 0 {
		return ""
	}
	return fmt.Sprintf("answers %s that missed, asked %s, such as: %.200s", counted(kinds, "kind of query"), counted(statements, "time"), example)
}

// adopt records how the next cubes differ from the present ones, and reports whether they do.
func (r *review) adopt(next []catalog.LearnedCube, outcomes []outcome, reasons, forced map[string]string) bool {
	decisions := len(r.news)
	find := func(cubes []catalog.LearnedCube, name string) int {
		return slices.IndexFunc(cubes, func(c catalog.LearnedCube) bool { return c.Name == name })
	}
	reasonFor := func(own catalog.LearnedCube) string {
		if gain := r.gainOf(own.Name, outcomes); gain != "" && forced[own.Fact] == "" {
			return "it " + gain
		}
		return cmp.Or(reasons[own.Fact], "the budget is shared anew, for queries that save more per byte")
	}
	for _, own := range next {
		reason := fmt.Sprintf("%s (about %s)", reasonFor(own), bytesText(own.Bytes))
		if i := find(r.learned.Cubes, own.Name); i < 0 {
			r.decide(own.Name, "added", reason)
		} else if r.learned.Cubes[i] != own {
			r.decide(own.Name, "changed", reason)
		}
	}
	for _, own := range r.learned.Cubes {
		if find(next, own.Name) < 0 {
			r.decide(own.Name, "retired", reasonFor(own))
		}
	}
	if len(r.news) > decisions {
		r.learned.Cubes = next
	}
	return len(r.news) > decisions
}

// remember keeps the queries that the cubes serve. While those are unchanged, it only does so once their times have gone
// stale, as each change to a project empties its caches.
func (r *review) remember(outcomes []outcome, changed bool) {
	var served []catalog.LoggedQuery
	for i, one := range r.subjects {
		if outcomes[i].level <= one.byDeclared.level || one.Count < 2 {
			continue
		}
		served = append(served, one.LoggedQuery)
		if i := slices.IndexFunc(r.learned.Queries, func(q catalog.LoggedQuery) bool { return q.Key == one.Key }); i >= 0 {
			changed = changed || one.Last.Sub(r.learned.Queries[i].Last) > r.project.Advisor.RetireAfter/4
		}
	}
	if changed {
		r.learned.Queries = served
	}
}

func bytesText(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func spanText(span time.Duration) string {
	if span%(24*time.Hour) == 0 {
		return counted(int64(span/(24*time.Hour)), "day")
	}
	return span.String()
}
