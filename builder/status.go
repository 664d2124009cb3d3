package builder

import (
	"cmp"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

// Status sums up a cube.
type Status struct {
	// State is disabled, building, paused or failed; or else empty, partial (it has gaps), stale or ready.
	State string
	// Job is the job that State speaks of, if any.
	Job *catalog.Job
	// Rows and Bytes count all cuboids, and Bytes the lookups' snapshots too.
	Rows, Bytes int64
	// SourceRows counts the model's rows in the segments, and SourceBytes estimates their size in the fact table.
	SourceRows, SourceBytes int64
	// VerifiedAt is that of the segment in use that was verified longest ago; zero if none is in use.
	VerifiedAt time.Time
}

// Expansion is the cube's size as a multiple of its source's; 0 if that is unknown.
func (s Status) Expansion() float64 {
	if s.SourceBytes == 0 {
		return 0
	}
	return float64(s.Bytes) / float64(s.SourceBytes)
}

// Status sums up one of a project's cubes.
func (b *Builder) Status(project string, cube *catalog.Cube) (s Status) {
	for _, segment := range cube.Segments {
		s.SourceRows += segment.SourceRows
		s.SourceBytes += segment.Provenance.Bytes
		rows, bytes := segment.Size()
		s.Rows, s.Bytes = s.Rows+rows, s.Bytes+bytes
		if at := b.LastVerified(cube, segment); !segment.Stale && (s.VerifiedAt.IsZero() || at.Before(s.VerifiedAt)) {
			s.VerifiedAt = at
		}
	}
	for _, snapshot := range cube.Snapshots {
		if snapshot != nil {
			s.Bytes += b.Status(project, snapshot).Bytes
		}
	}
	s.State = dataState(cube)
	if job, found := b.tellingJob(project, cube.Name); found && !cube.Disabled {
		switch {
		case job.State.Active():
			s.State, s.Job = "building", &job
		case job.State == catalog.JobPaused, job.State == catalog.JobFailed && s.State != "ready":
			s.State, s.Job = string(job.State), &job
		}
	}
	return s
}

func dataState(cube *catalog.Cube) string {
	switch {
	case cube.Disabled:
		return "disabled"
	case len(cube.Segments) == 0:
		return "empty"
	case len(keptRange(cube).Gaps(cube.Segments)) > 0:
		return "partial"
	case slices.ContainsFunc(cube.Segments, isStale):
		return "stale"
	}
	return "ready"
}

// tellingJob gives a cube's active job, or else its paused one, or else its last.
func (b *Builder) tellingJob(project, cube string) (record catalog.Job, found bool) {
	rank := map[catalog.JobState]int{catalog.JobRunning: 3, catalog.JobPending: 2, catalog.JobPaused: 1}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, j := range b.jobs {
		if j.record.Project == project && j.record.Cube == cube &&
			cmp.Or(cmp.Compare(rank[j.record.State], rank[record.State]), cmp.Compare(j.record.ID, record.ID)) > 0 {
			record = j.record
		}
	}
	return cloneJob(&record), record.ID != 0
}

// CuboidNode is one cuboid of a cube, summed over the segments that have it.
type CuboidNode struct {
	catalog.Cuboid
	Segments int
	// Parent indexes the smallest other node that has all its attributes, which comes before it; -1 if there is none.
	Parent int
	Depth  int
	// Shrink is its rows as a fraction of its parent's; 1 without a parent.
	Shrink float64
}

// CuboidTree lists a cube's cuboids, each followed by its descendants.
func CuboidTree(cube *catalog.Cube) (tree []CuboidNode) {
	var nodes []CuboidNode
	known := map[string]int{}
	for _, segment := range cube.Segments {
		for _, cuboid := range segment.Cuboids {
			i, seen := known[orderKey(cuboid.Attributes)]
			if !seen {
				i, known[orderKey(cuboid.Attributes)] = len(nodes), len(nodes)
				nodes = append(nodes, CuboidNode{Cuboid: catalog.Cuboid{Attributes: cuboid.Attributes}})
			}
			nodes[i].Segments++
			nodes[i].Rows += cuboid.Rows
			nodes[i].Bytes += cuboid.Bytes
		}
	}
	slices.SortStableFunc(nodes, func(a, b CuboidNode) int { return len(b.Attributes) - len(a.Attributes) })
	children := map[int][]int{}
	masks := make([]uint64, len(nodes)) // rule out most pairs at once
	for i, node := range nodes {
		for _, attribute := range node.Attributes {
			masks[i] |= 1 << (attribute % 64)
		}
		parent := -1
		for k, mask := range masks[:i] {
			if masks[i]&^mask == 0 && (parent < 0 || nodes[k].Rows <= nodes[parent].Rows) && holds(nodes[k].Attributes, node.Attributes) {
				parent = k
			}
		}
		children[parent] = append(children[parent], i)
	}
	var descend func(parent, listedAt, depth int)
	descend = func(parent, listedAt, depth int) {
		for _, i := range children[parent] {
			node := nodes[i]
			node.Parent, node.Depth, node.Shrink = listedAt, depth, 1
			if parent >= 0 {
				node.Shrink = float64(node.Rows) / float64(max(1, nodes[parent].Rows))
			}
			tree = append(tree, node)
			descend(i, len(tree)-1, depth+1)
		}
	}
	descend(-1, -1, 0)
	return tree
}
