package advisor

import (
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

var policy = catalog.Advisor{SourceLoad: 0.1, RetireAfter: 30 * 24 * time.Hour}

func TestAReviewComesSoonEvenIfTheLogNeverRestsAndABuildIsRunning(t *testing.T) {
	p, last := newPace(1), 0
	for second := range 200 {
		now := p.started.Add(time.Duration(second) * time.Second)
		if p.account(now, true, policy.SourceLoad); p.due(now, situation{revision: int64(1 + second)}, policy) {
			p.done(now, now, nil)
			last = second
		} else if second-last > 15 {
			t.Fatalf("no review was due from %d s to %d s", last, second)
		}
	}
}

func TestTheTimeOfAReviewCountsTowardsTheWaitForTheNext(t *testing.T) {
	p := newPace(1)
	p.due(p.started, situation{revision: 1}, policy)
	p.done(p.started, p.started.Add(patience), nil)
	if !p.due(p.started.Add(patience), situation{revision: 2}, policy) {
		t.Error("a query that was repeated as it began waits as long again")
	}
}

func TestALongBuildFinishesThoughNewQueriesKeepComing(t *testing.T) {
	const build = 3600
	p, left := newPace(1), build
	for second := range build + 600 {
		now := p.started.Add(time.Duration(second) * time.Second)
		if left--; left == 0 {
			return
		}
		if p.account(now, true, policy.SourceLoad); p.due(now, situation{revision: int64(1 + second)}, policy) {
			p.done(now, now, nil)
			left = build
		}
	}
	t.Error("it was given up again and again")
}

func TestBuildsKeepToTheirShareOfTheSourcesTime(t *testing.T) {
	const day, build = 24 * 3600, 200
	p, left, busy := newPace(1), 0, 0
	for second := range day {
		now := p.started.Add(time.Duration(second) * time.Second)
		if p.account(now, left > 0, policy.SourceLoad); left > 0 {
			left, busy = left-1, busy+1
		} else if p.due(now, situation{revision: int64(1 + second)}, policy) {
			p.done(now, now, nil)
			left = build
		}
	}
	if share := float64(busy) / day; share < 0.09 || share > 0.11 {
		t.Errorf("builds took %.3f of a day", share)
	}
}
