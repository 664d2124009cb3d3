package binder

import (
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"pgregory.net/rapid"
)

// Wherever there is a shape, its literals are those that PostgreSQL's scanner finds.
func TestShapeAgreesWithTheScanner(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		" ", " ", " ", "\n", "a", "é", "e", "x", "U", "&", "_", "$", "1", "23", ".", "'", "''", "'b'", "'c'", `"`, `"d'"`, `\`, "-", "--", "/*", "*/", "*", "=", ",", ";",
	})
	rapid.Check(t, func(r *rapid.T) {
		for range 200 {
			sql := strings.Join(rapid.SliceOfN(piece, 0, 9).Draw(r, "sql"), "")
			shape, shaped := ShapeOf(sql)
			scan, err := pg.Scan(sql)
			if !shaped || err != nil {
				continue
			}
			var got, want []string
			for _, literal := range shape.Literals {
				if literal.OID == 0 {
					literal.Text = "'" + strings.ReplaceAll(literal.Text, "'", "''") + "'"
				}
				got = append(got, literal.Text)
			}
			for _, token := range scan.Tokens {
				switch token.Token {
				case pg.Token_ICONST, pg.Token_FCONST, pg.Token_SCONST, pg.Token_USCONST, pg.Token_BCONST, pg.Token_XCONST, pg.Token_PARAM:
					want = append(want, sql[token.Start:token.End])
				}
			}
			if !slices.Equal(got, want) {
				r.Fatalf("%q has %q, want %q", sql, got, want)
			}
		}
	})
}

func TestParameterize(t *testing.T) {
	for sql, want := range map[string]string{
		"SELECT 1, a = 2 FROM t WHERE a = 3 AND NOT (b IN ('x', 4.5) OR c BETWEEN 6 AND 7) GROUP BY 1 ORDER BY 2 LIMIT 8;": "3 x 4.5 6 7 8",
		"SELECT FROM t JOIN (SELECT FROM u WHERE a LIKE 'b%') s ON c > date '2024-01-01' HAVING sum(a) > 1":                "b% 2024-01-01 1",
		"SELECT FROM t WHERE a >= TO_DATE('2024', 'YYYY') AND b = date('x') AND EXISTS (SELECT 1 WHERE c = 'it''s')":       "2024 it's",
		"SELECT FROM t WHERE a = -1 AND '2' BETWEEN a AND b AND c > interval '3' day AND d = '4'::char(5)":                 "",
		"SET a = 1": "",
	} {
		shape, _ := ShapeOf(sql)
		parsed, err := Parse(sql)
		if err != nil || shape.Text != parsed[0].Text {
			t.Fatalf("%s: %v, with the text %q", sql, err, shape.Text)
		}
		var got []string
		for _, hole := range shape.Parameterize(parsed[0]) {
			got = append(got, shape.Literals[hole].Text)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", sql, got, want)
		}
	}
}

func BenchmarkShapeOf(b *testing.B) {
	for b.Loop() {
		ShapeOf(`SELECT d_year, p_brand, sum(lo_revenue) AS revenue FROM lineorder, dwdate, part, supplier
			WHERE lo_orderdate = d_datekey AND lo_partkey = p_partkey AND lo_suppkey = s_suppkey AND p_category = 'MFGR#12'
			AND s_region = 'AMERICA' AND lo_discount BETWEEN 1 AND 3 GROUP BY d_year, p_brand ORDER BY d_year, p_brand`)
	}
}
