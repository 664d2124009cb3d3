package folder

import (
	"regexp"
	"strings"
	"sync"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// spelling is one way in which a CSV file writes values of one kind.
type spelling struct {
	kind    value.Type // numeric, double precision, timestamp (dates too), timestamptz, time or boolean
	pattern string     // what a field must match
	// read is DuckDB's SQL on such a field, $, that gives NULL if it is no value after all. A number is read as plain digits.
	read string
	// option, if the spelling has a rival that reads the same text otherwise, is the setting that chooses it.
	option string
}

const (
	pointOption = `decimal_separator: "."`
	commaOption = `decimal_separator: ","`

	clockPattern = `\d\d?:\d\d(:\d\d(\.\d+)?)?`
	anyClock     = `(,? \d\d?:\d\d(:\d\d(\.\d+)?)?( [AaPp][Mm])?)?`
	isoPattern   = `\d{4}-\d\d?-\d\d?`
	spaces       = `[ '’\x{a0}\x{202f}]`
)

var plainNumber = spelling{value.Numeric, `-?\d+(\.\d+)?`, "$", pointOption}

// scientificNumber allows the exponents that a spreadsheet gives to large and small numbers, and keeps them exact.
var scientificNumber = spelling{value.Numeric, `-?(\d+(\.\d+)?|\d(\.\d{1,10})?[eE]([-+]?0?\d|\+?1[0-6]))`,
	`CASE WHEN contains(lower($), 'e') THEN rtrim(rtrim(CAST(CAST($ AS DECIMAL(38,20)) AS VARCHAR), '0'), '.') ELSE $ END`, ""}

// groupedNumber allows thousands to be marked, and a minus to be written as typesetters and accountants do.
func groupedNumber(point, thousands, option string) spelling {
	magnitude := `((\d+|[1-9]\d{0,2}((\` + thousands + `\d{3})+|(` + spaces + `\d{3})+))(\` + point + `\d*)?|\` + point + `\d+)`
	digits := `replace(regexp_replace($, '[^\d` + point + `]', '', 'g'), ',', '.')`
	return spelling{value.Numeric, `[-+−]?` + magnitude + `|\(` + magnitude + `\)|` + magnitude + `-`,
		`CASE WHEN regexp_matches($, '[-−(]') THEN '-' ELSE '' END || ` + digits, option}
}

// dated gives the spelling of dates in any of DuckDB's formats, perhaps with a time of day.
func dated(pattern, field, option string, formats ...string) spelling {
	var all []string
	for _, clock := range []string{"", " %H:%M:%S", " %H:%M", " %H:%M:%S.%f", " %I:%M:%S %p", " %I:%M %p"} {
		for _, format := range formats {
			all = append(all, format+clock)
		}
	}
	return spelling{value.Timestamp, pattern, "try_strptime(" + field + ", " + driver.QuoteList(all) + ")", option}
}

// dateTokens turn the option date_format, which is written as for to_date, into DuckDB's format.
var dateTokens = strings.NewReplacer("%", "%%", "YYYY", "%Y", "YY", "%y", "MONTH", "%B", "MON", "%b", "MM", "%m", "DD", "%d",
	"HH24", "%H", "HH12", "%I", "HH", "%I", "MI", "%M", "SS", "%S", "US", "%f", "MS", "%g", "AM", "%p", "PM", "%p", `"`, "")

// spellings lists those that a table's files may use, the plainest of each kind first.
func (p place) spellings() []spelling {
	var all []spelling
	if p.DecimalSeparator != "," {
		all = append(all, plainNumber)
	}
	if p.DecimalSeparator != "." {
		all = append(all, groupedNumber(",", ".", commaOption))
	}
	if p.DecimalSeparator != "," {
		all = append(all, groupedNumber(".", ",", pointOption), scientificNumber,
			spelling{value.Float8, `[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))`, "TRY_CAST($ AS DOUBLE)", ""})
	}
	const slashed = "translate($, '.-,', '//')"
	if p.DateFormat != "" {
		all = append(all, dated(`.*`, "$", "", dateTokens.Replace(strings.ToUpper(p.DateFormat))))
	}
	all = append(all,
		spelling{value.Timestamp, isoPattern + `([ T]` + clockPattern + `)?`, "TRY_CAST($ AS TIMESTAMP)", ""},
		spelling{value.Timestamptz, isoPattern + `[ T]` + clockPattern + ` ?(Z|UTC|[-+]\d\d(:?\d\d)?)`,
			`TRY_CAST(regexp_replace(replace($, 'UTC', 'Z'), '(:\d\d(?:\.\d+)?) ([-+Z])', '\1\2') AS TIMESTAMPTZ)`, ""},
		dated(`\d{4}[./]\d\d?[./]\d\d?`+anyClock, "replace($, ',', '')", "", "%Y/%m/%d", "%Y.%m.%d"),
		dated(`(\d\d?[-. ]+[A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?)[-., ]+\d{4}`+anyClock, `regexp_replace($, '([A-Za-z])[-., ]+|[-.,] *([A-Za-z]|\d{4}\b|\d\d?:)', '\1 \2', 'g')`, "",
			"%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"))
	if p.DateFormat == "" {
		const pattern = `\d\d?[-./]\d\d?[-./]\d{4}` + anyClock
		all = append(all, dated(pattern, slashed, "date_format: DD/MM/YYYY", "%d/%m/%Y"), dated(pattern, slashed, "date_format: MM/DD/YYYY", "%m/%d/%Y"))
	}
	return append(all,
		spelling{value.Time, `\d\d?:\d\d:\d\d(\.\d+)?`, "TRY_CAST($ AS TIME)", ""},
		spelling{value.Bool, `(?i:true|false)`, "TRY_CAST($ AS BOOLEAN)", ""})
}

// spellingsOf lists the ways to write a declared type. Any is allowed that DuckDB's cast reads as PostgreSQL's would.
func (p place) spellingsOf(t value.Type) (all []spelling) {
	for _, s := range p.spellings() {
		if s.kind.Is(t) || s.kind.Is(value.Numeric) && (t.IsExact() || t.IsFloat()) || s.kind.IsFloat() && t.IsFloat() ||
			s.kind.Is(value.Timestamp) && t.IsInstant() {
			all = append(all, s)
		}
	}
	switch {
	case t.IsInstant():
		all = append(all, dated(`\d{8}`, "$", "", "%Y%m%d"))
	case t.Is(value.Time):
		all = append(all, spelling{t, clockPattern, "TRY_CAST($ AS TIME)", ""})
	case t.Is(value.Bool):
		all = append(all, spelling{t, `(?i:t|f|true|false|y|n|yes|no|1|0)`, "TRY_CAST($ AS BOOLEAN)", ""})
	}
	return all
}

func (s spelling) on(field string) string { return strings.ReplaceAll(s.read, "$", field) }

// patterns are those of all spellings, compiled. Go's syntax is DuckDB's.
var patterns sync.Map

func (s spelling) compiled() *regexp.Regexp {
	known, found := patterns.Load(s.pattern)
	if !found {
		known, _ = patterns.LoadOrStore(s.pattern, regexp.MustCompile("^(?:"+s.pattern+")$"))
	}
	return known.(*regexp.Regexp)
}

// padding may stand around a value that is not text.
const padding = " \t\u00a0"

// missing are the marks that stand for NULL among values that are not text.
const missing = `'', '\N', 'NULL', 'null', 'NA', 'N/A', 'n/a', '#N/A'`

// present gives a field without the space around it, or NULL. Trimming is slow, and most fields plainly need none.
func present(field string) string {
	const isTidy = "($ >= '+' AND $ < 'N' OR $ >= 'O' AND $ < '[' OR $ >= 'a' AND $ < 'n' OR $ >= 'o' AND $ < '{') AND " +
		"NOT (suffix($, ' ') OR suffix($, '\t') OR suffix($, '\u00a0'))"
	const trimmed = "trim($, '" + padding + "')"
	return strings.ReplaceAll("CASE WHEN "+isTidy+" THEN $ WHEN "+trimmed+" NOT IN ("+missing+") THEN "+trimmed+" END", "$", field)
}
