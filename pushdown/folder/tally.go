package folder

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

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

// add takes in what another part of the column gave.
func (t *tally) add(part tally) {
	t.values, t.shortYears, t.marked = t.values+part.values, t.shortYears+part.shortYears, least(t.marked, part.marked)
	t.untidy, t.padded, t.clocked = t.untidy || part.untidy, t.padded || part.padded, t.clocked || part.clocked
	for i, more := range part.trials {
		own := t.trials[i]
		t.trials[i] = trial{own.spelling, own.fits + more.fits, least(own.misfit, more.misfit), max(own.whole, more.whole), max(own.places, more.places)}
	}
}

// least gives the first of two texts that is not empty, in their order.
func least(a, b string) string { return cmp.Or(min(a, b), a, b) }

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
		parts, err := c.try(ctx, candidates, examples)
		mu.Lock()
		defer mu.Unlock()
		for i, part := range parts {
			tallies[i].add(part)
		}
		return err
	})
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	return tallies, nil
}

// try gives the tallies of some examples.
func (c *csvFile) try(ctx context.Context, candidates [][]spelling, examples []example) ([]tally, error) {
	var spellings []spelling
	var users [][]string
	for i, own := range candidates {
		for _, s := range own {
			if !slices.Contains(spellings, s) {
				spellings, users = append(spellings, s), append(users, nil)
			}
			j := slices.Index(spellings, s)
			users[j] = append(users[j], strconv.Itoa(i))
		}
	}
	types := []value.Type{value.Int8, value.Int8, value.Bool, value.Bool, value.Bool, value.Text, value.Int8}
	common := len(types)
	var reads, sums strings.Builder
	for j, s := range spellings {
		fmt.Fprintf(&reads, ", CASE WHEN position IN (%s) THEN CASE WHEN regexp_full_match(v, %s) THEN %s END END AS r%d",
			strings.Join(users[j], ", "), driver.Quote(s.pattern), s.on("v"), j)
		fmt.Fprintf(&sums, ", CAST(sum(CASE WHEN r%d IS NOT NULL THEN n END) AS BIGINT), min(CASE WHEN r%[1]d IS NULL AND position IN (%s) THEN v END)", j, strings.Join(users[j], ", "))
		if s.kind.Is(value.Numeric) {
			fmt.Fprintf(&sums, ", max(strpos(ltrim(r%d, '-0') || '.', '.') - 1), max(strlen(r%[1]d) - strpos(r%[1]d || '.', '.'))", j)
		} else {
			sums.WriteString(", 0, 0")
		}
		types = append(types, value.Int8, value.Text, value.Int8, value.Int8)
	}
	rows := value.NewTable(len(examples), 3)
	for i, e := range examples {
		rows[i][0], rows[i][1], rows[i][2] = value.OfInt(int64(e.column)), value.OfText(e.field), value.OfInt(e.count)
	}
	statement, number := c.db.NewStatement(), driver.Column{Type: value.Int8, Storage: "BIGINT"}
	result, err := statement.Start(ctx, fmt.Sprintf(`
		SELECT position, CAST(sum(CASE WHEN v IS NOT NULL THEN n END) AS BIGINT), bool_or(field IS DISTINCT FROM v),
			bool_or(v >= '00' AND v < '0:' OR v ^@ '+' AND strlen(v) > 8 AND NOT contains(v, '.')), bool_or(contains(v, ':')),
			min(CASE WHEN contains(v, '.') OR contains(v, ',') THEN v END),
			CAST(sum(CASE WHEN strlen(v) <= 9 THEN CASE WHEN regexp_full_match(v, %s) THEN n END END) AS BIGINT) %s
		FROM (SELECT * %s FROM (SELECT c0 AS position, c1 AS field, c2 AS n, %s AS v FROM %s))
		GROUP BY position`, driver.Quote(shortYearPattern), &sums, &reads, present("c1"),
		statement.Table([]driver.Column{number, {Type: value.Text, Storage: "VARCHAR"}, number}, rows)), types)
	if err != nil {
		return nil, err
	}
	table, err := value.Collect(result)
	tallies := make([]tally, len(candidates))
	for _, row := range table {
		i := row[0].Int()
		tallies[i] = tally{values: row[1].Int(), untidy: row[2].IsTrue(), padded: row[3].IsTrue(), clocked: row[4].IsTrue(), marked: row[5].Text(), shortYears: row[6].Int()}
		for _, s := range candidates[i] {
			sums := row[common+4*slices.Index(spellings, s):]
			tallies[i].trials = append(tallies[i].trials, trial{s, sums[0].Int(), sums[1].Text(), int(sums[2].Int()), max(0, int(sums[3].Int()))})
		}
	}
	return tallies, err
}

const shortYearPattern = `\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d?-[A-Za-z]{3}-\d\d`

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
