// Package spell makes random text from patterns, for tests that compare Cubist with PostgreSQL.
package spell

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Text expands a pattern. <a|b|> is one of its alternatives, which may nest; <3..12> is a number in that range, as wide
// as the first; and <#5> is from one to five digits.
func Text(r *rand.Rand, pattern string) string {
	before, rest, found := strings.Cut(pattern, "<")
	if !found {
		return pattern
	}
	var choices []string
	for depth, start, i := 0, 0, 0; depth >= 0; i++ {
		if c := rest[i]; depth == 0 && (c == '|' || c == '>') {
			choices, start, pattern = append(choices, rest[start:i]), i+1, rest[i+1:]
		}
		depth += strings.Count(rest[i:i+1], "<") - strings.Count(rest[i:i+1], ">")
	}
	if len(choices) == 1 {
		return before + number(r, choices[0]) + Text(r, pattern)
	}
	return before + Text(r, choices[r.IntN(len(choices))]) + Text(r, pattern)
}

func number(r *rand.Rand, pattern string) string {
	if first, last, isRange := strings.Cut(pattern, ".."); isRange {
		low, _ := strconv.Atoi(first)
		high, _ := strconv.Atoi(last)
		return fmt.Sprintf("%0*d", len(first), low+r.IntN(high-low+1))
	}
	most, _ := strconv.Atoi(pattern[1:])
	digits := make([]byte, 1+r.IntN(most))
	for i := range digits {
		digits[i] = '0' + byte(r.IntN(10))
	}
	return string(digits)
}
