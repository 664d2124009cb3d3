package design

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

const (
	// A more general shape is preferred while it has at most smallRows, or generalFactor times the rows of the smallest.
	smallRows     = 10_000
	generalFactor = 8
	// largestShare is the share of its fact table's rows past which a cuboid saves too little.
	largestShare = 0.5
	// fewValues is the most values of a column that is better counted as a dimension than as a set in each cell.
	fewValues = 64
	// Conditions become flags first where their columns have over manyValues, and then wherever a flag has fewer.
	manyValues, flagValues = 500, 3
)

// style is one way to put a block into a cube. The zero style is the most general: each column is a dimension, so that
// other literals and other expressions of it hit too.
type style struct {
	// literalMeasures stores aggregates as they are written, and literalKeys the expressions that are grouped and filtered by.
	literalMeasures, literalKeys bool
	// grain is the unit to which times are cut; nothing keeps them whole. ragged lets the source add a filter's edges.
	grain  string
	ragged bool
	// markers adds the dimensions that show which rows found a partner.
	markers bool
	// flagsPast, if not 0, stores as true or false each condition on columns that have more values than this.
	flagsPast float64
}

// shapeDemands gives each demand its shape, or drops it.
func (f *fact) shapeDemands(ctx context.Context) (err error) {
	var columns []*tree.Expr
	for _, d := range f.demands {
		columns = append(columns, ownColumns(slices.Concat(d.conditions, d.keys, d.aggregates)...)...)
	}
	if f.sample, err = f.Reader.Sample(ctx, f.star, columns); err != nil {
		return err
	}
	if f.sample.Rows == 0 {
		decline(f.demands, "%s has no rows to estimate sizes from", f.star.Fact.Table)
		return nil
	}
	f.settleJoins()
	for _, d := range f.demands {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Months and flags that serve today's filter may not serve tomorrow's, but are better than nothing.
		err := f.chooseShape(d, d.ladders(false, 0))
		if err == nil || f.chooseShape(d, d.ladders(true, 0)) == nil {
			continue
		}
		d.flagged = d.query.Fixed && !d.query.Guessed &&
			(f.chooseShape(d, d.ladders(true, manyValues)) == nil || f.chooseShape(d, d.ladders(true, flagValues)) == nil)
		if !d.flagged {
			decline([]*demand{d}, "%v", err)
		}
	}
	return nil
}

func (f *fact) chooseShape(d *demand, ladders [][]style) (fault error) {
	var shapes []shape
	for _, styles := range ladders {
		s, err := f.firstServing(d, styles)
		if fault = cmp.Or(fault, err); err != nil {
			continue
		}
		if shapes = append(shapes, s); f.rows(s) <= min(smallRows, largestShare*f.sample.Rows) {
			break
		}
	}
	if shapes == nil {
		return fault
	}
	least := slices.MinFunc(shapes, func(a, b shape) int { return cmp.Compare(f.rows(a), f.rows(b)) })
	limit := min(max(smallRows, generalFactor*f.rows(least)), largestShare*f.sample.Rows)
	if i := slices.IndexFunc(shapes, func(s shape) bool { return f.rows(s) <= limit }); i >= 0 {
		d.shape = shapes[i]
		return nil
	}
	return f.tooLarge(least.dimensions)
}

func (f *fact) rows(s shape) float64 { return f.sample.Distinct(s.dimensions...) }

func (f *fact) tooLarge(dimensions []*tree.Expr) error {
	reason := fmt.Sprintf("its cuboid would be nearly as large as %s: about %s rows against %s",
		f.star.Fact.Table, rowsText(f.sample.Distinct(dimensions...)), rowsText(f.sample.Rows))
	if len(dimensions) > 0 {
		finest := slices.MaxFunc(dimensions, func(a, b *tree.Expr) int { return cmp.Compare(f.sample.Distinct(a), f.sample.Distinct(b)) })
		reason += fmt.Sprintf("; %s has about %s values", f.sql(finest), rowsText(f.sample.Distinct(finest)))
	}
	return errors.New(reason)
}

// ladders lists the styles to try, the most general first. Of each ladder only the first that serves counts.
func (d *demand) ladders(lastResort bool, flagsPast float64) (ladders [][]style) {
	isTime := func(e *tree.Expr) bool { return e.Type.Is(value.Timestamp) || e.Type.Is(value.Timestamptz) }
	columns, filtered := ownColumns(slices.Concat(d.conditions, d.keys, d.aggregates)...), ownColumns(d.conditions...)
	grains := [][]string{{""}}
	if slices.ContainsFunc(columns, isTime) {
		grains = [][]string{{"day", "hour", "minute", ""}}
	}
	if slices.ContainsFunc(columns, isInstant) && (lastResort || !slices.ContainsFunc(filtered, isInstant)) {
		grains = append(grains, []string{"month"})
	}
	for _, base := range []style{{}, {literalMeasures: true}, {literalKeys: true}, {literalMeasures: true, literalKeys: true}} {
		add := func(ragged bool, units ...string) {
			var ladder []style
			for _, unit := range units {
				for _, markers := range []bool{false, true} {
					ladder = append(ladder, style{base.literalMeasures, base.literalKeys, unit, ragged, markers, flagsPast})
				}
			}
			ladders = append(ladders, ladder)
		}
		for _, units := range grains {
			add(false, units...)
		}
		if slices.ContainsFunc(filtered, isTime) {
			add(true, "hour")
		}
	}
	return ladders
}

// firstServing gives the shape of the first style that answers a demand, less the dimensions that it does not use.
func (f *fact) firstServing(d *demand, styles []style) (s shape, fault error) {
	for _, how := range styles {
		s = f.shapeIn(d, how)
		if fault = f.checkStorable(d, s); fault != nil {
			continue
		}
		trial, err := f.trial(s, []*demand{d})
		if fault = err; err != nil {
			continue
		}
		found, err := d.match(trial)
		if fault = err; err != nil {
			continue
		}
		if found.Live == nil || how.ragged {
			used, _ := usage(found)
			s.dimensions = f.dimensionsOf(s, trial, used)
			return s, nil
		}
		fault = errors.New(found.Remarks[0].Message)
	}
	return s, fault
}

// checkStorable refuses what a build, which meets the rows that the query filters out, could not compute.
func (f *fact) checkStorable(d *demand, s shape) error {
	exprs := slices.Clone(s.dimensions)
	for _, measure := range s.measures {
		states, _ := catalog.MeasuresOf(measure, f.Project.Schema)
		for _, state := range states {
			exprs = append(exprs, state.Args...)
		}
	}
	for _, e := range exprs {
		if err := f.sample.Of(e).Err; err != nil {
			return fmt.Errorf("%s fails for some rows: %w", f.sql(e), err)
		}
		if d.query.Guessed && e.Name != "date_trunc" && e.Contains(func(part *tree.Expr) bool { return part.Kind == tree.Const }) {
			return errors.New("a cube would have to store an expression whose constants are not known")
		}
	}
	return nil
}

// shaper builds one shape.
type shaper struct {
	*fact
	style
	shape
}

func (f *fact) shapeIn(d *demand, how style) shape {
	s := &shaper{fact: f, style: how}
	for _, condition := range d.conditions {
		if how.flagsPast > 0 && isOwn(condition) && s.splitsCells(condition, d.keys) {
			tree.Intern(&s.dimensions, condition)
		} else if constraint, ok := normal.ConstraintOf(condition, d.query.Env); ok {
			s.addKey(constraint.Subject)
		} else {
			s.addColumns(condition)
		}
	}
	for _, key := range d.keys {
		s.addKey(key)
	}
	for _, aggregate := range d.aggregates {
		s.addAggregate(aggregate)
	}
	for j, join := range f.star.Joins {
		if !how.markers || !d.joins[join.Relation.ID] || !join.Left || f.proofs[j].Complete {
			continue
		}
		if first := join.Keys[0]; f.sample.Distinct(first.Foreign) > fewValues {
			tree.Intern(&s.dimensions, tree.NewIs(first.Primary, "not null"))
			continue
		}
		for _, key := range join.Keys {
			if f.proofs[j].NoOrphans {
				tree.Intern(&s.dimensions, key.Foreign)
			} else {
				tree.Intern(&s.dimensions, key.Primary)
			}
		}
	}
	return s.shape
}

// splitsCells reports whether a condition's columns, but for those that are keys anyway, have too many values.
func (s *shaper) splitsCells(condition *tree.Expr, keys []*tree.Expr) bool {
	return s.sample.Distinct(slices.DeleteFunc(ownColumns(condition), func(column *tree.Expr) bool { return tree.IndexOf(keys, column) >= 0 })...) > s.flagsPast
}

func (s *shaper) addKey(e *tree.Expr) {
	if e = normal.WithoutWidening(e); s.literalKeys && e.Kind != tree.Column && isOwn(e) && ownColumns(e) != nil {
		tree.Intern(&s.dimensions, e)
	} else {
		s.addColumns(e)
	}
}

func (s *shaper) addColumns(e *tree.Expr) {
	for _, column := range ownColumns(e) {
		switch t := column.Type; {
		case s.grain == "" || !t.IsInstant() || t.Is(value.Date) && s.grain != "month":
		case t.Is(value.Timestamptz) && s.grain != "minute":
			// Hours add up to days in whatever zone a client has.
			column = star.Truncate("hour", column)
		default:
			column = star.Truncate(s.grain, column)
		}
		tree.Intern(&s.dimensions, column)
	}
}

func (s *shaper) addAggregate(e *tree.Expr) {
	states, err := catalog.MeasuresOf(e, s.Project.Schema)
	switch {
	case ownColumns(e) == nil:
	case err != nil || !isOwn(e):
		s.addColumns(e)
	case e.Name == "count" && !e.Distinct && e.Filter == nil && e.Args[0].Rel == s.star.Fact.ID && s.star.Column(e.Args[0]).NotNull:
	case s.literalMeasures:
		tree.Intern(&s.measures, e)
	case e.Filter != nil:
		bare := *e
		bare.Filter = nil
		s.addColumns(e.Filter)
		s.addAggregate(&bare)
	case !e.WithinGroup && normal.WithoutWidening(e.Args[0]).Kind == tree.Case:
		branches := normal.WithoutWidening(e.Args[0]).Args
		for i, branch := range branches {
			if i%2 == 0 && i < len(branches)-1 {
				s.addColumns(branch)
			} else {
				s.addAggregate(e.WithArgs(append([]*tree.Expr{branch}, e.Args[1:]...)...))
			}
		}
	case states[0].Kind == catalog.Distinct && s.sample.Distinct(ownColumns(e)...) <= fewValues:
		s.addColumns(e)
	case (e.Name == "sum" || e.Name == "avg") && e.Args[0].Type.IsExact() && normal.WithoutWidening(e.Args[0]).Type.IsExact():
		tree.Intern(&s.measures, e.WithArgs(normal.WithoutWidening(e.Args[0])))
	default:
		tree.Intern(&s.measures, e)
	}
}
