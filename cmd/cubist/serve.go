package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/session"
)

const defaultDataDir = "cubist-data"

// serverFlags are what `serve` and `demo` share.
type serverFlags struct {
	data             dataDir
	stores           storeFlags
	listen, http     string
	tlsCert, tlsKey  string
	logLevel         string
	build            builder.Options
	access           accessFlags
	sessions         session.Limits
	queries          planner.Limits
	slowQuery, drain time.Duration
	all              *pflag.FlagSet
}

func (f *serverFlags) add(flags *pflag.FlagSet, data, logLevel string) {
	f.all, f.build.Memory, f.queries.Memory = flags, 2<<30, 2<<30
	flags.SortFlags = false
	flags.String("config", "", "YAML `file` that sets any of these flags by name")
	flags.StringVar((*string)(&f.data), "data", data, "`directory` of the catalog and the cubes")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:5433", "`address` for SQL clients")
	flags.StringVar(&f.http, "http", "127.0.0.1:7070", "`address` of the HTTP API")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "PEM `file` with the certificate chain for both ports; needed beyond loopback")
	flags.StringVar(&f.tlsKey, "tls-key", "", "PEM `file` with the certificate's key")
	flags.StringVar(&f.logLevel, "log-level", logLevel, "debug, info, warn or error")
	flags.Var((*sizeFlag)(&f.build.Memory), "build-memory", "`size` past which a build spills to disk")
	flags.IntVar(&f.build.Workers, "build-workers", 0, "threads of one build (default: all cores)")
	flags.IntVar(&f.build.Jobs, "build-jobs", 0, "builds at once (default: one for each four cores)")
	flags.DurationVar(&f.build.Interval, "watch-interval", 2*time.Second, "time between looks for changes at a source")
	flags.StringVar(&f.build.Mail, "smtp", "", "mail server for notices, as a `URL`: smtp://[USER:PASSWORD@]HOST:PORT[?from=ADDRESS]")

	limits := session.DefaultLimits
	flags.IntVar(&f.sessions.Sessions, "max-connections", limits.Sessions, "the most sessions at once")
	flags.IntVar(&f.queries.Pushdowns, "max-pushdowns", limits.Sessions/2, "the most queries that read or wait for one project's source")
	flags.Var((*sizeFlag)(&f.queries.Memory), "query-memory", "`size` of the rows that one query may hold")
	flags.DurationVar(&f.sessions.Statement, "query-timeout", limits.Statement, "the longest that a query may run")
	flags.DurationVar(&f.sessions.IdleHolding, "idle-transaction-timeout", limits.IdleHolding, "the longest that an idle transaction may hold a connection of the source")
	flags.DurationVar(&f.slowQuery, "slow-query", time.Second, "time from which a query is logged; 0 for never")
	flags.DurationVar(&f.drain, "drain-timeout", 20*time.Second, "how long running queries may go on after SIGTERM")
	f.access.add(flags)
}

func (f *serverFlags) checkLimits() error {
	if f.sessions.Sessions <= 0 || f.queries.Pushdowns <= 0 || f.sessions.Statement <= 0 || f.sessions.IdleHolding <= 0 {
		return errors.New("--max-connections, --max-pushdowns, --query-timeout and --idle-transaction-timeout must be positive")
	}
	return nil
}

func (f *serverFlags) buildOptions(log zerolog.Logger) (options builder.Options, err error) {
	options = f.build
	options.Log, options.NoJobs = log, f.stores.role == queryRole
	if options.Workers < 0 || options.Jobs < 0 || options.Interval <= 0 {
		return options, errors.New("--build-workers, --build-jobs and --watch-interval must be positive")
	}
	if mail, err := url.Parse(options.Mail); options.Mail != "" && (err != nil || mail.Scheme != "smtp" || mail.Port() == "") {
		return options, errors.New("--smtp must have the form smtp://[USER:PASSWORD@]HOST:PORT[?from=ADDRESS]")
	}
	return options, nil
}

// logger writes lines for people to a terminal, and JSON to anything else and to tail.
func (f *serverFlags) logger(out, tail io.Writer) (zerolog.Logger, error) {
	level, err := zerolog.ParseLevel(f.logLevel)
	if err != nil {
		return zerolog.Nop(), fmt.Errorf("--log-level must be debug, info, warn or error, not %q", f.logLevel)
	}
	if isTerminal(out) {
		out = zerolog.ConsoleWriter{Out: out, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(zerolog.SyncWriter(io.MultiWriter(tail, out))).Level(level).With().Timestamp().Logger(), nil
}

func serveCommand() *cobra.Command {
	var flags serverFlags
	cmd := &cobra.Command{
		Use:   "serve [PROJECT.yaml ...]",
		Short: "Answer queries, and keep the cubes current",
		Long: "Serve every project in the data directory. A file that is named here is applied if it has changed since it was\n" +
			"last applied. The password of the user admin is CUBIST_ADMIN_PASSWORD, or is generated at the first start and kept\n" +
			"in the data directory.",
		Args: arguments(0, math.MaxInt),
		RunE: func(cmd *cobra.Command, files []string) error {
			s, err := openServer(&flags, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer s.close()
			if _, err := s.setUpAdmin(false); err != nil {
				return err
			}
			if err := s.applyFiles(cmd.Context(), files); err != nil {
				return err
			}
			return s.run(cmd.Context(), nil)
		},
	}
	flags.add(cmd.Flags(), defaultDataDir, "info")
	flags.stores.add(cmd.Flags())
	return cmd
}
