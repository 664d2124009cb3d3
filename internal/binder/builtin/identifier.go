package builtin

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Keyword is a row of pg_get_keywords().
type Keyword struct {
	Word      string
	Category  string // "U" if it is unreserved
	BareLabel bool
}

//go:embed keywords.tsv
var keywordTable string

// Keywords lists PostgreSQL's keywords in order.
var Keywords = sync.OnceValue(func() (keywords []Keyword) {
	for f := range rows(keywordTable) {
		keywords = append(keywords, Keyword{f[0], f[1], f[2] == "t"})
	}
	return keywords
})

// QuoteIdentifier quotes a name if it needs that, as quote_ident does.
func QuoteIdentifier(name string) string {
	i, isKeyword := slices.BinarySearchFunc(Keywords(), name, func(k Keyword, name string) int { return strings.Compare(k.Word, name) })
	isPlain := name != "" && name[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == ""
	if isPlain && (!isKeyword || Keywords()[i].Category == "U") {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

var namePart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([A-Za-z_[:^ascii:]][\w$[:^ascii:]]*))\s*(\.?)`)
})

// SplitIdentifier reads a dotted name from the start of text, and gives what follows it. With none there, parts is nil.
func SplitIdentifier(text string) (parts []string, rest string) {
	for {
		match := namePart().FindStringSubmatch(text)
		if match == nil {
			return nil, text
		}
		parts, text = append(parts, strings.ReplaceAll(match[1], `""`, `"`)+strings.Map(lowerASCII, match[2])), text[len(match[0]):]
		if match[3] == "" {
			return parts, text
		}
	}
}

func lowerASCII(r rune) rune {
	if r >= 'A' && r <= 'Z' {
		return r - 'A' + 'a'
	}
	return r
}
