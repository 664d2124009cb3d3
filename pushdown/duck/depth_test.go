package duck_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestDepthIsBoundedForEachKindOfNesting(t *testing.T) {
	f := newFixture(t, "CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
	nest := func(before, core, after string) func(int) string {
		return func(n int) string { return strings.Repeat(before, n) + core + strings.Repeat(after, n) }
	}
	chain := func(first, link, last string) func(int) string {
		return func(n int) string {
			text := first
			for i := range n {
				text += strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(link)
			}
			return text + strings.ReplaceAll(last, "#", fmt.Sprint(n))
		}
	}
	within := func(inner func(int) string) func(int) string {
		return func(n int) string { return "SELECT " + inner(n) + " FROM t" }
	}
	for name, sql := range map[string]func(int) string{
		"operators":      within(nest("", "id", " + 1")),
		"calls":          within(nest("greatest(", "id", ", 1)")),
		"connectives":    within(nest("(id > 0 AND (id < 5 OR ", "id = 1", "))")),
		"subscripts":     within(nest("(ARRAY[", "id", "])[1]")),
		"scalars":        within(nest("(SELECT ", "id", ")")),
		"subqueries":     nest("SELECT id + 1 AS id FROM (", "SELECT id FROM t", ") t"),
		"set operations": nest("SELECT id FROM t EXCEPT (", "SELECT id FROM t", ")"),
		"exceptions":     nest("", "SELECT id FROM t", " EXCEPT SELECT 2"),
		"joins":          chain("SELECT 1 FROM t", ", (SELECT 1) t#", ""),
		"CTEs":           chain("WITH c0 AS (TABLE t)", ", c# AS (SELECT id + id AS id FROM c@)", " SELECT max(id) FROM c#"),
	} {
		if got, want := f.answer(sql(10)), f.reference(sql(10)); !f.agrees(sql(10), got, want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
		if got := f.answer(sql(300)); got.code != "54001" {
			t.Errorf("%s, 300 deep: got %.200s", name, got)
		}
	}
	if got := f.answer(nest("", "SELECT id FROM t", " UNION ALL SELECT 2")(300)); got.code != "" {
		t.Errorf("a long union, which is flat: got %.200s", got)
	}
}
