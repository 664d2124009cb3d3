package planner

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func TestResultCacheIsBounded(t *testing.T) {
	var c resultCache
	query := tree.NewSelect(nil)
	request := func(n int64) *Request { return &Request{Query: query, Params: []value.Value{value.OfInt(n)}} }
	result := func(bytes int) value.Table { return value.Table{{value.OfText(strings.Repeat("x", bytes))}} }
	for n := range int64(100) {
		c.put(keyOf(request(n)), result(1<<20))
	}
	c.put(keyOf(request(100)), result(cachedBytes/2))
	for n, want := range map[int64]bool{0: false, 50: true, 99: true, 100: false} {
		if _, found := c.get(request(n)); found != want {
			t.Errorf("result %d is kept: %v", n, found)
		}
	}
	if c.bytes > cachedBytes {
		t.Errorf("it holds %d bytes", c.bytes)
	}
}
