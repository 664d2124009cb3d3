package embedded

import (
	"context"
	"errors"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
)

// compact removes the values of exact distinct counts that no live segment has any more.
func (s *store) compact(ctx context.Context, live []*catalog.Cube) (err error) {
	refs, usages := map[string]distinct.Ref{}, map[string]*distinct.Usage{}
	for _, cube := range live {
		for measure := range cube.Measures {
			if cube.Measures[measure].Kind != catalog.Distinct {
				continue
			}
			ref := s.files.Distinct.Ref(cube, measure)
			if usages[ref.Name()] == nil {
				if usages[ref.Name()] = (&distinct.Usage{}); ref.Exists() {
					refs[ref.Name()] = ref
				}
			}
			if _, wanted := refs[ref.Name()]; wanted && s.addUsage(ctx, usages[ref.Name()], cube, measure) != nil {
				delete(refs, ref.Name()) // a damaged segment, which is on its way out
			}
		}
	}
	for name, ref := range refs {
		err = errors.Join(err, ref.Compact(usages[name]))
	}
	return err
}

func (s *store) addUsage(ctx context.Context, usage *distinct.Usage, cube *catalog.Cube, measure int) error {
	rollup := &storage.Rollup{Cube: cube, Aggregates: []storage.Aggregate{{Measure: measure}}}
	for _, segment := range cube.Segments {
		if len(segment.Cuboids) > 0 {
			smallest := slices.MinFunc(segment.Cuboids, func(a, b catalog.Cuboid) int { return int(a.Rows - b.Rows) })
			cuboid := slices.IndexFunc(segment.Cuboids, func(c catalog.Cuboid) bool { return c.Rows == smallest.Rows })
			rollup.Parts = append(rollup.Parts, storage.Part{Segment: segment, Cuboid: cuboid})
		}
	}
	if len(rollup.Parts) == 0 {
		return nil
	}
	prepared, err := s.Prepare(ctx, rollup, nil)
	if err != nil {
		return err
	}
	result, err := prepared.Run(ctx)
	for _, row := range result.Rows {
		if !row[0].IsNull() {
			usage.Add(row[0].State().(*distinct.State))
		}
	}
	return err
}
