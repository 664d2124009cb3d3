package kylin

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

const (
	ready    = "READY"
	disabled = "DISABLED"
)

type cubeReply struct {
	metadata.Instance
	Owner           *string        `json:"owner"`
	Status          string         `json:"status"`
	Segments        []segmentReply `json:"segments"`
	Created         int64          `json:"create_time_utc"`
	Project         string         `json:"project"`
	Model           string         `json:"model"`
	Streaming       bool           `json:"is_streaming"`
	PartitionColumn *string        `json:"partitionDateColumn"`
	PartitionStart  int64          `json:"partitionDateStart"`
	Kilobytes       int64          `json:"size_kb"`
	SourceRows      int64          `json:"input_records_count"`
	SourceBytes     int64          `json:"input_records_size"`
}

type segmentReply struct {
	UUID        string  `json:"uuid"`
	Name        string  `json:"name"`
	Status      string  `json:"status"`
	Start       int64   `json:"date_range_start"`
	End         int64   `json:"date_range_end"`
	OffsetStart int64   `json:"source_offset_start"`
	OffsetEnd   int64   `json:"source_offset_end"`
	Kilobytes   int64   `json:"size_kb"`
	SourceRows  int64   `json:"input_records"`
	SourceBytes int64   `json:"input_records_size"`
	BuiltAt     int64   `json:"last_build_time"`
	Job         *string `json:"last_build_job_id"`
}

func (d declared) status() string {
	switch {
	case d.cube == nil:
		return "DESCBROKEN"
	case d.cube.Disabled:
		return disabled
	}
	return ready
}

// segmentOver describes a range that has yet to be built.
func (d declared) segmentOver(r catalog.Range) segmentReply {
	partition := d.cube.Model.Partition
	name := segmentName(partition, r)
	return segmentReply{
		UUID: uuidOf("segment", d.project.Name, d.name, name), Name: name, Status: "NEW", Start: toMillis(partition, r.From), End: toMillis(partition, r.To),
	}
}

func (d declared) describe() cubeReply {
	reply := cubeReply{
		Instance: metadata.Instance{Entity: entity("cube", d.project.Name, d.name), Descriptor: d.name},
		Status:   d.status(), Segments: []segmentReply{}, Project: d.project.Name,
	}
	if d.cube == nil {
		return reply
	}
	model := d.cube.Model
	reply.Model, reply.PartitionColumn, reply.PartitionStart = model.Name, partitionOf(model).DateColumn, toMillis(model.Partition, d.cube.Start)
	reply.Streaming = model.Stream != nil
	for _, segment := range d.cube.Segments {
		s := d.segmentOver(segment.Range)
		_, bytes := segment.Size()
		for _, offsets := range segment.Offsets { // Kylin sums them over the partitions
			s.OffsetStart, s.OffsetEnd = s.OffsetStart+offsets.From, s.OffsetEnd+offsets.To
		}
		s.Status, s.Kilobytes, s.BuiltAt = ready, (bytes+1023)/1024, millis(segment.BuiltAt)
		s.SourceRows, s.SourceBytes = segment.SourceRows, segment.Provenance.Bytes
		reply.Segments, reply.LastModified = append(reply.Segments, s), max(reply.LastModified, metadata.Integer(s.BuiltAt))
		reply.Kilobytes, reply.SourceRows, reply.SourceBytes = reply.Kilobytes+s.Kilobytes, reply.SourceRows+s.SourceRows, reply.SourceBytes+s.SourceBytes
	}
	return reply
}

func (c call) cubes() (any, error) {
	projects, err := c.chosenProjects()
	if err != nil {
		return nil, err
	}
	name, model := c.parameter("cubeName"), c.parameter("modelName")
	var cubes []cubeReply
	for _, d := range slices.Backward(cubesOf(projects...)) {
		if reply := d.describe(); contains(d.name, name) && (model == "" || strings.EqualFold(reply.Model, model)) {
			cubes = append(cubes, reply)
		}
	}
	// kylinpy asks for a cube by its name, and takes the first of the list.
	if i := slices.IndexFunc(cubes, func(cube cubeReply) bool { return strings.EqualFold(cube.Name, name) }); i > 0 {
		cubes = slices.Concat(cubes[i:i+1], cubes[:i], cubes[i+1:])
	}
	return page(c, cubes)
}

func (c call) cube() (any, error) {
	d, err := c.findCube()
	if err != nil {
		return nil, err
	}
	return d.describe(), nil
}

func (c call) holes() (any, error) {
	d, err := c.findBound()
	if err != nil {
		return nil, err
	}
	holes := []segmentReply{}
	for _, hole := range holesOf(d.cube) {
		holes = append(holes, d.segmentOver(hole))
	}
	return holes, nil
}

// changeCube changes the cube of the request's path if it has a status, and gives it as it then is.
func (c call) changeCube(status string, change func(declared) error) (any, error) {
	d, err := c.findBound()
	if err == nil {
		err = c.Check(access.Design, d.project.Name)
	}
	if err != nil {
		return nil, err
	}
	if d.status() != status {
		return nil, wrongState("cube %q is %s, and must be %s for this", d.name, d.status(), status)
	}
	if err := change(d); err != nil {
		return nil, err
	}
	return c.cube()
}

func (c call) enable() (any, error) {
	return c.changeCube(disabled, func(d declared) error { return c.Enable(d.project.Name, d.name) })
}

func (c call) disable() (any, error) {
	return c.changeCube(ready, func(d declared) error { return c.Disable(d.project.Name, d.name) })
}

func (c call) purge() (any, error) {
	return c.changeCube(disabled, func(d declared) error {
		jobs, err := c.Jobs(admin.JobFilter{Project: d.project.Name, Cube: d.name})
		if err != nil {
			return err
		}
		// Cubist's own jobs end when their cube is disabled, but a user's would go on to fill it again.
		unfinished := func(job *catalog.Job) bool { return job.User != "" && job.State.Active() }
		if i := slices.IndexFunc(jobs, unfinished); i >= 0 {
			return wrongState("cube %q has the unfinished job %s: cancel it first", d.name, jobUUID(jobs[i].ID))
		}
		return c.Purge(d.project.Name, d.name)
	})
}

func (c call) dropSegment() (any, error) {
	name := c.request.PathValue("segment")
	return c.changeCube(disabled, func(d declared) error {
		var names []string
		for _, segment := range d.cube.Segments {
			if names = append(names, segmentName(d.cube.Model.Partition, segment.Range)); names[len(names)-1] == name {
				return c.DropSegment(d.project.Name, d.name, segment.ID)
			}
		}
		return sqlerr.New(pgerrcode.UndefinedObject, "cube %q has no segment %q", d.name, name).WithDetail("It has [%s].", strings.Join(names, ", "))
	})
}

// clone leaves the new cube disabled, as Kylin does.
func (c call) clone() (any, error) {
	var request struct {
		Name    string `json:"cubeName"`
		Project string `json:"project"`
	}
	if err := c.read(&request); err != nil {
		return nil, err
	}
	d, err := c.findBound()
	switch {
	case err != nil:
		return nil, err
	case request.Name == "":
		return nil, malformed("the cubeName must be given")
	case request.Project != "" && !strings.EqualFold(request.Project, d.project.Name):
		return nil, malformed("cube %q can be cloned only within its project, %s", d.name, d.project.Name)
	}
	if err := c.Clone(d.project.Name, d.name, request.Name); err != nil {
		return nil, err
	}
	if err := c.Disable(d.project.Name, request.Name); err != nil {
		return nil, err
	}
	project, err := c.project(d.project.Name)
	if err != nil {
		return nil, err
	}
	return declared{project: project, name: request.Name, cube: project.Cube(request.Name)}.describe(), nil
}

// dropCube gives the cube as it was.
func (c call) dropCube() (any, error) {
	d, err := c.findCube()
	if err != nil {
		return nil, err
	}
	return d.describe(), c.Drop(d.project.Name, d.name)
}
