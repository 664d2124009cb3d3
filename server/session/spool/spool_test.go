package spool

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

func TestASpoolIsBounded(t *testing.T) {
	s := New(t.TempDir(), 1, 1)
	defer s.Close()
	s.pages = []extent{{first: 1, offset: maxBytes, size: pageBytes}}
	page := []value.Value{value.OfText(strings.Repeat("x", pageBytes))}
	if err := s.Add(page); err != nil {
		t.Fatal(err)
	}
	if err := s.Add(page); !sqlerr.Is(err, "58030") || !strings.Contains(err.Error(), "more than 16 GiB") {
		t.Errorf("got %v", err)
	}
}
