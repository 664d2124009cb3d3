package builder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
)

// watcher looks for changes at one project's source, and starts the jobs that they call for.
type watcher struct {
	builder   *Builder
	project   string
	running   atomic.Bool
	down      atomic.Bool
	described atomic.Pointer[description]
	tends     sync.Map // by cube name

	// The rest belongs to the watcher's goroutine.
	allowance allowance
	lastError string
}

// probeTimeout is how long a source may take to answer a probe before it counts as down.
const probeTimeout = 30 * time.Second

func (b *Builder) watcherOf(project string) *watcher {
	w, known := b.watchers.Load(project)
	if !known {
		w, _ = b.watchers.LoadOrStore(project, &watcher{builder: b, project: project})
	}
	return w.(*watcher)
}

// SourceDown reports whether the last look at a project's source failed to reach it.
func (b *Builder) SourceDown(project string) bool { return b.watcherOf(project).down.Load() }

// run looks at the source at every interval, and at once when the project is redefined, until that is dropped.
func (w *watcher) run(ctx context.Context) {
	defer w.running.Store(false)
	for ctx.Err() == nil {
		version := w.builder.catalog.Pin()
		project, start := version.Projects[w.project], time.Now()
		if project == nil {
			version.Release()
			return
		}
		w.report(ctx, w.builder.survive(func() error { return w.look(ctx, project) }))
		version.Release()
		w.wait(ctx, project, time.After(time.Until(start.Add(w.builder.intervalFor(project)))))
	}
}

func (w *watcher) wait(ctx context.Context, project *catalog.Project, due <-chan time.Time) {
	same := func(a, b *catalog.Cube) bool {
		return a.Model == b.Model && a.Disabled == b.Disabled && (len(b.Segments) > 0 || len(a.Segments) == 0)
	}
	for {
		version := w.builder.catalog.Current()
		if latest := version.Projects[w.project]; latest == nil || !slices.EqualFunc(project.Cubes, latest.Cubes, same) {
			return
		}
		select {
		case <-version.Superseded():
		case <-due:
			return
		case <-ctx.Done():
			return
		}
	}
}

func (w *watcher) report(ctx context.Context, err error) {
	if ctx.Err() != nil || errors.Is(err, catalog.ErrGone) || errors.Is(err, errRedefined) {
		return
	}
	text, log := "", w.builder.options.Log
	if err != nil {
		text = err.Error()
	}
	switch {
	case text == w.lastError:
	case err != nil:
		log.Warn().Str("project", w.project).Err(err).Msg("cannot check the source for changes")
	default:
		log.Info().Str("project", w.project).Msg("checking the source for changes again")
	}
	w.lastError = text
}

// look makes one round over a project, which is pinned.
func (w *watcher) look(ctx context.Context, project *catalog.Project) error {
	at, tables := time.Now(), watchedTables(project)
	states, err := w.probe(ctx, project, tables)
	if err != nil {
		return err
	}
	statesOf := func(model *catalog.Model) (own tableStates) {
		for _, table := range tablesOf(model) {
			own = append(own, states[slices.IndexFunc(tables, table.Is)])
		}
		return own
	}
	for _, cube := range project.Serving() {
		err = errors.Join(err, w.builder.acceptProbe(project, cube, statesOf(cube.Model), at))
	}
	if !w.vouchesFor(project.Schema, tables, states) || at.After(w.described.Load().next) {
		if err := w.describe(ctx); err != nil {
			return err
		}
	}
	for _, model := range w.modelsByNeed(project) {
		err = errors.Join(err, w.locate(ctx, model, statesOf(model)))
	}
	if latest := w.builder.catalog.Current().Projects[w.project]; latest != nil && latest.Schema == project.Schema {
		for _, cube := range latest.Cubes {
			if project.Find(cube.Name, cube.Signature) != nil {
				err = errors.Join(err, w.schedule(ctx, latest, cube, statesOf(cube.Model)))
			}
		}
	}
	return err
}

func (w *watcher) probe(ctx context.Context, project *catalog.Project, tables []*tree.Table) ([]pushdown.TableState, error) {
	source, err := w.builder.sources.For(project)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	states, err := source.Probe(limited, tables)
	return states, w.noteReach(err, limited.Err() != nil)
}

// noteReach concludes from a probe's outcome whether the source is down. One that never got a connection tells nothing.
func (w *watcher) noteReach(err error, timedOut bool) error {
	if errors.Is(err, pushdown.ErrBusy) {
		return fmt.Errorf("%w: raise pushdown.connections in the project file", pushdown.ErrBusy)
	}
	w.down.Store(sqlerr.Is(err, "08") || sqlerr.Is(err, "57P") || err != nil && timedOut)
	return err
}

func watched(cube *catalog.Cube) bool { return !cube.Manual && !cube.Disabled }

// acceptProbe draws the conclusions that need no rows: a segment is current if the token stands, and stale if its table
// is no longer the same one. The second holds for a manual cube too.
func (b *Builder) acceptProbe(project *catalog.Project, cube *catalog.Cube, states tableStates, at time.Time) error {
	model, definition := cube.Model, states.factDefinition(cube)
	lacksTable := slices.ContainsFunc(states, func(state pushdown.TableState) bool { return state.Definition == "" })
	var stale []*catalog.Segment
	for _, segment := range inUse(cube) {
		if lacksTable || segment.Provenance.Definition != definition {
			stale = append(stale, segment)
		} else if b.ledger.proves(segment, states.of(model.Fact)) {
			b.ledger.record(segment, at, states.of(model.Fact), model)
		}
	}
	for i, join := range model.Joins {
		if _, segment := snapshotOf(cube, i); segment != nil && b.ledger.proves(segment, states.of(join.Relation)) {
			b.ledger.record(segment, at, states.of(join.Relation), nil)
		}
	}
	return b.markStale(project.Name, cube, stale)
}

// modelsByNeed lists the models of the watched cubes, the one that has waited longest for the sweep first.
func (w *watcher) modelsByNeed(project *catalog.Project) (models []*catalog.Model) {
	cubes := filter(project.Serving(), watched)
	slices.SortStableFunc(cubes, func(a, b *catalog.Cube) int { return w.tendOf(a.Name).swept.Compare(w.tendOf(b.Name).swept) })
	for _, cube := range cubes {
		if !slices.Contains(models, cube.Model) {
			models = append(models, cube.Model)
		}
	}
	return models
}
