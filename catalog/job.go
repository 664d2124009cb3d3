package catalog

import (
	"strconv"
	"time"
)

// JobKind says what a job does to a range of a cube.
type JobKind string

// The kinds of job.
const (
	// BuildJob builds what is missing or has changed, then applies retention and auto-merge.
	BuildJob JobKind = "build"
	// RefreshJob builds all of the range again.
	RefreshJob JobKind = "refresh"
	// MergeJob makes one segment of those that lie within the range.
	MergeJob JobKind = "merge"
)

// JobState is where a job is in its life.
type JobState string

// The states of a job.
const (
	JobPending   JobState = "pending"
	JobRunning   JobState = "running"
	JobPaused    JobState = "paused"
	JobFailed    JobState = "failed"
	JobFinished  JobState = "finished"
	JobDiscarded JobState = "discarded"
)

// JobStates lists them all.
var JobStates = []JobState{JobPending, JobRunning, JobPaused, JobFailed, JobFinished, JobDiscarded}

// Active reports whether a job in this state will go on by itself.
func (s JobState) Active() bool { return s == JobPending || s == JobRunning }

// Job is a piece of work on a cube. What it has left to do follows from the cube's segments, so it can be taken up again
// at any point.
type Job struct {
	ID            int64
	Project, Cube string
	Kind          JobKind
	Range         Range
	User          string // who asked for it; empty if Cubist did
	State         JobState
	Progress      float64 // from 0 to 1
	Rows          int64   // read from the source
	Attempts      int     // failures since it was last submitted or resumed

	// The last failure, with its SQLSTATE.
	Error, ErrorCode string

	Created, Started, Ended time.Time
	Steps                   []JobStep
	Log                     []JobLine
}

// Key is the job's key in Version.Jobs.
func (j *Job) Key() string { return strconv.FormatInt(j.ID, 10) }

// Summary gives a copy that is fit for a list: without the log, and with only the step at which the job stands.
func (j *Job) Summary() *Job {
	summary := *j
	if summary.Steps, summary.Log = nil, nil; len(j.Steps) > 0 && j.State != JobFinished {
		summary.Steps = []JobStep{j.Steps[len(j.Steps)-1]}
	}
	return &summary
}

// JobStep is a stage of a job. The last one has no end while the job runs.
type JobStep struct {
	Name           string
	Started, Ended time.Time
}

// JobLine is a line of a job's log.
type JobLine struct {
	At   time.Time
	Text string
}
