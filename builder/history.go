package builder

import (
	"cmp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

// recentJobs is how many of the newest jobs stay out of the history, and how many go there at a time.
const recentJobs = 100

// AllJobs lists the summaries of the recent jobs and of the history, newest first. The caller must not change them.
func (b *Builder) AllJobs() []*catalog.Job {
	b.mu.Lock()
	defer b.mu.Unlock()
	history := b.catalog.Current().History.Jobs()
	jobs := make([]*catalog.Job, 0, len(b.jobs)+len(history))
	for _, j := range b.jobs {
		jobs = append(jobs, j.record.Summary())
	}
	for _, old := range history {
		if b.jobs[old.ID] == nil { // a node that follows may have it as both for a moment
			jobs = append(jobs, old)
		}
	}
	slices.SortFunc(jobs, func(a, b *catalog.Job) int { return cmp.Compare(b.ID, a.ID) })
	return jobs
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
