package pushdown

import (
	"slices"
	"testing"

	"github.com/cubist-db/cubist/catalog"
)

type closable struct {
	Source
	close func()
}

func (c closable) Close() { c.close() }

func TestSupersededSourcesAreClosed(t *testing.T) {
	var closed []string
	sources := NewSources(func(config Config) (Source, error) {
		return closable{close: func() { closed = append(closed, config.URL) }}, nil
	}, "")
	use := func(url string) *catalog.Project {
		project := &catalog.Project{Name: "shop", Source: catalog.Source{URL: url}}
		if _, err := sources.For(project); err != nil {
			t.Fatal(err)
		}
		return project
	}
	expect := func(live func() []*catalog.Project, want ...string) {
		t.Helper()
		closed = nil
		if sources.CloseUnused(live); !slices.Equal(closed, want) {
			t.Errorf("closed %q, want %q", closed, want)
		}
	}
	a, b := use("a"), use("b")
	expect(func() []*catalog.Project { return []*catalog.Project{a, b} })
	// Later versions ask for sources while the live ones are listed.
	expect(func() []*catalog.Project { use("a"); use("c"); return []*catalog.Project{b} })
	expect(func() []*catalog.Project { return []*catalog.Project{b} }, "a", "c")
	expect(func() []*catalog.Project { return nil }, "b")
}
