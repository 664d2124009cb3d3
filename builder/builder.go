// Package builder owns the life of cubes: it watches their sources, and runs the jobs that build, merge and expire their
// segments.
package builder

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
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
	Log  zerolog.Logger
}

// Builder keeps a catalog's cubes current. Its methods may be called concurrently.
type Builder struct {
	catalog *catalog.Catalog
	store   storage.Store
	sources *pushdown.Sources
	options Options

	// life ends with Run, which then waits for all that is in tasks.
	life  context.Context
	end   context.CancelFunc
	tasks sync.WaitGroup
	slots *semaphore.Weighted // one for each build under way

	mu      sync.Mutex // guards what follows, and every job
	jobs    map[int64]*job
	lastJob int64
}

// New makes a builder, which does what it is asked at once, and watches the sources while Run runs.
func New(c *catalog.Catalog, store storage.Store, sources *pushdown.Sources, options Options) *Builder {
	options.Memory = cmp.Or(options.Memory, 2<<30)
	options.Workers = cmp.Or(options.Workers, runtime.GOMAXPROCS(0))
	options.Jobs = cmp.Or(options.Jobs, max(1, runtime.GOMAXPROCS(0)/4))
	options.Interval = cmp.Or(options.Interval, 2*time.Second)
	b := &Builder{catalog: c, store: store, sources: sources, options: options, jobs: map[int64]*job{}}
	b.life, b.end = context.WithCancel(context.Background())
	b.slots = semaphore.NewWeighted(int64(options.Jobs))
	for _, record := range c.Current().Jobs {
		b.jobs[record.ID] = &job{builder: b, record: cloneJob(record), changed: make(chan struct{})}
		b.lastJob = max(b.lastJob, record.ID)
	}
	return b
}

// Run takes up unfinished jobs and keeps cubes current until ctx ends. It returns once all work has stopped.
func (b *Builder) Run(ctx context.Context) error {
	b.resumeInterrupted()
	<-ctx.Done()
	b.mu.Lock()
	b.end()
	b.mu.Unlock()
	b.tasks.Wait()
	return nil
}

// VerifiedAt says when a segment was last known to equal the source, lookups included.
func (b *Builder) VerifiedAt(_ *catalog.Cube, segment *catalog.Segment) time.Time {
	return segment.BuiltAt
}

// Verify says which of a cube's segments, and of those of its snapshots, differ from the source as snapshot shows it.
func (b *Builder) Verify(context.Context, *catalog.Project, *catalog.Cube, pushdown.Snapshot) ([]string, error) {
	return nil, errNoBuilds
}

// SourceDown reports whether the last look at a project's source failed to reach it.
func (b *Builder) SourceDown(string) bool { return false }

// Damaged sets a segment aside, to be built again.
func (b *Builder) Damaged(_, _ string, _ error) {}

// CheckBounds refuses a project with a max_staleness that its source cannot meet.
func (b *Builder) CheckBounds(context.Context, *catalog.Project) error { return nil }

var errNoBuilds = sqlerr.Unsupported("cubes cannot be built yet")

func (j *job) work(context.Context) error { return errNoBuilds }

func (b *Builder) notify(catalog.Job) {}
