package folder

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// Totals that stand among or above the rows give themselves away wherever they are: together they are the sum of all other rows,
// once for each level. Each follows or leads its group, so one is near an end of the file, and only then is the file added up.

const (
	subtotalLevels = 4
	// subtotalTolerance allows for a report that rounds each number by itself.
	subtotalTolerance = 1e-4
)

// label is a cell that mentions a total.
type label struct {
	column int
	text   string
}

// noteLabels remembers the first label of each column.
func (c *csvFile) noteLabels(cells []string) {
	for i, cell := range cells[:min(len(cells), len(c.names))] {
		if totalMention.MatchString(cell) && !slices.ContainsFunc(c.labels, func(l label) bool { return l.column == i }) {
			c.labels = append(c.labels, label{i, cell})
		}
	}
}

// refuseSubtotals fails if a sum over the rows of l would count any of them twice.
func (c *csvFile) refuseSubtotals(ctx context.Context, l *layout) error {
	var mentions, numbers, sums []string
	var columns []int
	for _, label := range c.labels {
		mentions = append(mentions, fmt.Sprintf("regexp_matches(coalesce(%s, ''), %s)", fieldName(label.column), driver.Quote(totalMention.String())))
	}
	for i, column := range l.columns {
		if column.isNumber() {
			columns, numbers = append(columns, i), append(numbers, fmt.Sprintf("TRY_CAST(%s AS DOUBLE) AS n%d", column.sql, i))
			sums = append(sums, fmt.Sprintf("fsum(n%d), count(nullif(n%[1]d, 0))", i))
		}
	}
	if mentions == nil || numbers == nil || c.keepsAllRows() {
		return nil
	}
	found, err := c.db.Query(ctx, fmt.Sprintf("SELECT %s FROM (SELECT %s AS labelled, %s FROM %s) GROUP BY labelled ORDER BY labelled",
		strings.Join(sums, ", "), strings.Join(mentions, " OR "), strings.Join(numbers, ", "), c.body()),
		slices.Repeat([]value.Type{value.Float8, value.Int8}, len(columns))...)
	if err != nil {
		return c.explain(ctx, err)
	}
	for at := 0; at < len(columns) && len(found) == 2; at++ {
		plain, labelled := found[0][2*at:], found[1][2*at:]
		totals := []float64{labelled[0].Float()}
		if c.leftOut != "" { // which may be the last of them
			for _, point := range decimalPoints {
				totals = append(totals, totals[0]+readNumber(c.ending.last.cells[columns[at]], point))
			}
		}
		if labelled[1].Int() > 0 && plain[1].Int() > labelled[1].Int() && slices.ContainsFunc(totals, func(total float64) bool { return isLevels(total / plain[0].Float()) }) {
			return badFile(c.path, "rows such as the one with %.60q add up to the others in column %s, and may be totals; remove all totals, "+
				"or if they are data set the table's option totals_row: false", c.labels[0].text, l.columns[columns[at]].name)
		}
	}
	return nil
}

func isLevels(ratio float64) bool {
	levels := math.Round(ratio)
	return levels >= 1 && levels <= subtotalLevels && math.Abs(ratio-levels) <= subtotalTolerance
}
