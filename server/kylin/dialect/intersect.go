package dialect

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxOverlappingKeys bounds the keys of an intersect_count that may share values: n of them take 2^n - 1 distinct counts.
const maxOverlappingKeys = 6

// intersectCount reads keys as Kylin does: as text, in which 'a|b' means either.
func intersectCount(args []*tree.Expr) (string, error) {
	keys := args[2]
	nested := func(e *tree.Expr) bool { return e.Kind == tree.Aggregate || e.Kind == tree.Windowed || e.ReturnsSet }
	if keys.Kind != tree.Array || len(keys.Args) == 0 || keys.WithArgs(args...).Contains(nested) {
		return "", nil
	}
	tests, seen, disjoint := make([]string, len(keys.Args)), map[string]bool{}, true
	for i, key := range keys.Args {
		if key = folded(key); key.Kind != tree.Const || key.Value.IsNull() {
			tests[i], disjoint = fmt.Sprintf("CAST($2 AS text) = ANY (string_to_array(CAST(($3)[%d] AS text), '|'))", i+1), false
			continue
		}
		settings := value.DefaultSettings("UTC")
		choices := strings.Split(string(value.AppendText(nil, key.Type, key.Value, &settings)), "|")
		for j, choice := range choices {
			disjoint = disjoint && !seen[choice]
			seen[choice], choices[j] = true, sqlprint.Literal(choice)
		}
		tests[i] = "$2 IN (" + strings.Join(choices, ", ") + ")"
	}
	switch {
	case disjoint:
		return intersectDisjoint(tests), nil
	case len(tests) <= maxOverlappingKeys:
		return intersectByUnions(tests), nil
	}
	return "", sqlerr.Unsupported("intersect_count takes at most %d keys if they overlap or are not constants", maxOverlappingKeys)
}

// intersectDisjoint numbers the keys, as no row is under two.
func intersectDisjoint(tests []string) string {
	var arms, numbers []string
	for i, test := range tests {
		arms, numbers = append(arms, fmt.Sprintf("WHEN %s THEN %d", test, i)), append(numbers, fmt.Sprint(i))
	}
	return fmt.Sprintf("intersect_count($1, CASE %s END, ARRAY[%s])", strings.Join(arms, " "), strings.Join(numbers, ", "))
}

// intersectByUnions counts by inclusion and exclusion.
func intersectByUnions(tests []string) string {
	sql := "0"
	for subset := uint(1); subset < 1<<len(tests); subset++ {
		var union []string
		for i, test := range tests {
			if subset&(1<<i) != 0 {
				union = append(union, test)
			}
		}
		sql += fmt.Sprintf(" %c count(DISTINCT $1) FILTER (WHERE %s)", "-+"[bits.OnesCount(subset)%2], strings.Join(union, " OR "))
	}
	return sql
}
