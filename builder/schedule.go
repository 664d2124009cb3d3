package builder

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cubist-db/cubist/catalog"
)

const (
	// maxRest is the longest wait between the builds of a cube that keeps changing or failing.
	maxRest = 5 * time.Minute
	// afterDiscard is how long a cube is left alone once its job was discarded.
	afterDiscard = 10 * time.Minute
	turnWait     = 50 * time.Millisecond
)

// tend is what a watcher keeps for each cube name.
type tend struct {
	// turn is held by the watcher or by one step of a job: whoever may change the cube's snapshots or add segments.
	turn      *semaphore.Weighted
	watermark atomic.Pointer[watermark]
	following atomic.Bool // a goroutine keeps the cube up with its stream

	// The rest belongs to the watcher's goroutine.
	swept time.Time
	pace  pace
}

func (w *watcher) tendOf(cube string) *tend {
	t, known := w.tends.Load(cube)
	if !known {
		t, _ = w.tends.LoadOrStore(cube, &tend{turn: semaphore.NewWeighted(1)})
	}
	return t.(*tend)
}

func (t *tend) takeTurn(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, turnWait)
	defer cancel()
	return t.turn.Acquire(ctx, 1) == nil
}

// pace keeps a cube from being rebuilt without end. A first build starts at once. One that follows closely on another
// waits until the tables have been still for as long as a build takes, or else for a rest that doubles each time.
type pace struct {
	model         *catalog.Model
	since         time.Time // the cube has had this definition
	started       time.Time // the last build
	streak        int
	tokens, hints stillness
}

type stillness struct {
	state string
	since time.Time
}

func (s *stillness) observe(state string, now time.Time) {
	if state != s.state {
		s.state, s.since = state, now
	}
}

func (p *pace) observe(model *catalog.Model, states tableStates, now time.Time) {
	if p.model != model {
		*p = pace{model: model, since: now}
	}
	var tokens, hints string
	for _, state := range states {
		tokens, hints = tokens+" "+state.Token, hints+" "+state.Hint
	}
	p.tokens.observe(tokens, now)
	p.hints.observe(hints, now)
}

func (p *pace) rest(interval time.Duration) time.Duration {
	return min(maxRest, interval<<min(p.streak, 16))
}

func (p *pace) due(last catalog.Job, interval time.Duration, now time.Time) bool {
	if last.State == catalog.JobDiscarded && last.Ended.After(p.since) {
		return now.Sub(last.Ended) >= afterDiscard
	}
	took := last.Ended.Sub(p.started)
	settled := func(s stillness) bool {
		return s.since.After(p.started) && now.Sub(s.since) >= max(interval*3/4, min(took, maxRest))
	}
	return p.streak == 0 || now.Sub(last.Ended) >= max(p.rest(interval), min(took, maxRest)) ||
		settled(p.hints) || last.State != catalog.JobFailed && settled(p.tokens)
}

// schedule starts a build of a cube if it needs one and it is time.
func (w *watcher) schedule(ctx context.Context, project *catalog.Project, cube *catalog.Cube, states tableStates) error {
	b, p, now := w.builder, &w.tendOf(cube.Name).pace, time.Now()
	if !watched(cube) {
		p.model = nil
		return nil
	}
	if cube.Model.Stream != nil && !w.tendOf(cube.Name).following.Swap(true) {
		b.tasks.Go(func() { w.follow(ctx, cube.Name) })
	}
	p.observe(cube.Model, states, now)
	last, _ := b.tellingJob(project.Name, cube.Name)
	interval := b.intervalFor(project)
	switch {
	case last.State.Active() || last.State == catalog.JobPaused:
		return nil
	case !needsWork(cube) || cube.Model.Stream != nil && len(cube.Segments) > 0:
		if now.Sub(last.Ended) >= 2*interval {
			p.streak = max(0, p.streak-1)
		}
		return b.retire(project, cube)
	case !p.due(last, interval, now) && (len(cube.Segments) > 0 || last.State != catalog.JobFinished):
		return nil
	}
	p.started, p.streak = now, p.streak+1
	var err error
	if last.State == catalog.JobFailed && last.User == "" {
		_, err = b.Resume(last.ID)
	} else {
		_, err = b.Submit(Request{Project: project.Name, Cube: cube.Name, Kind: catalog.BuildJob})
	}
	return err
}
