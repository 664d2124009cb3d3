package admin

import (
	"cmp"
	"time"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
)

// Job is a row of cubist.jobs.
type Job struct {
	ID       int64     `json:"id"`
	Project  string    `json:"project"`
	Cube     string    `json:"cube"`
	Kind     string    `json:"kind"`
	Range    string    `json:"range"`
	State    string    `json:"state"`
	Progress float64   `json:"progress"`
	Step     string    `json:"step,omitzero"`
	Rows     int64     `json:"source_rows"`
	Attempts int64     `json:"failed_attempts"`
	User     string    `json:"submitted_by,omitzero"`
	Created  time.Time `json:"created_at"`
	Started  time.Time `json:"started_at,omitzero"`
	Ended    time.Time `json:"ended_at,omitzero"`
	Seconds  float64   `json:"seconds"`
	Error    string    `json:"error,omitzero"`
}

// JobDetail is a job with its steps and log.
type JobDetail struct {
	Job
	Steps []Step    `json:"steps"`
	Log   []LogLine `json:"log"`
}

// Step is a stage of a job.
type Step struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started_at"`
	Seconds float64   `json:"seconds"`
}

// LogLine is a line of a job's log.
type LogLine struct {
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

// Submit starts a build, refresh or merge.
func (s *Service) Submit(request builder.Request) (JobDetail, error) {
	if _, err := findDeclared(s.Catalog.Current(), request.Project, request.Cube); err != nil {
		return JobDetail{}, err
	}
	return s.detail(s.Builder.Submit(request))
}

// Jobs lists the recent jobs of a project, or with an empty name of all, newest first.
func (s *Service) Jobs(project string) []Job {
	jobs := []Job{}
	for _, record := range s.Builder.Jobs(project) {
		jobs = append(jobs, s.job(record))
	}
	return jobs
}

// Job gives a job as it is now.
func (s *Service) Job(id int64) (JobDetail, error) { return s.detail(s.Builder.Job(id)) }

// PauseJob stops a job until it is resumed.
func (s *Service) PauseJob(id int64) (JobDetail, error) { return s.detail(s.Builder.Pause(id)) }

// ResumeJob takes up a paused or failed job.
func (s *Service) ResumeJob(id int64) (JobDetail, error) { return s.detail(s.Builder.Resume(id)) }

// DiscardJob ends a job for good.
func (s *Service) DiscardJob(id int64) (JobDetail, error) { return s.detail(s.Builder.Discard(id)) }

func (s *Service) job(record catalog.Job) Job {
	job := Job{
		ID: record.ID, Project: record.Project, Cube: record.Cube, Kind: string(record.Kind), State: string(record.State),
		Progress: record.Progress, Rows: record.Rows, Attempts: int64(record.Attempts), User: record.User, Error: record.Error,
		Created: record.Created, Started: record.Started, Ended: record.Ended, Seconds: seconds(record.Started, record.Ended),
	}
	if len(record.Steps) > 0 && record.State != catalog.JobFinished {
		job.Step = record.Steps[len(record.Steps)-1].Name
	}
	// Only the cube's partition can spell a range, and the cube may be gone.
	var partition *catalog.Partition
	if project, err := findBound(s.Catalog.Current(), record.Project, record.Cube); err == nil {
		partition = project.Cube(record.Cube).Model.Partition
	}
	if partition != nil || record.Range == catalog.AllTime {
		job.Range = partition.FormatRange(record.Range)
	}
	return job
}

func (s *Service) detail(record catalog.Job, err error) (JobDetail, error) {
	if err != nil {
		return JobDetail{}, err
	}
	detail := JobDetail{Job: s.job(record), Steps: []Step{}, Log: []LogLine{}}
	for _, step := range record.Steps {
		detail.Steps = append(detail.Steps, Step{step.Name, step.Started, seconds(step.Started, step.Ended)})
	}
	for _, line := range record.Log {
		detail.Log = append(detail.Log, LogLine(line))
	}
	return detail, nil
}

// seconds measures a span that may not have begun, or not have ended.
func seconds(from, to time.Time) float64 {
	if from.IsZero() {
		return 0
	}
	return float64(cmp.Or(to, time.Now()).Sub(from).Milliseconds()) / 1000
}
