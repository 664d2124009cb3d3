package eval

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Go and PostgreSQL agree on whether a regular expression matches, but not always on where. PostgreSQL takes the longest
// match, or the shortest if the first quantifier is lazy, and divides it among the groups by like rules. Go's first match
// is that one if only single characters repeat, all greedily or all lazily. Otherwise Go can still find the longest match,
// and its groups are right if there is just one way to divide it.

// regex is a regular expression of PostgreSQL's.
type regex struct {
	node       *node
	ignoreCase bool
	ascii      *matcher
	unicode    func() *matcher // nil if it depends on the source's locale
}

// matcher is a regex that is compiled for some alphabet.
type matcher struct {
	*regexp.Regexp
	regexParser
	term
	// firstWay and lastWay try the ways to divide a match in opposite orders.
	firstWay, lastWay func() *regexp.Regexp
}

const longestRegex = 10_000

func parseRegex(n *node, pattern string, ignoreCase bool) (*regex, error) {
	if rest, found := strings.CutPrefix(pattern, "(?i)"); found {
		pattern, ignoreCase = rest, true
	}
	if len(pattern) > longestRegex || ignoreCase && !n.hasPlainCase(pattern) {
		return nil, ErrDelegate
	}
	r := &regex{node: n, ignoreCase: ignoreCase}
	if r.ascii = compileRegex(pattern, ignoreCase, nil); r.ascii == nil {
		return nil, ErrDelegate
	}
	r.unicode = sync.OnceValue(func() *matcher {
		switch {
		case r.ascii.edges:
			return nil
		case r.ascii.classes == nil:
			return r.ascii
		case !n.followsUnicode() || slices.ContainsFunc(r.ascii.classes, func(name string) bool { _, known := unicodeClasses()[name]; return !known }):
			return nil
		}
		return compileRegex(pattern, ignoreCase, unicodeClasses())
	})
	return r, nil
}

func compileRegex(pattern string, ignoreCase bool, beyondASCII map[string]string) *matcher {
	m := &matcher{regexParser: regexParser{rest: pattern, ignoreCase: ignoreCase}}
	m.class = func(name string) string { return "[:" + name + ":]" + beyondASCII[name] }
	if m.term = m.alternatives(); m.failed || m.rest != "" {
		return nil
	}
	compile := func(source string) *regexp.Regexp {
		compiled, err := regexp.Compile(source)
		if err == nil && m.branches {
			compiled.Longest()
		}
		return compiled
	}
	if m.Regexp = compile("(?s)" + m.plain); m.Regexp == nil {
		return nil
	}
	m.firstWay = sync.OnceValue(func() *regexp.Regexp { return compile("(?s)" + m.marked) })
	m.lastWay = sync.OnceValue(func() *regexp.Regexp { return compile("(?sU)" + m.reversed) })
	return m
}

func (r *regex) matcherFor(s string) (*matcher, error) {
	m := r.ascii
	if !isASCII(s) {
		m = r.unicode()
	}
	if m == nil || r.ignoreCase && !r.node.hasPlainCase(s) {
		return nil, ErrDelegate
	}
	return m, nil
}

// find gives up to limit matches, or with -1 all, from the given character on. Each is the offsets of its start and end,
// and if groups is set, those of its groups.
func (r *regex) find(s string, start int64, limit int, groups bool) ([][]int, error) {
	m, err := r.matcherFor(s)
	groups = groups && r.ascii.groups > 0
	if err != nil || m.lazy && (m.greedy || m.branches) || groups && m.loops || start < 1 || start > 1 && m.anchored ||
		limit != 1 && m.edges && m.emptyAtEnd {
		return nil, ErrDelegate
	}
	if start-1 > int64(utf8.RuneCountInString(s)) {
		return nil, nil
	}
	offset := skip(s, start-1)
	s = s[offset:]
	if groups && m.branches && !m.dividesOneWay(s, limit) {
		return nil, ErrDelegate
	}
	matches := m.withEmpty(m.FindAllStringSubmatchIndex(s, limit), len(s))
	if limit >= 0 {
		matches = matches[:min(limit, len(matches))]
	}
	for _, match := range matches {
		for i := range match {
			if match[i] >= 0 {
				match[i] += offset
			}
		}
	}
	return matches, nil
}

// withEmpty adds the empty matches that directly follow others, which Go passes over.
func (m *matcher) withEmpty(matches [][]int, length int) [][]int {
	if !m.emptyAtEnd {
		return matches
	}
	var all [][]int
	for i, match := range matches {
		all = append(all, match)
		end := match[1]
		if match[0] < end && (m.emptyWithin || end == length) && (i+1 == len(matches) || matches[i+1][0] > end) {
			all = append(all, slices.Repeat([]int{end}, len(match)))
		}
	}
	return all
}

func (m *matcher) dividesOneWay(s string, limit int) bool {
	first, last := m.firstWay(), m.lastWay()
	return first != nil && last != nil && slices.EqualFunc(first.FindAllStringSubmatchIndex(s, limit), last.FindAllStringSubmatchIndex(s, limit), func(a, b []int) bool {
		for mark := 1; mark <= m.marks; mark++ {
			name := "m" + strconv.Itoa(mark)
			if i, j := 2*first.SubexpIndex(name), 2*last.SubexpIndex(name); a[i] != b[j] || a[i+1] != b[j+1] {
				return false
			}
		}
		return true
	})
}
