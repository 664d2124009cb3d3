package builder

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

// Request asks for a job.
type Request struct {
	Project, Cube string
	Kind          catalog.JobKind
	From, To      string // dates or timestamps; empty for an open end
	User          string
}

// Submit starts a job.
func (b *Builder) Submit(r Request) (catalog.Job, error) {
	if b.follows != nil {
		return b.relay(order{Submit: &r})
	}
	_, cube, err := findCube(b.catalog.Current(), r.Project, r.Cube)
	// A broken cube's table may be back since the last look.
	if err != nil && !dropped(err) && b.watcherOf(r.Project).describe(b.life) == nil {
		_, cube, err = findCube(b.catalog.Current(), r.Project, r.Cube)
	}
	if err != nil {
		return catalog.Job{}, err
	}
	span, err := parseRange(cube, r.From, r.To)
	if err != nil {
		return catalog.Job{}, err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastJob++
	j := &job{builder: b, changed: make(chan struct{}), record: catalog.Job{
		ID: b.lastJob, Project: r.Project, Cube: r.Cube, Kind: r.Kind, Range: span, User: r.User, Created: time.Now(),
	}}
	b.jobs[j.record.ID] = j
	j.start()
	return cloneJob(&j.record), nil
}

func findCube(v *catalog.Version, projectName, name string) (*catalog.Project, *catalog.Cube, error) {
	project := v.Projects[projectName]
	if project == nil {
		return nil, nil, sqlerr.New(pgerrcode.InvalidCatalogName, "project %q does not exist", projectName)
	}
	if cube := project.Cube(name); cube != nil {
		return project, cube, nil
	}
	for _, broken := range project.Broken {
		if broken.Name == name {
			return nil, nil, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "cube %q no longer fits the source: %w", name, broken.Cause)
		}
	}
	return nil, nil, sqlerr.New(pgerrcode.UndefinedObject, "cube %q does not exist", name)
}

func parseRange(cube *catalog.Cube, from, to string) (span catalog.Range, err error) {
	span = catalog.AllTime
	partition := cube.Model.Partition
	if partition == nil && from+to != "" {
		return span, sqlerr.New(pgerrcode.InvalidParameterValue, "cube %q takes no range, as its model has no partition", cube.Name)
	}
	if from != "" && from != "-infinity" {
		span.From, err = partition.ParsePoint(from)
	}
	if to != "" && to != "infinity" && err == nil {
		span.To, err = partition.ParsePoint(to)
	}
	switch {
	case err != nil:
		return span, sqlerr.New(pgerrcode.InvalidDatetimeFormat, "%w", err)
	case span.IsEmpty():
		return span, sqlerr.New(pgerrcode.InvalidParameterValue, "the range from %s to %s is empty: its end is not part of it", from, to)
	case span.To <= cube.Start:
		return span, sqlerr.New(pgerrcode.InvalidParameterValue, "cube %q starts at %s", cube.Name, partition.FormatPoint(cube.Start))
	}
	return span, nil
}

// Wait returns once a job has finished, or with the reason why it will not. The job outlives ctx.
func (b *Builder) Wait(ctx context.Context, id int64) error {
	for {
		var changed chan struct{}
		record, err := b.withJob(id, func(j *job) error { changed = j.changed; return nil })
		switch {
		case record.State == catalog.JobFinished && b.follows != nil:
			b.follows.Settle(ctx)
			return nil
		case err != nil, record.State == catalog.JobFinished:
			return err
		case record.State == catalog.JobFailed:
			return sqlerr.New(record.ErrorCode, "%s of cube %q failed: %s", record.Kind, record.Cube, record.Error)
		case !record.State.Active():
			return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "job %d was %s", id, record.State)
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-b.life.Done():
			return sqlerr.New(pgerrcode.AdminShutdown, "the server is stopping; job %d goes on when it starts again", id)
		}
	}
}

// Job gives a job as it is now.
func (b *Builder) Job(id int64) (catalog.Job, error) {
	return b.withJob(id, func(*job) error { return nil })
}

// Jobs lists the recent jobs of a project, or with an empty name of all, newest first. They include every unfinished one.
func (b *Builder) Jobs(project string) (jobs []catalog.Job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if project == "" || j.record.Project == project {
			jobs = append(jobs, cloneJob(&j.record))
		}
	}
	slices.SortFunc(jobs, func(a, b catalog.Job) int { return cmp.Compare(b.ID, a.ID) })
	return jobs
}

// Pause stops a job, and keeps the segments that it has finished. Its cube is not built by itself until it is resumed.
func (b *Builder) Pause(id int64) (catalog.Job, error) {
	return b.steer(id, catalog.JobPaused, catalog.JobPending, catalog.JobRunning, catalog.JobFailed)
}

// Resume takes up a paused or failed job after its last finished segment.
func (b *Builder) Resume(id int64) (catalog.Job, error) {
	return b.steer(id, catalog.JobPending, catalog.JobPaused, catalog.JobFailed)
}

// Discard ends a job for good, and keeps the segments that it has finished.
func (b *Builder) Discard(id int64) (catalog.Job, error) {
	return b.steer(id, catalog.JobDiscarded, catalog.JobPending, catalog.JobRunning, catalog.JobPaused, catalog.JobFailed)
}

// Forget removes the record of a job that has finished or was discarded.
func (b *Builder) Forget(id int64) (catalog.Job, error) {
	if b.follows != nil {
		return b.relay(order{Job: id})
	}
	return b.withJob(id, func(j *job) error {
		if state := j.record.State; state != catalog.JobFinished && state != catalog.JobDiscarded {
			return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "job %d is %s", id, state).WithHint("Discard it first.")
		}
		err := b.catalog.Update(func(e *catalog.Edit) error { return e.ForgetJob(id) })
		if err == nil {
			delete(b.jobs, id)
		}
		return err
	})
}

func (b *Builder) steer(id int64, to catalog.JobState, from ...catalog.JobState) (catalog.Job, error) {
	if b.follows != nil {
		return b.relay(order{Job: id, To: to, From: from})
	}
	return b.withJob(id, func(j *job) error {
		if !slices.Contains(from, j.record.State) {
			return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "job %d is %s", id, j.record.State)
		}
		if b.jobs[id] = j; to.Active() {
			j.record.Attempts = 0
			j.start()
		} else {
			j.enter(to)
		}
		return nil
	})
}

func (b *Builder) withJob(id int64, use func(*job) error) (catalog.Job, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	j, err := b.findJob(id)
	if err != nil {
		return catalog.Job{}, err
	}
	err = use(j)
	return cloneJob(&j.record), err
}

func (b *Builder) resumeInterrupted() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if j.record.State.Active() && j.cancel == nil {
			j.note("taken up again after a restart")
			j.start()
		}
	}
}

// discardOrphans ends the jobs of cubes that have been dropped.
func (b *Builder) discardOrphans() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		_, _, err := findCube(b.catalog.Current(), j.record.Project, j.record.Cube)
		if dropped(err) && (j.record.State.Active() || j.record.State == catalog.JobPaused) {
			j.note("the cube was dropped")
			j.enter(catalog.JobDiscarded)
		}
	}
}

func dropped(err error) bool {
	return err != nil && !sqlerr.Is(err, pgerrcode.ObjectNotInPrerequisiteState)
}

func cloneJob(record *catalog.Job) catalog.Job {
	clone := *record
	clone.Steps, clone.Log = slices.Clone(record.Steps), slices.Clone(record.Log)
	return clone
}
