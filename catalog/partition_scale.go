package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// scale converts between points of the axis and the values of a partition's key.
type scale struct {
	// bound gives the least value that is at or after a point.
	bound func(at int64) value.Value
	point func(key value.Value) (at int64, ok bool)
	// Whether a value is an instant in UTC, and whether it is a day.
	absolute, wholeDays bool
}

func (s scale) compare(key *tree.Expr, operator string, at int64) *tree.Expr {
	if key.Type.Is(value.Varchar) {
		key = tree.NewCast(key, value.Type{OID: value.Text.OID, Collation: key.Type.Collation})
	}
	bound, boundType := s.bound(at), key.Type.WithTypmod(-1)
	switch n := bound.Int(); {
	case key.Type.Is(value.Numeric):
		bound = value.OfDecimal(n, 0)
	case key.Type.IsFloat():
		bound, boundType = value.OfFloat(float64(n)), value.Float8
	case key.Type.Is(value.Int4) && n != int64(int32(n)), key.Type.Is(value.Int2) && n != int64(int16(n)):
		boundType = value.Int8
	}
	return tree.NewOperator(operator, value.Bool, key, tree.NewConst(bound, boundType))
}

// counting is the scale of a value that counts units from an origin.
func counting(origin, unit int64, absolute bool) scale {
	return scale{
		absolute:  absolute,
		wholeDays: unit == value.MicrosPerDay,
		bound: func(at int64) value.Value {
			count, _ := value.FloorDiv(at-origin+unit-1, unit)
			return value.OfInt(count)
		},
		point: func(key value.Value) (int64, bool) {
			const farthest = 10_000 * 366 * value.MicrosPerDay
			count := wholeNumber(key)
			return origin + count*unit, -farthest/unit < count && count < farthest/unit
		},
	}
}

func wholeNumber(v value.Value) int64 {
	if v.Kind() == value.KindFloat {
		return int64(v.Float())
	}
	n, places, _ := v.Decimal()
	for range places {
		n /= 10
	}
	return n
}

func instantScale(column *tree.Expr, format string) (*tree.Expr, scale, error) {
	t := column.Type
	switch unit := map[string]int64{"unix": value.MicrosPerSecond, "unix_ms": 1000}[strings.ToLower(format)]; {
	case unit != 0 && (t.IsExact() || t.IsFloat()):
		return column, counting(value.FromTime(time.Unix(0, 0)), unit, true), nil
	case unit != 0:
		return nil, scale{}, fmt.Errorf("the format %s needs a partition column that is a number", format)
	case t.Is(value.Date):
		return column, counting(0, value.MicrosPerDay, false), nil
	case t.IsInstant():
		return column, counting(0, 1, t.Is(value.Timestamptz)), nil
	case !t.IsText() && !t.IsExact():
		return nil, scale{}, fmt.Errorf("a partition column must be a date or timestamp, or text or a number with a format")
	case format == "":
		return nil, scale{}, fmt.Errorf("a partition column of text or numbers needs a format: a pattern such as yyyyMMdd, or unix or unix_ms")
	}
	return patternScale(column, format, yearField)
}

func timeOfDayScale(column *tree.Expr, format string) (*tree.Expr, scale, error) {
	switch t := column.Type; {
	case t.Is(value.Time):
		return column, counting(0, 1, false), nil
	case t.IsText():
		return patternScale(column, cmp.Or(format, "HH:mm:ss"), hourField)
	case t.IsExact():
		return patternScale(column, cmp.Or(format, "HHmmss"), hourField)
	}
	return nil, scale{}, fmt.Errorf("a time_column must be a time, text or a number")
}

// The fields of a pattern, from the largest.
const (
	yearField = iota
	monthField
	dayField
	hourField
	minuteField
	secondField
	milliField
)

var fieldNames = []string{"yyyy", "MM", "dd", "HH", "mm", "ss", "SSS"}

// pattern is a way to write a time in digits of fixed width.
type pattern struct {
	text    string
	first   int   // the largest field
	offsets []int // in text, of each field from first on
}

func parsePattern(format string, first int) (pattern, error) {
	p := pattern{text: strings.NewReplacer("YYYY", "yyyy", "DD", "dd", "'T'", "T").Replace(format), first: first}
	if first == yearField && !strings.Contains(p.text, "HH") {
		p.text = strings.Replace(p.text, "mm", "MM", 1) // without hours, it can only mean the month
	}
	rest := p.text
	for _, name := range fieldNames[first:] {
		offset := strings.Index(p.text, name)
		if offset < 0 {
			break
		}
		p.offsets, rest = append(p.offsets, offset), strings.Replace(rest, name, "", 1)
	}
	if len(p.offsets) == 0 || strings.Trim(rest, "-/.:_ TZ") != "" {
		return p, fmt.Errorf("the format %q must be made of %s, with none left out before the last, and of separators",
			format, strings.Join(fieldNames[first:], ", "))
	}
	return p, nil
}

func patternScale(column *tree.Expr, format string, first int) (*tree.Expr, scale, error) {
	p, err := parsePattern(format, first)
	if err != nil {
		return nil, scale{}, err
	}
	digits := strings.Join(fieldNames[first:first+len(p.offsets)], "")
	if !column.Type.IsText() && len(digits) != len(p.text) {
		return nil, scale{}, fmt.Errorf("a number cannot have the separators of the format %q", format)
	}
	if !slices.IsSorted(p.offsets) {
		column = p.reorder(column)
		p, _ = parsePattern(digits, first)
	}
	s := scale{point: p.point, wholeDays: first == yearField && len(p.offsets) == dayField+1}
	s.bound = func(at int64) value.Value {
		text := p.writeCeiling(at)
		if column.Type.IsText() {
			return value.OfText(text)
		}
		number, _ := strconv.ParseInt(text, 10, 64)
		return value.OfInt(number)
	}
	return column, s, nil
}

// reorder gives the column's fields as text, from the largest. Unlike to_date, it fails on no value.
func (p pattern) reorder(column *tree.Expr) (key *tree.Expr) {
	integer := func(n int) *tree.Expr { return tree.NewConst(value.OfInt(int64(n)), value.Int4) }
	text := tree.NewCast(column, value.Text)
	if !column.Type.IsText() {
		text = tree.NewCall("lpad", value.Text, text, integer(len(p.text)), tree.NewConst(value.OfText("0"), value.Text))
	}
	for i, offset := range p.offsets {
		field := tree.NewCall("substr", value.Text, text, integer(offset+1), integer(len(fieldNames[p.first+i])))
		if i > 0 {
			field = tree.NewOperator("||", value.Text, key, field)
		}
		key = field
	}
	return key
}

type timeFields [milliField + 1]int

func (f timeFields) point() int64 {
	return value.FromTime(time.Date(f[yearField], time.Month(f[monthField]), f[dayField], f[hourField], f[minuteField],
		f[secondField], f[milliField]*int(time.Millisecond), time.UTC))
}

func fieldsAt(at int64) timeFields {
	t := value.ToTime(at)
	return timeFields{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / int(time.Millisecond)}
}

// writeCeiling writes the first time at or after a point that the pattern can express.
func (p pattern) writeCeiling(at int64) string {
	fields, zero, last := fieldsAt(at), fieldsAt(0), p.first+len(p.offsets)-1
	copy(fields[last+1:], zero[last+1:])
	if fields.point() < at {
		fields[last]++
		fields = fieldsAt(fields.point())
	}
	if fields[yearField] > 9999 || p.first == hourField && fields[dayField] > 1 {
		fields = timeFields{9999, 99, 99, 99, 99, 99, 999} // past all that it can express
	}
	text := []byte(p.text)
	for i, offset := range p.offsets {
		copy(text[offset:], fmt.Sprintf("%0*d", len(fieldNames[p.first+i]), fields[p.first+i]))
	}
	return string(text)
}

func (p pattern) point(key value.Value) (int64, bool) {
	text := key.Text()
	if key.Kind() != value.KindText {
		text = fmt.Sprintf("%0*d", len(p.text), wholeNumber(key))
	}
	if len(text) < len(p.text) {
		return 0, false
	}
	fields := fieldsAt(0)
	for i, offset := range p.offsets {
		number, err := strconv.Atoi(text[offset : offset+len(fieldNames[p.first+i])])
		if err != nil {
			return 0, false
		}
		fields[p.first+i] = number
	}
	return fields.point(), true
}
