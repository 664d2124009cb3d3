package dialect

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRespell(t *testing.T) {
	for sql, want := range map[string]string{
		"a=? AND ?||'?'>=-? -- ?":                      "a = $1 AND $2 || '?' >=- $3 -- ?",
		`{fn f({d '1'})}, '{ts}', "{"`:                 `f( DATE '1' ) , '{ts}', "{"`,
		"(rows (1) following)":                         "( rows BETWEEN CURRENT ROW AND (1) following)",
		"(rows between 1 following and 2 following)":   "(rows between 1 following and 2 following)",
		"floor(f(x) to day), interval '1' day to hour": "floor(f(x) , 'day' ), interval '1' day to hour",
		"explain plan for select current_date()":       "explain select current_date",
	} {
		tokens, err := scan(sql)
		if got := strings.Join(strings.Fields(respell(sql, tokens)), " "); err != nil || got != want {
			t.Errorf("%s\n gives %s, %v\n  want %s", sql, got, err, want)
		}
	}
}

func TestPage(t *testing.T) {
	for sql, want := range map[string]string{
		"select 1; -- limit 1":                        "select 1 LIMIT 5 OFFSET 2",
		"select 1 limit 1":                            "select 1 limit 1 OFFSET 2",
		"select 1 offset 1 fetch first 1 row only":    "select 1 offset 1 fetch first 1 row only",
		"select t.limit from (select 1 limit 1) t":    "select t.limit from (select 1 limit 1) t LIMIT 5 OFFSET 2",
		"((select 1 limit 1))":                        "((select 1 limit 1)) OFFSET 2",
		"(select 1) limit 1":                          "(select 1) limit 1 OFFSET 2",
		"(select 1 limit 1) union (select 2 limit 1)": "(select 1 limit 1) union (select 2 limit 1) LIMIT 5 OFFSET 2",
		"explain select 1":                            "explain select 1",
	} {
		if got := Page(sql, 5, 2); got != want {
			t.Errorf("%s\n gives %s\n  want %s", sql, got, want)
		}
	}
}

func TestAnyTokensParseOrFailCleanly(t *testing.T) {
	words := strings.Fields(`select ( ) { } fn d ts ? =? , . * ; rows following to floor interval day '1' 1 a "a" U&"a" E'a' default as having sum convert ` +
		`timestampadd cast current_date explain plan for limit -- é`)
	rapid.Check(t, func(t *rapid.T) {
		sql := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 12).Draw(t, "words"), " ")
		for _, sql := range []string{sql, "select " + sql} {
			if statements, err := (Kylin{}).Parse(Page(sql, 1, 1)); (err == nil) != (len(statements) == 1) {
				t.Fatalf("%q gives %d statements and %v", sql, len(statements), err)
			}
		}
	})
}
