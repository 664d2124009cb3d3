package folder

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// A row of totals at a file's end has two signs: its label, and numbers that are the sums of their columns. It is passed over
// only if it has both, and a single sign is an error.

const (
	// tailRows are the last so many, which tell whether the whole file must be added up.
	tailRows = 100
	// So many numbers must make a sum for that to be more than chance: in a row with no label, and in one with an unknown label.
	unlabelledTerms, labelledTerms = 2, 4
)

const totalWord = `(grand |sub-?)?(totals?|sum|summe|gesamt(summe|ergebnis)?|ergebnis|totale?s?|totaux|totaal|totalt|somme|summa|suma|soma|razem|celkem|` +
	`toplam|yhteensä|итого|всего|合计|合計|总计|総計|總計|합계)`

var (
	totalLabel   = regexp.MustCompile(`(?i)^\PL*` + totalWord + `( général| general| geral| complessivo)?\PL*$`)
	totalMention = regexp.MustCompile(`(?i)(^|\PL)` + totalWord + `($|\PL)`)
	numberLike   = regexp.MustCompile(`^[-+−(]?\p{Sc}?\pZ?[.,]?\d[\d.,'’\pZ]*\p{Sc}?[-)]?$`)
)

// tailRow is one of a file's last rows that are not blank.
type tailRow struct {
	fields []value.Value
	cells  []string // trimmed
}

// ending is how a file ends whose last row with a number may hold totals.
type ending struct {
	last     tailRow
	above    []tailRow
	notes    int // the rows below it
	labelled bool
}

// isNeverData reports whether the row will be left out or be an error, whatever its numbers.
func (e *ending) isNeverData() bool { return e != nil && e.labelled && e.notes == 0 }

func (c *csvFile) keepsAllRows() bool { return c.TotalsRow != nil && !*c.TotalsRow }

func (c column) isNumber() bool { return c.typ.IsExact() || c.typ.IsFloat() }

// findEnding sets ending if the file has a sign of totals. Its rows must have been counted.
func (c *csvFile) findEnding(ctx context.Context) error {
	if c.keepsAllRows() || c.ending != nil {
		return nil
	}
	tail, err := c.tail(ctx)
	if err != nil {
		return c.explain(ctx, err)
	}
	notes := 0
	for notes < len(tail) && count(tail[len(tail)-1-notes].cells, numberLike.MatchString) == 0 {
		notes++
	}
	if len(tail)-notes < 2 {
		return nil
	}
	last, above := tail[len(tail)-1-notes], tail[:len(tail)-1-notes]
	for _, row := range tail {
		c.noteLabels(row.cells)
	}
	if labelled := last.isLabelled(above); labelled || last.outweighs(above) {
		c.ending = &ending{last, above, notes, labelled}
	}
	return nil
}

// leaveOutTotals takes what typeColumns made of all rows, and makes it again if the last one holds totals.
func (c *csvFile) leaveOutTotals(ctx context.Context, whole *layout, fault error) (*layout, error) {
	all, last, notes := c.rows, c.ending.last, c.ending.notes
	keep := func() (*layout, error) {
		c.leftOut = ""
		return whole, fault
	}
	c.leftOut = last.condition(c.ending.above)
	body, err := c.typeColumns(ctx)
	if err != nil && c.ending.isNeverData() {
		return nil, err
	} else if err != nil { // the others make sense only with this row
		return keep()
	}
	terms, err := c.termsOf(ctx, body, last)
	if err != nil {
		return nil, err
	}
	label, alone := last.cells[slices.IndexFunc(last.cells, func(cell string) bool { return cell != "" })], c.rows == all-1
	addsUp := terms >= labelledTerms || terms >= unlabelledTerms && last.cells[0] == "" || terms > 0 && slices.ContainsFunc(last.cells, totalMention.MatchString)
	shown := strings.Join(last.cells, c.delimiter)
	switch {
	case !addsUp && !c.ending.isNeverData():
		return keep()
	case notes > 0 || !alone:
		return nil, badFile(c.path, "%.80q may be a row of totals, but others follow it or begin as it does; remove all totals and notes, "+
			"or if they are data set the table's option totals_row: false", shown)
	case c.TotalsRow == nil && (!addsUp || !totalLabel.MatchString(label)):
		return nil, badFile(c.path, "its last row, %.80q, may be totals or data; set the table's option totals_row: true to leave it out, or totals_row: false", shown)
	}
	// DuckDB may test a query's own conditions before the filter.
	for i, column := range body.columns {
		body.columns[i].sql = "CASE WHEN NOT (" + c.leftOut + ") THEN " + column.sql + " END"
	}
	return body, nil
}

// tail reads the last rows. DuckDB skips lines far faster than it divides them, and blank ones only make it skip too few.
func (c *csvFile) tail(ctx context.Context) (tail []tailRow, err error) {
	end := *c
	end.skip += int(max(0, c.rows-tailRows))
	rows, err := c.db.NewStatement().Start(ctx, fmt.Sprintf("SELECT * FROM read_csv(%s, %s, parallel = false) WHERE %s", c.paths(c.file), end.rowOptions(), c.notBlank()),
		slices.Repeat([]value.Type{value.Text}, len(c.names)))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		fields, err := rows.Next()
		if fields == nil {
			return tail, err
		}
		var row tailRow
		for _, field := range fields {
			field = field.Clone()
			row.fields, row.cells = append(row.fields, field), append(row.cells, strings.TrimSpace(field.Text()))
		}
		tail = append(tail[max(0, len(tail)-tailRows+1):], row)
	}
}

// isGap reports whether a cell is empty, unlike those above it that are not subtotals.
func (r tailRow) isGap(i int, above []tailRow) bool {
	return r.cells[i] == "" && !slices.ContainsFunc(above, func(other tailRow) bool {
		return other.cells[i] == "" && !slices.ContainsFunc(other.cells, totalMention.MatchString)
	})
}

// isLabelled reports whether a row calls itself a total. In a row without gaps, "Total" may be a value that others have too,
// and "Total Recall" is a name.
func (r tailRow) isLabelled(above []tailRow) bool {
	gaps := false
	for i := range r.cells {
		gaps = gaps || r.isGap(i, above)
	}
	for i, cell := range r.cells {
		recurs := slices.ContainsFunc(above, func(other tailRow) bool { return other.cells[i] == cell })
		if totalLabel.MatchString(cell) && (gaps || !recurs) || totalMention.MatchString(cell) && gaps && !recurs {
			return true
		}
	}
	return false
}

// outweighs reports whether each of a row's numbers is large enough to be the sum of its column.
func (r tailRow) outweighs(above []tailRow) bool {
	return slices.ContainsFunc(decimalPoints, func(point rune) bool {
		for i, cell := range r.cells {
			var sum, most float64
			for _, other := range above {
				n := readNumber(other.cells[i], point)
				sum, most = sum+n, max(most, math.Abs(n))
			}
			if own := math.Abs(readNumber(cell, point)); numberLike.MatchString(cell) && own < max(most, math.Abs(sum)*(1-sumTolerance)) {
				return false
			}
		}
		return true
	})
}

// condition gives SQL that holds for a row, by the one cell that best tells it from the others.
func (r tailRow) condition(above []tailRow) string {
	telling := slices.IndexFunc(r.cells, totalMention.MatchString)
	for i, cell := range r.cells {
		if telling < 0 && !numberLike.MatchString(cell) && !slices.ContainsFunc(above, func(other tailRow) bool { return other.cells[i] == cell }) {
			telling = i
		}
	}
	if telling < 0 {
		telling = slices.IndexFunc(r.cells, numberLike.MatchString)
	}
	if r.fields[telling].IsNull() {
		return fieldName(telling) + " IS NULL"
	}
	return fieldName(telling) + " IS NOT DISTINCT FROM " + driver.Quote(r.fields[telling].Text())
}

// sumTolerance allows for the doubles in which sums are compared.
const sumTolerance = 1e-13

// termsOf adds up the columns in which a row has numbers. If each is its column's sum, it gives the most numbers other than 0
// that went into one, and otherwise 0.
func (c *csvFile) termsOf(ctx context.Context, body *layout, row tailRow) (terms int64, err error) {
	var numbers, sums, totals []string
	var types []value.Type
	for i, column := range body.columns {
		if column.isNumber() && numberLike.MatchString(row.cells[i]) {
			numbers, totals = append(numbers, fmt.Sprintf("TRY_CAST(%s AS DOUBLE) AS n%d", column.sql, i)), append(totals, row.cells[i])
			sums, types = append(sums, fmt.Sprintf("fsum(n%d), count(nullif(n%[1]d, 0))", i)), append(types, value.Float8, value.Int8)
		}
	}
	if numbers == nil {
		return 0, nil
	}
	found, err := c.db.Query(ctx, fmt.Sprintf("SELECT %s FROM (SELECT %s FROM %s)", strings.Join(sums, ", "), strings.Join(numbers, ", "), c.body()), types...)
	if err != nil {
		return 0, c.explain(ctx, err)
	}
	for i, total := range totals {
		sum := found[0][2*i].Float()
		if !slices.ContainsFunc(decimalPoints, func(point rune) bool {
			return math.Abs(readNumber(total, point)-sum) <= sumTolerance*max(1, math.Abs(sum))
		}) {
			return 0, nil
		}
		terms = max(terms, found[0][2*i+1].Int())
	}
	return terms, nil
}

var decimalPoints = []rune{'.', ','}

// readNumber gives 0 for what is no number. A total need not be spelled as its column is: it may be the first with thousands.
func readNumber(cell string, point rune) float64 {
	if !numberLike.MatchString(cell) {
		return 0
	}
	n, _ := strconv.ParseFloat(strings.Map(func(r rune) rune {
		switch {
		case r == point:
			return '.'
		case r < '0' || r > '9':
			return -1
		}
		return r
	}, cell), 64)
	if strings.ContainsAny(cell, "-−(") {
		return -n
	}
	return n
}
