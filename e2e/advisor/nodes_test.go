package advisor

import (
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestOneNodeDecidesFromTheQueriesOfAll(t *testing.T) {
	t.Parallel()
	harness.Binary(t)
	source, catalog, store := pgtest.Database(t, shop), pgtest.Database(t, ""), chtest.Start(t, 1)[0]
	var nodes []*harness.Server
	for _, role := range []string{"job", "query", "query"} {
		nodes = append(nodes, harness.Serve(t, harness.Config{
			Project: projectWith("auto"), Source: source, Flags: []string{"--role=" + role, "--lease=10m", "--catalog", catalog, "--storage", store.URL("cubes")},
		}))
	}
	nodes[1].Query(byChannel)
	nodes[2].Query(byChannel)
	eventually(t, nodes[1], "a query that each node has seen once hits", func() bool { return isHit(nodes[1], byChannel) })
	learn(t, nodes[2], byCountry)
	for _, node := range nodes[1:] {
		eventually(t, node, "both queries hit", func() bool { return isHit(node, byChannel) && isHit(node, byCountry) })
		mustHit(t, node, byChannel, byCountry)
	}
	if got := decisions(nodes[1]); !slices.Equal(got, []string{"added auto_sales", "changed auto_sales"}) {
		t.Errorf("the decisions are %v", got)
	}
	for i, node := range nodes {
		if node.Stop(); strings.Contains(node.Log(), "the advisor added") != (i == 0) || strings.Contains(node.Log(), "the advisor changed") != (i == 0) {
			t.Errorf("only the node with the jobs is to decide, and node %d logs:\n%s", i, node.Log())
		}
	}
}
