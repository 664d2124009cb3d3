package measure

import (
	"math"

	"github.com/influxdata/tdigest"
)

// A digest is a histogram of floats that, when it has too many, replaces them by the centroids of a t-digest. Until
// then it is exact. These are the compressions, and so about the numbers of centroids, in a file and while merging.
const (
	storedCentroids  = 400
	workingCentroids = 2000
)

// compress shrinks a sorted, approximate histogram that has over twice as many runs as centroids.
func (h *histogram) compress(centroids int) {
	if !h.approximate || len(h.keyed) <= 2*centroids {
		return
	}
	digest, kept := tdigest.NewWithCompression(float64(centroids)), h.keyed[:0]
	for i, run := range h.keyed {
		// The extremes stay exact, and so does what a mean would overflow on.
		if f := keyFloat(run.key); i > 0 && i < len(h.keyed)-1 && math.Abs(f) < math.MaxFloat64/2 {
			digest.Add(f, float64(run.count))
		} else {
			kept = append(kept, run)
		}
	}
	for _, centroid := range digest.Centroids() {
		kept = append(kept, keyedRun{floatKey(centroid.Mean), int64(centroid.Weight)})
	}
	h.keyed = sortKeyed(kept)
	h.sorted = len(h.keyed)
}
