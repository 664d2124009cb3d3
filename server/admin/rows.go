package admin

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/access"
)

// Cube is a row of cubist.cubes.
type Cube struct {
	Name  string `json:"name"`
	Model string `json:"model,omitzero"`
	// State is broken, or that of builder.Status.
	State      string    `json:"state"`
	Refresh    string    `json:"refresh,omitzero"`
	Segments   int64     `json:"segments"`
	Cuboids    int64     `json:"cuboids"`
	SourceRows int64     `json:"source_rows"`
	Rows       int64     `json:"rows"`
	Bytes      int64     `json:"bytes"`
	Expansion  float64   `json:"expansion,omitzero"`
	VerifiedAt time.Time `json:"verified_at,omitzero"`
	AgeSeconds *float64  `json:"age_seconds,omitzero"`
	// Retiring marks a cube whose earlier definition still answers.
	Retiring    bool   `json:"old_version_serving"`
	Job         int64  `json:"job,omitzero"`
	Error       string `json:"error,omitzero"`
	Description string `json:"description,omitzero"`
}

func (s *Service) cubes(project *catalog.Project) []Cube {
	rows := []Cube{}
	for _, cube := range project.Cubes {
		status := s.Builder.Status(project.Name, cube)
		row := Cube{
			Name: cube.Name, Model: cube.Model.Name, State: status.State, Refresh: "auto", Description: cube.Description,
			Segments: int64(len(cube.Segments)), Cuboids: int64(len(builder.CuboidTree(cube))),
			SourceRows: status.SourceRows, Rows: status.Rows, Bytes: status.Bytes, Expansion: rounded(status.Expansion()),
			VerifiedAt: status.VerifiedAt,
			Retiring:   slices.ContainsFunc(project.Retiring, func(old *catalog.Cube) bool { return old.Name == cube.Name }),
		}
		if cube.Manual {
			row.Refresh = "manual"
		}
		if !status.VerifiedAt.IsZero() {
			row.AgeSeconds = new(seconds(status.VerifiedAt, time.Now()))
		}
		if status.Job != nil {
			row.Job, row.Error = status.Job.ID, status.Job.Error
		}
		rows = append(rows, row)
	}
	for _, broken := range project.Broken {
		rows = append(rows, Cube{Name: broken.Name, State: "broken", Error: renamed(broken.Cause, project.Path, "").Error()})
	}
	return rows
}

// rounded keeps three significant digits of a ratio.
func rounded(ratio float64) float64 {
	if ratio <= 0 {
		return 0
	}
	scale := math.Pow(10, 2-math.Floor(math.Log10(ratio)))
	return math.Round(ratio*scale) / scale
}

// Cuboid is a row of cubist.cuboids.
type Cuboid struct {
	Cube       string  `json:"cube"`
	ID         int64   `json:"id"`
	Parent     int64   `json:"parent,omitzero"`
	Depth      int64   `json:"depth"`
	Dimensions string  `json:"dimensions"`
	Segments   int64   `json:"segments"`
	Rows       int64   `json:"rows"`
	Bytes      int64   `json:"bytes"`
	Shrink     float64 `json:"shrink"`
	Hits       int64   `json:"hits"`
}

func (s *Service) cuboids(project *catalog.Project) (rows []Cuboid) {
	for _, cube := range project.Cubes {
		for i, node := range builder.CuboidTree(cube) {
			var names []string
			for _, number := range node.Attributes {
				if attribute := cube.Attributes[number]; attribute.Hosts == nil {
					names = append(names, attribute.Name)
				}
			}
			rows = append(rows, Cuboid{
				Cube: cube.Name, ID: int64(i + 1), Parent: int64(node.Parent + 1), Depth: int64(node.Depth),
				Dimensions: strings.Join(names, ", "), Segments: int64(node.Segments), Rows: node.Rows, Bytes: node.Bytes,
				Shrink: rounded(node.Shrink), Hits: s.Planner.CuboidHits(project.Name, cube.Name, node.Attributes),
			})
		}
	}
	return rows
}

// Segment is a row of cubist.segments.
type Segment struct {
	Cube       string    `json:"cube"`
	ID         string    `json:"id"`
	From       string    `json:"range_start,omitzero"`
	To         string    `json:"range_end,omitzero"`
	State      string    `json:"state"`
	SourceRows int64     `json:"source_rows"`
	Cuboids    int64     `json:"cuboids"`
	Rows       int64     `json:"rows"`
	Bytes      int64     `json:"bytes"`
	BuiltAt    time.Time `json:"built_at"`
	VerifiedAt time.Time `json:"verified_at,omitzero"`
	Offsets    string    `json:"offsets,omitzero"` // of a stream's events, by partition
}

func (s *Service) segments(project *catalog.Project) (rows []Segment) {
	for i, cube := range project.Serving() {
		for _, segment := range cube.Segments {
			row := Segment{
				Cube: cube.Name, ID: segment.ID, State: "ready", SourceRows: segment.SourceRows, Cuboids: int64(len(segment.Cuboids)),
				BuiltAt: segment.BuiltAt, VerifiedAt: s.Builder.LastVerified(cube, segment), Offsets: segment.Offsets.String(),
			}
			if segment.Range.From != catalog.NoStart {
				row.From = cube.Model.Partition.FormatPoint(segment.Range.From)
			}
			if segment.Range.To != catalog.NoEnd {
				row.To = cube.Model.Partition.FormatPoint(segment.Range.To)
			}
			if segment.Stale {
				row.State = "stale"
			} else if i >= len(project.Cubes) {
				row.State = "retiring"
			}
			row.Rows, row.Bytes = segment.Size()
			rows = append(rows, row)
		}
	}
	return rows
}

// Query is a row of cubist.queries.
type Query struct {
	ID           int64     `json:"id"`
	At           time.Time `json:"started_at"`
	User         string    `json:"user_name"`
	Text         string    `json:"query"`
	Route        string    `json:"route"`
	Cube         string    `json:"cube,omitzero"`
	Milliseconds float64   `json:"milliseconds"`
	SourceCalls  int64     `json:"source_calls"`
	Reason       string    `json:"reason,omitzero"`
	Error        string    `json:"error,omitzero"`
}

func (s Caller) queries(project *catalog.Project) (rows []Query) {
	all := s.Allows(access.ViewQueries, project.Name)
	for _, r := range s.Planner.Recent(project.Name) {
		if !all && r.User != s.Who.Name {
			continue
		}
		rows = append(rows, Query{r.ID, r.At, r.User, r.Text, r.Route, r.Cube, float64(r.Elapsed.Microseconds()) / 1000, int64(r.SourceCalls), r.Reason, r.Error})
	}
	return rows
}
