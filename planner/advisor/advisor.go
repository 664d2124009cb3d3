// Package advisor owns learning from queries: it logs them, proposes the cubes that they lack, and with advisor: auto keeps
// such cubes itself. It works in the background, so that no query waits for it or fails with it.
package advisor

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/planner/advisor/workload"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	tick         = time.Second
	ticksPerSave = 5
	// sampleAge is how long what is known of a source's data is trusted.
	sampleAge = 10 * time.Minute
)

// Advisor learns from the queries of all projects. Its methods may be called concurrently.
type Advisor struct {
	Catalog *catalog.Catalog
	Planner *planner.Planner
	Builder *builder.Builder
	Sources *pushdown.Sources
	// Dir is the directory of the query logs, unless the catalog is shared and has them.
	Dir string
	Log zerolog.Logger

	mu       sync.Mutex
	students map[string]*student
}

// student is what the advisor keeps for one project.
type student struct {
	*Advisor
	name string
	log  *workload.Log

	collecting sync.Mutex
	lastRecord int64

	// turn is held by whoever designs, and guards the reader.
	turn     *semaphore.Weighted
	reader   *star.Reader
	readerAt time.Time

	tending atomic.Bool // whoever sets it may use pace
	pace    pace
}

func (a *Advisor) store() workload.Store {
	if node := a.Catalog.Node(); node != nil {
		return node
	}
	return workload.Folder(a.Dir)
}

// term is 0 unless this node decides for all: it is alone, or holds the lease on the jobs. It differs for each such lease.
func (a *Advisor) term() int64 {
	if node := a.Catalog.Node(); node != nil {
		return node.Term()
	}
	return 1
}

func (a *Advisor) studentOf(project string) *student {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.students[project] == nil {
		if a.students == nil {
			a.students = map[string]*student{}
		}
		a.students[project] = &student{Advisor: a, name: project, log: workload.NewLog(), turn: semaphore.NewWeighted(1)}
	}
	return a.students[project]
}

// Run logs queries and tends projects until ctx ends. It returns once all its work has stopped, and the logs are saved.
func (a *Advisor) Run(ctx context.Context) error {
	var work sync.WaitGroup
	defer work.Wait()
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	for count, ended := 1, false; !ended; count++ {
		select {
		case <-ticks.C:
		case <-ctx.Done():
			ended = true
		}
		projects, term, save := a.Catalog.Current().Projects, a.term(), ended || count%ticksPerSave == 0
		logging := a.forgetAllBut(projects)
		if save && term != 0 {
			if err := a.store().KeepQueries(logging); err != nil {
				a.Log.Debug().Err(err).Msg("cannot remove a query log")
			}
		}
		for _, name := range logging {
			s := a.studentOf(name)
			s.survive(ctx, "log queries", func() error {
				if s.collect(); save {
					return s.log.Save(a.store(), name)
				}
				return nil
			})
			if term != 0 && !ended && !s.tending.Swap(true) {
				work.Go(func() {
					defer s.tending.Store(false)
					s.survive(ctx, "design cubes", func() error { return s.tend(pushdown.InBackground(ctx), projects[name], term) })
				})
			}
		}
	}
	return nil
}

// forgetAllBut drops what is known of projects that are gone, or whose advisor has been turned off. It names the others.
func (a *Advisor) forgetAllBut(projects map[string]*catalog.Project) (logging []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name := range a.students {
		if projects[name] == nil {
			a.Planner.TakeMisses(name)
			delete(a.students, name)
		}
	}
	for name, project := range projects {
		if project.Advisor.Mode != catalog.AdvisorOff {
			logging = append(logging, name)
		} else if a.Planner.TakeMisses(name); a.students[name] != nil {
			a.students[name].log.Expire(time.Now())
		}
	}
	return logging
}

// survive logs what goes wrong in work, a panic included.
func (s *student) survive(ctx context.Context, what string, work func() error) {
	if err := s.guarded(work); err != nil && ctx.Err() == nil {
		s.Log.Warn().Err(err).Str("project", s.name).Msg("the advisor cannot " + what)
	}
}

func (s *student) guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Log.Error().Bytes("stack", debug.Stack()).Msgf("panic: %v", cause)
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return work()
}

// readerOf gives the reader of a project's source. The caller holds the turn.
func (s *student) readerOf(project *catalog.Project) (*star.Reader, error) {
	source, err := s.Sources.For(project)
	if err != nil {
		return nil, err
	}
	if r := s.reader; r == nil || r.Source != source || r.Schema != project.Schema || r.Settings != project.Settings || time.Since(s.readerAt) > sampleAge {
		s.reader, s.readerAt = star.NewReader(source, project.Schema, project.Settings), time.Now()
	}
	return s.reader, nil
}
