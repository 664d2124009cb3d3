package bounded

import "testing"

func TestCacheKeepsTheLatestThatFit(t *testing.T) {
	c := NewCache[int, string](100, 20)
	for key := range 30 {
		c.Get(0)
		c.Keep(key, "first", 10)
	}
	c.Keep(30, "large", 21)
	for key, want := range map[int]bool{0: true, 1: false, 20: false, 21: true, 29: true, 30: false} {
		if _, found := c.Get(key); found != want {
			t.Errorf("%d is kept: %v", key, found)
		}
	}
	if got := c.Keep(29, "second", 10); got != "first" {
		t.Errorf("an entry was replaced by %q", got)
	}
}
