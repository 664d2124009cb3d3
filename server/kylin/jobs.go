package kylin

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
)

type jobReply struct {
	UUID         string      `json:"uuid"`
	Name         string      `json:"name"`
	Type         string      `json:"type"`
	Status       string      `json:"job_status"`
	Progress     float64     `json:"progress"`
	Project      string      `json:"projectName"`
	Cube         string      `json:"related_cube"`
	DisplayCube  string      `json:"display_cube_name"`
	Segment      string      `json:"related_segment"`
	SegmentName  string      `json:"related_segment_name"`
	Submitter    string      `json:"submitter"`
	Seconds      int64       `json:"duration"`
	Started      int64       `json:"exec_start_time"`
	Ended        int64       `json:"exec_end_time"`
	LastModified int64       `json:"last_modified"`
	Steps        []stepReply `json:"steps"`
}

type stepReply struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Sequence int               `json:"sequence_id"`
	Status   string            `json:"step_status"`
	Started  int64             `json:"exec_start_time"`
	Ended    int64             `json:"exec_end_time"`
	Info     map[string]string `json:"info"`
}

// statuses holds Kylin's name of each state, and the code that filters by it.
var statuses = map[catalog.JobState]struct{ name, code string }{
	catalog.JobPending: {"PENDING", "1"}, catalog.JobRunning: {"RUNNING", "2"}, catalog.JobFinished: {"FINISHED", "4"},
	catalog.JobFailed: {"ERROR", "8"}, catalog.JobDiscarded: {"DISCARDED", "16"}, catalog.JobPaused: {"STOPPED", "32"},
}

// A job's UUID ends in its number, as `cubist jobs` shows it.
const jobPrefix = "00000000-0000-4000-8000-"

func jobUUID(id int64) string { return fmt.Sprintf("%s%012d", jobPrefix, id) }

func (c call) jobID() (int64, error) {
	uuid := c.request.PathValue("job")
	id, err := strconv.ParseInt(strings.TrimPrefix(uuid, jobPrefix), 10, 64)
	if err != nil {
		return 0, sqlerr.New(pgerrcode.UndefinedObject, "job %q does not exist", uuid)
	}
	return id, nil
}

func (c call) describeJob(job admin.JobDetail) jobReply {
	reply := jobReply{
		UUID: jobUUID(job.ID), Type: strings.ToUpper(job.Kind), Status: statuses[catalog.JobState(job.State)].name, Progress: 100 * job.Progress,
		Project: job.Project, Cube: job.Cube, DisplayCube: job.Cube, Submitter: cmp.Or(job.User, "SYSTEM"), Seconds: int64(job.Seconds),
		Started: millis(job.Started), Ended: millis(job.Ended), LastModified: millis(lastChange(catalog.JobState(job.State), job.Ended)), Steps: []stepReply{},
	}
	if project := c.Catalog.Current().Projects[job.Project]; project != nil {
		if cube := project.Cube(job.Cube); cube != nil && (cube.Model.Partition != nil || job.Span == catalog.AllTime) {
			segment := declared{project: project, name: job.Cube, cube: cube}.segmentOver(job.Span)
			reply.Segment, reply.SegmentName = segment.UUID, segment.Name
		}
	}
	reply.Name = fmt.Sprintf("%s CUBE - %s - %s", reply.Type, job.Cube, reply.SegmentName)
	steps := stepsOf(job)
	for i, step := range steps {
		s := stepReply{ID: stepID(job.ID, i), Name: step.Name, Sequence: i, Status: "FINISHED", Started: millis(step.Started), Info: map[string]string{}}
		if i == len(steps)-1 {
			if s.Status, s.Ended = reply.Status, reply.Ended; job.Error != "" {
				s.Info["error"] = job.Error
			}
		} else {
			s.Ended = s.Started + int64(step.Seconds*1000)
		}
		reply.Steps = append(reply.Steps, s)
	}
	return reply
}

// stepsOf gives at least one step, since scripts find a job's log by its steps.
func stepsOf(job admin.JobDetail) []admin.Step {
	if len(job.Steps) == 0 {
		return []admin.Step{{Name: "plan", Started: job.Started}}
	}
	return job.Steps
}

func stepID(job int64, step int) string { return fmt.Sprintf("%s-%02d", jobUUID(job), step) }

func lastChange(state catalog.JobState, ended time.Time) time.Time {
	if state.Active() {
		return time.Now()
	}
	return ended
}

func (c call) findJob() (admin.JobDetail, error) {
	id, err := c.jobID()
	if err != nil {
		return admin.JobDetail{}, err
	}
	return c.Job(id)
}

func (c call) job() (any, error) {
	job, err := c.findJob()
	return c.describeJob(job), err
}

func (c call) jobs() (any, error) {
	now := time.Now()
	starts := []time.Time{now.UTC().Truncate(24 * time.Hour), now.AddDate(0, 0, -1), now.AddDate(0, 0, -7), now.AddDate(0, -1, 0), now.AddDate(-1, 0, 0), {}}
	period, err := c.number("timeFilter", 2)
	if err != nil || period >= len(starts) {
		return nil, malformed("timeFilter must be from 0 (today) to %d (all)", len(starts)-1)
	}
	project := c.parameter("projectName")
	if project != "" {
		found, err := c.project(project)
		if err != nil {
			return nil, err
		}
		project = found.Name
	}
	jobs, err := c.Jobs(admin.JobFilter{Project: project})
	if err != nil {
		return nil, err
	}
	cube, codes := c.parameter("cubeName"), strings.FieldsFunc(strings.Join(c.request.URL.Query()["status"], ","), func(r rune) bool { return r == ',' })
	jobs, err = page(c, slices.DeleteFunc(jobs, func(job *catalog.Job) bool {
		return !contains(job.Cube, cube) || lastChange(job.State, job.Ended).Before(starts[period]) ||
			len(codes) > 0 && !slices.Contains(codes, statuses[job.State].code)
	}))
	replies := []jobReply{}
	for _, job := range jobs {
		if detail, err := c.Job(job.ID); err == nil { // it may have been dropped since
			replies = append(replies, c.describeJob(detail))
		}
	}
	return replies, err
}

// stepOutput gives the lines of a job's log from the start of a step to that of the next.
func (c call) stepOutput() (any, error) {
	job, err := c.findJob()
	if err != nil {
		return nil, err
	}
	id, steps := c.request.PathValue("step"), stepsOf(job)
	for i, step := range steps {
		if stepID(job.ID, i) != id {
			continue
		}
		output := step.Name + "\n"
		for _, line := range job.Log {
			if (i == 0 || !line.At.Before(step.Started)) && (i == len(steps)-1 || line.At.Before(steps[i+1].Started)) {
				output += line.At.UTC().Format(time.DateTime) + " " + line.Text + "\n"
			}
		}
		return map[string]string{"jobId": jobUUID(job.ID), "stepId": id, "cmd_output": output}, nil
	}
	return nil, sqlerr.New(pgerrcode.UndefinedObject, "the job has no step %q", id)
}

func steering(steer func(admin.Caller, int64) (admin.JobDetail, error)) func(call) (any, error) {
	return func(c call) (any, error) {
		id, err := c.jobID()
		if err != nil {
			return nil, err
		}
		job, err := steer(c.Caller, id)
		return c.describeJob(job), err
	}
}
