package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/cmd/cubist/demo"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

func demoCommand() *cobra.Command {
	var flags serverFlags
	var rows int64
	var streaming bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Generate a shop's sales, build cubes on them, and serve them",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if rows < demo.MinRows || rows > demo.MaxRows {
				return fmt.Errorf("--rows must be from %s to %s", humanize.Comma(demo.MinRows), humanize.Comma(demo.MaxRows))
			}
			s, err := openServer(&flags, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer s.close()
			d := demonstration{server: s, terminal: terminal{out: cmd.OutOrStdout(), notes: cmd.ErrOrStderr()}, rows: rows, began: time.Now()}
			if err := d.claimDirectory(); err != nil {
				return err
			}
			if d.Catalog.Current().Projects[demo.StreamProject] != nil { // its broker has gone
				if err := d.As(access.System).DropProject(demo.StreamProject); err != nil {
					return err
				}
			}
			if streaming {
				return d.showStream(cmd.Context())
			}
			if err := d.prepare(cmd.Context()); err != nil {
				return err
			}
			return s.run(cmd.Context(), d.present)
		},
	}
	flags.add(cmd.Flags(), "cubist-demo", "warn")
	cmd.Flags().Int64Var(&rows, "rows", 10_000_000, "how many sales to generate")
	cmd.Flags().BoolVar(&streaming, "stream", false, "cube a live stream of clicks instead, with no broker to install")
	return cmd
}

type demonstration struct {
	*server
	terminal
	rows        int64
	began       time.Time
	url         string
	link        string // logs in to the console
	projectFile string
}

// demoFolder holds what the demo generates, and marks a data directory as the demo's.
const demoFolder = "demo"

// claimDirectory keeps the demo from replacing the projects and the password of a real server.
func (d *demonstration) claimDirectory() error {
	current := d.Catalog.Current()
	if _, err := os.Stat(d.data.path(demoFolder)); err != nil && len(current.Projects)+len(current.Users) > 0 {
		return fmt.Errorf("the data directory %s belongs to a server, whose projects the demo could replace: choose another with --data", d.data)
	}
	return os.MkdirAll(d.data.path(demoFolder), 0o700)
}

// admit makes the administrator's two ways in.
func (d *demonstration) admit(project string) error {
	password, err := d.setUpAdmin(true)
	d.url = (&url.URL{Scheme: "postgres", User: url.UserPassword(adminUser, password), Host: d.ports.sql.local(), Path: project}).String()
	d.link = d.ports.httpURL() + d.links.New(adminUser, password)
	return err
}

// prepare generates the data if it is not there yet, and applies the project.
func (d *demonstration) prepare(ctx context.Context) (err error) {
	if err = d.admit(demo.Project); err != nil {
		return err
	}
	bar := d.newProgress()
	d.projectFile, err = demo.Generate(ctx, d.data.path(demoFolder), d.rows, func(fraction float64) {
		bar.set(fraction, fmt.Sprintf("generating %s sales as Parquet", humanize.Comma(d.rows)))
	})
	bar.end()
	if err != nil {
		return fmt.Errorf("generate the demo's data: %w", err)
	}
	return d.applyFiles(ctx, []string{d.projectFile})
}

// present builds the cubes, and then shows what they can do.
func (d *demonstration) present(ctx context.Context) error {
	for _, cube := range d.Catalog.Current().Projects[demo.Project].Cubes {
		if cube.Disabled {
			continue
		}
		if err := d.build(ctx, cube.Name); err != nil {
			return err
		}
	}
	d.printf("Cubist is serving %s sales, ready in %s.\n", humanize.Comma(d.rows), span(time.Since(d.began).Seconds()))
	conn, err := pgx.Connect(ctx, d.url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	for _, query := range demo.Queries() {
		cube, err := timeQuery(ctx, conn, query.SQL, "cubist.pushdown", 5)
		if failure := new(pgconn.PgError); errors.As(err, &failure) && failure.Code == pgerrcode.FeatureNotSupported {
			continue // the user has edited the cubes
		} else if err != nil {
			return err
		}
		raw, err := timeQuery(ctx, conn, query.SQL, "cubist.cubes", 2)
		if err != nil {
			return err
		}
		d.printf("\n  -- %s: %.2f ms from the cube, %.0f ms from the raw data\n  %s\n",
			query.Title, cube.Seconds()*1000, raw.Seconds()*1000, strings.ReplaceAll(query.SQL, "\n", "\n  "))
	}
	d.printf("\nTry them, or any other SQL:\n\n  psql %s\n\n", d.url)
	d.printf("Or open the console, with a link that logs you in once:\n\n  %s\n\n", d.link)
	d.printf("In psql, \\timing shows times, EXPLAIN shows the route, and SET cubist.cubes = off reads the raw data.\n")
	d.printf("The cubes are declared in %s. Ctrl-C stops the server.\n", d.projectFile)
	return nil
}

func (d *demonstration) build(ctx context.Context, cube string) error {
	service := d.As(access.System)
	job, err := service.Submit(builder.Request{Project: demo.Project, Cube: cube, Kind: catalog.BuildJob})
	if err != nil {
		return err
	}
	bar := d.newProgress()
	defer bar.end()
	_, err = follow(ctx, func(admin.JobDetail) {
		// The server may have begun on the cube by itself, in a job that this one waits for.
		fraction := 0.0
		for _, other := range d.Builder.Jobs(demo.Project) {
			if other.Cube == cube && other.State.Active() {
				fraction = max(fraction, other.Progress)
			}
		}
		bar.set(fraction, "building cube "+cube)
	}, func() (admin.JobDetail, error) { return service.Job(job.ID) })
	return err
}

// timeQuery gives the shortest of some runs, with one route turned off.
func timeQuery(ctx context.Context, conn *pgx.Conn, sql, route string, runs int) (time.Duration, error) {
	if _, err := conn.Exec(ctx, "RESET ALL; SET cubist.cache = off; SET "+route+" = off"); err != nil {
		return 0, err
	}
	best := time.Duration(0)
	for run := range runs {
		began := time.Now()
		if _, err := conn.Exec(ctx, sql); err != nil {
			return 0, fmt.Errorf("%w, in: %s", err, sql)
		}
		if elapsed := time.Since(began); run == 0 || elapsed < best {
			best = elapsed
		}
	}
	return best, nil
}
