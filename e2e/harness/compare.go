package harness

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgtype"
)

// Tolerance says, by type, how far apart two numbers may be in relation to their size. Other fields must be the same bytes.
type Tolerance map[uint32]float64

var (
	// SameSource allows only for another order of float additions.
	SameSource = Tolerance{pgtype.Float4OID: 1e-5, pgtype.Float8OID: 1e-9}
	// OtherEngine also allows a numeric quotient to differ after 15 digits. It is for results in text.
	OtherEngine = Tolerance{pgtype.Float4OID: 1e-5, pgtype.Float8OID: 1e-9, pgtype.NumericOID: 1e-14}
)

// Difference is SameSource.Difference.
func Difference(got, want Answer, ordered bool) string {
	return SameSource.Difference(got, want, ordered)
}

// Difference describes the first difference in SQLSTATE, column names, types or rows. It is empty if there is none.
func (t Tolerance) Difference(got, want Answer, ordered bool) string {
	switch {
	case got.State != want.State:
		return fmt.Sprintf("SQLSTATE %q, want %q: %s", got.State, want.State, cmp.Or(got.Message, want.Message))
	case !slices.Equal(got.Columns, want.Columns):
		return fmt.Sprintf("columns %v, want %v", got.Columns, want.Columns)
	case len(got.Rows) != len(want.Rows):
		return fmt.Sprintf("%d rows, want %d", len(got.Rows), len(want.Rows))
	}
	if !ordered {
		got.Rows, want.Rows = t.sorted(got), t.sorted(want)
	}
	for i, row := range got.Rows {
		for j, column := range want.Columns {
			if !t.same(column, row[j], want.Rows[i][j]) {
				return fmt.Sprintf("row %q, want %q", row, want.Rows[i])
			}
		}
	}
	return ""
}

func (t Tolerance) same(column Column, a, b string) bool {
	if a == b || t[column.OID] == 0 {
		return a == b
	}
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	if x == y && column.OID != pgtype.NumericOID {
		return false // one float in two spellings, such as 0 and -0, is not a matter of rounding
	}
	return errX == nil && errY == nil && !math.IsInf(x-y, 0) && math.Abs(x-y) <= t[column.OID]*max(math.Abs(x), math.Abs(y))
}

// sorted orders rows by their exact fields, and then by the others, rounded.
func (t Tolerance) sorted(answer Answer) [][]string {
	type keyed struct{ key, row []string }
	rows := make([]keyed, len(answer.Rows))
	for i, row := range answer.Rows {
		var exact, rounded []string
		for j, field := range row {
			if t[answer.Columns[j].OID] == 0 {
				exact = append(exact, field)
				continue
			}
			if number, err := strconv.ParseFloat(field, 64); err == nil {
				field = strconv.FormatFloat(number, 'e', 4, 64)
			}
			rounded = append(rounded, field)
		}
		rows[i] = keyed{slices.Concat(exact, rounded, row), row}
	}
	slices.SortFunc(rows, func(a, b keyed) int { return slices.Compare(a.key, b.key) })
	sorted := make([][]string, len(rows))
	for i := range rows {
		sorted[i] = rows[i].row
	}
	return sorted
}
