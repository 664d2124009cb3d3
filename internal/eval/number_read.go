package eval

import (
	"strings"

	"github.com/cubist-db/cubist/internal/value"
)

// readNumber is to_number, for templates that have only digits, a point and group separators.
func readNumber(_ *node, f *numberTemplate, v val) (val, error) {
	rest, number := v.Text(), ""
	if !isASCII(rest) || f.sign != "" {
		return value.Null, ErrDelegate
	}
	negative, places := false, -1 // until the point is read
	for _, t := range f.tokens {
		switch t.keyword {
		case "FM":
			continue
		case ",", "G":
			rest = strings.TrimPrefix(rest, ",")
			continue
		case "9", "0", ".", "D":
		default:
			return value.Null, ErrDelegate
		}
		// Each place takes one character, whatever it is, after a space and a sign.
		rest = strings.TrimPrefix(rest, " ")
		if strings.Trim(number, ".") == "" && (t.keyword == "9" || t.keyword == "0") && strings.IndexAny(rest, "+-") == 0 {
			negative, rest = rest[0] == '-', rest[1:]
		}
		switch {
		case rest == "":
			continue
		case rest[0] == '-' || rest[0] == '+':
			return value.Null, ErrDelegate
		case rest[0] >= '0' && rest[0] <= '9' && places < f.fraction:
			if number += rest[:1]; places >= 0 {
				places++
			}
		case rest[0] == '.' && f.point && places < 0:
			number, places = number+".", 0
		}
		rest = rest[1:]
	}
	whole, _, _ := strings.Cut(number, ".")
	if strings.Trim(number, ".") == "" || len(whole) > f.whole {
		return value.Null, ErrDelegate
	}
	if negative {
		number = "-" + number
	}
	return value.ParseText(value.Numeric, number, nil)
}
