package chclient

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
)

// Quote makes a string literal of any bytes.
func Quote(text string) string { return quote(text, '\'') }

// Identifier quotes a name.
func Identifier(name string) string { return quote(name, '`') }

func quote(text string, mark byte) string {
	out := append(make([]byte, 0, len(text)+2), mark)
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == mark || b == '\\' {
			out = fmt.Appendf(out, `\x%02X`, b)
		} else {
			out = append(out, b)
		}
	}
	return string(append(out, mark))
}

// QuoteAll makes a list of string literals.
func QuoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Quote(text)
	}
	return strings.Join(quoted, ", ")
}

// Literal writes a string, or an integer of a ClickHouse type, as a Column holds it.
func Literal(v value.Value, spec string) string {
	switch {
	case v.Kind() == value.KindText:
		return Quote(v.Text())
	case integerWidths[spec] > 8: // a bare literal of that size would be read as a float
		return "to" + spec + "('" + digitsOf(v) + "')"
	}
	return digitsOf(v)
}

// Array writes an array of such values.
func Array(values []value.Value, spec string) string {
	items := make([]string, len(values))
	for i, v := range values {
		items[i] = Literal(v, "")
	}
	list := "[" + strings.Join(items, ",") + "]"
	if spec == "String" {
		return list
	}
	return "CAST('" + list + "', 'Array(" + spec + ")')"
}

func digitsOf(v value.Value) string {
	if v.Kind() == value.KindInt {
		return strconv.FormatInt(v.Int(), 10)
	}
	n, _, _ := v.Big()
	return n.String()
}
