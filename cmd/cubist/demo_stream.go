package main

import (
	"context"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/cmd/cubist/demo"
)

const (
	demoRate  = 10_000 // events a second
	liveQuery = "SELECT page, count(*), round(avg(ms)) AS ms FROM clicks GROUP BY 1 ORDER BY 2 DESC"
)

// showStream serves a cube of live clicks. Its broker forgets them at the end, so each run starts from none.
func (d *demonstration) showStream(ctx context.Context) (err error) {
	if err = d.admit(demo.StreamProject); err != nil {
		return err
	}
	broker, err := demo.StartBroker()
	if err != nil {
		return err
	}
	defer broker.Close()
	d.projectFile = d.data.path("clicks.yaml")
	if err := os.WriteFile(d.projectFile, broker.ProjectFile(), 0o600); err != nil {
		return err
	}
	if err := d.applyFiles(ctx, []string{d.projectFile}); err != nil {
		return err
	}
	return d.run(ctx, func(ctx context.Context) error {
		parts, running := errgroup.WithContext(ctx)
		parts.Go(func() error { return broker.Produce(running, demoRate) })
		parts.Go(func() error { return d.watchStream(running, broker.ListenAddrs()[0]) })
		return parts.Wait()
	})
}

func (d *demonstration) watchStream(ctx context.Context, broker string) error {
	d.printf("Cubist is cubing %s clicks a second, from a stand-in for Kafka at %s. Try this, or any other SQL:\n\n", humanize.Comma(demoRate), broker)
	d.printf("  psql %s\n  %s \\watch 1\n\n", d.url, liveQuery)
	d.printf("Or open the console, with a link that logs you in once:\n\n  %s\n\n", d.link)
	d.printf("cubist.streams shows the lag, and clicks_rejects the faulty events.\n")
	d.printf("The cube is declared in %s. Ctrl-C stops the server.\n\n", d.projectFile)
	conn, err := pgx.Connect(ctx, d.url)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ticks:
		case <-ctx.Done():
			return nil
		}
		var clicks int64
		began := time.Now()
		if err := conn.QueryRow(ctx, "SELECT count(*) FROM clicks").Scan(&clicks); err != nil {
			return err
		}
		d.printf("%s  %12s clicks, counted in %.1f ms\n", began.Format(time.TimeOnly), humanize.Comma(clicks), time.Since(began).Seconds()*1000)
	}
}
