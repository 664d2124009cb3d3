package builder

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

// recentJobs is how many of the newest jobs stay out of the history, and how many go there at a time.
const recentJobs = 100

// AllJobs lists the summaries of the recent jobs and of the history, newest first: a project's, or with no name all. The
// caller must not change them.
func (b *Builder) AllJobs(project string) (jobs []*catalog.Job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if project == "" || j.record.Project == project {
			jobs = append(jobs, j.record.Summary())
		}
	}
	for _, old := range b.catalog.Current().History.Jobs() {
		if (project == "" || old.Project == project) && b.jobs[old.ID] == nil { // a node that follows may have it as both for a moment
			jobs = append(jobs, old)
		}
	}
	slices.SortFunc(jobs, func(a, b *catalog.Job) int { return cmp.Compare(b.ID, a.ID) })
	return jobs
}

// WholeJobs lists all of a project's jobs with their steps and logs, newest first. The caller must not change them.
func (b *Builder) WholeJobs(ctx context.Context, project string) ([]catalog.Job, error) {
	recent := b.Jobs(project) // first, so that a job that moves to the history meanwhile is not missed
	old, err := b.catalog.Current().History.Of(ctx, project)
	jobs := append(recent, old...)
	slices.SortStableFunc(jobs, func(a, b catalog.Job) int { return cmp.Compare(b.ID, a.ID) })
	return slices.CompactFunc(jobs, func(a, b catalog.Job) bool { return a.ID == b.ID }), err
}

// oldJobs gives the jobs that are due for the history. A cube's last job stays while it has failed, since the cube's state
// speaks of it. It needs the lock, as does findJob.
func (b *Builder) oldJobs() (old []catalog.Job) {
	if len(b.jobs) < 2*recentJobs {
		return nil
	}
	last := map[[2]string]int64{}
	for id, j := range b.jobs {
		cube := [2]string{j.record.Project, j.record.Cube}
		last[cube] = max(last[cube], id)
	}
	for id, j := range b.jobs {
		r := j.record
		if r.State == catalog.JobFailed && last[[2]string{r.Project, r.Cube}] == id {
			if _, _, err := findCube(b.catalog.Current(), r.Project, r.Cube); !dropped(err) {
				continue
			}
		}
		if id <= b.lastJob-recentJobs && !r.State.Active() && r.State != catalog.JobPaused {
			old = append(old, r)
		}
	}
	if len(old) < recentJobs {
		return nil
	}
	return old
}

// findJob gives a recent job, or else one of the history, which is recent again once it is put in b.jobs and saved.
func (b *Builder) findJob(id int64) (*job, error) {
	if j := b.jobs[id]; j != nil {
		return j, nil
	}
	record, err := b.catalog.Current().History.Job(id)
	if err != nil {
		return nil, err
	} else if record == nil {
		return nil, sqlerr.New(pgerrcode.UndefinedObject, "job %d does not exist", id)
	}
	return &job{builder: b, record: cloneJob(record), changed: make(chan struct{})}, nil
}
