package eval

import (
	"slices"
	"strings"
	"unicode/utf8"
)

var formatting = table{
	"to_char(timestamp, text)":   binaryPrepared(1, parseDateTemplate, formatTimestamp),
	"to_char(timestamptz, text)": binaryPrepared(1, parseDateTemplate, formatTimestamp),
	"to_char(interval, text)":    binaryPrepared(1, parseDateTemplate, formatSpan),
	"to_char(int, text)":         binaryPrepared(1, parseNumberTemplate, formatNumber),
	"to_char(numeric, text)":     binaryPrepared(1, parseNumberTemplate, formatNumber),
	"to_char(float, text)":       binaryPrepared(1, parseNumberTemplate, formatNumber),

	"to_number(text, text)":            binaryPrepared(1, parseNumberTemplate, readNumber),
	"to_date to_timestamp(text, text)": binaryPrepared(1, parseDateTemplate, readByTemplate),
}

// token is a keyword of a template, or one literal character.
type token struct {
	keyword string // in upper case; empty for a literal
	text    string // as it was written
	quoted  bool
	fill    bool   // it has the prefix FM, and so is not padded
	ordinal string // its suffix, TH or th
}

// cutKeyword takes the first of the keywords that starts a template, in upper or lower case.
func cutKeyword(template string, keywords []string) (t token, rest string) {
	for _, keyword := range keywords {
		if text := template[:min(len(keyword), len(template))]; text == keyword || text == strings.ToLower(keyword) {
			return token{keyword: strings.ToUpper(keyword), text: text}, template[len(text):]
		}
	}
	return token{}, template
}

// appendLiterals takes one character, or all that are within double quotes.
func appendLiterals(tokens []token, template string) (_ []token, rest string) {
	rest, quoted := strings.CutPrefix(template, `"`)
	for rest != "" {
		if quoted && rest[0] == '"' {
			return tokens, rest[1:]
		}
		if rest[0] == '\\' && len(rest) > 1 && (quoted || rest[1] == '"') {
			rest = rest[1:]
		}
		_, size := utf8.DecodeRuneInString(rest)
		if tokens, rest = append(tokens, token{text: rest[:size], quoted: quoted}), rest[size:]; !quoted {
			break
		}
	}
	return tokens, rest
}

// dateKeywords has each keyword before any that is its start.
var dateKeywords = strings.Fields(`A.D. A.M. AD AM B.C. BC CC DAY Day DDD DD DY Dy D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH
	IDDD ID IW IYYY IYY IY I J MI MM MONTH Month MON Mon MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)

func parseDateTemplate(_ *node, template string) (tokens []token, err error) {
	for template != "" {
		prefix, rest := cutKeyword(template, []string{"FM", "TM"})
		t, rest := cutKeyword(rest, dateKeywords)
		switch {
		case prefix.keyword == "TM" && t.keyword != "", // names in the source's language
			slices.Contains([]string{"of", "tzh", "tzm"}, t.text): // keywords only since version 15
			return nil, ErrDelegate
		case t.keyword == "":
			tokens, template = appendLiterals(tokens, rest)
			continue
		}
		suffix, rest := cutKeyword(rest, []string{"TH", "SP"})
		if suffix.keyword == "SP" {
			return nil, ErrDelegate
		}
		t.fill, t.ordinal = prefix.keyword == "FM", suffix.text
		tokens, template = append(tokens, t), rest
	}
	if tokens == nil {
		return nil, ErrDelegate
	}
	return tokens, nil
}

// cased puts a capitalised word in the letter case in which a keyword was written.
func cased(word, like string) string {
	switch like {
	case strings.ToUpper(like):
		return strings.ToUpper(word)
	case strings.ToLower(like):
		return strings.ToLower(word)
	}
	return word
}

// ordinalSuffix is the th, st, nd or rd that follows digits.
func ordinalSuffix(digits string) string {
	last := digits[len(digits)-1]
	if last < '1' || last > '3' || strings.HasSuffix(digits[:len(digits)-1], "1") {
		return "th"
	}
	return [...]string{"st", "nd", "rd"}[last-'1']
}
