package design

import (
	"slices"
	"time"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/realization"
	"github.com/cubist-db/cubist/storage"
)

// Assume gives a project in which the given cubes are the only ones, and are all enabled and completely built. Nothing
// can be read from them.
func Assume(project *catalog.Project, cubes []*catalog.Cube) *catalog.Project {
	assumed := *project
	assumed.Cubes, assumed.Retiring = nil, nil
	for _, cube := range cubes {
		assumed.Cubes = append(assumed.Cubes, assumeBuilt(cube, commonProofs(cube)))
	}
	return &assumed
}

// commonProofs is what all of a cube's segments prove. Of a cube without any, the best is assumed.
func commonProofs(cube *catalog.Cube) (all catalog.Proofs) {
	holds := func(proves func(catalog.Proofs) bool) bool {
		return !slices.ContainsFunc(cube.Segments, func(s *catalog.Segment) bool { return s.SourceRows > 0 && !proves(s.Proofs) })
	}
	for j := range cube.Model.Joins {
		all.Joins = append(all.Joins, catalog.JoinProof{
			Unique:    holds(func(p catalog.Proofs) bool { return j < len(p.Joins) && p.Joins[j].Unique }),
			Complete:  holds(func(p catalog.Proofs) bool { return j < len(p.Joins) && p.Joins[j].Complete }),
			NoOrphans: holds(func(p catalog.Proofs) bool { return j < len(p.Joins) && (p.Joins[j].NoOrphans || p.Joins[j].Complete) }),
		})
	}
	for column := range cube.Model.Fact.Columns {
		if holds(func(p catalog.Proofs) bool { return slices.Contains(p.NotNull, column) }) {
			all.NotNull = append(all.NotNull, column)
		}
	}
	return all
}

func assumeBuilt(cube *catalog.Cube, proofs catalog.Proofs) *catalog.Cube {
	segment := &catalog.Segment{Range: catalog.AllTime, SourceRows: 1, Proofs: proofs, Extents: map[int][2]int64{}}
	for _, attributes := range builder.RequiredCuboids(cube) {
		segment.Cuboids = append(segment.Cuboids, catalog.Cuboid{Attributes: attributes, Rows: int64(1 + len(attributes))})
	}
	var used []*tree.Expr
	for i, attribute := range cube.Attributes {
		// A year of times meets each of a zone's offsets.
		if used = append(used, attribute.Expr); attribute.Expr.Type.Is(value.Timestamptz) {
			segment.Extents[i] = lastYear(cube.Model.Settings)
		}
	}
	built := *cube
	built.Disabled, built.Segments, built.Snapshots = false, []*catalog.Segment{segment}, nil
	for _, join := range cube.Model.Joins {
		used = append(used, join.On...)
	}
	for j, join := range cube.Model.Joins {
		var columns, attributes []int
		for _, column := range star.ColumnsOf(used...) {
			if column.Rel == join.Relation.ID {
				columns, attributes = append(columns, column.Index), append(attributes, len(attributes))
			}
		}
		snapshot := cube.NewSnapshot(j, columns)
		snapshot.Segments = []*catalog.Segment{{Range: catalog.AllTime, SourceRows: 1, Cuboids: []catalog.Cuboid{{Attributes: attributes, Rows: 1}}}}
		built.Snapshots = append(built.Snapshots, snapshot)
	}
	return &built
}

func lastYear(settings value.Settings) [2]int64 {
	zone, err := settings.Location()
	if err != nil {
		zone = time.UTC
	}
	end := time.Date(time.Now().Year(), time.January, 1, 0, 0, 0, 0, zone)
	return [2]int64{value.FromTime(end.AddDate(-1, 0, 0)), value.FromTime(end)}
}

// selectivity is how a block filters a dimension: to so many values, or with 0 to some unknown part of them.
type selectivity int

// usage lists the dimensions that a realization needs in a cuboid, and says how it filters those that it can seek by.
func usage(found *realization.Realization) (dimensions []int, filters map[int]selectivity) {
	rollup, filters := found.Rollup, map[int]selectivity{}
	use := func(attribute int) []int {
		hosts := rollup.Cube.Attributes[attribute].Hosts
		if hosts == nil {
			hosts = []int{attribute}
		}
		for _, host := range hosts {
			if !slices.Contains(dimensions, host) {
				dimensions = append(dimensions, host)
			}
		}
		return hosts
	}
	var walk func(filter *storage.Filter, seeks bool)
	walk = func(filter *storage.Filter, seeks bool) {
		switch {
		case filter == nil:
		case filter.All != nil || filter.Any != nil:
			for _, term := range slices.Concat(filter.All, filter.Any) {
				walk(term, seeks && filter.Any == nil)
			}
		default:
			host, points := use(filter.Attribute)[0], selectivity(0)
			if host == filter.Attribute {
				points = pointsOf(filter.Set)
			}
			if seeks {
				filters[host] = max(filters[host], points)
			}
		}
	}
	walk(rollup.Filter, true)
	for _, key := range rollup.Keys {
		use(key.Attribute)
	}
	for _, aggregate := range rollup.Aggregates {
		walk(aggregate.Filter, false)
	}
	return dimensions, filters
}

func pointsOf(set *value.Set) selectivity {
	if set == nil || slices.ContainsFunc(set.Ranges, func(r value.Range) bool { return r.Low.IsNull() || !value.Identical(r.Low, r.High) }) {
		return 0
	}
	return selectivity(max(1, len(set.Ranges)))
}

// Dimensions names the dimensions that a realization needs in a cuboid.
func Dimensions(found *realization.Realization) (names []string) {
	dimensions, _ := usage(found)
	for _, dimension := range dimensions {
		names = append(names, found.Rollup.Cube.Attributes[dimension].Name)
	}
	slices.Sort(names)
	return names
}
