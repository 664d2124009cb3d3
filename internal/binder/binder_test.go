package binder_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var shop = binder.Scope{Database: "shop", SearchPath: []string{"public"}, Schema: &tree.Schema{Tables: []*tree.Table{
	{Schema: "public", Name: "sales", Columns: []tree.TableColumn{
		{Name: "product_id", Type: value.Int4}, {Name: "price", Type: value.Numeric.WithTypmod(10<<16 | 2 + 4)},
		{Name: "channel", Type: value.Varchar}, {Name: "sold_on", Type: value.Date},
		{Name: "email", Type: value.Type{OID: 20000, Name: `"public"."citext"`}},
	}},
	{Schema: "public", Name: "product", Keys: []tree.Key{{Columns: []int{0}, Primary: true}}, Columns: []tree.TableColumn{
		{Name: "id", Type: value.Int4}, {Name: "name", Type: value.Type{OID: value.Text.OID, Collation: `"pg_catalog"."C"`}},
		{Name: "remark", Type: value.Type{OID: value.Text.OID, Collation: `"pg_catalog"."POSIX"`}},
	}},
}}}

var kindNames = map[tree.Kind]string{tree.And: "and", tree.Or: "or", tree.Not: "not", tree.Any: "any", tree.Case: "case", tree.CaseOf: "caseof", tree.Array: "array", tree.Row: "row"}

// shape writes e in prefix form, with any volatility after a !.
func shape(e *tree.Expr) string {
	switch e.Kind {
	case tree.Const:
		if e.Value.IsNull() {
			return "null"
		}
		return fmt.Sprintf("%s:%s", value.AppendText(nil, e.Type, e.Value, &value.Settings{}), e.Type)
	case tree.Column:
		return fmt.Sprintf("%d.%d", e.Rel, e.Index)
	}
	parts := []string{kindNames[e.Kind] + e.Name}
	if e.Kind == tree.Cast {
		parts[0] = e.Type.String()
	}
	parts[0] += []string{"", "!stable", "!clock", "!volatile", "!system"}[e.Volatility]
	for _, arg := range e.Args {
		parts = append(parts, shape(arg))
	}
	if e.Filter != nil {
		parts = append(parts, "filter", shape(e.Filter))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestShapes(t *testing.T) {
	from, err := shop.BindFrom("sales JOIN product p ON p.id = product_id")
	if err != nil {
		t.Fatal(err)
	}
	for sql, want := range map[string]string{
		"channel = 'web'":                          "(= (text 1.2) web:text)",
		"channel IN ('a', 'b')":                    "(any= (text 1.2) (array a:text b:text))",
		"id IN (1, product_id)":                    "(or (= 2.0 1:integer) (= 2.0 1.0))",
		"price BETWEEN -1 AND 2.50":                "(and (>= 1.1 (numeric -1:integer)) (<= 1.1 2.50:numeric))",
		"sold_on > '2020-01-01'":                   "(> 1.3 (date!stable 2020-01-01:unknown))",
		"sold_on = 'Today'":                        "(= 1.3 (date!clock Today:unknown))",
		"sold_on < now()":                          "(<!stable 1.3 (now!clock))",
		"date_trunc('year', sold_on)":              "(date_trunc!stable year:text (timestamp with time zone!stable 1.3))",
		"id::int":                                  "2.0",
		"sum(price::numeric)":                      "(sum 1.1)",
		"CASE id WHEN 1 THEN true END":             "(case (= 2.0 1:integer) t:boolean null)",
		"CASE random() WHEN 1 THEN 2 END":          "(caseof (random!volatile) (double precision 1:integer) 2:integer null)",
		"(id, name) < (1, 'a')":                    "(or (< 2.0 1:integer) (and (= 2.0 1:integer) (< 2.1 a:text)))",
		"'sales'::regclass":                        "(regclass!system sales:unknown)",
		"user":                                     "(current_user!system)",
		"parse_ident(str => name)":                 "(parse_ident 2.1 (boolean true:unknown))",
		"count(DISTINCT id, name)":                 "(count (row 2.0 2.1) filter (not (null (row 2.0 2.1))))",
		"top_n(sum(price), id, 10)":                "(top_n (sum 1.1) 2.0 10:integer)",
		"approx_count_distinct(email, 14)":         "(approx_count_distinct 1.4 14:integer)",
		"percentile_approx(price, 0.5)":            "(percentile_approx (double precision 1.1) (double precision 0.5:numeric))",
		"intersect_count(id, channel, ARRAY['a'])": "(intersect_count 2.0 1.2 (array a:character varying))",
	} {
		e, err := from.BindExpr(sql)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := shape(e); got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestCollations(t *testing.T) {
	for sql, want := range map[string]string{
		`channel < 'a'`: "", `name < channel`: `"pg_catalog"."C"`, `upper(name || 'a')`: `"pg_catalog"."C"`,
		`name < remark COLLATE "default"`: "", `(name || remark) COLLATE "POSIX" < name`: `"pg_catalog"."POSIX"`,
	} {
		q, _, err := bind(shop, "SELECT "+sql+" FROM sales, product")
		if err != nil || q.Targets[0].Expr.Collation != want {
			t.Errorf("%s: want collation %s, got %+v, %v", sql, want, q, err)
		}
	}
}

func TestGroupingSets(t *testing.T) {
	for clause, want := range map[string][][]int{
		"price, 1":                              nil,
		"()":                                    {{}},
		"price, ROLLUP (channel, sold_on)":      {{0, 1, 2}, {0, 1}, {0}},
		"CUBE (price, (channel, sold_on))":      {{0, 1, 2}, {0}, {1, 2}, nil},
		"DISTINCT ROLLUP (price), CUBE (price)": {{0}, nil},
	} {
		q, _, err := bind(shop, "SELECT 1 FROM sales GROUP BY "+clause)
		if err != nil || fmt.Sprint(q.GroupingSets) != fmt.Sprint(want) {
			t.Errorf("%s: want %v, got %+v, %v", clause, want, q, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	for sql, code := range map[string]string{
		"SELECT pg_read_file('x')":                          "42501",
		"SELECT * FROM pg_catalog.pg_ls_dir('.')":           "42501",
		"SELECT public.lower('a')":                          "42501",
		"SELECT 1 OPERATOR(public.+) 2":                     "42501",
		"SELECT email = 'a' FROM sales":                     "42501",
		"SELECT email IN ('a', 'b') FROM sales":             "42501",
		"SELECT max(email) FROM sales":                      "42501",
		"SELECT top_n(sum(price), channel, 1) FROM sales":   "42883",
		"SELECT 1 FROM pg_authid":                           "42P01",
		"SELECT name < remark FROM product":                 "42P22",
		"SELECT 1 FROM product ORDER BY name || remark":     "42P21",
		"DELETE FROM sales":                                 "25006",
		"SELECT 1 INTO copy":                                "25006",
		"SELECT (SELECT 1 FROM sales FOR UPDATE)":           "25006",
		"WITH d AS (DELETE FROM sales RETURNING 1) TABLE d": "25006",
		"SELECT xmlelement(name a)":                         "0A000",
		"SELECT 1\x00; DELETE FROM sales":                   "22021",
	} {
		if _, _, err := bind(shop, sql); !sqlerr.Is(err, code) {
			t.Errorf("%s: want %s, got %v", sql, code, err)
		}
	}
}

func TestLaterFunctionsNeedTheirVersion(t *testing.T) {
	for version, exists := range map[string]bool{"": false, "15.4": false, "16.1 (Debian 16.1-1)": true, "19beta1": true} {
		if _, _, err := bind(binder.Scope{Schema: &tree.Schema{ServerVersion: version}}, "SELECT any_value(1)"); (err == nil) != exists {
			t.Errorf("%q: %v", version, err)
		}
	}
}

func TestLimits(t *testing.T) {
	repeat := strings.Repeat
	nest := func(before, core, after string, n int) string { return repeat(before, n) + core + repeat(after, n) }
	for name, sql := range map[string]string{
		"size":             "SELECT '" + repeat("a", 5<<20) + "'",
		"additions":        "SELECT 1" + repeat("+1", 30000),
		"open comments":    "SELECT 1" + repeat("/*", 500_000),
		"signs":            "SELECT " + repeat("+-", 500_000) + "1",
		"tokens":           "SELECT 1 IN (" + repeat("1,", 500_000) + "1)",
		"casts":            "SELECT 1" + repeat("::int", 30000),
		"keyword columns":  "SELECT 1" + repeat("+t.or", 30000),
		"tests":            "SELECT 1" + repeat(" BETWEEN 1 AND 2 IS NULL", 15000),
		"chained brackets": "SELECT " + nest("(", "1", repeat("+1", 1000)+")", 50),
		"brackets":         "SELECT " + nest("(", "1", ")", 30000),
		"cases":            "SELECT 1" + repeat("+CASE WHEN a AND b THEN 1 END", 10000),
		"unions":           "SELECT 1, 2" + repeat(" UNION SELECT 1 case UNION SELECT 1 end, 2", 10000),
		"joins":            "SELECT FROM a" + repeat(" JOIN b ON c AND d", 10000),
		"doubling CASE":    "SELECT " + nest("CASE ", "1", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60),
		"grouping sets":    "SELECT FROM sales GROUP BY " + repeat("ROLLUP (price), ", 40) + "price",
	} {
		if _, _, err := bind(shop, sql); !sqlerr.Is(err, "54001") {
			t.Errorf("%s: want 54001, got %v", name, err)
		}
	}
	for name, sql := range map[string]string{
		"additions":    "SELECT 1" + repeat("+1", 1900),
		"comments":     "SELECT 1" + nest("/*", "", "*/", 500_000) + repeat("/**/", 500_000),
		"nested cases": "SELECT " + nest("CASE WHEN 1 = 1 THEN ", "1", " ELSE 2 END", 1900),
		"subqueries":   "SELECT DISTINCT ARRAY[" + repeat("(SELECT 1), (SELECT 2), ", 3000) + "1]",
		"list":         "SELECT 1 IN (" + repeat("-1, ", 20000) + "1)",
		"or":           "SELECT true" + repeat(" OR 1 BETWEEN 1 AND 2", 5000),
		"case":         "SELECT CASE" + repeat(" WHEN 1 = 1 THEN 2", 5000) + " END",
		"unions":       "SELECT 1" + repeat(" UNION ALL SELECT 1", 1900),
	} {
		if _, _, err := bind(shop, sql); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRefusalsTakeLittleMemory(t *testing.T) {
	fill := func(piece string) string { return strings.Repeat(piece, (4<<20-10)/len(piece)) }
	for _, sql := range []string{
		fill("1,"), fill("1+"), fill("("), fill("a "), fill("/**/1,"),
		strings.Repeat("(", 30) + "true" + strings.Repeat(" BETWEEN true AND true)", 30),
	} {
		sql = "SELECT " + sql
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := bind(shop, sql)
		runtime.ReadMemStats(&after)
		if bytes := after.TotalAlloc - before.TotalAlloc; !sqlerr.Is(err, "54001") || bytes > 16<<20 {
			t.Errorf("%.20s: %v, after allocating %d bytes", sql, err, bytes)
		}
	}
}

func TestFragments(t *testing.T) {
	tables, err := binder.TablesOf("sales JOIN dw.product a ON true LEFT JOIN dw.product b USING (id)")
	if want := []binder.TableName{{Name: "sales"}, {Schema: "dw", Name: "product"}}; err != nil || !reflect.DeepEqual(tables, want) {
		t.Errorf("got %v, %v", tables, err)
	}
	for _, name := range []string{"numeric(12,-2)", "timestamp(3) with time zone", "character varying(5)[]", "interval day to second(1)"} {
		if parsed, err := binder.ParseType(name); err != nil || parsed.String() != name {
			t.Errorf("%s: got %s, %v", name, parsed, err)
		}
	}
	from, err := shop.BindFrom("sales")
	if err != nil {
		t.Fatal(err)
	}
	for _, sql := range []string{"", "price, channel", "price channel", "price FROM sales", "1; SELECT 2", "DISTINCT price"} {
		if _, err := from.BindExpr(sql); !sqlerr.Is(err, "42601") {
			t.Errorf("%q: want a syntax error, got %v", sql, err)
		}
	}
	if _, err := from.BindExpr("1 + prize"); err == nil || sqlerr.From(err).Position != 5 || !strings.Contains(sqlerr.From(err).Hint, "sales.price") {
		t.Errorf("got %#v", err)
	}
	if _, err := shop.BindFrom("sales WHERE true"); !sqlerr.Is(err, "42601") {
		t.Errorf("want a syntax error, got %v", err)
	}
}

func BenchmarkBindStarQuery(b *testing.B) {
	statements, err := binder.Parse(`SELECT name, date_trunc('month', sold_on), sum(price * 2) AS total FROM sales, product
		WHERE product_id = id AND channel IN ('web', 'shop') AND sold_on BETWEEN '2020-01-01' AND '2020-12-31' AND price > 5
		GROUP BY name, 2 ORDER BY total DESC LIMIT 10`)
	b.ReportAllocs()
	for err == nil && b.Loop() {
		_, _, err = shop.Bind(statements[0], nil)
	}
	if err != nil {
		b.Fatal(err)
	}
}
