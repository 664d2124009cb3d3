package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// limitCollector keeps garbage from filling a container. The rest of its memory is for DuckDB and for mapped files.
func limitCollector() {
	_, _ = memlimit.Set(memlimit.WithRatio(0.75)) // without cgroups, there is no limit to keep
}

// paceCollector lets garbage grow with the work of a collection, and not with the size of the heap. By Go's own rule, the small
// heap of a server that answers hits is collected all the time, and the arrays of a build, which hold no pointers, take
// twice their memory.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const leastHeap, leastRoom, ampleRoom = 4 << 20, 32 << 20, 192 << 20
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(heap)
	live, scanned := max(heap[0].Value.Uint64(), leastHeap), heap[1].Value.Uint64()
	// A byte that is scanned counts several times: what it points to is marked too.
	room := max(leastRoom, min(live, max(ampleRoom, 4*scanned+live/8)))
	debug.SetGCPercent(int(100 * room / live))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{}) // after the next collection
}
