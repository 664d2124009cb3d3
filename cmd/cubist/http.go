package main

import (
	"context"
	stdlog "log"
	"net"
	"net/http"
	"time"

	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/server/console"
	"github.com/cubist-db/cubist/server/kylin"
	"github.com/cubist-db/cubist/server/rest"
)

func (s *server) serveHTTP(ctx context.Context, api *rest.API) error {
	mux := http.NewServeMux()
	api.Register(mux)
	mux.Handle(kylin.Prefix+"/", kylin.New(s.Service, api.Sessions))
	mux.Handle("/", (&console.Console{Service: s.Service, Sessions: api.Sessions, Links: &s.links}).Handler())
	web := &http.Server{
		Handler:           mux,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          stdlog.New(s.Log.With().Str(zerolog.LevelFieldName, "warn").Logger(), "", 0),
	}
	ended := make(chan error, 1)
	// There is room for more connections than sessions, so that the refusal of a query can name its limit.
	go func() { ended <- web.Serve(s.ports.httpListener(s.flags.sessions.Sessions + 1000)) }()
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
