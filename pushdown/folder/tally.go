package folder

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// tally is what a pass over a CSV file finds in one column.
type tally struct {
	values     int64
	untidy     bool   // a field has space around it, or a mark for NULL
	padded     bool   // a value begins as an identifier does: 007, +4930123456
	clocked    bool   // a value has a time of day
	marked     string // a value with a point or a comma in it
	shortYears int64  // values that look like dates with a year of two digits
	trials     []trial
}

// trial is how one spelling fares on a column.
type trial struct {
	spelling
	fits          int64
	misfit        string
	whole, places int // the most digits before and after a number's point
}

// count takes in so many fields, and gives their value unless that is NULL.
func (t *tally) count(field string, count int64) (v string, present bool) {
	v = strings.Trim(field, padding)
	if t.untidy = t.untidy || v != field || isMissing(v); isMissing(v) {
		return "", false
	}
	t.values += count
	t.padded = t.padded || v >= "00" && v < "0:" || v[0] == '+' && len(v) > 8 && !strings.Contains(v, ".")
	t.clocked = t.clocked || strings.Contains(v, ":")
	if strings.ContainsAny(v, ".,") {
		t.marked = least(t.marked, v)
	}
	if len(v) <= len("31-Jan-24") && shortYear.MatchString(v) {
		t.shortYears += count
	}
	return v, true
}

var shortYear = regexp.MustCompile(`^(\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d?-[A-Za-z]{3}-\d\d)$`)

// least gives the first of two texts that is not empty, in their order.
func least(a, b string) string { return cmp.Or(min(a, b), a, b) }

// verdict is what a spelling makes of the values of one shape.
type verdict struct {
	fits          bool
	whole, places int
}

type verdictKey struct {
	spelling
	shape string
}

// verdicts are kept for all files, as DuckDB takes far longer to plan a spelling than to read a small file.
var verdicts, _ = lru.New[verdictKey, verdict](1 << 15)

func (t *trial) count(e example, v verdict) {
	if v.fits {
		t.fits, t.whole, t.places = t.fits+e.count, max(t.whole, v.whole), max(t.places, v.places)
	} else {
		t.misfit = least(t.misfit, e.field)
	}
}

// tallies tries the given spellings on each column that has some, in the first limit rows or with 0 in all.
func (c *csvFile) tallies(ctx context.Context, candidates [][]spelling, limit int) ([]tally, error) {
	tallies := make([]tally, len(candidates))
	for i, own := range candidates {
		for _, s := range own {
			tallies[i].trials = append(tallies[i].trials, trial{spelling: s})
		}
	}
	var mu sync.Mutex
	err := c.readExamples(ctx, candidates, limit, func(examples []example) error {
		mu.Lock()
		defer mu.Unlock()
		return c.try(ctx, tallies, examples)
	})
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return tallies, nil
}

// try adds some examples to the tallies.
func (c *csvFile) try(ctx context.Context, tallies []tally, examples []example) error {
	values := make([][]example, len(tallies))
	for _, e := range examples {
		if v, present := tallies[e.column].count(e.field, e.count); present {
			values[e.column] = append(values[e.column], example{e.column, v, e.count})
		}
	}
	for i, own := range values {
		for j := range tallies[i].trials {
			if err := c.judge(ctx, &tallies[i].trials[j], own); err != nil {
				return err
			}
		}
	}
	return nil
}

// judge counts some values for a trial. DuckDB reads those that have its pattern, and a shape that is new.
func (c *csvFile) judge(ctx context.Context, t *trial, values []example) error {
	pattern, shapeOf := t.compiled(), c.shaperFor([]spelling{t.spelling})
	var shape []byte
	var asked value.Table
	unknown := map[string][]example{} // by shape
	for _, e := range values {
		if !pattern.MatchString(e.field) {
			t.count(e, verdict{})
			continue
		}
		shape = shapeOf(shape[:0], e.field)
		if known, ok := verdicts.Get(verdictKey{t.spelling, string(shape)}); ok {
			t.count(e, known)
		} else if unknown[string(shape)] = append(unknown[string(shape)], e); len(unknown[string(shape)]) == 1 {
			asked = append(asked, []value.Value{value.OfText(string(shape)), value.OfText(e.field)})
		}
	}
	if asked == nil {
		return ctx.Err()
	}
	statement, text := c.db.NewStatement(), driver.Column{Type: value.Text, Storage: "VARCHAR"}
	result, err := statement.Start(ctx, fmt.Sprintf("SELECT c0, CAST(%s AS VARCHAR) FROM %s", t.on("c1"), statement.Table([]driver.Column{text, text}, asked)),
		[]value.Type{value.Text, value.Text})
	if err != nil {
		return err
	}
	readings, err := value.Collect(result)
	for _, row := range readings {
		found := verdict{fits: !row[1].IsNull()}
		if t.kind.Is(value.Numeric) {
			whole, fraction, _ := strings.Cut(row[1].Text(), ".")
			found.whole, found.places = len(strings.TrimLeft(whole, "-0")), len(fraction)
		}
		verdicts.Add(verdictKey{t.spelling, row[0].Text()}, found)
		for _, e := range unknown[row[0].Text()] {
			t.count(e, found)
		}
	}
	return err
}

// rowOptions are those that read the file's rows.
func (c *csvFile) rowOptions() string {
	options := c.headedOptions()
	if c.spaceLines {
		options += ", ignore_errors = true"
	}
	switch headless := c.Header != nil && !*c.Header; {
	case headless && c.delimiter == hiveDelimiter:
		return options + `, nullstr = '\N'`
	case headless:
		return options + `, nullstr = ['', '\N']`
	}
	return options
}

// headedOptions pass over the header and what is above it.
func (c *csvFile) headedOptions() string {
	options := c.options(c.delimiter, quoteFor(c.delimiter), len(c.names)) + ", skip = " + strconv.Itoa(c.skip)
	if c.Header != nil && !*c.Header {
		return options
	}
	return strings.Replace(options, "header = false", "header = true", 1)
}

// body gives the FROM clause for the file's rows, but for any totals.
func (c *csvFile) body() string {
	from := fmt.Sprintf("read_csv(%s, %s)", c.paths(c.file), c.rowOptions())
	if c.leftOut != "" {
		from += " WHERE NOT (" + c.leftOut + ")"
	}
	return from
}

func (c *csvFile) notBlank() string {
	fields := make([]string, len(c.names))
	for i := range fields {
		fields[i] = fieldName(i)
	}
	return "CASE WHEN " + fields[0] + " >= '!' THEN true ELSE trim(concat(" + strings.Join(fields, ", ") + ")) <> '' END"
}
