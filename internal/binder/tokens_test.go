package binder

import (
	"slices"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"pgregory.net/rapid"
)

// A bracket that the guard takes for part of a string or comment, and the parser does not, could hide any depth.
func TestTokensAgreeWithTheScanner(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		"(", "(", " (", " ", "\n", "\r", "a", "é", "e", "E'", "x", "b", "U&", "_", "$", "$$", "$a$", "$1", "1", "0x", ".", "'", "'", "''", `"`, `\`, `\'`,
		"-", "--", "/*", "*/", "/", "*", "<", ":",
	})
	rapid.Check(t, func(r *rapid.T) {
		for range 300 {
			sql := strings.Join(rapid.SliceOfN(piece, 0, 12).Draw(r, "sql"), "")
			plain := withoutComments(sql)
			scan, err := pg.Scan(plain)
			if err != nil {
				continue
			}
			var got, want []int
			for i, token := range scan.Tokens {
				if token.Token == pg.Token_SCONST && i > 0 && scan.Tokens[i-1].Token == pg.Token_SCONST {
					plain = plain[:token.Start] // the parser stops here
					break
				}
				if token.Token == pg.Token_ASCII_40 {
					want = append(want, int(token.Start))
				}
			}
			for at := 0; at < len(plain); {
				_, size := nextToken(plain[at:])
				if plain[at] == '(' {
					got = append(got, at)
				}
				at += size
			}
			if !slices.Equal(got, want) {
				r.Fatalf("%q has brackets at %v, want %v", sql, got, want)
			}
		}
	})
}
