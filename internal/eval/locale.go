package eval

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/cubist-db/cubist/internal/value"
)

// isOwn reports whether the source is no PostgreSQL, so that there is no version or C library of its own to agree with.
func (n *node) isOwn() bool { return n.env.Schema.ServerVersion == "" }

// followsUnicode reports whether letters and their case are those of the GNU C library's C.UTF-8.
func (n *node) followsUnicode() bool {
	return n.isOwn() && n.env.Schema.Collations[n.collated(value.Text).Collation].Locale == "C.UTF-8"
}

// hasPlainCase reports whether every locale that the node might work in agrees on the case of s's letters.
func (n *node) hasPlainCase(s string) bool {
	if n.followsUnicode() {
		return true
	}
	collation := n.collated(value.Text).Collation
	locale := n.env.Schema.Collations[collation].Locale
	if locale == "" && !n.env.Schema.Orders(n.collated(value.Text)) || strings.HasPrefix(locale, "tr") || strings.HasPrefix(locale, "az") {
		if strings.ContainsAny(s, "iI") { // Turkish has a dotted and a dotless one
			return false
		}
	}
	return isASCII(s) || !strings.ContainsFunc(s, func(r rune) bool {
		return r >= utf8.RuneSelf && (unicode.SimpleFold(r) != r || !unicode.In(r, unicode.Lo, unicode.P, unicode.S, unicode.Z, unicode.Nd))
	})
}

func isAlphanumeric(r rune) bool {
	return unicode.In(r, unicode.L, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

func isWordCharacter(r rune) bool { return r == '_' || isAlphanumeric(r) }

// unicodeClasses spell, for a regular expression, the characters beyond ASCII that C.UTF-8 has in some classes.
var unicodeClasses = sync.OnceValue(func() map[string]string {
	var letters strings.Builder
	const lastLetter = 0x3FFFF
	for low := rune(utf8.RuneSelf); low < lastLetter; low++ {
		high := low
		for isAlphanumeric(high) {
			high++
		}
		if high > low {
			letters.WriteString(spellRange(low, high-1))
			low = high
		}
	}
	return map[string]string{
		"alpha": letters.String(), "alnum": letters.String(), "word": letters.String(), "digit": "", "xdigit": "", "ascii": "",
		"space": `\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}`,
	}
})

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

func changingCase(change func(rune) rune) builder {
	return unary(func(n *node, s val) (val, error) {
		if !n.hasPlainCase(s.Text()) {
			return value.Null, ErrDelegate
		}
		return value.OfText(strings.Map(change, s.Text())), nil
	})
}

func initcap(n *node, s val) (val, error) {
	// ICU and the C library agree on where words start only if there is nothing but letters, spaces and hyphens.
	plain := n.env.Schema.Orders(n.collated(value.Text)) ||
		!strings.ContainsFunc(s.Text(), func(r rune) bool { return !unicode.IsLetter(r) && r != ' ' && r != '-' })
	if !n.followsUnicode() && (!plain || !isASCII(s.Text()) || !n.hasPlainCase(s.Text())) {
		return value.Null, ErrDelegate
	}
	inWord := false
	return value.OfText(strings.Map(func(r rune) rune {
		if inWord {
			r = unicode.ToLower(r)
		} else {
			r = unicode.ToUpper(r)
		}
		inWord = isAlphanumeric(r)
		return r
	}, s.Text())), nil
}
