package admin

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/draft"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/server/access"
)

const (
	studyLifetime = 15 * time.Minute
	// sampledCuboids bounds those that are counted in the sample. Further ones are taken to have independent dimensions.
	sampledCuboids = 80
	// sampledColumns bounds those of each table, besides the ones that the cube uses.
	sampledColumns = 64
)

// Sketch binds an unsaved file to a project's visible tables. It asks no source, and changes nothing.
func (s Caller) Sketch(projectName, text string) (*catalog.Project, error) {
	old, err := s.Project(access.Design, projectName)
	if err != nil {
		return nil, err
	}
	text = projectfile.RestoreSecrets(text, old.Text)
	if err := s.checkApplication(s.Catalog.Current(), projectName, text); err != nil {
		return nil, err
	}
	return bind.Project(catalog.Definition{Path: old.Path, Text: text, Schema: old.Schema})
}

// Survey is what a sample says of a sketched model.
type Survey struct {
	// Suggested is the model that Cubist would draft of the same fact table.
	Suggested modelfile.Model
	Rows      int64
	// Distinct estimates the values of columns, by their SQL.
	Distinct map[string]int64
	Forecast *builder.Forecast // nil without a cube
}

// study keeps a project's samples and drafts for a while, so that an edit need not read the source again.
type study struct {
	mu     sync.Mutex
	reader *star.Reader
	drafts map[*tree.Table]modelfile.Model
}

func (s *Service) studyOf(project *catalog.Project) *study {
	found, known := s.studies.LoadOrStore(project.Schema, &study{
		reader: star.NewReader(nil, project.Schema, project.Settings), drafts: map[*tree.Table]modelfile.Model{},
	})
	if !known {
		time.AfterFunc(studyLifetime, func() { s.studies.Delete(project.Schema) })
	}
	return found.(*study)
}

// Survey samples a model of a Sketch, and foresees the size of one of its cubes, which may be nil.
func (s Caller) Survey(ctx context.Context, projectName string, model *catalog.Model, cube *catalog.Cube) (survey Survey, err error) {
	project, err := s.Project(access.Design, projectName)
	if err != nil {
		return survey, err
	}
	study := s.studyOf(project)
	study.mu.Lock()
	defer study.mu.Unlock()
	if study.reader.Source, err = s.Sources.For(project); err != nil {
		return survey, err
	}
	fact := model.Fact.Table
	if _, known := study.drafts[fact]; !known {
		drafted, err := draft.Model(ctx, study.reader, fact)
		if err != nil {
			return survey, err
		}
		study.drafts[fact] = drafted
	}
	survey.Suggested, survey.Distinct = study.drafts[fact], map[string]int64{}

	shape := &star.Star{Model: *model}
	var columns []*tree.Expr
	for _, relation := range shape.Relations() {
		for i, column := range relation.Table.Columns[:min(sampledColumns, len(relation.Table.Columns))] {
			if _, isArray := column.Type.Element(); project.Schema.Equates(column.Type) && !isArray {
				columns = append(columns, relation.Column(i))
			}
		}
	}
	sample, err := study.reader.Sample(ctx, shape, slices.Concat(columns, expressionsOf(cube)))
	if err != nil {
		return survey, err
	}
	survey.Rows = int64(sample.Rows)
	for _, column := range columns {
		survey.Distinct[shape.SQL(column)] = int64(sample.Distinct(column))
	}
	if cube != nil {
		forecast, err := builder.Foresee(cube, estimator(sample, cube))
		survey.Forecast = &forecast
		return survey, err
	}
	return survey, nil
}

func expressionsOf(cube *catalog.Cube) (all []*tree.Expr) {
	if cube == nil {
		return nil
	}
	for _, attribute := range cube.Attributes {
		all = append(all, attribute.Expr)
	}
	for _, measure := range cube.Measures {
		all = append(all, measure.Args...)
	}
	return all
}

func estimator(sample *star.Sample, cube *catalog.Cube) func([]int) catalog.Cuboid {
	left := sampledCuboids
	var counted []catalog.Cuboid
	return func(attributes []int) catalog.Cuboid {
		var dimensions []*tree.Expr
		rows, width := 1.0, 0.0
		for _, number := range attributes {
			attribute := cube.Attributes[number]
			values := max(1, sample.Distinct(attribute.Expr))
			if width += max(1, math.Ceil(math.Log2(values)/8)); attribute.Hosts == nil {
				dimensions, rows = append(dimensions, attribute.Expr), rows*values
			}
		}
		for _, other := range counted {
			if !slices.ContainsFunc(attributes, func(a int) bool { return !slices.Contains(other.Attributes, a) }) {
				rows = min(rows, float64(other.Rows))
			}
		}
		if left--; left >= 0 && len(dimensions) > 1 {
			rows = sample.Distinct(dimensions...)
			counted = append(counted, catalog.Cuboid{Attributes: attributes, Rows: int64(rows)})
		}
		rows = max(1, min(rows, sample.Rows))
		for _, measure := range cube.Measures {
			width += stateBytes(sample, measure, sample.Rows/rows)
		}
		return catalog.Cuboid{Attributes: attributes, Rows: int64(rows), Bytes: int64(rows * width)}
	}
}

// stateBytes guesses what a measure takes in a cell of so many source rows.
func stateBytes(sample *star.Sample, measure catalog.Measure, rows float64) float64 {
	switch measure.Kind {
	case catalog.Count:
		return 2
	case catalog.Sum, catalog.Min, catalog.Max:
		return 4
	case catalog.Moments:
		return 48
	}
	values := min(rows, sample.Distinct(measure.Args[len(measure.Args)-1]))
	if measure.Kind == catalog.HyperLogLog || measure.Kind == catalog.Digest {
		values = min(values, 2048)
	}
	return 8 + 3*values
}
