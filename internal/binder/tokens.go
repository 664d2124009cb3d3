package binder

import "strings"

// PostgreSQL's own scanner gives all tokens at once, at 160 bytes each. What has to be known of a text before it is worth
// that, its Shape and whether it is within the limits, comes from nextToken, which keeps nothing.

type tokenKind uint8

const (
	spaceToken tokenKind = iota
	commentToken
	wordToken
	quotedNameToken
	numberToken // without its exponent or base, which follow as a word
	stringToken // in single quotes; a prefix other than E comes before it as a word
	// otherToken is a parameter, a string in dollars or with escapes, or a quote or comment that is never closed.
	otherToken
	// operatorToken may be less than an operator: each sign starts another.
	operatorToken
	punctuationToken
)

const (
	whiteSpace         = " \t\r\n\f\v"
	operatorCharacters = "~!@#^&|`?+-*/%<>="
)

func isDigit(c byte) bool     { return c >= '0' && c <= '9' }
func isWordStart(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isWordPart(c byte) bool  { return isWordStart(c) || isDigit(c) || c == '$' }

// span gives the position of the first byte from start on for which within does not hold.
func span(text string, start int, within func(byte) bool) int {
	for start < len(text) && within(text[start]) {
		start++
	}
	return start
}

// nextToken measures the token that text starts with.
func nextToken(text string) (kind tokenKind, size int) {
	switch c := text[0]; {
	case c == ' ' || c >= '\t' && c <= '\r':
		return spaceToken, 1
	case c|0x20 == 'e' && strings.HasPrefix(text[1:], "'"):
		return otherToken, escapedSize(text)
	case isWordStart(c):
		return wordToken, span(text, 1, isWordPart)
	case isDigit(c) || c == '.' && len(text) > 1 && isDigit(text[1]):
		return numberToken, span(text, 1, func(c byte) bool { return isDigit(c) || c == '.' || c == '_' })
	case c == '\'':
		return quoted(stringToken, text)
	case c == '"':
		return quoted(quotedNameToken, text)
	case c == '$':
		return otherToken, dollarSize(text)
	case strings.HasPrefix(text, "--"):
		return commentToken, lineSize(text)
	case strings.HasPrefix(text, "/*"):
		return blockComment(text)
	case c != ':' && strings.IndexByte(operatorCharacters, c) < 0:
		return punctuationToken, 1
	}
	for size = 1; size < len(text) && strings.IndexByte(":~!@#^&|`?*/%<>=", text[size]) >= 0 && !strings.HasPrefix(text[size:], "/*"); {
		size++
	}
	return operatorToken, size
}

func lineSize(text string) int {
	return span(text, 0, func(c byte) bool { return c != '\n' && c != '\r' })
}

func quoted(kind tokenKind, text string) (tokenKind, int) {
	for size := 1; ; size++ {
		end := strings.IndexByte(text[size:], text[0])
		if end < 0 {
			return otherToken, len(text)
		}
		if size += end + 1; size == len(text) || text[size] != text[0] {
			return kind, size
		}
	}
}

// escapedSize measures E'...', with the strings that continue it.
func escapedSize(text string) int {
	for size := len("E'"); size < len(text); size++ {
		switch text[size] {
		case '\\':
			size++
		case '\'':
			rest, continues := continuation(text[size+1:])
			if !continues {
				return size + 1
			}
			size = len(text) - len(rest)
		}
	}
	return len(text)
}

// continuation skips to a quote that follows a string after nothing but white space and line comments.
func continuation(text string) (rest string, found bool) {
	for rest = strings.TrimLeft(text, whiteSpace); strings.HasPrefix(rest, "--"); {
		rest = strings.TrimLeft(rest[lineSize(rest):], whiteSpace)
	}
	return rest, strings.HasPrefix(rest, "'")
}

// dollarSize measures $1 or $tag$...$tag$.
func dollarSize(text string) int {
	if size := span(text, 1, isDigit); size > 1 {
		return size
	}
	size := span(text, 1, func(c byte) bool { return isWordStart(c) || isDigit(c) })
	if !strings.HasPrefix(text[size:], "$") {
		return 1
	}
	tag := text[:size+1]
	_, rest, _ := strings.Cut(text[len(tag):], tag)
	return len(text) - len(rest)
}

func blockComment(text string) (tokenKind, int) {
	for size, depth := 2, 1; size+1 < len(text); size++ {
		switch text[size : size+2] {
		case "/*":
			size, depth = size+1, depth+1
		case "*/":
			if size, depth = size+1, depth-1; depth == 0 {
				return commentToken, size + 1
			}
		}
	}
	return otherToken, len(text)
}

// withoutComments puts a space for each byte of a comment. PostgreSQL's parser, as the library has it, takes a comment for
// a token of its own where it looks ahead, as in NOT /* so */ IN.
func withoutComments(sql string) string {
	if !strings.Contains(sql, "--") && !strings.Contains(sql, "/*") {
		return sql
	}
	blanked, afterString := []byte(sql), false
	for at := 0; at < len(sql); {
		kind, size := nextToken(sql[at:])
		switch {
		case kind == spaceToken:
		case kind != commentToken:
			afterString = sql[at+size-1] == '\''
		case afterString && sql[at] == '/': // it keeps a string on the next line from continuing this one
			copy(blanked[at:], "/**/"+strings.Repeat(" ", size-len("/**/")))
			afterString = false
		default:
			copy(blanked[at:], strings.Repeat(" ", size))
		}
		at += size
	}
	return string(blanked)
}
