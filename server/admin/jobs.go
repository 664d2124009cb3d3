package admin

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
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
	// Span is Range on the partition's axis.
	Span  catalog.Range `json:"-"`
	Steps []Step        `json:"steps"`
	Log   []LogLine     `json:"log"`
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

// Submit starts a build, refresh or merge in the caller's name.
func (s Caller) Submit(request builder.Request) (job JobDetail, err error) {
	request.User = s.Who.Name
	err = s.Change(access.Build, on(string(request.Kind)+" cube", request.Project, request.Cube), func() error {
		if _, err = findDeclared(s.Catalog.Current(), request.Project, request.Cube); err == nil {
			job, err = s.detail(s.Builder.Submit(request))
		}
		return err
	})
	return job, err
}

// JobFilter chooses jobs. An empty field allows any.
type JobFilter struct {
	Project, Cube string
	State         catalog.JobState
}

// Jobs lists the summaries of jobs that the caller may view, newest first. They are many, so DescribeJobs is for those
// that are shown.
func (s Caller) Jobs(f JobFilter) ([]*catalog.Job, error) {
	if f.Project != "" {
		if _, err := s.Project(access.ViewJobs, f.Project); err != nil {
			return nil, err
		}
	}
	if f.State != "" && !slices.Contains(catalog.JobStates, f.State) {
		return nil, sqlerr.New(pgerrcode.InvalidParameterValue, "a job's state is one of %v, not %q", catalog.JobStates, f.State)
	}
	allowed := map[string]bool{}
	return slices.DeleteFunc(s.Builder.AllJobs(f.Project), func(job *catalog.Job) bool {
		if _, known := allowed[job.Project]; !known {
			allowed[job.Project] = s.Allows(access.ViewJobs, job.Project)
		}
		return !allowed[job.Project] || cmp.Or(f.Cube, job.Cube) != job.Cube || cmp.Or(f.State, job.State) != job.State
	}), nil
}

// DescribeJobs gives the rows for some of Jobs.
func (s *Service) DescribeJobs(records []*catalog.Job) []Job {
	jobs := make([]Job, len(records))
	for i, record := range records {
		jobs[i] = s.job(record)
	}
	return jobs
}

func (s Caller) jobs(project *catalog.Project) []Job {
	records, _ := s.Jobs(JobFilter{Project: project.Name}) // the view has checked the same
	return s.DescribeJobs(records)
}

// findJob does not tell a job of a project that the caller cannot see from none at all.
func (s Caller) findJob(id int64) (catalog.Job, error) {
	record, err := s.Builder.Job(id)
	if err != nil || !s.Allows(access.View, record.Project) {
		return record, errNoJob(id)
	}
	return record, nil
}

func errNoJob(id int64) error {
	return sqlerr.New(pgerrcode.UndefinedObject, "job %d does not exist", id)
}

// Job gives a job as it is now.
func (s Caller) Job(id int64) (JobDetail, error) {
	record, err := s.findJob(id)
	if err == nil {
		err = s.Check(access.ViewJobs, record.Project)
	}
	return s.detail(record, err)
}

// PauseJob stops a job until it is resumed.
func (s Caller) PauseJob(id int64) (JobDetail, error) { return s.steer("pause", id, s.Builder.Pause) }

// ResumeJob takes up a paused or failed job.
func (s Caller) ResumeJob(id int64) (JobDetail, error) {
	return s.steer("resume", id, s.Builder.Resume)
}

// DiscardJob ends a job for good.
func (s Caller) DiscardJob(id int64) (JobDetail, error) {
	return s.steer("discard", id, s.Builder.Discard)
}

// ForgetJob removes the record of a job that has finished or was discarded.
func (s Caller) ForgetJob(id int64) (JobDetail, error) {
	return s.steer("forget", id, s.Builder.Forget)
}

func (s Caller) steer(verb string, id int64, steer func(int64) (catalog.Job, error)) (JobDetail, error) {
	record, err := s.findJob(id)
	if err == nil {
		err = s.Change(access.SteerJob, on(verb+" job", record.Project, strconv.FormatInt(id, 10)), func() error {
			record, err = steer(id)
			return err
		})
	}
	return s.detail(record, err)
}

func (s *Service) job(record *catalog.Job) Job {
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
	if project := s.Catalog.Current().Projects[record.Project]; project != nil {
		if cube := project.Cube(record.Cube); cube != nil {
			partition = cube.Model.Partition
		}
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
	detail := JobDetail{Job: s.job(&record), Span: record.Range, Steps: []Step{}, Log: []LogLine{}}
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

type stepRow struct {
	Job     int64     `json:"job"`
	Name    string    `json:"name"`
	Started time.Time `json:"started_at"`
	Seconds float64   `json:"seconds"`
}

func (s Caller) jobSteps(ctx context.Context, project *catalog.Project) (rows []stepRow, _ error) {
	jobs, err := s.Builder.WholeJobs(ctx, project.Name)
	for _, job := range jobs {
		for _, step := range job.Steps {
			rows = append(rows, stepRow{job.ID, step.Name, step.Started, seconds(step.Started, step.Ended)})
		}
	}
	return rows, err
}

type logRow struct {
	Job  int64     `json:"job"`
	At   time.Time `json:"at"`
	Text string    `json:"text"`
}

func (s Caller) jobLog(ctx context.Context, project *catalog.Project) (rows []logRow, _ error) {
	jobs, err := s.Builder.WholeJobs(ctx, project.Name)
	for _, job := range jobs {
		for _, line := range job.Log {
			rows = append(rows, logRow{job.ID, line.At, line.Text})
		}
	}
	return rows, err
}
