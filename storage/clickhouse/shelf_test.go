package clickhouse

import (
	"bytes"
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/chtest"
)

func TestShelfGivesFilesBackUntilTheyAreCleared(t *testing.T) {
	opened, err := Open(t.Context(), Options{URL: chtest.Start(t, 1)[0].URL("cubes"), Owner: "test"})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	must(err)
	defer opened.Close()
	s, content := opened.(*store), make([]byte, blockPieces*pieceBytes+1)
	_, _ = rand.Read(content)
	must(s.Put(t.Context(), "KEPT", bytes.NewReader(content)))
	must(s.Put(t.Context(), "GONE", bytes.NewReader(content[:5])))
	must(s.Clear(t.Context(), time.Hour, func(ids []string) []string { return ids }))
	must(s.Clear(t.Context(), 0, func(ids []string) []string {
		return slices.DeleteFunc(ids, func(id string) bool { return id != "GONE" })
	}))
	for id, want := range map[string][]byte{"KEPT": content, "GONE": nil} {
		var got bytes.Buffer
		if must(s.Get(t.Context(), id, &got)); !bytes.Equal(got.Bytes(), want) {
			t.Errorf("%s has %d bytes, not %d", id, got.Len(), len(want))
		}
	}
}
