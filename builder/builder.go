// Package builder owns the life of cubes: it watches their sources, and runs the jobs that build, merge and expire their
// segments.
package builder

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/cubist-db/cubist/builder/stream"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/landed"
	"github.com/cubist-db/cubist/storage"
)

// Options are a server's settings for builds. A zero field takes its default.
type Options struct {
	Memory   int64         // bytes for one build; 2 GiB
	Workers  int           // threads for one build; all cores
	Jobs     int           // builds at once; one for each four cores
	Interval time.Duration // between looks at a source; 2 s
	// Mail is the server that takes notices: smtp://[USER:PASSWORD@]HOST:PORT[?from=ADDRESS].
	Mail string
	// Landed takes the events of streams; without it, none are read.
	Landed *landed.Store
	// NoJobs leaves the jobs of a shared catalog to other nodes.
	NoJobs bool
	Log    zerolog.Logger
}

// Builder keeps a catalog's cubes current. Its methods may be called concurrently.
type Builder struct {
	catalog *catalog.Catalog
	store   storage.Store
	sources *pushdown.Sources
	options Options
	follows *catalog.Node // nil if this builder runs the jobs; see nodes.go

	// life ends with Run, which then waits for all that is in tasks.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
	slots *semaphore.Weighted // one for each build under way

	ledger   ledger
	watchers sync.Map // by project name
	cores    cores
	litter   atomic.Bool  // there may be files to remove
	sweeping sync.RWMutex // held from the listing of live files to the removal of others

	mu      sync.Mutex // guards what follows, and every job
	jobs    map[int64]*job
	lastJob int64
}

// New makes a builder, which does what it is asked at once, and watches the sources while Run runs.
func New(c *catalog.Catalog, store storage.Store, sources *pushdown.Sources, options Options) *Builder {
	b := newBuilder(c, store, sources, options)
	b.follows = c.Node()
	return b
}

func newBuilder(c *catalog.Catalog, store storage.Store, sources *pushdown.Sources, options Options) *Builder {
	options.Memory = cmp.Or(options.Memory, 2<<30)
	options.Workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	options.Jobs = cmp.Or(options.Jobs, max(1, runtime.GOMAXPROCS(0)/4))
	options.Interval = cmp.Or(options.Interval, 2*time.Second)
	b := &Builder{catalog: c, store: store, sources: sources, options: options, jobs: map[int64]*job{}}
	b.cores.count = runtime.GOMAXPROCS(0)
	b.ledger.entries = map[string]entry{}
	b.life, b.end = context.WithCancel(pushdown.InBackground(context.Background()))
	b.slots = semaphore.NewWeighted(int64(options.Jobs))
	for _, record := range c.Current().Jobs {
		b.jobs[record.ID] = &job{builder: b, record: cloneJob(record), changed: make(chan struct{})}
		b.lastJob = max(b.lastJob, record.ID)
	}
	if history := c.Current().History.Jobs(); len(history) > 0 {
		b.lastJob = max(b.lastJob, history[0].ID)
	}
	return b
}

// Run takes up unfinished jobs and keeps cubes current until ctx ends. It returns once all work has stopped.
func (b *Builder) Run(ctx context.Context) error {
	b.tasks.Go(func() { b.closeUnusedSources(b.life) })
	if b.follows != nil {
		b.follow(ctx)
		return nil
	}
	b.resumeInterrupted()
	b.tasks.Go(func() { b.checkFiles(b.life) })
	if b.options.Landed != nil {
		b.tasks.Go(func() { stream.Consume(b.life, b.catalog, b.options.Landed, b.options.Log) })
	}
	ticks := time.NewTicker(min(time.Second, b.options.Interval))
	defer ticks.Stop()
	var seen map[string]*catalog.Project
	var nextSweep time.Time
	for ctx.Err() == nil {
		version := b.catalog.Current()
		if seen == nil || !maps.Equal(seen, version.Projects) {
			seen = version.Projects
			b.litter.Store(true)
			b.discardOrphans()
		}
		for name := range version.Projects {
			if w := b.watcherOf(name); !w.running.Swap(true) {
				b.tasks.Go(func() { w.run(b.life) })
			}
		}
		select {
		case <-version.Superseded():
		case <-ticks.C:
			b.cores.tick()
			if start := time.Now(); start.After(nextSweep) && b.litter.Swap(false) {
				if b.sweep(ctx) {
					b.litter.Store(true)
				}
				nextSweep = time.Now().Add(sweepRest * time.Since(start))
			}
		case <-ctx.Done():
		}
	}
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.tasks.Wait()
	return nil
}

// closeUnusedSources keeps freeing the connections and engines of projects that were dropped or given another source.
func (b *Builder) closeUnusedSources(ctx context.Context) {
	for {
		select {
		case <-time.After(2 * time.Second):
			b.sources.CloseUnused(b.catalog.LiveProjects)
		case <-ctx.Done():
			return
		}
	}
}

// survive turns a panic into an error. Work is taken up again at each start, so a crash would otherwise come back for ever.
func (b *Builder) survive(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			b.options.Log.Error().Bytes("stack", debug.Stack()).Msgf("panic: %v", cause)
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}
