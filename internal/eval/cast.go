package eval

import (
	"errors"
	"math"
	"strings"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgx/v5/pgtype"
)

// conversion casts a value that is not NULL.
type conversion func(n *node, v val) (val, error)

func buildCast(n *node) Func {
	if arg := n.Args[0]; arg.Kind == tree.Const && arg.Value.IsNull() {
		return constant(value.Null)
	}
	convert := conversionOf(n.Args[0].Type, n.Type)
	if convert == nil {
		return nil
	}
	cast := unary(convert)(n)
	if arg := n.Args[0]; arg.Kind == tree.Column && arg.Type.Is(value.Numeric) && n.Type.Is(value.Int8) {
		return func(row []val) (val, error) { // every sum of integers comes this way
			if whole, scale, small := row[arg.Index].Decimal(); small && scale == 0 {
				return value.OfInt(whole), nil
			}
			return cast(row)
		}
	}
	return cast
}

// conversionOf gives nil for a cast that is not known here.
func conversionOf(from, to value.Type) conversion {
	if element, ok := to.Element(); ok {
		return arrayConversion(from, to, element)
	}
	convert := unmodifiedConversion(from, to)
	if convert == nil || to.Mod == 0 {
		return convert
	}
	return func(n *node, v val) (val, error) {
		v, err := convert(n, v)
		if err != nil {
			return value.Null, err
		}
		return familiar(value.Conform(to, v))
	}
}

func familiar(v val, err error) (val, error) {
	if errors.Is(err, value.ErrUnfamiliar) {
		return value.Null, ErrDelegate
	}
	return v, err
}

func arrayConversion(from, to, element value.Type) conversion {
	read := conversion(unchanged)
	fromElement, ok := from.Element()
	if !ok {
		if class(from) != "text" {
			return nil
		}
		read, fromElement = parser(value.Text, to), element // even a literal is read without its modifier
	}
	convert := conversionOf(fromElement, element)
	if convert == nil {
		return nil
	}
	return func(n *node, array val) (val, error) {
		array, err := read(n, array)
		if err != nil {
			return value.Null, err
		}
		elements, err := elementsOf(array)
		converted := make([]val, len(elements))
		for i, item := range elements {
			if err == nil && !item.IsNull() {
				converted[i], err = convert(n, item)
			}
		}
		return value.OfArray(converted), err
	}
}

func unmodifiedConversion(from, to value.Type) conversion {
	switch {
	case from.Is(to):
		return unchanged
	case to.IsText():
		return printer(from, to)
	case from.IsText() || from.Is(value.Unknown):
		return parser(from, to)
	}
	if convert, ok := numberConversions[[2]string{class(from), class(to)}]; ok {
		plain := to.WithTypmod(-1)
		return func(_ *node, v val) (val, error) { return convert(from, plain, v) }
	}
	return timeConversions[[2]string{class(from), class(to)}]
}

// printsPlainly reports whether t's cast to text is what it prints as.
func printsPlainly(t value.Type) bool {
	if element, ok := t.Element(); ok {
		return printsPlainly(element)
	}
	return t.HasOrder() || t.Enum || t.Is(value.Unknown) || t.OID == pgtype.JSONOID || t.OID == pgtype.JSONBOID
}

func printer(from, to value.Type) conversion {
	if !printsPlainly(from) {
		return nil
	}
	return func(n *node, v val) (val, error) {
		switch {
		case from.Is(value.Bpchar):
			v = value.OfText(strings.TrimRight(v.Text(), " "))
		case from.Is(value.Bool) && !to.Is(value.Name):
			v = value.OfText([]string{"false", "true"}[v.Int()])
		case v.Kind() != value.KindText:
			v = value.OfText(string(value.AppendText(nil, from, v, &n.env.Settings)))
		}
		if to.Is(value.Name) {
			return value.ParseText(to, v.Text(), &n.env.Settings)
		}
		return v, nil
	}
}

// daysFromToday are the words for dates that depend on the clock.
var daysFromToday = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}

func parser(from, to value.Type) conversion {
	if !from.Is(value.Unknown) {
		to = to.WithTypmod(-1) // only a literal is read in the light of its modifier, as in interval '1' day
	}
	return func(n *node, text val) (val, error) {
		v, err := value.ParseText(to, text.Text(), &n.env.Settings)
		if err == nil || !to.IsInstant() || n.env.Now.IsZero() {
			return familiar(v, err)
		}
		word := strings.ToLower(strings.TrimSpace(text.Text()))
		if word == "now" {
			return n.now(to)
		}
		days, ok := daysFromToday[word]
		if !ok {
			return familiar(v, err)
		}
		today, err := n.now(value.Date)
		if err != nil {
			return value.Null, err
		}
		return conversionOf(value.Date, to)(n, value.OfInt(today.Int()+days))
	}
}

var numberConversions = map[[2]string]func(from, to value.Type, v val) (val, error){
	{"bool", "int"}:    func(_, _ value.Type, v val) (val, error) { return v, nil },
	{"int", "bool"}:    func(_, _ value.Type, v val) (val, error) { return value.OfBool(v.Int() != 0), nil },
	{"int", "int"}:     func(_, to value.Type, v val) (val, error) { return checkInteger(to, v.Int(), true) },
	{"int", "numeric"}: func(_, _ value.Type, v val) (val, error) { return value.OfDecimal(v.Int(), 0), nil },
	{"int", "float"}: func(_, to value.Type, v val) (val, error) {
		if to.Is(value.Float4) {
			return value.OfFloat(float64(float32(v.Int()))), nil
		}
		return value.OfFloat(float64(v.Int())), nil
	},
	{"float", "float"}: func(_, to value.Type, v val) (val, error) {
		return checkFloat(to, v.Float(), isInf(v), v.Float() == 0)
	},
	{"float", "int"}: func(_, to value.Type, v val) (val, error) {
		whole := math.RoundToEven(v.Float())
		return checkInteger(to, int64(whole), whole >= -1<<63 && whole < 1<<63)
	},
	{"float", "numeric"}: throughText,
	{"numeric", "float"}: func(from, to value.Type, v val) (val, error) {
		if _, scale, small := v.Decimal(); small && scale < 300 && to.Is(value.Float8) {
			return value.OfFloat(value.NumericToFloat(v)), nil
		}
		return throughText(from, to, v)
	},
	{"numeric", "int"}: func(_, to value.Type, v val) (val, error) {
		switch {
		case v.IsNaN():
			return value.Null, sqlerr.Unsupported("cannot convert NaN to %s", to)
		case !v.IsFinite():
			return value.Null, sqlerr.Unsupported("cannot convert infinity to %s", to)
		}
		whole, _, fits := value.RoundNumeric(v, 0, value.HalfAway).Decimal()
		return checkInteger(to, whole, fits)
	},
}

// throughText prints a float with only the digits that its type is sure to keep.
func throughText(from, to value.Type, v val) (val, error) {
	var settings value.Settings
	return value.ParseText(to, string(value.AppendText(nil, from, v, &settings)), &settings)
}
