package folder

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
)

// To try a spelling on a field takes far longer than to read it. So a column's fields are first sorted by their shape, which is
// all that the spellings can tell of them, and one of each shape is tried for the rest.

// shaper appends a field's shape.
type shaper func(dst []byte, field string) []byte

func (c *csvFile) shaperFor(spellings []spelling) shaper {
	switch {
	case !slices.ContainsFunc(spellings, func(s spelling) bool { return !s.kind.Is(value.Numeric) && !s.kind.IsFloat() }):
		return numberShape
	case !strings.Contains(strings.NewReplacer(":MI", "", ":SS", "").Replace(strings.ToUpper(c.DateFormat)), ":"):
		return clockShape
	}
	return ownShape
}

func ownShape(dst []byte, field string) []byte { return append(dst, field...) }

func isDigit(b byte) bool { return b-'0' <= 9 }

// numberShape keeps leading zeros, and makes all later digits alike. With an exponent, each digit counts.
func numberShape(dst []byte, field string) []byte {
	start, leading := len(dst), true
	for _, b := range []byte(field) {
		if b == 'e' || b == 'E' {
			return ownShape(dst[:start], field)
		}
		if isDigit(b) && (b != '0' || !leading) {
			b, leading = '1', false
		}
		dst = append(dst, b)
	}
	return dst
}

// clockShape makes all valid minutes, seconds and fractions alike. After the hour 24 only zeros are valid.
func clockShape(dst []byte, field string) []byte {
	start, colon := len(dst), strings.IndexByte(field, ':')
	dst = ownShape(dst, field)
	if colon < 0 || strings.HasSuffix(field[:colon], "24") || strings.HasSuffix(field[:colon], "23") && strings.Contains(field, ":59:59") {
		return dst
	}
	for i := colon + 1; i < len(field) && (isDigit(field[i]) || field[i] == ':' || field[i] == '.'); i++ {
		if isDigit(field[i]) && field[i-1] == ':' && field[i] > '5' {
			return ownShape(dst[:start], field)
		} else if isDigit(field[i]) {
			dst[start+i] = '0'
		}
	}
	return dst
}

const (
	// maxShapes is how many a worker gathers before they are tried.
	maxShapes = 1 << 16
	// maxValue is the length past which a field can only be text.
	maxValue = 1000
)

// shapes are those that one worker has met.
type shapes struct {
	known    []map[string]int // by column, the position in examples
	examples []example
	shape    []byte

	rows      int64
	blankRows bool
}

// example stands for so many fields of a column.
type example struct {
	column int
	field  string
	count  int64
}

func (s *shapes) add(column int, shapeOf shaper, fields *value.Vector) {
	if s.known[column] == nil {
		s.known[column] = map[string]int{}
	}
	known := s.known[column]
	for row, field := range fields.Texts {
		if fields.Nulls != nil && fields.Nulls[row] {
			continue
		}
		if len(field) > maxValue {
			field = strings.ToValidUTF8(field[:maxValue], "") + "…"
		}
		s.shape = shapeOf(s.shape[:0], field)
		at, found := known[string(s.shape)]
		if !found {
			at, s.examples = len(s.examples), append(s.examples, example{column: column, field: strings.Clone(field)})
			known[string(s.shape)] = at
		}
		s.examples[at].count++
	}
}

// readExamples counts the first limit rows, or with 0 all, and gives examples of the columns that have candidates to use. That
// is called concurrently.
func (c *csvFile) readExamples(ctx context.Context, candidates [][]spelling, limit int, use func([]example) error) error {
	targets, types := []string{c.notBlank()}, []value.Type{value.Bool}
	var columns []int
	var shapers []shaper
	for i, own := range candidates {
		if len(own) > 0 {
			targets, types = append(targets, fieldName(i)), append(types, value.Text)
			columns, shapers = append(columns, i), append(shapers, c.shaperFor(own))
		}
	}
	sql, workers := fmt.Sprintf("SELECT %s FROM %s", strings.Join(targets, ", "), c.body()), runtime.GOMAXPROCS(0)
	if limit > 0 {
		sql, workers = sql+" LIMIT "+strconv.Itoa(limit), 1
	}
	result, err := c.db.NewStatement().Start(ctx, sql, types)
	if err != nil {
		return err
	}
	defer result.Close()
	met := make([]shapes, workers)
	for i := range met {
		met[i].known = make([]map[string]int, len(candidates))
	}
	err = result.Scan(workers, func(worker int, batch *value.Batch) error {
		s := &met[worker]
		for _, notBlank := range batch.Columns[0].Ints {
			s.rows, s.blankRows = s.rows+notBlank, s.blankRows || notBlank == 0
		}
		for i, column := range columns {
			s.add(column, shapers[i], &batch.Columns[i+1])
		}
		if len(s.examples) < maxShapes {
			return nil
		}
		defer func() { s.examples = nil }()
		clear(s.known)
		return use(s.examples)
	})
	if err != nil {
		return err
	}
	var rest []example
	c.rows, c.blankRows = 0, false
	for _, s := range met {
		c.rows, c.blankRows, rest = c.rows+s.rows, c.blankRows || s.blankRows, append(rest, s.examples...)
	}
	return use(rest)
}
