package projectfile

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// Place is where something stands in a project file. Its Line is 0 for something that was left out.
type Place struct {
	Path string
	Line int
}

// Error is a fault in a project file.
type Error struct {
	Place
	Cause      string
	Suggestion string

	wrapped error
}

func (e *Error) Error() string {
	message := fmt.Sprintf("%s:%d: %s", e.Path, e.Line, e.Cause)
	if e.Suggestion != "" {
		message += "\n  " + e.Suggestion
	}
	return message
}

func (e *Error) Unwrap() error { return e.wrapped }

// Given reports whether the file has the thing at all.
func (p Place) Given() bool { return p.Line > 0 }

// Fault makes an error at p.
func (p Place) Fault(format string, args ...any) *Error {
	return &Error{Place: p, Cause: fmt.Sprintf(format, args...)}
}

// Wrap places another package's error at p, with its detail and hint.
func (p Place) Wrap(err error) *Error {
	sql := sqlerr.From(err)
	return &Error{Place: p, Cause: err.Error(), Suggestion: strings.TrimSpace(sql.Detail + " " + sql.Hint), wrapped: err}
}

// Suggest adds advice to e.
func (e *Error) Suggest(format string, args ...any) *Error {
	e.Suggestion = fmt.Sprintf(format, args...)
	return e
}

func (p *Place) setPlace(at Place) { *p = at }

// Text is a string with its place.
type Text struct {
	Place
	Value string
	// block holds the lines below a > or | indicator, which Value was folded from.
	block []string
}

// Wrap places an error about the SQL in t, on the line that its position points to.
func (t Text) Wrap(err error) *Error {
	fault, sql := t.Place.Wrap(err), sqlerr.From(err)
	// Folding changes only white space, so the other characters can be counted off against the lines.
	characters := []rune(t.Value)
	left := countVisible(string(characters[:min(max(sql.Position-1, 0), len(characters))]))
	for _, line := range t.block {
		fault.Line++
		if left -= countVisible(line); left < 0 || countVisible(t.Value) == 0 {
			break
		}
	}
	return fault
}

func countVisible(text string) (count int) {
	for field := range strings.FieldsFuncSeq(text, unicode.IsSpace) {
		count += len(field)
	}
	return count
}
