package planner

import (
	"slices"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

func TestFewLargePlansAreKept(t *testing.T) {
	version := new(projectState).at(&catalog.Project{})
	small, large := planKey{query: tree.NewSelect(nil, tree.True)}, make([]planKey, 2*cachedLargePlans)
	version.keep(small, &plan{})
	for i := range large {
		large[i].query = tree.NewSelect(nil, slices.Repeat([]*tree.Expr{tree.True}, 2*usualNodes)...)
		version.keep(large[i], &plan{})
	}
	for key, want := range map[planKey]bool{small: true, large[0]: false, large[len(large)-1]: true} {
		if _, found := version.kept(key); found != want {
			t.Errorf("a plan of %d nodes is kept: %v", key.nodes(), found)
		}
	}
}
