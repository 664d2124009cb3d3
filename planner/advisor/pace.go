package advisor

import (
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

const (
	// A dashboard sends its queries in a burst. A review waits until the log has been still for quiet, or else for patience.
	quiet    = 2 * time.Second
	patience = 12 * time.Second
	// loadWindow is the span over which source_load is kept: so much of it may be spent at once.
	loadWindow = time.Hour
	// reviewEvery is the longest time between reviews.
	reviewEvery = time.Hour
	retryAfter  = 15 * time.Second
)

// pace decides when a project is reviewed.
type pace struct {
	// term is the one in which this node decides, and started its beginning.
	term    int64
	started time.Time
	// reviewed is the state at the last review, and seen that at the last look.
	reviewed, seen                situation
	looked, reviewedAt, notBefore time.Time
	firstChange, lastChange       time.Time
	// debt is the time at the source that has been spent, and not yet earned back by waiting, as of accounted.
	debt      time.Duration
	accounted time.Time
	// tuned is when demand was last written, and tunings how often it has been.
	tuned   time.Time
	tunings int
}

// situation is all that a review depends on, but for time.
type situation struct {
	revision int64
	text     string
	schema   *tree.Schema
	learned  *catalog.Learned
	// built counts the advisor's cubes that are complete, and failed those whose build has failed.
	built, failed int
}

func newPace(term int64) pace {
	return pace{term: term, started: time.Now(), looked: time.Now(), accounted: time.Now()}
}

// account charges the time since the last call if the advisor's cubes are being built, and earns some back.
func (p *pace) account(now time.Time, building bool, load float64) {
	elapsed := now.Sub(p.accounted)
	if p.accounted = now; building {
		p.debt += elapsed
	}
	p.debt = max(0, p.debt-time.Duration(load*float64(elapsed)))
}

// mayLoad reports whether the source may be sampled, and a build begun. A running build is given up for a better design, which
// reads no more than a second build after it would. Each adds to the debt, so at last one is left to finish.
func (p *pace) mayLoad(load float64) bool { return float64(p.debt) < load*float64(loadWindow) }

func (p *pace) due(now time.Time, current situation, policy catalog.Advisor) bool {
	if current != p.seen {
		if p.seen == p.reviewed {
			p.firstChange = p.looked // which was a whole review ago, if one has just ended
		}
		p.seen, p.lastChange = current, now
	}
	p.looked = now
	switch {
	case now.Before(p.notBefore) || !p.mayLoad(policy.SourceLoad):
		return false
	case current != p.reviewed:
		return now.Sub(p.lastChange) >= quiet || now.Sub(p.firstChange) >= patience
	}
	return now.Sub(p.reviewedAt) >= min(reviewEvery, policy.RetireAfter/4)
}

// done notes a review that began at start, and charges it.
func (p *pace) done(start, now time.Time, err error) {
	p.debt += now.Sub(start)
	if err != nil {
		p.notBefore = now.Add(retryAfter)
		return
	}
	p.reviewed, p.reviewedAt = p.seen, now
}

// horizon is the time before which a query no longer counts. The time for which the server was down is no sign that a query
// is no longer asked, so nothing expires until it has been up for a while.
func (p *pace) horizon(now time.Time, policy catalog.Advisor) time.Time {
	if now.Sub(p.started) < min(policy.RetireAfter, 24*time.Hour) {
		return time.Time{}
	}
	return now.Add(-policy.RetireAfter)
}
