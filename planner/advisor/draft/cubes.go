package draft

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

const (
	maxCubes      = 3
	maxDimensions = 14
	// maxOmitted bounds the columns that a comment lists as left out.
	maxOmitted = 24
	// A cube's base cuboid may have a quarter of the fact table's rows, or smallCuboid if that is more.
	leastShrink = 4
	smallCuboid = 100_000
	// maxDistinctRows is the largest fact table for which an exact distinct count is cheap enough to add unasked.
	maxDistinctRows = 10_000_000
)

// cubes spreads the candidates, the coarsest first, over cubes whose cells are far fewer than the fact table's rows.
func (d *drafter) cubes(ctx context.Context, name string, partition *tree.Expr) (cubes []modelfile.Cube, err error) {
	candidates, err := d.foldSynonyms(ctx, d.candidates(partition))
	if err != nil {
		return nil, err
	}
	var shared []candidate
	if partition != nil && len(candidates) > 0 && tree.Equal(star.ColumnsOf(candidates[0].expr)[0], partition) {
		shared, candidates = candidates[:1:1], candidates[1:]
	}
	// The fact table's own labels and keys come first, then those of large lookups by name and nearness, then its other times.
	rank := func(c candidate) int {
		if c.expr.Type.IsInstant() {
			return math.MaxInt
		}
		rank := 0
		for id := c.expr.Rel; id != d.star.Fact.ID; id = d.star.Joins[id-2].Keys[0].Foreign.Rel {
			rank++
		}
		if rank > 0 && !groupName.MatchString(d.nameOf(c.expr)) {
			rank += maxDepth
		}
		return rank
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(d.sample.Distinct(a.expr), d.sample.Distinct(b.expr)))
	})
	groups := [][]candidate{shared}
	// Further cubes leave the days to the first, and so have room for more.
	if shared != nil && (partition.Type.Is(value.Date) || partition.Type.Is(value.Timestamp)) {
		shared = []candidate{{expr: star.Truncate("month", partition)}}
	} else if periods := d.periods(d.calendar(partition)); periods != nil {
		shared = periods
	}
	var omitted []string
	for _, c := range candidates {
		i := slices.IndexFunc(groups, func(group []candidate) bool { return d.fits(group, c) })
		switch {
		case i >= 0:
			groups[i] = append(groups[i], c)
		case len(groups) < maxCubes && d.fits(shared, c):
			groups = append(groups, append(shared, c))
		default:
			omitted = append(omitted, d.star.SQL(c.expr))
		}
	}
	for i, group := range groups {
		cube := d.cube(group)
		if cube.Name = name; i > 0 {
			cube.Name = fmt.Sprintf("%s_%d", name, i+1)
		}
		cubes = append(cubes, cube)
	}
	if len(omitted) > maxOmitted {
		omitted = append(omitted[:maxOmitted], fmt.Sprintf("and %d more", len(omitted)-maxOmitted))
	}
	for i, line := range slices.Collect(slices.Chunk(omitted, 4)) {
		if i == 0 {
			cubes[0].Notes = append(cubes[0].Notes, "Left out, to keep the cubes much smaller than the table:")
		}
		cubes[0].Notes = append(cubes[0].Notes, "  "+strings.Join(line, ", "))
	}
	return cubes, nil
}

func exprsOf(candidates []candidate) (exprs []*tree.Expr) {
	for _, c := range candidates {
		for _, e := range append([]*tree.Expr{c.expr}, c.partners...) {
			tree.Intern(&exprs, e)
		}
	}
	return exprs
}

func (d *drafter) fits(group []candidate, c candidate) bool {
	return len(group) < maxDimensions && d.cells(append(slices.Clip(group), c)) <= max(smallCuboid, d.sample.Rows/leastShrink)
}

func (d *drafter) cells(group []candidate) float64 {
	return d.sample.Distinct(append(exprsOf(group), d.markers(group)...)...)
}

// markers tell the rows that have a partner, in each lookup that a group reads and in which some rows have none. Without them
// a cube could not answer a query that joins the lookup by an inner join.
func (d *drafter) markers(group []candidate) (markers []*tree.Expr) {
	for _, column := range star.ColumnsOf(exprsOf(group)...) {
		for id := column.Rel; id != d.star.Fact.ID; id = d.star.Joins[id-2].Keys[0].Foreign.Rel {
			if key := d.star.Joins[id-2].Keys[0].Primary; d.hasNull(key) {
				tree.Intern(&markers, tree.NewIs(key, "not null"))
			}
		}
	}
	return markers
}

func (d *drafter) cube(group []candidate) modelfile.Cube {
	cube := modelfile.Cube{
		Notes:       []string{fmt.Sprintf("Its largest cuboid has about %s rows.", count(d.cells(group)))},
		Hierarchies: d.hierarchies(exprsOf(group)),
	}
	for _, e := range exprsOf(group) {
		note := count(d.sample.Distinct(e)) + " values"
		if e.Type.Is(value.Timestamptz) {
			note += "; hours add up to days in the clients' own time zones"
		}
		cube.Dimensions = append(cube.Dimensions, modelfile.Item{SQL: d.star.SQL(e), Note: note})
	}
	for _, marker := range d.markers(group) {
		cube.Dimensions = append(cube.Dimensions, modelfile.Item{SQL: d.star.SQL(marker), Note: "for inner joins, as some rows have no partner"})
		cube.Mandatory = append(cube.Mandatory, d.star.SQL(marker))
	}
	for _, c := range group {
		cube.Derived = append(cube.Derived, c.derived...)
	}
	var distinct *tree.Expr
	if cube.Measures, distinct = d.measures(); distinct != nil {
		if sql := "count(DISTINCT " + d.star.SQL(distinct) + ")"; d.sample.Rows <= maxDistinctRows {
			cube.Measures = append(cube.Measures, modelfile.Item{SQL: sql, Note: "exact, and by far the largest measure"})
		} else {
			cube.Notes = append(cube.Notes, "Add "+sql+" to its measures if you need it: it would be the largest by far.")
		}
	}
	return cube
}

// foldSynonyms derives a column of the fact table from another that says the same, as a name does of its code. A build
// fails on a dependency that does not hold, so each is checked on all rows.
func (d *drafter) foldSynonyms(ctx context.Context, candidates []candidate) (kept []candidate, err error) {
	isOwn := func(c candidate) bool { return c.expr.Rel == d.star.Fact.ID && !c.expr.Type.IsInstant() }
	for _, c := range candidates {
		i := slices.IndexFunc(kept, func(host candidate) bool {
			return isOwn(host) && isOwn(c) && c.derived == nil && d.saySame(host.expr, c.expr)
		})
		if i >= 0 {
			host, dependent := d.star.SQL(kept[i].expr), d.star.SQL(c.expr)
			broken, err := d.Query(ctx, fmt.Sprintf("SELECT 1 FROM (SELECT DISTINCT %s AS host, %s AS dependent FROM %s) pairs GROUP BY host HAVING count(*) > 1 LIMIT 1",
				host, dependent, star.TableSQL(d.star.Fact.Table)))
			if err != nil {
				return nil, err
			}
			if len(broken) == 0 {
				kept[i].derived = append(kept[i].derived, modelfile.Item{SQL: dependent, Of: host, Note: "true of every row today, and checked by each build"})
				continue
			}
		}
		kept = append(kept, c)
	}
	return kept, nil
}

// hierarchies finds chains in which each dimension follows from the next. They only guide the choice of cuboids, so the
// sample is proof enough.
func (d *drafter) hierarchies(dimensions []*tree.Expr) (hierarchies [][]string) {
	slices.SortStableFunc(dimensions, func(a, b *tree.Expr) int { return cmp.Compare(d.sample.Distinct(a), d.sample.Distinct(b)) })
	var chains [][]*tree.Expr
	for _, e := range dimensions {
		i := slices.IndexFunc(chains, func(chain []*tree.Expr) bool {
			coarser := chain[len(chain)-1]
			return coarser.Rel == e.Rel && e.Kind == tree.Column && !e.Type.IsInstant() && d.sample.Determines(e, coarser)
		})
		if i < 0 {
			i, chains = len(chains), append(chains, nil)
		}
		chains[i] = append(chains[i], e)
	}
	for _, chain := range chains {
		var names []string
		for _, e := range chain {
			names = append(names, d.star.SQL(e))
		}
		if len(names) > 1 {
			hierarchies = append(hierarchies, names)
		}
	}
	return hierarchies
}
