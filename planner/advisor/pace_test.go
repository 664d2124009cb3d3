package advisor

import (
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

var policy = catalog.Advisor{SourceLoad: 0.1, RetireAfter: 30 * 24 * time.Hour}

func TestAReviewComesSoonEvenIfTheLogNeverRests(t *testing.T) {
	p := newPace()
	for second := range 30 {
		if p.due(p.started.Add(time.Duration(second)*time.Second), situation{revision: 1}, policy) {
			p.done(p.started, p.started, nil)
			break
		}
	}
	for second := range 30 {
		if p.due(p.started.Add(time.Minute+time.Duration(second)*time.Second), situation{revision: int64(2 + second)}, policy) {
			return
		}
	}
	t.Error("no review was due in 30 s")
}

func TestBuildsKeepToTheirShareOfTheSourcesTime(t *testing.T) {
	const day, build = 24 * 3600, 200
	p, left, busy := newPace(), 0, 0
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
