package eval

import (
	"crypto/md5"
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

// longestText bounds the text that a short argument can ask for.
const longestText = 1 << 20

var textFunctions = table{
	"length char_length character_length(text)":   measuring(utf8.RuneCountInString),
	"length char_length character_length(bpchar)": measuring(func(s string) int { return utf8.RuneCountInString(strings.TrimRight(s, " ")) }),
	"octet_length(bpchar)":                        measuring(func(s string) int { return len(s) }),
	"octet_length(text)":                          measuring(func(s string) int { return len(s) }),
	"ascii(text)":                                 measuring(func(s string) int { return int([]rune(s[:min(len(s), utf8.UTFMax)] + "\x00")[0]) }),
	"chr(int)":                                    unary(character),

	"lower(text)":   changingCase(unicode.ToLower),
	"upper(text)":   changingCase(unicode.ToUpper),
	"initcap(text)": unary(initcap),

	"btrim(text)":       transforming(func(s string) string { return strings.Trim(s, " ") }),
	"ltrim(text)":       transforming(func(s string) string { return strings.TrimLeft(s, " ") }),
	"rtrim(text)":       transforming(func(s string) string { return strings.TrimRight(s, " ") }),
	"btrim(text, text)": trimming(strings.Trim),
	"ltrim(text, text)": trimming(strings.TrimLeft),
	"rtrim(text, text)": trimming(strings.TrimRight),
	"reverse(text)":     transforming(func(s string) string { runes := []rune(s); slices.Reverse(runes); return string(runes) }),
	"md5(text)":         transforming(func(s string) string { sum := md5.Sum([]byte(s)); return hex.EncodeToString(sum[:]) }),

	"substr substring(text, int)": binary(func(_ *node, s, start val) (val, error) {
		return value.OfText(s.Text()[skip(s.Text(), start.Int()-1):]), nil
	}),
	"substr substring(text, int, int)": strict(substring),
	"left(text, int)": binary(func(_ *node, s, count val) (val, error) {
		return value.OfText(s.Text()[:boundary(s.Text(), count.Int(), count.Int() < 0)]), nil
	}),
	"right(text, int)": binary(func(_ *node, s, count val) (val, error) {
		if count.Int() == -1<<31 { // which PostgreSQL fails to negate
			return value.Null, ErrDelegate
		}
		return value.OfText(s.Text()[boundary(s.Text(), -count.Int(), count.Int() >= 0):]), nil
	}),
	"lpad rpad(text, int)":          strict(pad),
	"lpad rpad(text, int, text)":    strict(pad),
	"overlay(text, text, int)":      strict(overlay),
	"overlay(text, text, int, int)": strict(overlay),
	"repeat(text, int)":             binary(repeat),
	"translate(text, text, text)":   strict(translate),

	"strpos position(text, text)": searching(binary(func(_ *node, s, sought val) (val, error) {
		before, _, found := strings.Cut(s.Text(), sought.Text())
		if !found {
			return value.OfInt(0), nil
		}
		return value.OfInt(int64(utf8.RuneCountInString(before)) + 1), nil
	})),
	"^@ starts_with(text, text)": searching(binary(func(_ *node, s, prefix val) (val, error) {
		return value.OfBool(strings.HasPrefix(s.Text(), prefix.Text())), nil
	})),
	"replace(text, text, text)":   searching(strict(replace)),
	"split_part(text, text, int)": searching(strict(splitPart)),

	"||(...)": buildConcatenation,
	"concat(...)": printing(func(n *node, args []val) (val, error) {
		return n.join(args, "", func(i int) value.Type { return n.Args[i].Type }), nil
	}),
	"concat_ws(...)": printing(func(n *node, args []val) (val, error) {
		if args[0].IsNull() {
			return value.Null, nil
		}
		return n.join(args[1:], args[0].Text(), func(i int) value.Type { return n.Args[i+1].Type }), nil
	}),
}

func measuring(f func(string) int) builder {
	return unary(func(_ *node, s val) (val, error) { return value.OfInt(int64(f(s.Text()))), nil })
}

func transforming(f func(string) string) builder {
	return unary(func(_ *node, s val) (val, error) { return value.OfText(f(s.Text())), nil })
}

func trimming(f func(s, cutset string) string) builder {
	return binary(func(_ *node, s, cutset val) (val, error) { return value.OfText(f(s.Text(), cutset.Text())), nil })
}

// searching restricts a function to collations in which only the same bytes match.
func searching(build builder) builder {
	return func(n *node) Func {
		if !n.env.Schema.Equates(n.collated(value.Text)) {
			return nil
		}
		return build(n)
	}
}

// printing makes the builder of a function that writes its arguments as text.
func printing(f func(n *node, args []val) (val, error)) builder {
	return func(n *node) Func {
		for _, arg := range n.Args {
			if !printsPlainly(arg.Type) {
				return nil
			}
		}
		return lenient(f)(n)
	}
}

// join writes the values that are not NULL.
func (n *node) join(values []val, separator string, typeOf func(i int) value.Type) val {
	var text []byte
	var before string
	for i, v := range values {
		if !v.IsNull() {
			text, before = value.AppendText(append(text, before...), typeOf(i), v, &n.env.Settings), separator
		}
	}
	return value.OfText(string(text))
}

func buildConcatenation(n *node) Func {
	left, right := printer(n.Args[0].Type, value.Text), printer(n.Args[1].Type, value.Text)
	if !n.Type.Is(value.Text) || left == nil || right == nil {
		return nil
	}
	return binary(func(n *node, a, b val) (val, error) {
		// Printing as text cannot fail.
		a, _ = left(n, a)
		b, _ = right(n, b)
		return value.OfText(a.Text() + b.Text()), nil
	})(n)
}

func character(_ *node, code val) (val, error) {
	if code.Int() == 0 || !utf8.ValidRune(rune(code.Int())) {
		return value.Null, ErrDelegate
	}
	return value.OfText(string(rune(code.Int()))), nil
}

// skip is the number of bytes in the first count characters of s.
func skip(s string, count int64) int {
	for at := range s {
		if count--; count < 0 {
			return at
		}
	}
	return len(s)
}

// boundary is the byte at which count characters end, counted from the start or, being negative, from the end.
func boundary(s string, count int64, fromEnd bool) int {
	if fromEnd {
		count += int64(utf8.RuneCountInString(s))
	}
	return skip(s, count)
}

func substring(_ *node, args []val) (val, error) {
	s, start, length := args[0].Text(), args[1].Int()-1, args[2].Int()
	if length < 0 {
		return value.Null, sqlerr.New(pgerrcode.SubstringError, "negative substring length not allowed")
	}
	return value.OfText(s[skip(s, start):skip(s, start+length)]), nil
}

func overlay(_ *node, args []val) (val, error) {
	s, start, length := args[0].Text(), args[2].Int()-1, int64(utf8.RuneCountInString(args[1].Text()))
	if len(args) > 3 {
		length = args[3].Int()
	}
	if start < 0 || start+length >= math.MaxInt32 {
		return value.Null, ErrDelegate
	}
	return value.OfText(s[:skip(s, start)] + args[1].Text() + s[skip(s, start+length):]), nil
}

func pad(n *node, args []val) (val, error) {
	s, length, fill := args[0].Text(), args[1].Int(), " "
	if len(args) > 2 {
		fill = args[2].Text()
	}
	missing := length - int64(utf8.RuneCountInString(s))
	switch {
	case missing <= 0 || fill == "":
		return value.OfText(s[:skip(s, length)]), nil
	case length > longestText:
		return value.Null, ErrDelegate
	}
	fill = strings.Repeat(fill, int(missing)/utf8.RuneCountInString(fill)+1)
	if fill = fill[:skip(fill, missing)]; n.Name == "lpad" {
		return value.OfText(fill + s), nil
	}
	return value.OfText(s + fill), nil
}

func repeat(_ *node, s, count val) (val, error) {
	if count.Int()*int64(len(s.Text())) > longestText {
		return value.Null, ErrDelegate
	}
	return value.OfText(strings.Repeat(s.Text(), max(int(count.Int()), 0))), nil
}

func translate(_ *node, args []val) (val, error) {
	from, to := []rune(args[1].Text()), []rune(args[2].Text())
	return value.OfText(strings.Map(func(r rune) rune {
		switch at := slices.Index(from, r); {
		case at < 0:
			return r
		case at < len(to):
			return to[at]
		}
		return -1
	}, args[0].Text())), nil
}

func replace(_ *node, args []val) (val, error) {
	s, old, replacement := args[0].Text(), args[1].Text(), args[2].Text()
	switch {
	case old == "":
		return args[0], nil
	case strings.Count(s, old)*(len(replacement)-len(old)) > longestText:
		return value.Null, ErrDelegate
	}
	return value.OfText(strings.ReplaceAll(s, old, replacement)), nil
}

func splitPart(_ *node, args []val) (val, error) {
	parts, position := []string{args[0].Text()}, int(args[2].Int())
	if position == 0 {
		return value.Null, sqlerr.New(pgerrcode.InvalidParameterValue, "field position must not be zero")
	}
	if args[1].Text() != "" {
		parts = strings.Split(args[0].Text(), args[1].Text())
	}
	if position < 0 {
		position += len(parts) + 1
	}
	if position < 1 || position > len(parts) {
		return value.OfText(""), nil
	}
	return value.OfText(parts[position-1]), nil
}
