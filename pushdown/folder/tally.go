package folder

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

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

// tallies tries the given spellings on each column that has some, in the first limit rows or with 0 in all.
func (c *csvFile) tallies(ctx context.Context, candidates [][]spelling, limit int) ([]tally, error) {
	var spellings []spelling
	var users [][]string
	fields, positions := []string{"CAST(NULL AS VARCHAR)"}, []string{"-1"}
	for i, own := range candidates {
		if len(own) > 0 {
			fields, positions = append(fields, fieldName(i)), append(positions, strconv.Itoa(i))
		}
		for _, s := range own {
			if !slices.Contains(spellings, s) {
				spellings, users = append(spellings, s), append(users, nil)
			}
			j := slices.Index(spellings, s)
			users[j] = append(users[j], strconv.Itoa(i))
		}
	}
	types := []value.Type{value.Int8, value.Int8, value.Int8, value.Bool, value.Bool, value.Bool, value.Bool, value.Text, value.Int8}
	common := len(types)
	var reads, sums strings.Builder
	for j, s := range spellings {
		fmt.Fprintf(&reads, ", CASE WHEN position IN (%s) THEN CASE WHEN regexp_full_match(v, %s) THEN %s END END AS r%d",
			strings.Join(users[j], ", "), driver.Quote(s.pattern), s.on("v"), j)
		fmt.Fprintf(&sums, ", count(r%d), min(CASE WHEN r%[1]d IS NULL AND position IN (%s) THEN v END)", j, strings.Join(users[j], ", "))
		if s.kind.Is(value.Numeric) {
			fmt.Fprintf(&sums, ", max(strpos(ltrim(r%d, '-0') || '.', '.') - 1), max(strlen(r%[1]d) - strpos(r%[1]d || '.', '.'))", j)
		} else {
			sums.WriteString(", 0, 0")
		}
		types = append(types, value.Int8, value.Text, value.Int8, value.Int8)
	}
	rows := fmt.Sprintf("SELECT * FROM read_csv(%s, %s)", c.paths(c.file), c.rowOptions())
	if limit > 0 {
		rows += " LIMIT " + strconv.Itoa(limit)
	}
	table, err := c.db.Query(ctx, fmt.Sprintf(`
		SELECT position, count(*) FILTER (WHERE NOT blank), count(v), bool_or(blank), bool_or(field IS DISTINCT FROM v),
			bool_or(v >= '00' AND v < '0:' OR v ^@ '+' AND strlen(v) > 8 AND NOT contains(v, '.')), bool_or(contains(v, ':')),
			min(CASE WHEN contains(v, '.') OR contains(v, ',') THEN v END),
			count(CASE WHEN strlen(v) BETWEEN 6 AND 9 AND (contains(v, '/') OR contains(v, '-') OR v LIKE '%%.%%.%%') THEN nullif(regexp_full_match(v, %s), false) END) %s
		FROM (SELECT * %s FROM (SELECT *, %s AS v FROM (
			SELECT unnest([%s]) AS field, unnest([%s]) AS position, NOT (%s) AS blank FROM (%s))))
		GROUP BY position`, driver.Quote(shortYearPattern), &sums, &reads, present("field"),
		strings.Join(fields, ", "), strings.Join(positions, ", "), c.notBlank(), rows), types...)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	tallies := make([]tally, len(candidates))
	for _, row := range table {
		i := row[0].Int()
		if i < 0 {
			c.rows, c.blankRows = row[1].Int(), row[3].IsTrue()
			continue
		}
		tallies[i] = tally{values: row[2].Int(), untidy: row[4].IsTrue(), padded: row[5].IsTrue(), clocked: row[6].IsTrue(), marked: row[7].Text(), shortYears: row[8].Int()}
		for _, s := range candidates[i] {
			sums := row[common+4*slices.Index(spellings, s):]
			tallies[i].trials = append(tallies[i].trials, trial{s, sums[0].Int(), sums[1].Text(), int(sums[2].Int()), max(0, int(sums[3].Int()))})
		}
	}
	return tallies, nil
}

const shortYearPattern = `\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d|\d\d?-[A-Za-z]{3}-\d\d`

// rowOptions are those that read the file's rows.
func (c *csvFile) rowOptions() string {
	options := c.options(c.delimiter, quoteFor(c.delimiter), len(c.names))
	switch headless := c.Header != nil && !*c.Header; {
	case headless && c.delimiter == hiveDelimiter:
		return options + `, nullstr = '\N'`
	case headless:
		return options + `, nullstr = ['', '\N']`
	}
	return strings.Replace(options, "header = false", "header = true", 1) + ", skip = " + strconv.Itoa(c.skip)
}

func (c *csvFile) notBlank() string {
	fields := make([]string, len(c.names))
	for i := range fields {
		fields[i] = fieldName(i)
	}
	return "CASE WHEN " + fields[0] + " >= '!' THEN true ELSE trim(concat(" + strings.Join(fields, ", ") + ")) <> '' END"
}
