package main

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
)

const pollInterval = 100 * time.Millisecond

func buildCommands() []*cobra.Command {
	return []*cobra.Command{
		buildCommand(catalog.BuildJob, "Build what a cube lacks or what has changed, and wait"),
		buildCommand(catalog.RefreshJob, "Build a cube, or a range of it, again, and wait"),
		buildCommand(catalog.MergeJob, "Merge a cube's segments into one, and wait"),
	}
}

func buildCommand(kind catalog.JobKind, short string) *cobra.Command {
	var within rest.Span
	cmd := &cobra.Command{Use: string(kind) + " CUBE", Short: short, Args: arguments(1, 1)}
	cmd.Flags().StringVar(&within.From, "from", "", "`date` or timestamp at which the range starts")
	cmd.Flags().StringVar(&within.To, "to", "", "`date` or timestamp before which the range ends")
	return withClient(cmd, func(c *client, args []string) error {
		path, err := c.cubePath(args[0])
		if err != nil {
			return err
		}
		var job admin.JobDetail
		if err := c.post(path+"/"+string(kind), within, &job); err != nil {
			return err
		}
		bar, id, began := c.newProgress(), job.ID, time.Now()
		job, err = follow(c.ctx, func(job admin.JobDetail) { bar.set(job.Progress, cmp.Or(job.Step, "waiting for its turn")) },
			func() (now admin.JobDetail, err error) {
				err = c.get(fmt.Sprint("/jobs/", id), &now)
				return now, err
			})
		bar.end()
		if c.ctx.Err() != nil {
			return fmt.Errorf("stopped waiting, but job %d goes on; `cubist jobs discard %[1]d` ends it", id)
		} else if err != nil {
			return err
		}
		return c.show(job, func() {
			// The job may have waited for one that the server had begun by itself, and then found nothing left to read.
			read := ""
			if job.Rows > 0 {
				read = ", and read " + humanize.Comma(job.Rows) + " rows"
			}
			c.printf("The %s of cube %s finished in %s%s.\n", kind, job.Cube, span(time.Since(began).Seconds()), read)
		})
	}, projectFlag, jsonFlag)
}

// follow polls a job and shows it until it has finished, or gives the reason why it will not.
func follow(ctx context.Context, show func(admin.JobDetail), poll func() (admin.JobDetail, error)) (admin.JobDetail, error) {
	for {
		job, err := poll()
		switch state := catalog.JobState(job.State); {
		case err != nil, state == catalog.JobFinished:
			return job, err
		case state == catalog.JobFailed:
			return job, fmt.Errorf("the %s of cube %s failed (job %d): %s", job.Kind, job.Cube, job.ID, job.Error)
		case !state.Active():
			return job, fmt.Errorf("job %d was %s", job.ID, job.State)
		}
		show(job)
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return job, ctx.Err()
		}
	}
}

func jobsCommand() *cobra.Command {
	cmd := listJobsCommand("jobs")
	cmd.Short = "List, show, pause, resume and discard jobs"
	cmd.AddCommand(
		listJobsCommand("list"),
		withClient(&cobra.Command{Use: "show ID", Short: "Show a job with its steps and log", Args: arguments(1, 1)}, (*client).showJob, jsonFlag),
		steerCommand("pause", "Stop a job for now; its finished segments stay"),
		steerCommand("resume", "Take up a paused or failed job after its last finished segment"),
		steerCommand("discard", "End a job for good; its finished segments stay"),
	)
	return cmd
}

func steerCommand(verb, short string) *cobra.Command {
	return withClient(&cobra.Command{Use: verb + " ID", Short: short, Args: arguments(1, 1)}, func(c *client, args []string) error {
		var job admin.JobDetail
		if err := c.post(rest.Path("jobs", args[0], verb), nil, &job); err != nil {
			return err
		}
		return c.show(job, func() { c.printf("Job %d is %s.\n", job.ID, job.State) })
	}, jsonFlag)
}

func listJobsCommand(use string) *cobra.Command {
	var cube, state string
	var limit, offset int
	cmd := withClient(&cobra.Command{Use: use, Short: "List jobs, newest first", Args: arguments(0, 0)}, func(c *client, _ []string) error {
		return c.listJobs(url.Values{
			"project": {c.project}, "cube": {cube}, "state": {state}, "limit": {fmt.Sprint(limit)}, "offset": {fmt.Sprint(offset)},
		})
	}, projectFlag, jsonFlag)
	cmd.Flags().StringVar(&cube, "cube", "", "only the jobs of the cube with this `name`")
	cmd.Flags().StringVar(&state, "state", "", "only the jobs in this `state`, such as failed")
	cmd.Flags().IntVar(&limit, "limit", 50, "the most jobs to list, up to 1000")
	cmd.Flags().IntVar(&offset, "offset", 0, "the newest jobs to skip")
	return cmd
}

func (c *client) listJobs(query url.Values) error {
	if _, err := c.projects(); err != nil {
		return err
	}
	var page rest.Page[admin.Job]
	if err := c.get("/jobs?"+query.Encode(), &page); err != nil {
		return err
	}
	return c.show(page.Items, func() {
		if c.printJobs(page.Items...); page.Next > 0 {
			c.printf("\n%s older jobs follow: add --offset %d.\n", humanize.Comma(int64(page.Total-page.Next)), page.Next)
		}
	})
}

func (c *client) printJobs(jobs ...admin.Job) {
	rows := [][]any{{"ID", "PROJECT", "CUBE", "KIND", "RANGE", "STATE", "PROGRESS", "CREATED", "TIME", "STEP OR ERROR"}}
	for _, job := range jobs {
		rows = append(rows, []any{
			job.ID, job.Project, job.Cube, job.Kind, job.Range, job.State, fmt.Sprintf("%.0f%%", job.Progress*100),
			job.Created.Local().Format(time.DateTime), span(job.Seconds), cmp.Or(job.Error, job.Step, "-"),
		})
	}
	c.table(rows)
}

func (c *client) showJob(args []string) error {
	var job admin.JobDetail
	if err := c.get(rest.Path("jobs", args[0]), &job); err != nil {
		return err
	}
	return c.show(job, func() {
		c.printJobs(job.Job)
		steps := [][]any{{}, {"STARTED", "TIME", "STEP"}}
		for _, step := range job.Steps {
			steps = append(steps, []any{step.Started.Local().Format(time.TimeOnly), span(step.Seconds), step.Name})
		}
		steps = append(steps, []any{}, []any{"AT", "LOG"})
		for _, line := range job.Log {
			steps = append(steps, []any{line.At.Local().Format(time.TimeOnly), line.Text})
		}
		c.table(steps)
	})
}
