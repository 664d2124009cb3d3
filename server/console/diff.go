package console

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

type diffLine struct{ Class, Text string }

func diff(before, after string) []diffLine { return linesOf(udiff.Unified("", "", before, after)) }

// linesOf reads a unified diff, past its names and its first place.
func linesOf(unified string) (lines []diffLine) {
	_, body, _ := strings.Cut(unified, " @@\n")
	for line := range strings.SplitSeq(body, "\n") {
		switch line[:min(1, len(line))] {
		case "+":
			lines = append(lines, diffLine{"added", line})
		case "-":
			lines = append(lines, diffLine{"removed", line})
		case "@":
			lines = append(lines, diffLine{Text: " ⋯"})
		case " ":
			lines = append(lines, diffLine{Text: line})
		}
	}
	return lines
}
