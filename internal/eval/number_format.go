package eval

import (
	"math"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
)

var numberKeywords = strings.Fields(", . 0 9 B C D EEEE FM G L MI PL PR RN SG SP S TH V")

// numberTemplate is a parsed template for numbers.
type numberTemplate struct {
	tokens []token
	// whole and fraction count the places on each side of the point.
	whole, fraction int
	point, fill     bool
	// firstZero is the first whole place that is written 0, or -1. zerosEnd is the place after the last 0.
	firstZero, zerosEnd int
	// sign is the keyword that places the sign, if any. An S that follows the digits is signLast.
	sign     string
	signLast bool
}

func parseNumberTemplate(n *node, template string) (*numberTemplate, error) {
	f := &numberTemplate{firstZero: -1}
	wholeBeforeSign := 0
	for template != "" {
		t, rest := cutKeyword(template, numberKeywords)
		if t.keyword == "" {
			f.tokens, template = appendLiterals(f.tokens, template)
			continue
		}
		f.tokens, template = append(f.tokens, t), rest
		// A PostgreSQL source takes these from its locale. Other sources have the C locale.
		if strings.Contains(" D G L S ", " "+t.keyword+" ") && !n.isOwn() || !f.note(t.keyword) {
			return nil, ErrDelegate
		}
		if t.keyword == "S" {
			wholeBeforeSign, f.signLast = f.whole, f.point
		}
	}
	if f.whole+f.fraction == 0 {
		return nil, ErrDelegate
	}
	f.signLast = f.sign == "S" && (f.signLast || wholeBeforeSign == f.whole)
	return f, nil
}

// note takes in a keyword, and reports whether it is known and allowed there.
func (f *numberTemplate) note(keyword string) bool {
	switch keyword {
	case "9", "0":
		if keyword == "0" && f.firstZero < 0 && !f.point {
			f.firstZero = f.whole
		}
		if f.point {
			f.fraction++
		} else {
			f.whole++
		}
		if keyword == "0" {
			f.zerosEnd = f.whole + f.fraction
		}
		return f.sign != "PR"
	case ".", "D":
		f.point = !f.point
		return f.point
	case "S", "MI", "SG", "PR":
		first := f.sign == ""
		f.sign = keyword
		return first
	case "FM":
		f.fill = true
	case ",", "G", "L", "TH":
	default:
		return false
	}
	return true
}

// digitsOf rounds a number to the template's places, if it is finite and its type is sure of that many digits.
func (f *numberTemplate) digitsOf(t value.Type, v val) (text string, ok bool) {
	if !t.IsFloat() {
		rounded := value.RoundNumeric(v, int32(f.fraction), value.HalfAway)
		return string(value.AppendText(nil, value.Numeric, rounded, nil)), v.IsFinite()
	}
	sure := 15
	if t.Is(value.Float4) {
		sure = 6
	}
	size := math.Abs(v.Float())
	ok = size < 1e15 && (f.fraction == 0 || len(strconv.FormatFloat(size, 'f', 0, 64))+f.fraction <= sure)
	return strconv.FormatFloat(v.Float(), 'f', f.fraction, 64), ok
}

// numberWriter fills a template's places from left to right.
type numberWriter struct {
	*numberTemplate
	out      []byte
	number   string // digits and a point, or # for each place if they do not fit
	negative bool
	// padding is how many places come before the first digit; place counts them all, and next indexes number.
	padding, place, next int
	// last indexes the last character of number that FM keeps, or is -1 if all are kept.
	last                 int
	signPending, inDigit bool
}

func formatNumber(n *node, f *numberTemplate, v val) (val, error) {
	text, ok := f.digitsOf(n.Args[0].Type, v)
	if !ok || f.point && f.fraction == 0 {
		return value.Null, ErrDelegate
	}
	w := numberWriter{numberTemplate: f, last: -1}
	w.number, w.negative = strings.CutPrefix(text, "-")
	whole, _, _ := strings.Cut(w.number, ".")
	if w.padding = max(f.whole-len(whole), 0); len(whole) > f.whole {
		w.number = strings.Repeat("#", f.whole) + "." + strings.Repeat("#", f.fraction)
	}
	if f.fill && f.point {
		w.last = max(len(strings.TrimRight(w.number, "0"))-1, min(len(w.number)-1, f.zerosEnd-w.padding))
	}
	w.signPending = f.sign != "MI" && f.sign != "SG" && (w.negative || !f.fill || f.sign == "S")
	end := f.whole + f.fraction - 1
	if w.signPending || w.padding > 0 {
		end++
	}
	if f.point {
		end++
	}
	for _, t := range f.tokens {
		w.write(t, end)
	}
	return value.OfText(string(w.out)), nil
}

func (w *numberWriter) signed(plus, minus byte) {
	if w.negative {
		plus = minus
	}
	if plus == ' ' {
		w.blank()
	} else {
		w.out = append(w.out, plus)
	}
}

func (w *numberWriter) blank() {
	if !w.fill {
		w.out = append(w.out, ' ')
	}
}

func (w *numberWriter) write(t token, end int) {
	switch t.keyword {
	case "":
		w.out = append(w.out, t.text...)
	case "9", "0", ".", "D":
		w.openSign()
		w.writePlace(t.keyword)
		if w.place++; w.place == end && w.last != w.next {
			w.closeSign()
		}
	case ",", "G":
		if w.inDigit {
			w.out = append(w.out, ',')
		} else {
			w.blank()
		}
	case "L":
		w.out = append(w.out, ' ')
	case "MI":
		w.signed(' ', '-')
	case "SG":
		w.signed('+', '-')
	case "TH":
		if !w.negative && !w.point && w.number[0] != '#' {
			w.out = append(w.out, cased(ordinalSuffix(w.number), t.text)...)
		}
	}
}

// atLoneZero reports whether the next digit is the 0 before a fraction, which only a template's 0 shows.
func (w *numberWriter) atLoneZero() bool {
	return w.firstZero < 0 && w.next == 0 && w.number[0] == '0' && w.fraction > 0
}

// dropsFraction reports whether FM leaves no digit after the point.
func (w *numberWriter) dropsFraction() bool { return w.last >= 0 && w.number[w.last] == '.' }

func (w *numberWriter) openSign() {
	if !w.signPending || w.signLast || w.place < w.padding && w.place != w.firstZero || w.atLoneZero() && !w.dropsFraction() {
		return
	}
	switch w.signPending = false; w.sign {
	case "S":
		w.signed('+', '-')
	case "PR":
		w.signed(' ', '<')
	default:
		w.signed(' ', '-')
	}
}

func (w *numberWriter) closeSign() {
	if w.signLast {
		w.signed('+', '-')
	} else if w.sign == "PR" && !w.signPending {
		w.signed(' ', '>')
	}
}

func (w *numberWriter) writePlace(keyword string) {
	if w.place < w.padding {
		if w.inDigit = w.firstZero >= 0 && w.place >= w.firstZero; w.inDigit {
			w.out = append(w.out, '0')
		} else {
			w.blank()
		}
		return
	}
	w.inDigit = false
	switch c := w.number[w.next]; {
	case c != '.' && w.last >= 0 && w.next > w.last && keyword != "0":
	case w.atLoneZero() && !w.dropsFraction():
		w.blank()
	default:
		w.out, w.inDigit = append(w.out, c), c != '.' && !w.atLoneZero()
	}
	w.next++
}
