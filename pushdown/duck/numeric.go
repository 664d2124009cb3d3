package duck

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// A numeric carries its own scale, and a DuckDB decimal has that of its type. So a numeric whose scale is the same on
// every row is held as a decimal, and any other as its text, which only Go computes with.

// decimal is a numeric as a DuckDB decimal. Where the numeric's own scale varies, as in coalesce(discount, 0), number is
// padded to the largest, and scale computes the true one. That keeps sums and comparisons of it in DuckDB.
type decimal struct{ number, scale *tree.Expr }

func (l *lowering) decimal(e *tree.Expr) (decimal, bool) {
	if _, scale, ok := DecimalSize(e.Type); ok {
		return decimal{e, integer(scale)}, true
	}
	if isNull(e) && e.Type.Is(value.Numeric) {
		return decimal{null(Decimal(1, 0)), integer(0)}, true
	}
	d, ok := l.padded[e]
	return d, ok
}

// decimals gives nil unless all of exprs are decimals.
func (l *lowering) decimals(exprs ...*tree.Expr) (numbers, scales []*tree.Expr) {
	for _, e := range exprs {
		d, ok := l.decimal(e)
		if !ok {
			return nil, nil
		}
		numbers, scales = append(numbers, d.number), append(scales, d.scale)
	}
	return numbers, scales
}

// plain gives e, or a cheaper node that has its value but perhaps not its scale.
func (l *lowering) plain(e *tree.Expr) *tree.Expr {
	if d, ok := l.padded[e]; ok {
		return d.number
	}
	return e
}

// withScale lowers the numeric that is number without its padding.
func (l *lowering) withScale(number, scale *tree.Expr) *tree.Expr {
	_, places, _ := DecimalSize(number.Type)
	if scale.Kind == tree.Const && int(scale.Value.Int()) == places || places == 0 {
		return number
	}
	text := sql(value.Numeric, fmt.Sprintf("rtrim(left($0 || '.', $1 - %d), '.')", places+1), asText(number), scale)
	l.padded[text] = decimal{number, scale}
	return text
}

// asText gives a numeric as its text, and anything else as it is.
func asText(e *tree.Expr) *tree.Expr {
	width, scale, ok := DecimalSize(e.Type)
	switch {
	case !ok:
		return e
	case width > scale:
		return cast(value.Numeric, "$0", e)
	}
	return sql(value.Numeric, `regexp_replace(CAST($0 AS VARCHAR), '^(-?)\.', '\10.')`, e) // DuckDB writes .5
}

// holdAs changes how a numeric is held, to a type that has room for it.
func holdAs(e *tree.Expr, t value.Type) *tree.Expr {
	_, _, sized := DecimalSize(t)
	switch {
	case !t.Is(value.Numeric) || Storage(e.Type) == Storage(t):
		return e
	case isNull(e):
		return null(t)
	case sized:
		return cast(t, "$0", e)
	}
	return asText(e)
}

// span measures decimals: the most digits before the point, and the fewest and most after it. NULL fits anything.
func span(exprs []*tree.Expr) (whole, fewest, most int, ok bool) {
	whole, fewest = 1, MaxDigits
	for _, e := range exprs {
		width, scale, sized := DecimalSize(e.Type)
		if isNull(e) {
			continue
		} else if !sized {
			return 0, 0, 0, false
		}
		whole, fewest, most = max(whole, width-scale), min(fewest, scale), max(most, scale)
	}
	return whole, min(fewest, most), most, true
}

// roomyScale is the largest scale at which a decimal is trusted with a result that could, by its types, overflow. There
// is then room for 10^26; beyond it, the statement is refused.
const roomyScale = 12

func roomFor(whole, scale int) (value.Type, bool) {
	return Decimal(min(whole+scale, MaxDigits), scale), whole+scale <= MaxDigits || scale <= roomyScale
}

// unify holds values of one type in the same way, each with its own scale.
func unify(exprs []*tree.Expr) []*tree.Expr {
	t := unsized(exprs[0].Type)
	if whole, fewest, most, ok := span(exprs); ok && fewest == most && t.Is(value.Numeric) {
		t = Decimal(min(whole+most, MaxDigits), most)
	}
	return holdAll(exprs, t)
}

func holdAll(exprs []*tree.Expr, t value.Type) []*tree.Expr {
	held := make([]*tree.Expr, len(exprs))
	for i, e := range exprs {
		held[i] = holdAs(e, t)
	}
	return held
}

// align pads decimals to one type, or gives nil if there is none.
func align(numbers []*tree.Expr) []*tree.Expr {
	whole, _, most, ok := span(numbers)
	if t, roomy := roomFor(whole, most); ok && roomy && numbers != nil {
		return holdAll(numbers, t)
	}
	return nil
}

// combine computes a scale from two others.
func combine(template string, compute func(a, b int64) int64, a, b *tree.Expr) *tree.Expr {
	if a.Kind == tree.Const && b.Kind == tree.Const {
		return integer(int(compute(a.Value.Int(), b.Value.Int())))
	}
	return sql(value.Int4, template, a, b)
}

// decimalArithmetic gives nil for what Go must do.
func (l *lowering) decimalArithmetic(name string, args []*tree.Expr) *tree.Expr {
	numbers, scales := l.decimals(args...)
	switch {
	case numbers == nil || !slices.Contains([]string{"+", "-", "*", "%"}, name):
		return nil
	case len(args) == 1:
		return l.withScale(sql(numbers[0].Type, "("+name+" $0)", numbers[0]), scales[0])
	}
	leftWidth, leftScale, _ := DecimalSize(numbers[0].Type)
	rightWidth, rightScale, _ := DecimalSize(numbers[1].Type)
	if name == "*" {
		t, roomy := roomFor(leftWidth-leftScale+rightWidth-rightScale, leftScale+rightScale)
		if !roomy {
			return nil
		}
		// DuckDB multiplies in its operands' own size of integer, whether or not the product fits.
		width, _, _ := DecimalSize(t)
		product := cast(t, "$0 * $1", holdAs(numbers[0], Decimal(width, leftScale)), holdAs(numbers[1], Decimal(width, rightScale)))
		return l.withScale(product, combine("($0 + $1)", func(a, b int64) int64 { return a + b }, scales[0], scales[1]))
	}
	t, roomy := roomFor(max(leftWidth-leftScale, rightWidth-rightScale)+1, max(leftScale, rightScale))
	if !roomy {
		return nil
	}
	result := cast(t, "$0 "+name+" $1", holdAll(numbers, t)...)
	return l.withScale(result, combine("greatest($0, $1)", func(a, b int64) int64 { return max(a, b) }, scales[0], scales[1]))
}

// roundedScale gives the scale of a rounding function's result, if it is a constant.
func roundedScale(name string, args []*tree.Expr) (int, bool) {
	switch {
	case !slices.Contains([]string{"round", "trunc", "floor", "ceil", "ceiling"}, name):
		return 0, false
	case len(args) == 1:
		return 0, true
	}
	places := args[1].Value.Int()
	return int(max(places, 0)), isKnown(args[1]) && places <= roomyScale
}

// decimalFunction gives nil for what Go must do.
func (l *lowering) decimalFunction(name string, args []*tree.Expr) *tree.Expr {
	d, ok := l.decimal(args[0])
	if !ok {
		return nil
	}
	if name == "abs" {
		return l.withScale(sql(d.number.Type, "abs($0)", d.number), d.scale)
	}
	places, rounds := roundedScale(name, args)
	if !rounds || len(args) > 1 && args[1].Value.Int() < 0 {
		return nil
	}
	width, scale, _ := DecimalSize(d.number.Type)
	t, _ := roomFor(width-scale+1, places)
	switch {
	case name == "round" || places >= scale:
		return cast(t, "$0", d.number)
	case name == "trunc":
		return cast(t, "trunc($0, "+strconv.Itoa(places)+")", d.number)
	}
	return cast(t, name+"($0)", d.number)
}

// resultType says how to hold what Go computes for e: as a decimal wherever its scale is known.
func resultType(e *tree.Expr, args []*tree.Expr) value.Type {
	if !e.Type.Is(value.Numeric) {
		return e.Type
	}
	scale, known := roundedScale(e.Name, args)
	switch {
	case e.Kind == tree.Cast:
		_, scale, known = DecimalSize(e.Type)
	case e.Name == "extract":
		scale, known = extractedScale(args)
	}
	if !known {
		return value.Numeric
	}
	return Decimal(MaxDigits, scale)
}

// orderKey turns a numeric into text that has its order and equality: its class, the position of its
// first digit, and its digits without padding.
func orderKey(args []value.Value) (value.Value, error) {
	magnitude, negative := strings.CutPrefix(textOf(value.Numeric, args[0]), "-")
	whole, fraction, _ := strings.Cut(magnitude, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	switch {
	case magnitude == "NaN":
		return value.OfText("5"), nil
	case magnitude == "Infinity" && negative:
		return value.OfText("0"), nil
	case magnitude == "Infinity":
		return value.OfText("4"), nil
	case digits == "":
		return value.OfText("2"), nil
	}
	const bias = 500000 // gives every position six digits
	key := strconv.AppendInt([]byte("3"), int64(bias+len(digits)-len(fraction)), 10)
	key = append(key, strings.TrimRight(digits, "0")...)
	if negative {
		for i := range key {
			key[i] = '9' - key[i] + '0'
		}
		key[0] = '1'
		key = append(key, '9'+1)
	}
	return value.OfText(string(key)), nil
}
