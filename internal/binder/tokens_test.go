package binder

import (
	"math/rand/v2"
	"slices"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// A bracket that the guard takes for part of a string or comment, and the parser does not, could hide any depth.
func TestTokensAgreeWithTheScanner(t *testing.T) {
	pieces := []string{
		"(", "(", " (", " ", "\n", "\r", "a", "é", "e", "E'", "x", "b", "U&", "_", "$", "$$", "$a$", "$1", "1", "0x", ".", "'", "'", "''", `"`, `\`, `\'`,
		"-", "--", "/*", "*/", "/", "*", "<", ":",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		var sql string
		for range random.IntN(13) {
			sql += pieces[random.IntN(len(pieces))]
		}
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
			t.Fatalf("%q has brackets at %v, want %v", sql, got, want)
		}
	}
}
