package hive

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder"
)

// FuzzExpression checks that what is translated is one statement's worth of PostgreSQL's grammar.
func FuzzExpression(f *testing.F) {
	for _, sql := range []string{
		"`T`.`S` == \"it's\" -- why", "n > 1 and (s != 'a' or not n <=> null)", "n / 2 - -n % 3 in ('1', 2.50)", "d not between date '2024-01-01' and d",
		`s = '\0'`, strings.Repeat("9", 100), "s rlike '^b' or s like 'a\\%'", "cast(n AS String) || concat(s, 1)", "case when n is null then year(d) else if(n > 0, 1e3, substr(s, 1, 2)) end",
	} {
		f.Add(sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		if e, err := Translate(sql, columns); err == nil {
			if statements, err := binder.Parse("SELECT (" + e.SQL + ")"); len(statements) != 1 {
				t.Errorf("it became %q: %v", e.SQL, err)
			}
		}
	})
}
