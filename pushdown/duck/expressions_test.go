package duck_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/pgtest/spell"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var (
	rowCount = flag.Int("rows", 40, "rows to evaluate each expression on")
	seed     = flag.Uint64("seed", 1, "seed of the rows")
)

// randomRows adds the decimals that files have, and leaves out what they cannot hold.
func randomRows(t *testing.T) *fixture {
	columns := append(slices.Clone(spell.Columns),
		[3]string{"p", "numeric(12,2)", "<|-><0|<#1>|<#3>|<#10>><|.<#2>|.50|.99>"},
		[3]string{"q", "numeric(38,10)", "<|-><0|<#2>|<#12>|<#28>><|.<#10>|.5>"},
		[3]string{"o", "numeric(3,3)", "<|->0.<#3>"},
		[3]string{"x", "text[]", "<{}|{<a|b|B|é>}|{<a|b|\"\">,<a|\"b c\">,<NULL|a>}>"},
		[3]string{"u", "text", "<|Éa|straße|ǅ|İı|ΑΣ|ﬁ|e\u0301|😀>< |-|'|><ab|A1|Ö|><| x y>"},
	)
	return newFixture(t, strings.NewReplacer("294276", "294000", "{{1},{2}}", "{1,2}").Replace(spell.Table(columns, *rowCount, *seed)))
}

// compare checks an expression on each row, and gives the number of rows on which it was refused.
func (f *fixture) compare(expression string) (refused int) {
	on := func(ids ...string) string {
		return fmt.Sprintf("SELECT %s FROM v WHERE id IN (%s) ORDER BY id", expression, strings.Join(ids, ", "))
	}
	var good []string
	var values [][]string
	wrong, errorsSeen := 0, map[string]int{}
	var check func(ids []string, want outcome)
	check = func(ids []string, want outcome) {
		switch got := f.answer(on(ids...)); {
		case f.agrees(on(ids...), got, want):
		case got.refused() && len(ids) <= 4:
			refused += len(ids)
		case len(ids) > 1:
			half := len(ids) / 2
			check(ids[:half], outcome{rows: want.rows[:half]})
			check(ids[half:], outcome{rows: want.rows[half:]})
		case wrong < 2:
			wrong++
			f.Errorf("%s in %s for %s: got %s, want %s", expression, f.settings.TimeZone, f.inputs(on(ids...), ids[0]), got, want)
		}
	}
	for id := 0; id < *rowCount; id++ {
		rest := f.reference(fmt.Sprintf("SELECT %s FROM (SELECT * FROM v WHERE id >= %d ORDER BY id OFFSET 0) v", expression, id))
		for _, row := range rest.rows {
			good, values = append(good, fmt.Sprint(id)), append(values, row)
			id++
		}
		if errorsSeen[rest.code]++; rest.code != "" && errorsSeen[rest.code] <= max(1, *rowCount/40) {
			check([]string{fmt.Sprint(id)}, outcome{code: rest.code, message: rest.message})
		}
	}
	if len(good) > 0 {
		check(good, outcome{rows: values})
	}
	return refused
}

func (f *fixture) inputs(sql, id string) string {
	q, err := f.bind(sql)
	f.check(err)
	var names []string
	q.Targets[0].Expr.Visit(func(e *tree.Expr) {
		if e.Kind == tree.Column {
			names = append(names, q.From.Columns[e.Index].Name)
		}
	})
	return f.reference("SELECT " + strings.Join(names, ", ") + " FROM v WHERE id = " + id).String()
}

// What package eval computes is checked again here, as DuckDB takes over a part of it.
func TestExpressionsMatchPostgreSQL(t *testing.T) {
	t.Parallel()
	f := randomRows(t)
	for i, zone := range []string{"UTC", "America/New_York"} {
		f.setZone(zone)
		for _, line := range append(lines(t, "../../internal/eval/testdata/expressions.txt"), lines(t, "testdata/expressions.txt")...) {
			for expression := range strings.SplitSeq(line, "; ") {
				q, err := f.bind("SELECT " + expression + " FROM v")
				if err != nil {
					t.Errorf("%s: %v", expression, err)
				} else if i > 0 && q.Targets[0].Expr.MaxVolatility() == tree.Immutable {
					continue
				} else if refused := f.compare(expression); refused > *rowCount*9/10 {
					t.Errorf("%s was refused for %d rows: %s", expression, refused, f.answer("SELECT "+expression+" FROM v"))
				}
			}
		}
	}
}

// operands name the columns that can stand for a type of argument. An integer is often a length, so it is a small one.
var operands = map[string][]string{
	"bool": {"b"}, "int2": {"h"}, "int4": {"k"}, "int8": {"l"}, "float4": {"r"}, "float8": {"f"}, "numeric": {"m", "p", "q"},
	"text": {"s", "u"}, "varchar": {"w"}, "bpchar": {"c"}, "date": {"d"}, "time": {"t"}, "timestamp": {"ts"}, "timestamptz": {"tz"},
	"interval": {"iv"}, "json": {"j"}, "_text": {"x"}, "any": {"p", "s"}, "anyarray": {"a", "x"}, "anyelement": {"k", "s"}, "anynonarray": {"k", "p"},
	"anycompatiblearray": {"a", "x"}, "anycompatible": {"k", "s"},
}

// calls spells a routine on columns, in as many ways as its arguments have operands.
func calls(r *builtin.Routine) (all []string) {
	for variant := range 3 {
		var args []string
		for i, oid := range r.Args {
			columns := operands[value.Type{OID: oid}.Info().Name]
			if columns == nil {
				return nil
			}
			args = append(args, columns[min(variant, len(columns)-1)]+[]string{"", "2"}[i%2])
		}
		call := "pg_catalog." + r.Name + "(" + strings.Join(args, ", ") + ")"
		if r.Kind == builtin.Operator {
			call = strings.Join(slices.Insert(args, len(args)-1, r.Name), " ")
		}
		all = append(all, call)
	}
	return slices.Compact(all)
}

func TestEveryRoutineIsRightOrRefused(t *testing.T) {
	t.Parallel()
	f := randomRows(t)
	for _, name := range builtin.Names() {
		for _, r := range builtin.Routines(name) {
			// A factorial of a large number takes too long, and only pg_catalog can print a type.
			if r.Kind != builtin.Function && r.Kind != builtin.Operator || r.Volatility > tree.Stable || r.ReturnsSet || name == "factorial" || name == "pg_typeof" {
				continue
			}
			for _, call := range calls(r) {
				if !f.answer("SELECT " + call + " FROM v WHERE id < 0").refused() {
					f.compare(call)
				}
			}
		}
	}
}
