package eval

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var regexFunctions = table{
	"~ !~ ~* !~*(text, text)":   withRegex(matches, "text pattern"),
	"~ !~ ~* !~*(bpchar, text)": withRegex(matches, "text pattern"),
	"substring(text, text)":     withRegex(firstGroup, "text pattern"),

	"regexp_like(...)":           withRegex(matches, "text pattern flags"),
	"regexp_match(...)":          withRegex(allGroups, "text pattern flags"),
	"regexp_split_to_array(...)": withRegex(splitAtMatches, "text pattern flags"),
	"regexp_count(...)":          withRegex(countMatches, "text pattern start flags"),
	"regexp_substr(...)":         withRegex(nthMatch, "text pattern start nth flags group"),
	"regexp_instr(...)":          withRegex(nthPosition, "text pattern start nth end flags group"),

	"regexp_replace(text, text, text, text)": withRegex(replaceMatches, "text pattern replacement flags"),
	"regexp_replace(...)":                    withRegex(replaceMatches, "text pattern replacement start nth flags"),
}

// regexCall is a call of a function on a regular expression.
type regexCall struct {
	*regex
	text   string
	global bool
	params []string
	args   []val
}

func (c regexCall) number(param string, otherwise int64) int64 {
	if i := slices.Index(c.params, param); i >= 0 {
		return c.args[i].Int()
	}
	return otherwise
}

// withRegex makes the builder of a function whose parameters, of which the last ones may be left out, have the given
// names. Its flags must be a constant.
func withRegex(f func(regexCall) (val, error), names string) builder {
	return searching(func(n *node) Func {
		params, flags := strings.Fields(names)[:len(n.Args)], ""
		if i := slices.Index(params, "flags"); i >= 0 {
			if n.Args[i].Kind != tree.Const {
				return nil
			}
			flags = n.Args[i].Value.Text()
		}
		global := strings.Contains(flags, "g")
		if strings.Trim(flags, "gi") != "" || global && n.Name != "regexp_replace" {
			return nil
		}
		return prepared(1, func(n *node, pattern string) (*regex, error) {
			return parseRegex(n, pattern, n.ignoresCase() || strings.Contains(flags, "i"))
		}, func(parsed func(val) (*regex, error)) builder {
			return strict(func(_ *node, args []val) (val, error) {
				r, err := parsed(args[1])
				if err != nil {
					return value.Null, err
				}
				return f(regexCall{r, args[0].Text(), global, params, args})
			})
		})(n)
	})
}

func matches(c regexCall) (val, error) {
	m, err := c.matcherFor(c.text)
	if err != nil {
		return value.Null, err
	}
	return c.node.matched(m.MatchString(c.text))
}

func (c regexCall) group(match []int, number int) val {
	if 2*number >= len(match) || match[2*number] < 0 {
		return value.Null
	}
	return value.OfText(c.text[match[2*number]:match[2*number+1]])
}

func firstGroup(c regexCall) (val, error) {
	found, err := c.find(c.text, 1, 1, true)
	if len(found) == 0 {
		return value.Null, err
	}
	return c.group(found[0], min(1, c.ascii.groups)), nil
}

func allGroups(c regexCall) (val, error) {
	found, err := c.find(c.text, 1, 1, true)
	if len(found) == 0 {
		return value.Null, err
	}
	var groups []val
	for number := min(1, c.ascii.groups); number <= c.ascii.groups; number++ {
		groups = append(groups, c.group(found[0], number))
	}
	return value.OfArray(groups), nil
}

func splitAtMatches(c regexCall) (val, error) {
	found, err := c.find(c.text, 1, -1, false)
	var parts []val
	end := 0
	for _, match := range found {
		if match[0] < len(c.text) && match[1] > end {
			parts, end = append(parts, value.OfText(c.text[end:match[0]])), match[1]
		}
	}
	return value.OfArray(append(parts, value.OfText(c.text[end:]))), err
}

func countMatches(c regexCall) (val, error) {
	found, err := c.find(c.text, c.number("start", 1), -1, false)
	return value.OfInt(int64(len(found))), err
}

// nth gives the offsets of the group that the arguments ask for, or nil.
func (c regexCall) nth() ([]int, error) {
	nth, group := int(c.number("nth", 1)), int(c.number("group", 0))
	if nth < 1 || group < 0 || group > 0 && (c.ascii.groups == 0 || c.ascii.emptyAtEnd) {
		return nil, ErrDelegate
	}
	found, err := c.find(c.text, c.number("start", 1), nth, group > 0)
	if len(found) < nth || c.group(found[nth-1], group).IsNull() {
		return nil, err
	}
	return found[nth-1][2*group:], nil
}

func nthMatch(c regexCall) (val, error) {
	match, err := c.nth()
	return c.group(match, 0), err
}

func nthPosition(c regexCall) (val, error) {
	match, err := c.nth()
	switch end := c.number("end", 0); {
	case end != 0 && end != 1:
		return value.Null, ErrDelegate
	case match == nil:
		return value.OfInt(0), err
	default:
		return value.OfInt(int64(utf8.RuneCountInString(c.text[:match[end]])) + 1), nil
	}
}

func replaceMatches(c regexCall) (val, error) {
	replacement, nth := c.args[2].Text(), c.number("nth", 1)
	if c.global && !slices.Contains(c.params, "nth") {
		nth = 0
	}
	if nth < 0 {
		return value.Null, ErrDelegate
	}
	limit := int(nth)
	if nth == 0 {
		limit = -1
	}
	found, err := c.find(c.text, c.number("start", 1), limit, strings.Contains(replacement, `\`))
	var out []byte
	end := 0
	for _, match := range found[min(max(limit-1, 0), len(found)):] {
		out, end = c.appendReplacement(append(out, c.text[end:match[0]]...), replacement, match), match[1]
		if len(out) > len(c.text)+longestText {
			return value.Null, ErrDelegate
		}
	}
	return value.OfText(string(out) + c.text[end:]), err
}

func (c regexCall) appendReplacement(out []byte, replacement string, match []int) []byte {
	for len(out) <= len(c.text)+longestText {
		before, after, _ := strings.Cut(replacement, `\`)
		if after == "" {
			return append(out, replacement...)
		}
		out, replacement = append(out, before...), after[1:]
		if number := strings.IndexByte("&123456789", after[0]); number >= 0 {
			out = append(out, c.group(match, number).Text()...)
		} else if out = append(out, '\\'); after[0] != '\\' {
			replacement = after
		}
	}
	return out
}
