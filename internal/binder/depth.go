package binder

import (
	"strings"
	"sync"

	"github.com/cubist-db/cubist/internal/binder/builtin"
)

// measure counts a text's tokens, unless it is too deep, and bounds the depth of its parse tree from above. Lists, AND and
// OR are flat, and so may be of any length.
func measure(sql string) (tokens, depth int) {
	stack, afterDot := make(nesting, 1, 16), false
	for sql != "" && len(stack) <= maxDepth {
		kind, size := nextToken(sql)
		token := sql[:size]
		switch sql = sql[size:]; {
		case kind == spaceToken || kind == commentToken:
			continue
		case kind == operatorToken:
			stack.top().chain++
		case kind == punctuationToken:
			stack.add(token)
		case kind == wordToken && !afterDot: // after which any keyword names a column
			if word := strings.ToLower(token); keywords()[word] {
				stack.add(word)
			}
		}
		tokens, afterDot = tokens+1, token == "."
	}
	if len(stack) > maxDepth {
		return tokens, len(stack)
	}
	stack.closeTo(1)
	stack[0].endItem()
	return tokens, stack[0].spine + stack[0].deepest
}

var keywords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for _, keyword := range builtin.Keywords() {
		words[keyword.Word] = true
	}
	return words
})

// nest measures what is inside one pair of brackets, or between CASE and END.
type nest struct {
	isCase  bool
	bracket int // the innermost nest that is not a CASE
	spine   int // joins and set operations, which chain across commas
	chain   int // operators and keywords in the current list item
	inner   int // the deepest nest in the current list item
	deepest int // the deepest finished list item
	between int // BETWEENs that await their AND
}

func (n *nest) endItem() {
	n.deepest = max(n.deepest, n.chain+n.inner)
	n.chain, n.inner = 0, 0
}

// nesting is the open nests, the innermost last.
type nesting []nest

func (s nesting) top() *nest { return &s[len(s)-1] }

func (s *nesting) closeTo(size int) {
	for len(*s) > size {
		closed := s.top()
		closed.endItem()
		*s = (*s)[:len(*s)-1]
		s.top().inner = max(s.top().inner, 1+closed.spine+closed.deepest)
	}
}

// add takes in a keyword or a mark of punctuation.
func (s *nesting) add(token string) {
	switch top := s.top(); token {
	case ".":
	case "(", "[":
		*s = append(*s, nest{bracket: len(*s)})
	case "case":
		*s = append(*s, nest{isCase: true, bracket: top.bracket})
	case ")", "]":
		s.closeTo(max(top.bracket, 1))
	case "end":
		if top.isCase {
			s.closeTo(len(*s) - 1)
		}
	case "union", "intersect", "except", "join":
		(*s)[top.bracket].spine++
		top.endItem()
	case "between":
		top.between++
		top.chain++
	case "and":
		if top.between > 0 {
			top.between--
		} else {
			top.endItem()
		}
	case ",", "or", "when", "then", "else":
		top.endItem()
	case ";":
		top.endItem()
		top.deepest, top.spine = max(top.deepest, top.spine), 0
	default:
		top.chain++
	}
}
