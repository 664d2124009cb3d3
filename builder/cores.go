package builder

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
)

// cores shares the machine between builds and queries.
type cores struct {
	count int
	// Whether a query has read a cube in this second, and in the one before.
	queried, serving atomic.Bool

	mu      sync.Mutex
	workers int // of the steps under way
}

func (c *cores) noteQuery() {
	if !c.queried.Load() { // a store on every query would make the cores fight over it
		c.queried.Store(true)
	}
}

func (c *cores) tick() { c.serving.Store(c.queried.Swap(false)) }

// Limits are the server's for one build, which a cube may override.
func (b *Builder) Limits() storage.Limits {
	return storage.Limits{Memory: b.options.Memory, Workers: b.options.Workers}
}

// limitsFor gives the limits of a step that starts now. While queries are coming in, it leaves them a core.
func (b *Builder) limitsFor(cube *catalog.Cube) storage.Limits {
	limits := storage.Limits{Memory: cmp.Or(cube.Memory, b.options.Memory), Workers: cmp.Or(cube.Workers, b.options.Workers)}
	if c := &b.cores; cube.Workers == 0 && (c.serving.Load() || c.queried.Load()) {
		limits.Workers = max(1, min(limits.Workers, (c.count-1)/b.options.Jobs))
	}
	return limits
}

// occupy counts a step's workers in, or with a negative number out. If they take every core, Go gets one thread more: it
// would otherwise keep a query waiting for 10 ms or longer, where the system runs a thread that wakes almost at once.
func (c *cores) occupy(workers int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.workers
	if c.workers += workers; max(before, c.workers) >= c.count {
		runtime.GOMAXPROCS(min(max(c.workers+1, c.count), c.count+1))
	}
}
