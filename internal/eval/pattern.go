package eval

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/cubist-db/cubist/internal/value"
)

var patterns = table{
	"~~ !~~ ~~* !~~*(text, text)":         like,
	"~~ !~~ ~~* !~~*(bpchar, text)":       like,
	"like_escape(text, text)":             binary(likeEscape),
	"~ !~ ~* !~* regexp_like(text, text)": matches,
	"~ !~ ~* !~*(bpchar, text)":           matches,
}

func (n *node) ignoresCase() bool { return strings.HasSuffix(n.Name, "*") }

func (n *node) matched(found bool) (val, error) {
	return value.OfBool(found != strings.HasPrefix(n.Name, "!")), nil
}

var like = searching(binaryPrepared(1, parseLike, func(n *node, pattern string, v val) (val, error) {
	s := v.Text()
	if n.ignoresCase() {
		if !n.hasPlainCase(s) {
			return value.Null, ErrDelegate
		}
		s = strings.ToLower(s)
	}
	return n.matched(matchLike(s, pattern))
}))

// The wildcards of a parsed pattern are bytes that text never holds.
const (
	anyText      = 0xFE
	anyCharacter = 0xFF
)

func parseLike(n *node, pattern string) (string, error) {
	if n.ignoresCase() {
		if !n.hasPlainCase(pattern) {
			return "", ErrDelegate
		}
		pattern = strings.ToLower(pattern)
	}
	var parsed []byte
	for i := 0; i < len(pattern); i++ {
		c := pattern[i]
		switch c {
		case '%':
			c = anyText
		case '_':
			c = anyCharacter
		case '\\':
			if i++; i == len(pattern) {
				return "", ErrDelegate // an error, but only for text that gets this far
			}
			c = pattern[i]
		}
		parsed = append(parsed, c)
	}
	return string(parsed), nil
}

// matchLike retries only from the latest %, so it takes at most the product of the lengths.
func matchLike(s, pattern string) bool {
	var retryText, retryPattern string
	for s != "" {
		switch {
		case pattern != "" && pattern[0] == anyText:
			if pattern = pattern[1:]; pattern == "" {
				return true
			}
			retryText, retryPattern = s, pattern
		case pattern != "" && pattern[0] == anyCharacter:
			s, pattern = s[skip(s, 1):], pattern[1:]
		case pattern != "" && pattern[0] == s[0]:
			s, pattern = s[1:], pattern[1:]
		case retryPattern == "":
			return false
		default:
			retryText = retryText[skip(retryText, 1):]
			s, pattern = retryText, retryPattern
		}
	}
	for pattern != "" && pattern[0] == anyText {
		pattern = pattern[1:]
	}
	return pattern == ""
}

// likeEscape respells a pattern so that its escape character is the backslash.
func likeEscape(_ *node, pattern, escape val) (val, error) {
	if utf8.RuneCountInString(escape.Text()) > 1 {
		return value.Null, ErrDelegate
	}
	if escape.Text() == `\` {
		return pattern, nil
	}
	var respelled strings.Builder
	escaped := false
	for _, r := range pattern.Text() {
		escapes := !escaped && string(r) == escape.Text()
		if escapes || r == '\\' && !escaped {
			respelled.WriteByte('\\')
		}
		if escaped = escapes; !escapes {
			respelled.WriteRune(r)
		}
	}
	return value.OfText(respelled.String()), nil
}

// regex is a regular expression that means the same to Go and to PostgreSQL.
type regex struct {
	*regexp.Regexp
	asciiOnly bool // it has a class, such as \w, that the locale extends
}

var matches = searching(binaryPrepared(1, parseRegex, func(n *node, r regex, s val) (val, error) {
	if r.asciiOnly && !isASCII(s.Text()) || n.ignoresCase() && !n.hasPlainCase(s.Text()) {
		return value.Null, ErrDelegate
	}
	return n.matched(r.MatchString(s.Text()))
}))

// sharedSyntax is a run of anchors, bars, opening brackets and atoms with at most one quantifier each. An atom is a
// plain or escaped character, a dot, a class or a closing bracket. Counts stay under PostgreSQL's limit.
var sharedSyntax = regexp.MustCompile(`^(?:[|^$]|\((?:\?:)?|` +
	`(?:[^\\|^$()[\]{}*+?]|\\[[:punct:]]|\\[dDwWs]|\)|\[\^?(?:[^\\[\]^-](?:-[^\\[\]^-])?)+-?\])` +
	`(?:(?:[*+?]|\{(?:0|[1-9]\d?)(?:,(?:0|[1-9]\d?)?)?\})\??)?)*$`)

var regexEscape = regexp.MustCompile(`\\.`)

func parseRegex(n *node, pattern string) (r regex, err error) {
	if len(pattern) > 1000 || !sharedSyntax.MatchString(pattern) || n.ignoresCase() && !(isASCII(pattern) && n.hasPlainCase(pattern)) {
		return r, ErrDelegate
	}
	pattern = regexEscape.ReplaceAllStringFunc(pattern, func(escape string) string {
		r.asciiOnly = r.asciiOnly || strings.ContainsAny(escape, "dDwWs")
		return strings.Replace(escape, `\s`, `[\t-\r ]`, 1)
	})
	flags := "(?s)"
	if n.ignoresCase() {
		flags = "(?si)"
	}
	if r.Regexp, err = regexp.Compile(flags + pattern); err != nil {
		return r, ErrDelegate
	}
	return r, nil
}
