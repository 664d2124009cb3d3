package folder

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// DuckDB reads a CSV file strictly, as text, with every option given. Its own guesses are not used: they come from a
// sample, and pass over rows that do not fit.

var encodings = map[string]string{
	"": "utf-8", "utf-8": "utf-8", "utf8": "utf-8", "utf-16": "utf-16", "utf16": "utf-16", "utf-16le": "utf-16",
	"latin-1": "latin-1", "latin1": "latin-1", "iso-8859-1": "latin-1",
}

// hiveDelimiter is that of Hive's text files, in which a quote is a character like any other.
const hiveDelimiter = "\x01"

var delimiters = []string{",", ";", "\t", "|", hiveDelimiter}

func quoteFor(delimiter string) string {
	if delimiter == hiveDelimiter {
		return ""
	}
	return `"`
}

const (
	// headLines is how far down the header may be.
	headLines = 100
	// maxColumns is the most that PostgreSQL allows a table.
	maxColumns = 1600
)

// csvFile is a CSV file that is being examined.
type csvFile struct {
	*source
	place
	file
	delimiter string
	skip      int  // the lines before the header
	spaced    bool // a space follows each delimiter
	names     []string
	rows      int64
	blankRows bool
	ending    *ending
	labels    []label // of the first and last rows
	leftOut   string  // SQL that holds for the row of totals, once that is left out
	// shortRow is set once DuckDB has refused a row of one field, and spaceLines if all that it would refuse hold only spaces.
	shortRow, spaceLines bool
}

func (s *source) csvLayout(ctx context.Context, p place, f file) (*layout, error) {
	c := &csvFile{source: s, place: p, file: f}
	if err := c.findHeader(ctx); err != nil {
		return nil, err
	}
	l, err := c.typeColumns(ctx)
	if c.shortRow && c.onlyBlanksAreShort(ctx) {
		c.spaceLines = true
		l, err = c.typeColumns(ctx)
	}
	if c.ending != nil {
		l, err = c.leaveOutTotals(ctx, l, err)
	}
	if err == nil {
		err = c.refuseSubtotals(ctx, l)
	}
	return l, cmp.Or(context.Cause(ctx), err)
}

// onlyBlanksAreShort reads the file strictly but for rows that lack fields, and reports whether all of those are blank.
func (c *csvFile) onlyBlanksAreShort(ctx context.Context) bool {
	short, err := c.db.Query(ctx, fmt.Sprintf("SELECT 1 FROM read_csv(%s, %s, null_padding = true, nullstr = chr(30), parallel = false) WHERE %s IS NULL AND %s LIMIT 1",
		c.paths(c.file), c.headedOptions(), fieldName(len(c.names)-1), c.notBlank()), value.Int8)
	return err == nil && len(short) == 0
}

func fieldName(i int) string { return "f" + strconv.Itoa(i) }

func (c *csvFile) options(delimiter, quote string, width int) string {
	fields := make([]string, width)
	for i := range fields {
		fields[i] = fieldName(i) + ": 'VARCHAR'"
	}
	_, _, compression := splitName(c.path)
	return fmt.Sprintf("auto_detect = false, header = false, hive_partitioning = false, delim = %s, quote = '%s', escape = '%[2]s', "+
		"encoding = '%s', compression = '%s', columns = {%s}",
		driver.Quote(delimiter), quote, encodings[strings.ToLower(c.Encoding)], cmp.Or(compression, "none"), strings.Join(fields, ", "))
}

// head reads the first rows leniently. A row is as long as it is written. Blank lines count only at a width of 1.
func (c *csvFile) head(ctx context.Context, delimiter, quote string, width int) ([][]string, error) {
	options := c.options(delimiter, quote, width) + ", strict_mode = false, parallel = false, skip = " + strconv.Itoa(c.skip)
	if width > 1 {
		options += ", null_padding = true, nullstr = chr(30)"
	}
	table, err := c.db.Query(ctx, fmt.Sprintf("SELECT * FROM read_csv(%s, %s) LIMIT %d", c.paths(c.file), options, headLines), slices.Repeat([]value.Type{value.Text}, width)...)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	rows := make([][]string, len(table))
	for i, row := range table {
		for _, field := range row {
			if !field.IsNull() {
				rows[i] = append(rows[i], strings.TrimSpace(field.Text()))
			}
		}
	}
	return rows, nil
}

// findHeader settles the delimiter, where the rows begin, and the names of the columns.
func (c *csvFile) findHeader(ctx context.Context) error {
	const unused = "\x1f"
	lines, err := c.head(ctx, unused, "", 1)
	if err != nil {
		return err
	}
	rows, err := c.split(ctx, lines)
	if err != nil {
		return err
	}
	first := slices.IndexFunc(rows, func(row []string) bool { return filled(row) > 0 })
	if c.Header != nil && !*c.Header {
		c.names = make([]string, len(c.Columns))
		for i, declared := range c.Columns {
			c.names[i] = declared.Name
		}
		if first >= 0 && len(c.Columns) == 0 {
			c.names = make([]string, len(rows[first]))
		}
		// Partition columns may be declared too.
		for folder := range strings.SplitSeq(c.path, "/") {
			if key, _, found := strings.Cut(folder, "="); found && first >= 0 && len(c.names) > len(rows[first]) {
				c.names = slices.DeleteFunc(c.names, func(name string) bool { return name == columnName(key) })
			}
		}
		if first >= 0 {
			c.noteLabels(rows[first])
		}
		return nil
	}
	head := c.number(rows, lines)
	if len(head) == 0 {
		return badFile(c.path, "it is empty, so it has no header")
	}
	header, err := c.pickHeader(head)
	if err != nil {
		return err
	}
	c.names = header.cells
	if i := slices.IndexFunc(c.names, looksLikeValue.MatchString); i >= 0 && c.Header == nil && c.HeaderLine == 0 {
		return badFile(c.path, "line %d has %q where a column's name should be; set the table's option header to true or false, or below a title its option header_line",
			header.line, c.names[i])
	}
	for _, row := range head {
		if row.line > header.line {
			c.noteLabels(row.cells)
		}
	}
	c.spaced = len(c.names) > 1 && header.line <= len(lines) && strings.Count(strings.Join(lines[header.line-1], ""), c.delimiter+" ") == len(c.names)-1
	return c.skipTo(ctx, header)
}

// skipTo finds how much DuckDB must skip to begin at the header. To it, a quoted field's lines are one.
func (c *csvFile) skipTo(ctx context.Context, header headRow) error {
	for c.skip = header.line - 1; c.skip > 0; c.skip-- {
		rows, err := c.head(ctx, c.delimiter, quoteFor(c.delimiter), min(2*len(c.names)+16, maxColumns+1))
		if err != nil || len(rows) > 0 && slices.Equal(rows[0], c.names) {
			return err
		}
	}
	if header.line > 1 {
		return badFile(c.path, "its header cannot be told from the lines above it; remove them")
	}
	return nil
}

func (c *csvFile) pickHeader(head []headRow) (headRow, error) {
	if c.HeaderLine > 0 {
		if i := slices.IndexFunc(head, func(row headRow) bool { return row.line == c.HeaderLine }); i >= 0 {
			return head[i], nil
		}
		return headRow{}, badFile(c.path, "no row begins on line %d, which the table's option header_line names", c.HeaderLine)
	}
	header, rival := chooseHeader(head)
	if rival > 0 {
		var odd string
		if words := wordsAboveValues(head[rival].cells, head[rival+1:]); words != nil {
			odd = fmt.Sprintf("%.60q is not like the values below it, so ", words[0])
		}
		return headRow{}, badFile(c.path, "%sline %d (%.60q) may be the header, or a title above the header on line %d (%.60q); set the table's option header_line: %[2]d or header_line: %[4]d",
			odd, head[header].line, strings.Join(head[header].cells, c.delimiter), head[rival].line, strings.Join(head[rival].cells, c.delimiter))
	}
	return head[header], nil
}

// number finds the lines of the rows that are not blank. DuckDB passes over empty lines, and a row may have several.
func (c *csvFile) number(rows, lines [][]string) (head []headRow) {
	isBlank := func(line string) bool { return strings.Trim(strings.TrimSpace(line), c.delimiter+"\" \t") == "" }
	next := 0
	skipBlanks := func() bool {
		start := next
		for next < len(lines) && isBlank(strings.Join(lines[next], "")) {
			next++
		}
		return next > start
	}
	for _, row := range rows {
		for i := range slices.DeleteFunc(strings.FieldsFunc(strings.Join(row, c.delimiter), func(r rune) bool { return r == '\n' || r == '\r' }), isBlank) {
			if afterBlank := skipBlanks(); i == 0 {
				spaced := next < len(lines) && strings.Contains(quotedField.ReplaceAllString(strings.Join(lines[next], ""), ""), c.delimiter+" ")
				head = append(head, headRow{row, next + 1, afterBlank, spaced})
			}
			next++
		}
	}
	return head
}

var (
	looksLikeValue = regexp.MustCompile(`^[-+]?\d[-+\d.,/: TZ]*$`)
	quotedField    = regexp.MustCompile(`"[^"]*"`)
)

func nonBlank(rows [][]string) (count int) {
	for _, row := range rows {
		count += min(filled(row), 1)
	}
	return count
}

// split gives the first rows, divided at the delimiter that gives most of them the same number of fields.
func (c *csvFile) split(ctx context.Context, lines [][]string) (best [][]string, err error) {
	candidates := delimiters
	if c.Delimiter != "" {
		candidates = []string{strings.ReplaceAll(c.Delimiter, `\t`, "\t")}
	}
	var bestScore [2]int
	for i, delimiter := range candidates {
		width := 1
		for _, line := range lines {
			width = max(width, strings.Count(strings.Join(line, ""), delimiter)+1)
		}
		if i > 0 && width == 1 {
			continue
		}
		// Fields that span lines, and tabs at a line's ends, were not counted.
		rows, err := c.head(ctx, delimiter, quoteFor(delimiter), min(2*width+16, maxColumns+1))
		if err != nil {
			return nil, err
		}
		if score := regularity(rows); i == 0 || slices.Compare(score[:], bestScore[:]) > 0 {
			best, bestScore, c.delimiter = rows, score, delimiter
		}
	}
	if bestScore[1] > maxColumns {
		return nil, badFile(c.path, "it has more than %d columns", maxColumns)
	}
	return best, nil
}

// regularity gives how many rows have the most common number of fields above one, and that number.
func regularity(rows [][]string) (best [2]int) {
	counts := map[int]int{}
	for _, row := range rows {
		if len(row) > 1 {
			counts[len(row)]++
			if score := [2]int{counts[len(row)], len(row)}; slices.Compare(score[:], best[:]) > 0 {
				best = score
			}
		}
	}
	if len(rows) > 0 && len(rows[0]) <= 1 && (best[0] < 2 || best[0]*3 < nonBlank(rows)) { // one column, with a stray mark in it
		return [2]int{}
	}
	return best
}

var (
	errorLine   = regexp.MustCompile(`CSV Error on Line: (\d+)`)
	errorFields = regexp.MustCompile(`Expected Number of Columns: (\d+) Found: (\d+)`)
)

// explain rewords an error of DuckDB's reader, whose advice names its own options.
func (c *csvFile) explain(ctx context.Context, err error) error {
	if !sqlerr.Is(err, pgerrcode.DataException) {
		return readFailure(ctx, c.file, err)
	}
	message, where := err.Error()+"\n"+sqlerr.From(err).Detail, "it"
	if line := errorLine.FindStringSubmatch(message); line != nil {
		where = "line " + line[1]
	}
	switch fields := errorFields.FindStringSubmatch(message); {
	case fields != nil:
		found := fields[2]
		c.shortRow = found == "1"
		if count, _ := strconv.Atoi(found); count > len(c.names) { // DuckDB stops counting
			found = "more"
		}
		return badFile(c.path, "%s should have %s fields, but has %s; correct it, or if the delimiter is not %q set the table's option delimiter",
			where, fields[1], found, c.delimiter)
	case strings.Contains(message, "encoded"):
		return badFile(c.path, "%s is not in %s; save the file as UTF-8, or set the table's option encoding to latin-1 or utf-16",
			where, strings.ToUpper(encodings[strings.ToLower(c.Encoding)]))
	case strings.Contains(message, "unterminated quote"):
		return badFile(c.path, `%s has a quote that is not closed where its field ends; a quote within a quoted field is written ""`, where)
	case strings.Contains(message, "Maximum line size"):
		return badFile(c.path, "%s is longer than 2 MB, or opens a quote that is never closed", where)
	case strings.Contains(message, "state machine"):
		return badFile(c.path, "%s has a stray quote, or the file mixes kinds of line end; save it again with one kind", where)
	}
	return readFailure(ctx, c.file, err)
}
