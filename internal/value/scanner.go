package value

import "strings"

// scanner is text that is yet to be read.
type scanner string

const whiteSpace = " \t\n\r\v\f"

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isSpace(c byte) bool  { return c == ' ' || c >= '\t' && c <= '\r' }

// peek gives the next byte, or 0 at the end.
func (s scanner) peek() byte {
	if s == "" {
		return 0
	}
	return s[0]
}

func (s *scanner) skip(c byte) bool {
	found := *s != "" && (*s)[0] == c
	if found {
		*s = (*s)[1:]
	}
	return found
}

func (s *scanner) take(wanted func(byte) bool) string {
	text, end := *s, 0
	for end < len(text) && wanted(text[end]) {
		end++
	}
	*s = text[end:]
	return string(text[:end])
}

func (s *scanner) digits() string  { return s.take(isDigit) }
func (s *scanner) letters() string { return s.take(isLetter) }
func (s *scanner) spaces() bool    { return s.take(isSpace) != "" }

func trimSpace(text string) string { return strings.Trim(text, whiteSpace) }

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func allDigits(text string) bool {
	in := scanner(text)
	return len(in.digits()) == len(text)
}

// digitsValue reads up to 18 decimal digits.
func digitsValue(digits string) (n int64) {
	for i := range len(digits) {
		n = n*10 + int64(digits[i]-'0')
	}
	return n
}
