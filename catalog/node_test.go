package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func join(t *testing.T, url string) *shop {
	s := &shop{t: t}
	var err error
	s.Catalog, err = catalog.OpenShared(url, bind.Project, catalog.NodeOptions{Storage: "one", Lease: 3 * time.Second})
	s.must(err)
	t.Cleanup(func() { s.must(errors.Join(s.Current().Check(), s.Close())) })
	return s
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still not so: " + what)
		}
	}
}

// lead has the node stand for the lease. Like one that has stalled, it does not notice if it loses that.
func (s *shop) lead() {
	var leading sync.WaitGroup
	s.t.Cleanup(leading.Wait)
	leading.Go(func() { s.Node().Lead(s.t.Context(), func(context.Context) { <-s.t.Context().Done() }) })
}

func (s *shop) keeps(id string) bool {
	cubes, _ := s.Live()
	return slices.ContainsFunc(cubes, func(c *catalog.Cube) bool {
		return slices.ContainsFunc(c.Segments, func(segment *catalog.Segment) bool { return segment.ID == id })
	})
}

func addUser(name string) func(*catalog.Edit) error {
	return func(e *catalog.Edit) error { e.Users[name] = &catalog.User{Name: name}; return nil }
}

func TestNodesLoseNoChange(t *testing.T) {
	url := pgtest.Database(t, "")
	a, b := join(t, url), join(t, url)
	a.define(twoCubes)
	a.Node().Settle(t.Context())
	model := b.project().Models[0]
	var writers sync.WaitGroup
	for i, node := range []*shop{a, b} {
		writers.Go(func() {
			for n := range 20 {
				if err := node.Update(addUser(fmt.Sprint(i, "/", n))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	a.publish("a", segment("a1", 0, 10))
	a.publish("a", segment("a2", 0, 10))
	a.Node().Settle(t.Context())
	for _, node := range []*shop{b, join(t, url)} {
		if users, segments := len(node.Current().Users), node.project().Cube("a").Segments; users != 40 || len(segments) != 1 || segments[0].ID != "a2" {
			t.Errorf("a node has %d users and the segments %v", users, segments)
		}
	}
	if b.project().Models[0] != model {
		t.Error("a new segment made a node bind the project again")
	}
	_, err := catalog.OpenShared(url, bind.Project, catalog.NodeOptions{Storage: "another", Lease: time.Second})
	if err == nil || !strings.Contains(err.Error(), "same storage") {
		t.Errorf("a node with other storage got %v", err)
	}
}

func TestADeposedNodeCannotCommit(t *testing.T) {
	url := pgtest.Database(t, "")
	first, second := join(t, url), join(t, url)
	first.lead()
	eventually(t, "the first leads", func() bool { return first.Node().Term() == 1 })
	first.must(first.Update(addUser("in time")))
	// As if it had been silent, and a third had come and gone.
	pgtest.Exec(t, url, "UPDATE cubist_state SET term = term + 1, expires = '-infinity'")
	second.lead()
	eventually(t, "the second leads", func() bool { return second.Node().Term() == 3 })
	if err := first.Insist(addUser("late")); !errors.Is(err, catalog.ErrDeposed) || first.Current().Users["late"] != nil {
		t.Errorf("the deposed node's change gave %v", err)
	}
	if users := second.Current().Users; len(users) != 1 {
		t.Errorf("the users are %v", users)
	}
}

func TestAPinOnOneNodeHoldsOnAll(t *testing.T) {
	url := pgtest.Database(t, "")
	jobs, queries := join(t, url), join(t, url)
	jobs.define(twoCubes)
	jobs.publish("a", segment("older", 0, 10))
	jobs.Node().Settle(t.Context())
	before := queries.Pin()
	jobs.publish("a", segment("old", 0, 10))
	jobs.lead()
	eventually(t, "it leads", func() bool { return jobs.Node().Term() != 0 })
	if jobs.KnowsAllPins() || queries.KnowsAllPins() {
		t.Error("a node claims to know of a pin from before its term")
	}
	before.Release()
	eventually(t, "it knows all pins", jobs.KnowsAllPins)

	pinned := queries.Pin()
	jobs.publish("a", segment("new", 0, 10))
	jobs.Node().Settle(t.Context())
	if time.Sleep(time.Second); !jobs.keeps("old") || jobs.keeps("older") || !queries.Node().Protected() {
		t.Error("what is live does not follow the other node's pin")
	}

	// Without its heartbeats a node stops trusting its pins, and does so until they have all ended.
	pgtest.Exec(t, url, "ALTER TABLE cubist_nodes RENAME TO away")
	eventually(t, "the node is unprotected", func() bool { return !queries.Node().Protected() })
	pgtest.Exec(t, url, "ALTER TABLE away RENAME TO cubist_nodes")
	if eventually(t, "a node without pins is protected", jobs.Node().Protected); queries.Node().Protected() {
		t.Error("a pin from before the silence counts as protected")
	}
	pinned.Release()
	eventually(t, "the segment is let go", func() bool { return queries.Node().Protected() && !jobs.keeps("old") })
}
