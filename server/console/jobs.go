package console

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
)

const listedJobs = 50

type jobsView struct {
	admin.JobFilter
	Jobs    []admin.Job
	Streams []admin.Stream
	Pages   pager
	States  []catalog.JobState
	Counts  map[catalog.JobState]int64
	All     int64
}

func (q *request) jobsPage() error {
	view := jobsView{JobFilter: admin.JobFilter{Project: q.project(), Cube: q.field("cube")}, States: catalog.JobStates, Counts: map[catalog.JobState]int64{}}
	jobs, err := q.Jobs(view.JobFilter)
	if err != nil {
		return err
	}
	if view.Streams, err = q.Streams(q.project()); err != nil {
		return err
	}
	for _, job := range jobs {
		view.Counts[job.State]++
	}
	view.All, view.State = int64(len(jobs)), catalog.JobState(q.field("state"))
	jobs = slices.DeleteFunc(jobs, func(job *catalog.Job) bool { return view.State != "" && job.State != view.State })
	jobs, view.Pages = paged(q, "jobs", jobs, listedJobs)
	view.Jobs = q.DescribeJobs(jobs)
	return q.show("jobs", "Jobs", view)
}

func (q *request) job() (admin.JobDetail, error) {
	id, err := admin.ParseJobID(q.r.PathValue("job"))
	if err != nil {
		return admin.JobDetail{}, err
	}
	job, err := q.Job(id)
	if err == nil && job.Project != q.project() {
		err = sqlerr.New(pgerrcode.UndefinedObject, "job %d is one of project %s", id, job.Project)
	}
	return job, err
}

func (q *request) jobPage() error {
	job, err := q.job()
	if err != nil {
		return err
	}
	return q.show("job", fmt.Sprint("Job ", job.ID), job)
}

func (q *request) steerJob() (outcome, error) {
	steer := map[string]func(int64) (admin.JobDetail, error){"pause": q.PauseJob, "resume": q.ResumeJob, "discard": q.DiscardJob}[q.field("do")]
	if steer == nil {
		return outcome{}, unknownAction(q.field("do"))
	}
	job, err := q.job()
	if err == nil {
		job, err = steer(job.ID)
	}
	return outcome{Notice: fmt.Sprintf("Job %d is %s", job.ID, job.State)}, err
}

func (q *request) resumeStream() (outcome, error) {
	return outcome{Notice: "Resumed " + q.field("stream")}, q.ResumeStream(q.project(), q.field("stream"))
}
