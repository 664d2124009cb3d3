package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	stdlog "log"
	"net"
	"net/http"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/connect"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/kylin"
	"github.com/cubist-db/cubist/server/pgwire"
	"github.com/cubist-db/cubist/server/rest"
	"github.com/cubist-db/cubist/server/session"
	"github.com/cubist-db/cubist/storage/embedded"
)

// server is all the parts of a running Cubist, wired together.
type server struct {
	*admin.Service
	data    dataDir
	ports   *ports
	closers []func() error
}

// openServer claims the data directory and the ports. Nothing is served or built until run.
func openServer(flags *serverFlags, logTo io.Writer) (*server, error) {
	log, err := flags.logger(logTo)
	if err != nil {
		return nil, err
	}
	s := &server{Service: &admin.Service{Log: log}, data: flags.data}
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
	if s.ports, err = resolvePorts(flags); err != nil {
		return err
	}
	if s.Catalog, err = catalog.Open(string(s.data), bind.Project); errors.Is(err, catalog.ErrLocked) {
		return fmt.Errorf("another server is running on the data directory %s: stop it, or choose another with --data", s.data)
	} else if err != nil {
		return err
	}
	s.Access = access.New(s.Catalog, access.Options{Audit: zerolog.Nop(), Log: s.Log})
	s.closers = append(s.closers, s.Catalog.Close, s.ports.close, s.data.withdraw)
	if err := s.ports.open(); err != nil {
		return err
	}
	// On a full disk, serving matters more, and frees the files that an unfinished build has left.
	if err := s.data.announce(s.ports); err != nil {
		s.Log.Warn().Err(err).Msg("local commands will need --server")
	}
	// Whatever a killed server spilled is of no use now.
	if err := errors.Join(os.RemoveAll(s.data.temp()), os.Mkdir(s.data.temp(), 0o700)); err != nil {
		return err
	}
	store, err := embedded.Open(s.data.path("cubes"))
	if err != nil {
		return err
	}
	s.Sources = pushdown.NewSources(connect.Open, s.data.temp())
	s.closers = append(s.closers, store.Close, func() error { s.Sources.Close(); return nil })
	s.Builder = builder.New(s.Catalog, store, s.Sources, options)
	s.Planner = planner.New(store, s.Sources, s.Builder)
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
	sessions := session.NewManager(session.Config{
		Catalog: s.Catalog, Planner: s.Planner, Sources: s.Sources, Admin: s.Service, TempDir: s.data.temp(), Version: release, Log: s.Log,
	})
	defer sessions.Close()
	// Cuboids are mapped, so the heap is tiny, and the collector would run every few queries. These pages are never touched.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	parts, running := errgroup.WithContext(ctx)
	parts.Go(func() error { return s.Builder.Run(running) })
	parts.Go(func() error {
		return pgwire.New(sessions, pgwire.Options{Certificate: s.ports.certificate, Log: s.Log}).Serve(running, s.ports.sql.listener)
	})
	parts.Go(func() error { return s.serveHTTP(running, sessions) })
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
	s.Log.Info().Stringer("sql", s.ports.sql.listener.Addr()).Str("http", s.ports.httpURL()).Array("projects", projects).Msg("ready")
}

func (s *server) serveHTTP(ctx context.Context, sessions *session.Manager) error {
	mux := http.NewServeMux()
	mux.Handle("/", rest.New(s.Service, func() bool { return ctx.Err() == nil }))
	mux.Handle(kylin.Prefix+"/", kylin.New(s.Service, sessions))
	web := &http.Server{
		Handler:           mux,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          stdlog.New(s.Log.With().Str(zerolog.LevelFieldName, "warn").Logger(), "", 0),
	}
	ended := make(chan error, 1)
	go func() { ended <- web.Serve(s.ports.httpListener()) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	// Requests have been cancelled, so only a client that stalls needs this long.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if web.Shutdown(grace) != nil {
		return web.Close()
	}
	return nil
}
