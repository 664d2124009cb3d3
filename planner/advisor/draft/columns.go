package draft

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

const (
	// maxLabels is the most values of a column that people group and filter by.
	maxLabels = 2000
	// maxKeyed is the most rows of a lookup whose key becomes a dimension, from which all of its columns are derived.
	maxKeyed    = 250
	maxMeasured = 16
)

// candidate is a possible dimension.
type candidate struct {
	expr    *tree.Expr
	derived []modelfile.Item
	// partners are the other columns of a key that expr is the first of.
	partners []*tree.Expr
}

func (d *drafter) saySame(a, b *tree.Expr) bool {
	return d.sample.Determines(a, b) && d.sample.Determines(b, a)
}

func (d *drafter) hasNull(column *tree.Expr) bool {
	return slices.ContainsFunc(d.sample.Of(column).Values, value.Value.IsNull)
}

// labels counts a column's values in the sample, but for NULL.
func (d *drafter) labels(column *tree.Expr) int {
	return len(slices.DeleteFunc(slices.Clone(d.sample.Of(column).Values), value.Value.IsNull))
}

// candidates lists the possible dimensions: the partition's first, if there is one.
func (d *drafter) candidates(partition *tree.Expr) (found []candidate) {
	for _, r := range d.star.Relations() {
		if d.keyedBy(r, partition) != nil {
			continue
		}
		for _, column := range d.columnsOf(r) {
			if c, ok := d.candidate(column, partition); ok && tree.Equal(column, partition) {
				found = slices.Insert(found, 0, c)
			} else if ok {
				found = append(found, c)
			}
		}
	}
	return found
}

func (d *drafter) candidate(column, partition *tree.Expr) (candidate, bool) {
	c := candidate{expr: column}
	for _, r := range d.star.Relations() {
		if key := d.keyedBy(r, partition); key != nil && tree.Equal(key[0], column) {
			c.partners = key[1:]
			for _, derived := range d.columnsOf(r) {
				if !d.isJoinKey(derived) {
					c.derived = append(c.derived, modelfile.Item{SQL: d.star.SQL(derived)})
				}
			}
		}
	}
	values, own := d.sample.Distinct(column), column.Rel == d.star.Fact.ID
	switch {
	case c.derived != nil, tree.Equal(column, partition) && !column.Type.IsInstant():
	case !own && column.Type.IsInstant(), !tree.Equal(column, partition) && auditName.MatchString(d.nameOf(column)):
		return c, false
	case column.Type.Is(value.Timestamp), column.Type.Is(value.Timestamptz):
		c.expr = star.Truncate("hour", column)
	case column.Type.Is(value.Date):
	case d.isJoinKey(column), d.isAmount(column), values == 1, !own && d.labels(column) == 1, values > maxLabels, strings.HasSuffix(d.nameOf(column), "number"):
		return c, false
	case d.sample.Rows == 0 && isKeyName(d.nameOf(column)), own && values > max(20, d.sample.Rows/5):
		return c, false
	case !own && values > maxKeyed && values > 0.8*d.sample.Distinct(d.star.Joins[column.Rel-2].Keys[0].Primary):
		return c, false // a name or an address, which is as fine as the lookup's key
	}
	return c, true
}

// keyedBy gives the columns that are to be dimensions for the sake of all of a lookup's columns, or nil.
func (d *drafter) keyedBy(r *tree.Relation, partition *tree.Expr) (foreign []*tree.Expr) {
	if r.ID == d.star.Fact.ID {
		return nil
	}
	for _, key := range d.star.Joins[r.ID-2].Keys {
		foreign = append(foreign, key.Foreign)
	}
	if hosts := d.keyedBy(d.star.Relation(foreign[0].Rel), partition); hosts != nil {
		return hosts
	}
	byDay := len(foreign) == 1 && tree.Equal(foreign[0], partition)
	if t := foreign[0].Type; t.IsInstant() && !t.Is(value.Date) || !byDay && d.sample.Distinct(foreign...) > maxKeyed {
		return nil
	}
	return foreign
}

func (d *drafter) isJoinKey(column *tree.Expr) bool {
	return slices.ContainsFunc(d.star.Joins, func(join catalog.Join) bool {
		return slices.ContainsFunc(join.Keys, func(key catalog.JoinKey) bool {
			return tree.Equal(key.Foreign, column) || tree.Equal(key.Primary, column)
		})
	})
}

// isAmount reports whether a column is a number that it makes sense to add up.
func (d *drafter) isAmount(column *tree.Expr) bool {
	name := d.nameOf(column)
	if column.Rel != d.star.Fact.ID && column.Type.IsInteger() {
		return false
	}
	return column.Type.IsFloat() || column.Type.IsExact() && !isKeyName(name) && !labelEnding.MatchString(name) && !d.isJoinKey(column) && !d.holdsDays(column)
}

// measures gives those for amounts, and one distinct count if some column identifies people or things that come back.
func (d *drafter) measures() (amounts []modelfile.Item, distinct *tree.Expr) {
	measured := 0
	for _, column := range d.columnsOf(d.star.Fact) {
		sql, name := d.star.SQL(column), d.nameOf(column)
		switch values := d.sample.Distinct(column); {
		case d.isAmount(column) && !labelEnding.MatchString(name) && measured < maxMeasured:
			average := modelfile.Item{SQL: "avg(" + sql + ")"}
			switch measured++; measured {
			case 1:
				average.Note = "avg also serves sum and count; count(*) is always there"
			case maxMeasured:
				average.Note = "any further numbers of the table are left out"
			}
			amounts = append(amounts, average)
			if !column.Type.IsInteger() && measured <= 3 {
				amounts = append(amounts, modelfile.Item{SQL: "min(" + sql + ")"}, modelfile.Item{SQL: "max(" + sql + ")"})
			}
		case distinct == nil && isKeyName(name) && personName.MatchString(name) && values < 0.9*d.sample.Rows:
			distinct = column
		}
	}
	return amounts, distinct
}
