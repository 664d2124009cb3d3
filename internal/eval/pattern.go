package eval

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

var patterns = table{
	"~~ !~~ ~~* !~~*(text, text)":   like,
	"~~ !~~ ~~* !~~*(bpchar, text)": like,
	"like_escape(text, text)":       binary(likeEscape),
	"similar_to_escape(text)":       strict(similarToRegex),
	"similar_to_escape(text, text)": strict(similarToRegex),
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
	if reaching, unfinished := strings.CutPrefix(pattern, endsInEscape); unfinished {
		if matchLike(s, reaching) {
			return value.Null, sqlerr.New(pgerrcode.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		}
		return n.matched(false)
	}
	return n.matched(matchLike(s, pattern))
}))

// The wildcards of a parsed pattern are bytes that text never holds.
const (
	anyText      = 0xFE
	anyCharacter = 0xFF
	// endsInEscape marks a pattern that matches nothing. The rest matches the text that gets as far as the escape, and fails.
	endsInEscape = "\xFD"
)

// unfinishedLike wants a character to be left for the escape. PostgreSQL does not after a % with _ among the wildcards that follow.
func unfinishedLike(parsed string) string {
	run := len(parsed)
	for run > 0 && parsed[run-1] >= anyText {
		run--
	}
	if strings.Contains(parsed[run:], string([]byte{anyText, anyCharacter})) {
		return endsInEscape + parsed
	}
	return endsInEscape + parsed + string([]byte{anyCharacter, anyText})
}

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
				return unfinishedLike(string(parsed)), nil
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

// similarToRegex respells a pattern of SIMILAR TO as a regular expression.
func similarToRegex(_ *node, args []val) (val, error) {
	pattern, escape := args[0].Text(), `\`
	if len(args) > 1 {
		escape = args[1].Text()
	}
	// Versions differ on brackets within brackets.
	if utf8.RuneCountInString(escape) > 1 || strings.Count(pattern, "[") != strings.Count(pattern, "]") || escape != "" && strings.Contains(pattern, escape+`"`) {
		return value.Null, ErrDelegate
	}
	var regex strings.Builder
	escaped, inBrackets := false, false
	for i, r := range pattern {
		spelling := string(r)
		switch {
		case escaped:
			spelling, escaped = `\`+spelling, false
		case spelling == escape:
			spelling, escaped = "", true
		case r == '[' && (inBrackets || strings.HasPrefix(pattern[i:], "[]") || strings.HasPrefix(pattern[i:], "[^]")):
			return value.Null, ErrDelegate
		case r == '[' || r == ']':
			inBrackets = r == '['
		case r == '\\':
			spelling = `\\`
		case !inBrackets:
			spelling = cmp.Or(similarSpellings[r], spelling)
		}
		regex.WriteString(spelling)
	}
	return value.OfText("^(?:" + regex.String() + ")$"), nil
}

var similarSpellings = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '.': `\.`, '^': `\^`, '$': `\$`}
