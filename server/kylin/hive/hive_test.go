package hive

import (
	"errors"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func columns(name string) (Expr, error) {
	name = strings.ToLower(name[strings.LastIndex(name, ".")+1:])
	kind, known := map[string]Kind{"n": Number, "s": Text, "d": Other}[name]
	if !known {
		return Expr{}, errors.New("no column " + name)
	}
	return Expr{SQL: name, Kind: kind}, nil
}

func TestTranslate(t *testing.T) {
	table := &tree.Table{Schema: "public", Name: "t", Columns: []tree.TableColumn{{Name: "n", Type: value.Int4}, {Name: "s", Type: value.Text}, {Name: "d", Type: value.Date}}}
	from, err := binder.Scope{Schema: &tree.Schema{Tables: []*tree.Table{table}}}.BindFrom("public.t")
	if err != nil {
		t.Fatal(err)
	}
	for sql, want := range map[string]string{
		"`DB`.`T`.`S` == \"it's == as int\" -- why":    `s = 'it''s == as int'`,
		"n > 1 and (s != 'a' or not n <=> null)":       "n > 1 AND (s <> 'a' OR NOT (n IS NOT DISTINCT FROM NULL))",
		"s >= 20240101 and n in ('1', 2.50)":           "CAST(s AS numeric) >= 20240101 AND n IN ('1', 2.50)",
		"n < '2.5'":                                    "n < CAST('2.5' AS numeric)",
		"n / 2 - -n % 3":                               "(CAST(n AS numeric) / nullif(2, 0)) - ((-n) % nullif(3, 0))",
		"d not between date '2024-01-01' and d":        "d NOT BETWEEN DATE '2024-01-01' AND d",
		"s not like 'a%' or s rlike '^b' or n is null": "s NOT LIKE 'a%' OR s ~ '^b' OR n IS NULL",
		"cast(n AS String) || concat(s, 1)":            "CAST(n AS text) || (s || CAST(1 AS text))",
		"cast(s as int) + cast(n as decimal(5,1))":     "CAST(trunc(CAST(s AS numeric)) AS bigint) + CAST(n AS numeric(5,1))",
		"if(true, nvl(n, 0), abs(n)) = 1e3":            "CASE WHEN true THEN coalesce(n, 0) ELSE abs(n) END = 1000",
		"case s when 1 then upper(s) end":              "CASE WHEN CAST(s AS numeric) = 1 THEN upper(s) END",
		"substr(s, 1, 4) = year(d)":                    "CAST(substr(s, 1, 4) AS numeric) = CAST(floor(extract(year FROM CAST(d AS timestamp))) AS integer)",
		"substring(s, -2)":                             "CASE WHEN (-2) < 0 THEN right(s, -((-2))) ELSE substr(s, (-2)) END",
		"datediff(to_date(s), d) < abs(n)":             "(CAST(CAST(s AS date) AS date) - CAST(d AS date)) < abs(n)",
	} {
		got, err := Translate(sql, columns)
		if err == nil {
			_, err = from.BindExpr(got.SQL)
		}
		if err != nil || got.SQL != want {
			t.Errorf("%s\n gives %s, %v\n  want %s", sql, got.SQL, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for sql, want := range map[string]string{
		"x > 1":                             "no column x",
		"n > > 1":                           "cannot be read as Hive SQL",
		"n in (select 1)":                   "no known equivalent",
		"from_unixtime(n) > ?":              "from_unixtime(n) has no known equivalent",
		"n = ?":                             "no known equivalent",
		"s = 0x41":                          "no known equivalent",
		"n) order by (n":                    "more than one expression",
		"n); select (n":                     "cannot be read",
		strings.Repeat("n + ", 20000) + "n": "longer than",
		strings.Repeat("substr(s, length(", 30) + "s" + strings.Repeat("))", 30): "longer than",
	} {
		if got, err := Translate(sql, columns); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gives %.60s, %v; want %s", sql, got.SQL, err, want)
		}
	}
}
