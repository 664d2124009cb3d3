package kylin

import (
	"math"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

var jobKinds = []catalog.JobKind{catalog.BuildJob, catalog.RefreshJob, catalog.MergeJob}

func (c call) build() (any, error) {
	var request struct {
		Kind  string           `json:"buildType"`
		Start metadata.Integer `json:"startTime"`
		End   metadata.Integer `json:"endTime"`
	}
	if err := c.read(&request); err != nil {
		return nil, err
	}
	d, err := c.findBound()
	if err != nil {
		return nil, err
	}
	kind, start, end := catalog.JobKind(strings.ToLower(request.Kind)), int64(request.Start), int64(request.End)
	switch {
	case !slices.Contains(jobKinds, kind):
		return nil, wrongState("buildType must be BUILD, REFRESH or MERGE, not %q", request.Kind)
	case d.cube.Model.Partition == nil:
		start, end = 0, 0
	case start > lastMillis:
		return nil, wrongState("startTime must be in milliseconds, unlike %d", start)
	case kind == catalog.BuildJob && start == 0:
		start = resumption(d.cube, end)
	case kind == catalog.MergeJob && merged(d.cube, start, end):
		kind = catalog.BuildJob // which then only verifies the range
	}
	return c.submit(d, kind, start, end)
}

// resumption gives the end of the last segment if that is before end, and otherwise the open start.
func resumption(cube *catalog.Cube, end int64) int64 {
	if len(cube.Segments) > 0 {
		if last := toMillis(cube.Model.Partition, cube.Segments[len(cube.Segments)-1].Range.To); last < end {
			return last
		}
	}
	return 0
}

// merged reports whether a range is built, and Cubist's own segments are so large that none lies within it.
func merged(cube *catalog.Cube, start, end int64) bool {
	covered := start
	for _, segment := range cube.Segments {
		from, to := toMillis(cube.Model.Partition, segment.Range.From), toMillis(cube.Model.Partition, segment.Range.To)
		if start <= from && to <= end {
			return false
		}
		if from <= covered {
			covered = max(covered, to)
		}
	}
	return start < end && end <= covered
}

func (c call) submit(d declared, kind catalog.JobKind, start, end int64) (jobReply, error) {
	job, err := c.Submit(builder.Request{Project: d.project.Name, Cube: d.name, Kind: kind, From: toPoint(start), To: toPoint(end)})
	// Kylin's scripts count on a build to enable its cube.
	if err == nil && kind == catalog.BuildJob && d.cube.Disabled && c.Allows(access.Design, d.project.Name) {
		err = c.Enable(d.project.Name, d.name)
	}
	return c.describeJob(job), err
}

func (c call) fillHoles() (any, error) {
	d, err := c.findBound()
	if err != nil {
		return nil, err
	}
	jobs := []jobReply{}
	for _, hole := range holesOf(d.cube) {
		partition := d.cube.Model.Partition
		job, err := c.submit(d, catalog.BuildJob, toMillis(partition, hole.From), toMillis(partition, hole.To))
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// buildOffsets serves the one request that schedulers repeat: to cube all that is new.
func (c call) buildOffsets() (any, error) {
	var request struct {
		Kind   string           `json:"buildType"`
		Start  metadata.Integer `json:"sourceOffsetStart"`
		End    metadata.Integer `json:"sourceOffsetEnd"`
		Starts map[string]any   `json:"sourcePartitionOffsetStart"`
		Ends   map[string]any   `json:"sourcePartitionOffsetEnd"`
	}
	if err := c.read(&request); err != nil {
		return nil, err
	}
	d, err := c.findBound()
	if err != nil {
		return nil, err
	}
	allNew := request.Start == 0 && (request.End == 0 || request.End == math.MaxInt64) && len(request.Starts)+len(request.Ends) == 0
	if d.cube.Model.Stream == nil || !allNew || !strings.EqualFold(request.Kind, "BUILD") {
		return nil, sqlerr.Unsupported("by Kafka offsets, only a BUILD of all of a stream's new events is supported").WithHint("Use /build, with a range of time.")
	}
	return c.submit(d, catalog.BuildJob, 0, 0)
}
