package draft

import (
	"slices"
	"strconv"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
)

// partition sets the model's partition, and gives the column of the fact table that says when a row's event happened: a time,
// or a calendar's key. It is nil if there is none.
func (d *drafter) partition(model *modelfile.Model) (when *tree.Expr) {
	when = d.bestTime(d.columnsOf(d.star.Fact))
	column := when
	if calendar := d.calendar(nil); calendar != nil && (when == nil || auditName.MatchString(d.nameOf(when))) {
		when, column = calendar.Keys[0].Foreign, d.dayOf(calendar)
	}
	if column != nil {
		model.Partition = modelfile.Item{SQL: d.star.SQL(column), Note: "a change at the source rebuilds only its own range of this"}
		if !column.Type.IsInstant() {
			model.PartitionFormat = "yyyyMMdd"
		}
	}
	return when
}

// bestTime picks the first time that is no mere mark of a row's writing and is never NULL, or else the nearest to that.
func (d *drafter) bestTime(columns []*tree.Expr) (best *tree.Expr) {
	most := 0
	for _, column := range columns {
		if !column.Type.IsInstant() && !d.holdsDays(column) {
			continue
		}
		score := 1
		if !auditName.MatchString(d.nameOf(column)) {
			score += 4
		}
		if !d.hasNull(column) {
			score += 2
		}
		if score > most {
			best, most = column, score
		}
	}
	return best
}

// holdsDays reports whether a column has numbers such as 20240229.
func (d *drafter) holdsDays(column *tree.Expr) bool {
	values := d.sample.Of(column).Values
	return column.Type.IsInteger() && len(values) > 1 && !slices.ContainsFunc(values, func(v value.Value) bool {
		day, err := time.Parse("20060102", strconv.FormatInt(v.Int(), 10))
		return !v.IsNull() && (err != nil || day.Year() < 1900 || day.Year() > 2200)
	})
}

// calendar gives the fact table's join by a column, or without one its first join to a table of days. It may be nil.
func (d *drafter) calendar(by *tree.Expr) *catalog.Join {
	for i, join := range d.star.Joins {
		foreign := join.Keys[0].Foreign
		if len(join.Keys) == 1 && foreign.Rel == d.star.Fact.ID && (tree.Equal(foreign, by) || by == nil && isCalendar(join.Relation.Table)) {
			return &d.star.Joins[i]
		}
	}
	return nil
}

// dayOf gives a calendar's own date, or nil. Unlike the first day of its week or month, that is as fine as its key.
func (d *drafter) dayOf(calendar *catalog.Join) *tree.Expr {
	days := d.labels(calendar.Keys[0].Primary)
	return d.bestTime(slices.DeleteFunc(d.columnsOf(calendar.Relation), func(column *tree.Expr) bool { return d.labels(column) < days }))
}

// periods gives the year, quarter and month of a calendar, which may be nil, as far as names tell them.
func (d *drafter) periods(calendar *catalog.Join) (found []candidate) {
	if calendar == nil {
		return nil
	}
	for _, column := range d.columnsOf(calendar.Relation) {
		isNew := !slices.ContainsFunc(found, func(c candidate) bool { return d.saySame(c.expr, column) })
		if isNew && periodName.MatchString(d.nameOf(column)) && d.labels(column) > 2 {
			found = append(found, candidate{expr: column})
		}
	}
	return slices.Clip(found)
}
