package monitor

import (
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/admin"
)

func BenchmarkObserveHit(b *testing.B) {
	observer := New(&admin.Service{Log: zerolog.Nop()}, Options{SlowQuery: time.Second}).Observer("shop")
	b.ReportAllocs()
	for b.Loop() {
		observer.Ran(planner.Record{Route: planner.RouteCube, Elapsed: 20 * time.Microsecond})
	}
}
