package harness

import (
	"reflect"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"
)

func column(oid uint32, fields ...string) Answer {
	answer := Answer{Columns: []Column{{"c", oid}}}
	for _, field := range fields {
		answer.Rows = append(answer.Rows, []string{field})
	}
	return answer
}

func TestDifference(t *testing.T) {
	const float, numeric, text = pgtype.Float8OID, pgtype.NumericOID, pgtype.TextOID
	for name, c := range map[string]struct {
		got, want     Answer
		ordered, same bool
	}{
		"rounding":      {column(float, "0.30000000000000004", "NaN"), column(float, "NaN", "0.3"), false, true},
		"another float": {column(float, "0.3000001"), column(float, "0.3"), false, false},
		"signed zero":   {column(float, "-0"), column(float, "0"), false, false},
		"infinity":      {column(float, "Infinity"), column(float, "1e308"), false, false},
		"scale":         {column(numeric, "1.0"), column(numeric, "1.00"), false, false},
		"null":          {column(text, Null), column(text, ""), false, false},
		"order":         {column(text, "a", "b"), column(text, "b", "a"), true, false},
		"duplicates":    {column(text, "a", "a", "b"), column(text, "a", "b", "b"), false, false},
		"count":         {column(text, "a"), column(text, "a", "a"), false, false},
		"type":          {column(text, "1"), column(numeric, "1"), false, false},
		"error":         {Answer{State: "22012"}, Answer{State: "22003"}, false, false},
	} {
		if difference := Difference(c.got, c.want, c.ordered); (difference == "") != c.same {
			t.Errorf("%s: got the difference %q", name, difference)
		}
	}
}

func TestParseCases(t *testing.T) {
	got := ParseCases("-- intro\n-- name: a\n-- route: cube\n-- ordered\n-- why: so\n-- set: TimeZone=UTC\nSELECT 1\n-- kept\n;\n\n" +
		"-- name: b\n-- route: any\n-- error: 22012\nSELECT 1/0;")
	want := []Case{
		{Name: "a", SQL: "SELECT 1\n-- kept\n;", MustHit: true, Ordered: true, Settings: []string{"TimeZone=UTC"}},
		{Name: "b", SQL: "SELECT 1/0;", Error: "22012"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}
