package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/builder/stream"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/planner/advisor"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/connect"
	"github.com/cubist-db/cubist/pushdown/landed"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/console"
	"github.com/cubist-db/cubist/server/monitor"
	"github.com/cubist-db/cubist/server/pgwire"
	"github.com/cubist-db/cubist/server/rest"
	"github.com/cubist-db/cubist/server/session"
)

// server is all the parts of a running Cubist, wired together.
type server struct {
	*admin.Service
	data    dataDir
	flags   *serverFlags
	ports   *ports // nil if it is not to serve
	tail    monitor.Tail
	links   console.Links
	closers []func() error
}

// openServer claims the data directory and the ports. Nothing is served or built until run.
func openServer(flags *serverFlags, logTo io.Writer) (*server, error) {
	limitCollector()
	paceCollector()
	ports, err := resolvePorts(flags)
	if err := errors.Join(err, flags.checkLimits(), flags.stores.check()); err != nil {
		return nil, err
	}
	s, err := openParts(flags, logTo)
	if err != nil {
		return nil, err
	}
	s.ports, s.closers = ports, append(s.closers, ports.close, s.data.withdraw)
	if err := ports.open(); err != nil {
		s.close()
		return nil, err
	}
	// On a full disk, serving matters more, and frees the files that an unfinished build has left.
	if err := s.data.announce(ports); err != nil {
		s.Log.Warn().Err(errors.Join(err, s.data.withdraw())).Msg("local commands will need --server")
	}
	return s, nil
}

// openParts claims the data directory.
func openParts(flags *serverFlags, logTo io.Writer) (_ *server, err error) {
	s := &server{Service: &admin.Service{Release: release, TempDir: flags.data.temp()}, data: flags.data, flags: flags}
	if s.Log, err = flags.logger(logTo, &s.tail); err != nil {
		return nil, err
	}
	if err := s.open(flags); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *server) open(flags *serverFlags) error {
	options, err := flags.buildOptions(s.Log)
	if err != nil {
		return err
	}
	if err = s.openCatalog(&flags.stores); errors.Is(err, catalog.ErrLocked) {
		return fmt.Errorf("another server is running on the data directory %s: stop it, or choose another with --data", s.data)
	} else if err != nil {
		return err
	}
	s.closers = append(s.closers, s.Catalog.Close)
	if err := s.openAccess(&flags.access); err != nil {
		return err
	}
	// Whatever a killed server spilled is of no use now.
	if err := errors.Join(os.RemoveAll(s.data.temp()), os.Mkdir(s.data.temp(), 0o700)); err != nil {
		return err
	}
	store, err := s.openStore(flags.stores.storage)
	if err != nil {
		return err
	}
	shelf, _ := store.(landed.Shelf)
	s.Landed = landed.New(s.Catalog, landed.Options{
		Dir: s.data.path("streams"), Shelf: shelf, TempDir: s.data.temp(), Memory: flags.build.Memory + flags.queries.Memory,
	})
	options.Landed = s.Landed
	s.Sources = pushdown.NewSources(s.Landed.Opener(connect.Open), s.data.temp())
	s.closers = append(s.closers, store.Close, s.Landed.Close, func() error { s.Sources.Close(); return nil })
	s.Builder = builder.New(s.Catalog, store, s.Sources, options)
	s.Planner = planner.New(store, s.Sources, s.Builder)
	s.Advisor = &advisor.Advisor{Catalog: s.Catalog, Planner: s.Planner, Builder: s.Builder, Sources: s.Sources, Dir: s.data.path("cubist-queries"), Log: s.Log}
	// A folder's engine serves both builds and queries.
	s.Store, s.Planner.Limits, s.Sources.Memory = store, flags.queries, flags.build.Memory+flags.queries.Memory
	return nil
}

func (s *server) close() {
	for _, closer := range slices.Backward(s.closers) {
		if err := closer(); err != nil {
			s.Log.Error().Err(err).Msg("cannot stop cleanly")
		}
	}
}

// applyFiles applies the project files of the command line.
func (s *server) applyFiles(ctx context.Context, files []string) error {
	var drafts []*bind.Draft
	for _, file := range files {
		path, text, err := projectfile.Read(file)
		if err != nil {
			return err
		}
		draft, err := bind.Read(path, text)
		if err != nil {
			return err
		}
		for _, other := range drafts {
			if other.Outline.Name == draft.Outline.Name {
				return fmt.Errorf("both %s and %s define the project %s", other.Outline.Path, path, draft.Outline.Name)
			}
		}
		drafts = append(drafts, draft)
	}
	for _, draft := range drafts {
		if err := s.ApplyServed(ctx, &draft.Outline); err != nil {
			return err
		}
	}
	return nil
}

// run serves until ctx ends, or until a part fails. alongside, if not nil, is one more part.
func (s *server) run(ctx context.Context, alongside func(context.Context) error) error {
	var sessions *session.Manager
	watch := monitor.New(s.Service, monitor.Options{
		SlowQuery: s.flags.slowQuery, Settings: publicSettings(s.flags.all), Tail: &s.tail, Sessions: func() int { return sessions.Count() },
	})
	sessions = session.NewManager(session.Config{
		Catalog: s.Catalog, Planner: s.Planner, Sources: s.Sources, Admin: s.Service, TempDir: s.data.temp(), Version: release, Log: s.Log,
		Limits: s.flags.sessions, Observer: watch.Observer,
	})
	defer sessions.Close()
	// Cuboids are mapped, so the heap is tiny, and the collector would run every few queries. These pages are never touched.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	parts, running := errgroup.WithContext(context.WithoutCancel(ctx))
	parts.Go(func() error { return s.drainAfter(ctx, running, sessions) })
	parts.Go(func() error { return s.Builder.Run(running) })
	parts.Go(func() error { return s.Advisor.Run(running) })
	parts.Go(func() error { return stream.Sweep(running, s.Landed, s.Log) })
	if listener := s.ports.sql.listener; listener != nil {
		parts.Go(func() error {
			return pgwire.New(sessions, pgwire.Options{Certificate: s.ports.certificate, Log: s.Log}).Serve(running, listener)
		})
	}
	parts.Go(func() error {
		return s.serveHTTP(running, &rest.API{Service: s.Service, Sessions: sessions, Monitor: watch})
	})
	s.logStart()
	if alongside != nil {
		parts.Go(func() error { return alongside(running) })
	}
	if err := parts.Wait(); err != nil && ctx.Err() == nil {
		return err
	}
	s.Log.Info().Msg("stopped")
	return nil
}

// drainAfter waits for stop, lets running statements finish, and then gives the error that ends the other parts.
func (s *server) drainAfter(stop, running context.Context, sessions *session.Manager) error {
	select {
	case <-running.Done():
		return nil
	case <-stop.Done():
	}
	s.Log.Info().Int("sessions", sessions.Count()).Msg("draining")
	draining, cancel := context.WithTimeout(running, s.flags.drain)
	defer cancel()
	sessions.Drain(draining)
	return stop.Err()
}

func (s *server) logStart() {
	projects := zerolog.Arr()
	for _, project := range s.As(access.System).Projects() {
		projects.Str(project.Name)
		for _, cube := range project.Cubes {
			if cube.State == "broken" {
				s.Log.Warn().Str("project", project.Name).Str("cube", cube.Name).Str("error", cube.Error).Msg("the cube no longer fits its source")
			}
		}
	}
	event := s.Log.Info()
	if listener := s.ports.sql.listener; listener != nil {
		event.Stringer("sql", listener.Addr())
	}
	event.Str("http", s.ports.httpURL()).Array("projects", projects).Msg("ready")
}
