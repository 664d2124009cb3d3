package dialect

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

// token is a token of PostgreSQL's scanner, other than a comment.
type token struct {
	kind       pg.Token
	start, end int
	// text is as written, and word is that in lower case unless it is quoted.
	text, word string
	// depth counts the brackets around it, and open is the index of the innermost, or -1. A pair of brackets is outside itself.
	depth, open int
}

type tokens []token

func scan(sql string) (tokens, error) {
	all, err := binder.Scan(sql)
	if _, refused := errors.AsType[*sqlerr.Error](err); refused {
		return nil, err
	} else if err != nil {
		return nil, sqlerr.New(pgerrcode.SyntaxError, "%w", err)
	}
	list, brackets := make(tokens, 0, len(all)), []int{-1}
	for _, scanned := range all {
		if scanned.Token == pg.Token_SQL_COMMENT || scanned.Token == pg.Token_C_COMMENT {
			continue
		}
		t := token{kind: scanned.Token, start: int(scanned.Start), end: max(int(scanned.Start), int(scanned.End))}
		if t.text = sql[t.start:t.end]; !strings.ContainsAny(t.text, `"'`) {
			t.word = strings.ToLower(t.text)
		}
		if (t.word == ")" || t.word == "}") && len(brackets) > 1 {
			brackets = brackets[:len(brackets)-1]
		}
		t.depth, t.open = len(brackets)-1, brackets[len(brackets)-1]
		if t.word == "(" || t.word == "{" {
			brackets = append(brackets, len(list))
		}
		list = append(list, t)
	}
	return list, nil
}

// word gives the word at an index, which may be out of range.
func (ts tokens) word(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].word
}

// escapes holds what stands for the keyword that opens each of JDBC's escapes.
var escapes = map[string]string{"d": "DATE", "t": "TIME", "ts": "TIMESTAMP", "fn": "", "oj": "", "escape": "ESCAPE", "interval": "INTERVAL"}

// respell gives the statement in PostgreSQL's grammar.
func respell(sql string, ts tokens) string {
	texts := make([]string, len(ts))
	for i, t := range ts {
		texts[i] = t.text
	}
	blank := func(from, to int) { clear(texts[from : to+1]) }
	frames := map[int]int{} // the index of the latest ROWS or RANGE, by that of its bracket
	parameters := 0
	for i, t := range ts {
		switch next := ts.word(i + 1); {
		case t.kind == pg.Token_Op:
			// The scanner takes ? for part of an operator, as in a=?.
			for strings.Contains(texts[i], "?") {
				parameters++
				texts[i] = strings.Replace(texts[i], "?", " $"+strconv.Itoa(parameters)+" ", 1)
			}
		case t.word == "{":
			if keyword, known := escapes[next]; known {
				texts[i], texts[i+1] = "", keyword
			}
		case t.word == "}":
			texts[i] = ""
		case t.word == "default" && next == ".":
			texts[i] = `"` + kylinSchema + `"`
		case t.word == "rows" || t.word == "range":
			frames[t.open] = i
		case t.word == "following" && next == ")":
			if frame, found := frames[t.open]; found && ts.word(frame+1) != "between" {
				texts[frame] += " BETWEEN CURRENT ROW AND"
			}
		case t.word == "to" && slices.Contains([]string{"floor", "ceil", "ceiling"}, ts.word(t.open-1)) && ts.word(i+2) == ")" && next != "":
			texts[i], texts[i+1] = ",", "'"+next+"'"
		case strings.HasPrefix(t.word, "current_") && next == "(" && ts.word(i+2) == ")":
			blank(i+1, i+2)
		case ts.word(i-2) == "interval" && ts[i-1].kind == pg.Token_SCONST && next == "(" && ts.word(i+3) == ")" && t.word != "second":
			blank(i+1, i+3) // the precision of INTERVAL '100' DAY(3)
		case i == 1 && ts.word(0) == "explain" && t.word == "plan" && next == "for":
			blank(1, 2)
		}
	}
	var out strings.Builder
	copied := 0
	for i, t := range ts {
		if texts[i] != t.text {
			out.WriteString(sql[copied:t.start] + " " + texts[i] + " ")
			copied = t.end
		}
	}
	return out.String() + sql[copied:]
}

// quotedAliases gives the quoted names that are no part of a dotted one. The parse tree does not say what was quoted.
func quotedAliases(ts tokens) map[string]bool {
	names := map[string]bool{}
	for i, t := range ts {
		if t.kind == pg.Token_IDENT && t.text[0] == '"' && ts.word(i-1) != "." && ts.word(i+1) != "." {
			names[strings.ReplaceAll(t.text[1:len(t.text)-1], `""`, `"`)] = true
		}
	}
	return names
}

// Page adds a limit and an offset to a query. Each is left out if it is 0, or if the query has its own.
func Page(sql string, limit, offset int64) string {
	if limit <= 0 && offset <= 0 {
		return sql
	}
	ts, _ := scan(sql) // what does not scan is refused when it is parsed
	for len(ts) > 0 && ts[len(ts)-1].word == ";" {
		ts = ts[:len(ts)-1]
	}
	if len(ts) == 0 || !slices.Contains([]string{"select", "with", "values", "("}, ts[0].word) {
		return sql
	}
	// A query in brackets has the clauses that are within them.
	outermost := 0
	for ts.word(outermost) == "(" && !slices.ContainsFunc(ts[outermost+1:max(outermost+1, len(ts)-outermost-1)], func(t token) bool { return t.depth <= outermost }) {
		if outermost++; outermost == maxBrackets {
			break
		}
	}
	has := func(words ...string) bool {
		for i, t := range ts {
			if t.depth == outermost && slices.Contains(words, t.word) && ts.word(i-1) != "." && ts.word(i-1) != "as" {
				return true
			}
		}
		return false
	}
	sql = sql[:ts[len(ts)-1].end]
	if limit > 0 && !has("limit", "fetch") {
		sql += " LIMIT " + strconv.FormatInt(limit, 10)
	}
	if offset > 0 && !has("offset") {
		sql += " OFFSET " + strconv.FormatInt(offset, 10)
	}
	return sql
}

// maxBrackets bounds the brackets around a whole query that Page looks into.
const maxBrackets = 8
