package folder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
)

// sampleRows are tried with every spelling. They only choose what to try first on the whole file.
const sampleRows = 1000

// typeColumns finds each column's type and spelling from all of its values.
func (c *csvFile) typeColumns(ctx context.Context) (*layout, error) {
	l := &layout{reader: "read_csv", options: c.rowOptions(), columns: make([]column, len(c.names))}
	candidates := make([][]spelling, len(c.names))
	for i, heading := range c.names {
		l.columns[i] = column{name: columnName(heading), typ: value.Text, sql: fieldName(i), text: fieldName(i)}
		if c.spaced {
			l.columns[i].text = "nullif(ltrim(" + fieldName(i) + "), '')"
			l.columns[i].sql = l.columns[i].text
		}
		if heading == "" {
			l.columns[i].name = fmt.Sprint("column", i+1)
		}
		if declared, ok := c.declared(l.columns[i].name); !ok {
			candidates[i] = c.spellings()
		} else if candidates[i] = c.spellingsOf(declared); candidates[i] == nil && !declared.Is(value.Text) && !declared.Is(value.Varchar) {
			return nil, badFile(c.path, "column %s is declared as %s, which is not supported in a CSV file; declare it as text, and cast it", l.columns[i].name, declared)
		}
	}
	tallies, err := c.tallies(ctx, candidates, sampleRows)
	switch {
	case err != nil:
	case c.lacksNames(tallies):
		err = badFile(c.path, "line %d has no name for most of the columns below it; a header must be within the first %d lines, and the table's option header_line names it",
			c.skip+1, headLines)
	case c.rows >= sampleRows || c.blankRows:
		tallies, err = c.tallyAll(ctx, l, candidates, tallies)
	default:
		err = c.findEnding(ctx)
	}
	if err != nil {
		return nil, err
	}
	for i, t := range tallies {
		if t.trials == nil {
			continue
		}
		if err := c.decide(ctx, &l.columns[i], t); err != nil {
			return nil, err
		}
	}
	// A delimiter at the end of each line makes no column.
	for i := len(c.names) - 1; i > 0 && c.names[i] == "" && l.columns[i].typ.OID == 0; i-- {
		l.columns = l.columns[:i]
	}
	var filters []string
	if c.blankRows {
		filters = append(filters, c.notBlank())
	}
	if c.leftOut != "" {
		filters = append(filters, "NOT ("+c.leftOut+")")
	}
	l.rows, l.filter = c.rows, strings.Join(filters, " AND ")
	return l, nil
}

// lacksNames reports whether the row that was guessed to be the header leaves most columns with values unnamed, as a title does.
func (c *csvFile) lacksNames(sample []tally) bool {
	unnamed := 0
	for i, t := range sample {
		if c.names[i] == "" && t.values > 0 {
			unnamed++
		}
	}
	return c.Header == nil && c.HeaderLine == 0 && unnamed > filled(c.names)
}

// tallyAll reads the whole file with the spellings that the sample suggests, and again with all of them for the columns
// that this does not settle.
func (c *csvFile) tallyAll(ctx context.Context, l *layout, candidates [][]spelling, sample []tally) ([]tally, error) {
	likely := slices.Clone(candidates)
	for i, t := range sample {
		_, declared := c.declared(l.columns[i].name)
		switch fitting := t.fitting(); {
		case t.values == 0:
		case len(fitting) > 0:
			likely[i] = []spelling{fitting[0].spelling}
			if rival := c.rival(fitting); rival != nil {
				likely[i] = append(likely[i], rival.spelling)
			}
		case !declared && t.values >= sampleRows/10 && t.closest().fits == 0 && t.shortYears == 0: // text
			likely[i] = nil
		}
	}
	tallies, err := c.tallies(ctx, likely, 0)
	if err == nil {
		err = c.findEnding(ctx)
	}
	if err != nil || c.leftOut == "" && c.ending.isNeverData() { // its label would fit no spelling
		return tallies, err
	}
	unsettled := make([][]spelling, len(candidates))
	for i, t := range tallies {
		if len(likely[i]) > 0 && len(likely[i]) < len(candidates[i]) && len(t.fitting()) == 0 {
			unsettled[i] = candidates[i]
		}
	}
	if !slices.ContainsFunc(unsettled, func(s []spelling) bool { return s != nil }) {
		return tallies, nil
	}
	again, err := c.tallies(ctx, unsettled, 0)
	for i, t := range again {
		if unsettled[i] != nil {
			tallies[i] = t
		}
	}
	return tallies, err
}

// fitting gives the trials that read every value.
func (t tally) fitting() []trial {
	return slices.DeleteFunc(slices.Clone(t.trials), func(tried trial) bool { return tried.fits < t.values })
}

// closest gives the trial that reads the most values.
func (t tally) closest() trial {
	return slices.MaxFunc(t.trials, func(a, b trial) int { return int(a.fits - b.fits) })
}

// rival finds a spelling that fits as well as the first does, and means something else. A plain 1.234 is doubted only
// between semicolons, which is how files are saved where a comma marks decimals.
func (c *csvFile) rival(fitting []trial) *trial {
	first := fitting[0]
	if first.option == "" || first.spelling == plainNumber && c.delimiter != ";" {
		return nil
	}
	for i, other := range fitting {
		if other.option != "" && other.option != first.option && other.kind == first.kind {
			return &fitting[i]
		}
	}
	return nil
}

// amountPlaces is the most that amounts of money have.
const amountPlaces = 4

// decide sets a column's type and how it is read, or says what stands in the way.
func (c *csvFile) decide(ctx context.Context, column *column, t tally) error {
	declared, isDeclared := c.declared(column.name)
	fitting := t.fitting()
	switch {
	case t.values == 0 && isDeclared, t.values == 0 && !t.untidy:
		column.typ = value.Type{}
		return nil
	case t.values == 0:
		return nil
	case !isDeclared && t.padded && t.closest().kind.Is(value.Numeric) && t.marked == "":
		column.digits = true
		return nil
	case len(fitting) == 0:
		return c.misfit(column.name, t, isDeclared)
	}
	chosen := fitting[0]
	isNumber := chosen.kind.Is(value.Numeric)
	if rival := c.rival(fitting); rival != nil && !isNumber {
		return badFile(c.path, "the dates in column %s may have the day or the month first; set the table's option %s or %s", column.name, chosen.option, rival.option)
	} else if rival != nil && t.marked != "" || chosen.option == commaOption && c.DecimalSeparator == "" && c.delimiter == "," && t.marked != "" {
		return badFile(c.path, "%q in column %s may or may not have a decimal comma or point; set the table's option %s or %s, or columns: {%[2]s: text}",
			t.marked, column.name, pointOption, commaOption)
	}
	if plain := t.trials[0]; !isDeclared && chosen.kind.IsFloat() && plain.fits*2 > t.values && plain.places > 0 && plain.places <= amountPlaces {
		return badFile(c.path, "column %s holds exact amounts, but also %.80q; correct the file, or set the table's option columns: {%[1]s: double precision}",
			column.name, plain.misfit)
	}
	if t.untidy {
		column.sql = present(column.sql)
	}
	column.sql = chosen.on("(" + column.sql + ")")
	switch {
	case isDeclared:
		column.typ = declared
		return c.checkRoom(ctx, column, chosen, t)
	case isNumber:
		column.typ = numberType(chosen.whole, chosen.places)
	case chosen.kind.Is(value.Timestamp) && !t.clocked:
		column.typ = value.Date
	default:
		column.typ = chosen.kind
	}
	return nil
}

// numberType leaves room for larger numbers in later files.
func numberType(whole, places int) value.Type {
	const narrow = 18 // fits 64 bits
	switch {
	case places == 0 && whole <= narrow:
		return value.Int8
	case whole+places <= narrow:
		return duck.Decimal(narrow, places)
	case whole+places <= duck.MaxDigits:
		return duck.Decimal(duck.MaxDigits, places)
	}
	return value.Numeric
}

// checkRoom fails if a value would be rounded or cut to fit its declared type.
func (c *csvFile) checkRoom(ctx context.Context, column *column, chosen trial, t tally) error {
	width, scale, sized := duck.DecimalSize(column.typ)
	switch {
	case column.typ.IsInteger() && chosen.places > 0, sized && chosen.places > scale:
		return badFile(c.path, "column %s has numbers with %d decimal places, which its declared type %s would round", column.name, chosen.places, column.typ)
	case column.typ.IsInteger() && chosen.whole > duck.IntegerDigits(column.typ), sized && chosen.whole > width-scale:
		return badFile(c.path, "column %s has numbers of %d digits, too large for its declared type %s", column.name, chosen.whole, column.typ)
	case column.typ.Is(value.Date) && t.clocked:
		return badFile(c.path, "column %s has times of day, which its declared type date would drop", column.name)
	case column.typ.IsInteger() && chosen.whole == duck.IntegerDigits(column.typ):
		large, err := c.db.Query(ctx, fmt.Sprintf("SELECT n FROM (SELECT %s AS n FROM %s) WHERE n IS NOT NULL AND TRY_CAST(n AS %s) IS NULL LIMIT 1",
			column.sql, c.body(), duck.Storage(column.typ)), value.Text)
		if len(large) > 0 {
			return badFile(c.path, "column %s has the number %s, too large for its declared type %s", column.name, large[0][0].Text(), column.typ)
		}
		return err
	}
	return nil
}

// misfit judges a column that no spelling fits: it is text, unless most of it is something else.
func (c *csvFile) misfit(name string, t tally, isDeclared bool) error {
	closest := t.closest()
	kind := map[value.Type]string{value.Timestamp: "dates", value.Timestamptz: "times with a zone", value.Time: "times", value.Bool: "booleans"}[closest.kind]
	if kind == "" {
		kind = "numbers"
	}
	switch {
	case t.shortYears*2 > t.values:
		return badFile(c.path, "the dates in column %s have years of two digits; set the table's option date_format, as in DD/MM/YY, or columns: {%[1]s: text}", name)
	case isDeclared || closest.fits*2 >= t.values:
		return badFile(c.path, "column %s holds %s, but also %.80q; %s", name, kind, closest.misfit, declareHint(name))
	}
	return nil
}
