package binder

import (
	"math/rand/v2"
	"slices"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
)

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
		checkTokens(t, sql)
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("SELECT (E'\\'(' -- (\n'(', $a$($a$, \"(\" /* ( /* ( */ */ +-- (\n(1.e5), U&'(', x'1', $1)")
	f.Fuzz(func(t *testing.T, sql string) {
		if _, err := guard(sql); err == nil {
			checkTokens(t, sql)
		}
	})
}

// checkTokens compares the guard's view of a text with that of PostgreSQL's scanner. A bracket that only the guard takes for
// part of a string or comment could hide any depth, and blanking what is no comment would change the statement.
func checkTokens(t *testing.T, sql string) {
	plain := withoutComments(sql)
	tokens, end, scanned := tokensOf(plain)
	if !scanned {
		return
	}
	var got, want []int32
	for _, token := range tokens {
		if token.kind == pg.Token_ASCII_40 {
			want = append(want, token.start)
		}
	}
	for at := 0; at < end; {
		_, size := nextToken(plain[at:end])
		if plain[at] == '(' {
			got = append(got, int32(at))
		}
		at += size
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q has brackets at %v, want %v", sql, got, want)
	}
	if original, originalEnd, scanned := tokensOf(sql); scanned && originalEnd == len(sql) && !slices.Equal(tokens, original) {
		t.Fatalf("%q has the tokens %v, and without its comments %v", sql, original, tokens)
	}
}

type scannedToken struct {
	kind  pg.Token
	start int32
}

// tokensOf leaves out comments, and ends where the parser would stop at two strings in a row.
func tokensOf(sql string) (tokens []scannedToken, end int, ok bool) {
	scan, err := pg.Scan(sql)
	for _, token := range scan.GetTokens() {
		if token.Token == pg.Token_SCONST && len(tokens) > 0 && tokens[len(tokens)-1].kind == pg.Token_SCONST {
			return tokens, int(token.Start), true
		}
		if token.Token != pg.Token_SQL_COMMENT && token.Token != pg.Token_C_COMMENT {
			tokens = append(tokens, scannedToken{token.Token, token.Start})
		}
	}
	return tokens, len(sql), err == nil
}
