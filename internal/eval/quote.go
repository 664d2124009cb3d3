package eval

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/value"
)

// quoting holds the functions with which clients write and take apart names and SQL.
var quoting = table{
	"quote_ident(text)":   transforming(builtin.QuoteIdentifier),
	"quote_literal(text)": transforming(sqlprint.Literal),
	"quote_nullable(text)": lenient(func(_ *node, args []val) (val, error) {
		return value.OfText(quoteNullable(args[0])), nil
	}),
	"parse_ident(text)":                 strict(parseIdentifier),
	"parse_ident(text, bool)":           strict(parseIdentifier),
	"string_to_array(text, text)":       searching(lenient(splitText)),
	"string_to_array(text, text, text)": searching(lenient(splitText)),
	"format(...)":                       substituting,
	"pg_size_pretty(int)":               unary(prettySize),
	"pg_size_pretty(numeric)": unary(func(n *node, bytes val) (val, error) {
		if size, scale, small := bytes.Decimal(); small && scale == 0 {
			return prettySize(n, value.OfInt(size))
		}
		return value.Null, ErrDelegate
	}),
}

func quoteNullable(text val) string {
	if text.IsNull() {
		return "NULL"
	}
	return sqlprint.Literal(text.Text())
}

func parseIdentifier(_ *node, args []val) (val, error) {
	parts, rest := builtin.SplitIdentifier(args[0].Text())
	if parts == nil || rest != "" {
		return value.Null, ErrDelegate
	}
	return textArray(parts), nil
}

func textArray(texts []string) val {
	elements := make([]val, len(texts))
	for i, text := range texts {
		elements[i] = value.OfText(text)
	}
	return value.OfArray(elements)
}

func splitText(_ *node, args []val) (val, error) {
	text, separator := args[0], args[1]
	parts := []string{text.Text()}
	switch {
	case text.IsNull():
		return value.Null, nil
	case text.Text() == "":
		parts = nil
	case separator.IsNull() || separator.Text() != "":
		parts = strings.Split(text.Text(), separator.Text())
	}
	array := textArray(parts)
	for i, part := range parts {
		if len(args) > 2 && !args[2].IsNull() && part == args[2].Text() {
			array.Elements()[i] = value.Null
		}
	}
	return array, nil
}

var formatSpecifier = regexp.MustCompile(`(?s)%.?`)

// substituting is format, for specifiers without a position or width.
func substituting(n *node) Func {
	for _, arg := range n.Args {
		if !printsPlainly(arg.Type) && arg.Type.OID != pgtype.QCharOID && arg.Type.OID != pgtype.OIDOID {
			return nil
		}
	}
	return lenient(func(n *node, args []val) (_ val, err error) {
		if args[0].IsNull() {
			return value.Null, nil
		}
		used := 0
		text := formatSpecifier.ReplaceAllStringFunc(args[0].Text(), func(specifier string) string {
			if specifier == "%%" {
				return "%"
			}
			if used++; used >= len(args) || !slices.Contains([]string{"%s", "%I", "%L"}, specifier) || specifier == "%I" && args[used].IsNull() {
				err = ErrDelegate
				return ""
			}
			arg := args[used]
			if !arg.IsNull() {
				arg = value.OfText(string(value.AppendText(nil, n.Args[used].Type, arg, &n.env.Settings)))
			}
			switch specifier {
			case "%I":
				return builtin.QuoteIdentifier(arg.Text())
			case "%L":
				return quoteNullable(arg)
			}
			return arg.Text()
		})
		return value.OfText(text), err
	})(n)
}

// prettySize uses the first unit of which there are under 10,240, and rounds halves away from zero.
func prettySize(_ *node, bytes val) (val, error) {
	const limit = 10 * 1024
	size := bytes.Int()
	if size == -1<<63 { // which PostgreSQL fails to negate
		return value.Null, ErrDelegate
	}
	if max(size, -size) < limit {
		return value.OfText(fmt.Sprint(size, " bytes")), nil
	}
	halves, units := size/512, []string{"kB", "MB", "GB", "TB", "PB"}
	for len(units) > 1 && max(halves, -halves) >= 2*limit-1 {
		halves, units = halves/1024, units[1:]
	}
	return value.OfText(fmt.Sprint(halves/2+halves%2, " ", units[0])), nil
}
