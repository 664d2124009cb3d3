package workload

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// MaxStatements bounds a file of queries.
const MaxStatements = 20_000

// Text is a statement that Cubist has not run itself.
type Text struct {
	SQL     string
	Count   int64
	Seconds float64 // in all; 0 if unknown
}

// Batch is what could be made of some texts.
type Batch struct {
	Queries []catalog.LoggedQuery
	// Guessed has the keys of the queries whose constants were made up.
	Guessed map[string]bool
	Skipped []Skipped
}

// Skipped is a text that gives no query.
type Skipped struct {
	Text
	Reason string
}

var (
	statementEnd   = regexp.MustCompile(`;[ \t]*\r?\n`)
	statementStart = regexp.MustCompile(`(?im)^(?:select|with)\b`)
)

// Split takes a file apart at its semicolons. Where a part is no statement, each line that begins a query starts a new one.
func Split(file string) (texts []Text) {
	for _, part := range atSemicolons(strings.TrimPrefix(file, "\ufeff")) {
		if statements, err := binder.Parse(part); err == nil {
			for _, statement := range statements {
				texts = append(texts, Text{SQL: statement.Text, Count: 1})
			}
			continue
		}
		start := 0
		for _, next := range append(statementStart.FindAllStringIndex(part, -1), []int{len(part)}) {
			if sql := strings.TrimSpace(part[start:next[0]]); sql != "" {
				texts = append(texts, Text{SQL: sql, Count: 1})
			}
			start = next[0]
		}
	}
	return texts
}

func atSemicolons(file string) (parts []string) {
	tokens, err := binder.Scan(file)
	if err != nil {
		// One stray quote must not cost all the statements after it.
		return statementEnd.Split(file, -1)
	}
	start := 0
	for _, token := range tokens {
		if token.Token == pg.Token_ASCII_59 {
			parts, start = append(parts, file[start:token.Start]), int(token.End)
		}
	}
	return append(parts, file[start:])
}

// Read binds texts to a project's tables, and counts them as a log would.
func Read(project *catalog.Project, texts []Text) Batch {
	log := NewLog()
	batch := Batch{Guessed: map[string]bool{}}
	for _, text := range texts {
		s, err := bindText(project, text.SQL)
		if errors.Is(err, errBlank) {
			continue
		}
		s.Text, s.TimeZone, s.At, s.Count, s.Seconds = text.SQL, project.Settings.TimeZone, time.Now(), text.Count, text.Seconds
		s.Missed = true
		if err == nil && log.keys.of(s) == "" {
			err = errors.New("it has no aggregate")
		}
		if err != nil {
			text.SQL = Excerpt(text.SQL)
			batch.Skipped = append(batch.Skipped, Skipped{text, err.Error()})
			continue
		}
		log.Add(s)
		batch.Guessed[log.keys.of(s)] = len(s.Params) > 0 || placeholder.MatchString(text.SQL)
	}
	batch.Queries = log.Queries()
	return batch
}

var (
	errBlank    = errors.New("only comments")
	placeholder = regexp.MustCompile(`\$\d+`)
)

// fillers mend the places in which pg_stat_statements has put a parameter where SQL can have none, or none of any type.
var fillers = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`(?i)\b(date_trunc|date_part)\s*\(\s*\$\d+`), "$1('day'"},
	{regexp.MustCompile(`(?i)\bextract\s*\(\s*\$\d+`), "extract(day"},
	{regexp.MustCompile(`(?i)\b(to_date|to_timestamp)\s*\(\s*\$\d+\s*,\s*\$\d+`), "$1('2024-01-01', 'YYYY-MM-DD'"},
	{regexp.MustCompile(`(?i)\b(date|timestamp|timestamptz)\s+\$\d+`), "$1 '2024-01-01'"},
	{regexp.MustCompile(`(?i)\binterval\s+\$\d+`), "interval '1 day'"},
	{regexp.MustCompile(`(?i)\b(count|sum|min|max)\s*\(\s*\$\d+\s*\)`), "$1(1)"},
	{regexp.MustCompile(`(?i)\b(then|else)\s+\$\d+`), "$1 1"},
}

// bindText binds a statement, and makes up values for its parameters.
func bindText(project *catalog.Project, sql string) (s Statement, err error) {
	for _, filler := range fillers {
		sql = filler.pattern.ReplaceAllString(sql, filler.replacement)
	}
	// Parameters are numbered anew, as those that were filled in have left gaps.
	numbers := map[string]int{}
	sql = placeholder.ReplaceAllStringFunc(sql, func(old string) string {
		if numbers[old] == 0 {
			numbers[old] = len(numbers) + 1
		}
		return fmt.Sprintf("$%d", numbers[old])
	})
	statements, err := binder.Parse(sql)
	switch {
	case err != nil:
		return s, err
	case len(statements) == 0:
		return s, errBlank
	case len(statements) > 1 || statements[0].Node.GetSelectStmt() == nil:
		return s, errors.New("it is not a query")
	}
	var types []value.Type
	if s.Query, types, err = scopeOf(project).Bind(statements[0], nil); err != nil {
		return s, err
	}
	if s.Query.Contains(func(e *tree.Expr) bool { return e.Volatility == tree.System }) {
		return s, errors.New("it asks about its session")
	}
	for i, t := range types {
		v, ok := madeUp(t, i, &project.Settings)
		if !ok {
			return s, fmt.Errorf("no value can be made up for a parameter of type %s", t)
		}
		s.Params = append(s.Params, v)
	}
	return s, nil
}

// madeUp gives a value for a parameter. Later ones are greater, so that a range is not empty.
func madeUp(t value.Type, position int, settings *value.Settings) (value.Value, bool) {
	if element, isArray := t.Element(); isArray {
		v, ok := madeUp(element, position, settings)
		return value.OfArray([]value.Value{v}), ok
	}
	number := fmt.Sprint(position + 1)
	if t.IsInstant() {
		number = time.Date(2024, time.January, position+1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	for _, text := range []string{number, "true", "1 day", "00:00", "00000000-0000-0000-0000-000000000000"} {
		if v, err := value.ParseText(t, text, settings); err == nil {
			return v, true
		}
	}
	return value.Null, false
}
