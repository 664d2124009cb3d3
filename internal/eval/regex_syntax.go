package eval

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// term is a part of one of PostgreSQL's regular expressions, spelled for Go.
type term struct {
	plain string
	// marked captures every choice that a match makes, and reversed does too, but tries the alternatives last to first.
	marked, reversed string
	// emptyWithin and emptyAtEnd say whether it can match nothing there, past the text's start.
	emptyWithin, emptyAtEnd bool
	word                    bool // it matches one or more letters, digits or underscores, and nothing else
}

func plainTerm(source string) term { return term{plain: source, marked: source, reversed: source} }

func (t term) within(before, after string) term {
	t.plain, t.marked, t.reversed = before+t.plain+after, before+t.marked+after, before+t.reversed+after
	return t
}

// regexParser reads the part of PostgreSQL's syntax that Go has too: no back references, and no looking ahead or behind.
type regexParser struct {
	rest       string
	ignoreCase bool
	class      func(name string) string // spells what is between a class's brackets
	failed     bool
	depth      int // of the groups that are open

	groups, marks int
	greedy, lazy  bool // it has such a quantifier
	branches      bool // it has alternatives, or a quantifier on a group
	loops         bool // it has a group that may repeat
	anchored      bool // it has ^, $ or a word's edge
	edges         bool // it has a word's edge
	classes       []string
}

func (p *regexParser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *regexParser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest, p.failed = p.rest[size:], p.failed || size == 0
	return r
}

func (p *regexParser) mark(t term) term {
	p.marks++
	plain := t.plain
	t = t.within(fmt.Sprintf("(?P<m%d>", p.marks), ")")
	t.plain = plain
	return t
}

// spell joins one of the spellings of some terms.
func spell(terms iter.Seq2[int, term], separator string, spelling func(term) string) string {
	var parts []string
	for _, t := range terms {
		parts = append(parts, spelling(t))
	}
	return strings.Join(parts, separator)
}

// of gives t the spellings of its parts, which follow each other or, with the separator |, are alternatives.
func (t term) of(parts []term, separator string) term {
	order := slices.All(parts)
	t.plain = spell(order, separator, func(t term) string { return t.plain })
	t.marked = spell(order, separator, func(t term) string { return t.marked })
	if separator != "" {
		order = slices.Backward(parts)
	}
	t.reversed = spell(order, separator, func(t term) string { return t.reversed })
	return t
}

func (p *regexParser) alternatives() term {
	all := p.mark(p.sequence())
	parts := []term{all}
	for !p.failed && p.take("|") {
		next := p.mark(p.sequence())
		parts, p.branches = append(parts, next), true
		all.emptyWithin, all.emptyAtEnd, all.word = all.emptyWithin || next.emptyWithin, all.emptyAtEnd || next.emptyAtEnd, all.word && next.word
	}
	return all.of(parts, "|")
}

func (p *regexParser) sequence() term {
	all := term{emptyWithin: true, emptyAtEnd: true}
	var parts []term
	var last term
	for !p.failed && p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
		// Go knows only a word's edge, which is its start if a word follows and its end if one precedes.
		switch {
		case p.take(`\m`):
			edge := p.edge()
			last = p.quantified().within(edge.plain, "")
			p.failed = p.failed || !last.word
		case last.word && p.take(`\M`), p.take(`\y`):
			last = p.edge()
		case p.take("^"):
			last, p.anchored = plainTerm("^"), true
		case p.take("$"):
			last, p.anchored = plainTerm("$"), true
			last.emptyAtEnd = true
		default:
			last = p.quantified()
		}
		all.emptyWithin, all.emptyAtEnd, all.word = all.emptyWithin && last.emptyWithin, all.emptyAtEnd && last.emptyAtEnd, (all.word || parts == nil) && last.word
		parts = append(parts, last)
	}
	return all.of(parts, "")
}

func (p *regexParser) edge() term {
	p.anchored, p.edges = true, true
	return term{plain: `\b`, marked: `\b`, reversed: `\b`, emptyWithin: true, emptyAtEnd: true}
}

// quantifier keeps counts under PostgreSQL's limit.
var quantifier = regexp.MustCompile(`^([*+?]|\{(1?\d?\d)(,(?:0|[1-9]\d?|1\d\d)?)?\})(\??)`)

func (p *regexParser) quantified() term {
	isGroup := strings.HasPrefix(p.rest, "(")
	t := p.atom()
	q := quantifier.FindStringSubmatch(p.rest)
	if q == nil {
		return t
	}
	p.rest = p.rest[len(q[0]):]
	p.failed = p.failed || len(q[2]) > 1 && q[2][0] == '0' || q[1] == "{0}" || q[3] == ",0"
	if isFixed := q[2] != "" && q[3] == ""; !isFixed {
		p.greedy, p.lazy = p.greedy || q[4] == "", p.lazy || q[4] != ""
	}
	p.branches, p.loops = p.branches || isGroup, p.loops || isGroup && q[1] != "?"
	if q[1] == "*" || q[1] == "?" || q[2] == "0" {
		t.emptyWithin, t.emptyAtEnd, t.word = true, true, false
	}
	return p.mark(t.within("", q[0]))
}

func (p *regexParser) atom() term {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '.':
		return plainTerm(".")
	case '[':
		return p.bracket()
	case '*', '+', '?', '{', '^', '$', '|', ')':
		p.failed = true
		return term{}
	case '\\':
		letter := p.next()
		if name := classEscapes[unicode.ToLower(letter)]; name != "" && letter < utf8.RuneSelf {
			if unicode.IsUpper(letter) {
				return plainTerm("[^" + p.named(name) + "]")
			}
			t := plainTerm("[" + p.named(name) + "]")
			t.word = name != "space"
			return t
		}
		r = p.escaped(letter)
		fallthrough
	default:
		t := plainTerm("[" + p.span(r, r) + "]")
		t.word = r < utf8.RuneSelf && isWordCharacter(r)
		return t
	}
}

func (p *regexParser) group() term {
	opening := "(?:"
	if !p.take("?:") {
		p.groups++
		opening = "(?P<g" + strconv.Itoa(p.groups) + ">"
	}
	const deepest = 100 // each level copies all that is within it
	p.depth++
	p.failed = p.failed || p.depth > deepest
	t := p.alternatives().within(opening, ")")
	p.depth--
	p.failed = p.failed || !p.take(")")
	return t
}

var classEscapes = map[rune]string{'d': "digit", 's': "space", 'w': "word"}

// escaped gives the character that a backslash and r stand for.
func (p *regexParser) escaped(r rune) rune {
	if i := strings.IndexRune("fnrtv", r); i >= 0 {
		return rune("\f\n\r\t\v"[i])
	}
	p.failed = p.failed || r >= utf8.RuneSelf || r != '_' && isWordCharacter(r)
	return r
}

func (p *regexParser) named(name string) string {
	if p.ignoreCase && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	p.classes = append(p.classes, name)
	p.failed = p.failed || !slices.Contains(strings.Fields("alnum alpha ascii cntrl digit graph lower print punct space upper word xdigit"), name)
	return p.class(name)
}

func (p *regexParser) bracket() term {
	set := "["
	if p.take("^") {
		set = "[^"
	}
	for first := true; !p.failed && (first || !p.take("]")); first = false {
		isClass := true
		switch {
		case p.take("[:"):
			name, rest, _ := strings.Cut(p.rest, ":]")
			set, p.rest = set+p.named(name), rest
		case len(p.rest) > 1 && p.rest[0] == '\\' && classEscapes[rune(p.rest[1])] != "":
			set, p.rest = set+p.named(classEscapes[rune(p.rest[1])]), p.rest[2:]
		default:
			low := p.member()
			high := low
			if isClass = p.startsRange(); isClass {
				p.take("-")
				high = p.member()
			}
			set += p.span(low, high)
		}
		p.failed = p.failed || isClass && p.startsRange()
	}
	return plainTerm(set + "]")
}

func (p *regexParser) startsRange() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

func (p *regexParser) member() rune {
	switch r := p.next(); {
	case r == '\\':
		return p.escaped(p.next())
	case r == '[' && strings.IndexAny(p.rest, ".=:") == 0:
		p.failed = true
		return r
	default:
		return r
	}
}

// span spells a range of characters. Go's own way to ignore case takes in more: to it, K is also the Kelvin sign.
func (p *regexParser) span(low, high rune) string {
	const widest = 2000
	set := spellRange(low, high)
	p.failed = p.failed || low > high || p.ignoreCase && (high-low > widest || unicode.IsTitle(low))
	for r := low; r <= high && p.ignoreCase && !p.failed; r++ {
		for _, other := range []rune{unicode.ToLower(r), unicode.ToUpper(r)} {
			if other < low || other > high {
				set += spellRange(other, other)
			}
		}
	}
	return set
}

func spellRange(low, high rune) string { return fmt.Sprintf(`\x{%x}-\x{%x}`, low, high) }
