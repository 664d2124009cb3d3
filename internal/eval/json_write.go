package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var jsonWriting = table{
	"to_json(...)":         writingJSON(unary(toJSON)),
	"array_to_json(array)": writingJSON(unary(toJSON)),
	"json_build_array(...)": writingJSON(lenient(func(n *node, args []val) (val, error) {
		items, err := n.jsonItems(args, func(i int) value.Type { return n.Args[i].Type })
		return value.OfText("[" + strings.Join(items, ", ") + "]"), err
	})),
	"json_build_object(...)": writingJSON(lenient(func(n *node, args []val) (val, error) {
		items, err := n.jsonItems(args, func(i int) value.Type { return n.Args[i].Type })
		var members []string
		for pair := range slices.Chunk(items, 2) {
			if len(pair) < 2 || !strings.HasPrefix(pair[0], `"`) || n.Args[2*len(members)].Type.OID == pgtype.JSONOID {
				return value.Null, ErrDelegate
			}
			members = append(members, pair[0]+" : "+pair[1])
		}
		return value.OfText("{" + strings.Join(members, ", ") + "}"), err
	})),
}

// writingJSON restricts a function to types that are spelled in JSON as they print.
func writingJSON(build builder) builder {
	unknown := func(arg *tree.Expr) bool {
		t := arg.Type
		if element, isArray := t.Element(); isArray {
			t = element
		}
		return !t.IsText() && !t.IsExact() && !slices.Contains([]uint32{pgtype.BoolOID, pgtype.UnknownOID, pgtype.JSONOID, pgtype.QCharOID, pgtype.OIDOID}, t.OID)
	}
	return func(n *node) Func {
		if slices.ContainsFunc(n.Args, unknown) {
			return nil
		}
		return build(n)
	}
}

func toJSON(n *node, v val) (val, error) {
	text, err := n.jsonOf(n.Args[0].Type, v)
	return value.OfText(text), err
}

func (n *node) jsonItems(values []val, typeOf func(i int) value.Type) (items []string, err error) {
	items = make([]string, len(values))
	for i := 0; err == nil && i < len(values); i++ {
		items[i], err = n.jsonOf(typeOf(i), values[i])
	}
	return items, err
}

func (n *node) jsonOf(t value.Type, v val) (string, error) {
	element, isArray := t.Element()
	switch {
	case v.IsNull():
		return "null", nil
	case isArray && v.Kind() != value.KindArray:
		return "", ErrDelegate
	case isArray:
		items, err := n.jsonItems(v.Elements(), func(int) value.Type { return element })
		return "[" + strings.Join(items, ",") + "]", err
	case t.Is(value.Bool):
		return fmt.Sprint(v.IsTrue()), nil
	}
	text := string(value.AppendText(nil, t, v, &n.env.Settings))
	if t.IsInteger() || t.OID == pgtype.JSONOID || t.Is(value.Numeric) && v.IsFinite() {
		return text, nil
	}
	return `"` + jsonEscapes.Replace(text) + `"`, nil
}

// jsonEscapes are PostgreSQL's. Package json also escapes U+2028 and U+2029.
var jsonEscapes = func() *strings.Replacer {
	pairs := []string{`"`, `\"`, `\`, `\\`, "\b", `\b`, "\f", `\f`, "\n", `\n`, "\r", `\r`, "\t", `\t`}
	for c := range rune(' ') {
		pairs = append(pairs, string(c), fmt.Sprintf(`\u%04x`, c))
	}
	return strings.NewReplacer(pairs...)
}()
