package stream

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

// land gives the files that are left of some batches, and how many events landed and were rewritten.
func land(batches int64, every time.Duration, most int64) (files []*catalog.LandedFile, events, rewritten int64) {
	random := rand.New(rand.NewPCG(1, 1))
	for batch := range batches {
		now := batch * every.Microseconds()
		extent := catalog.Extent{Events: 1 + random.Int64N(most), Landed: catalog.Range{From: now, To: now + 1}}
		files, events = append(files, &catalog.LandedFile{Extent: extent}), events+extent.Events
		for run := toMerge(files, 0, now); run != nil; run = toMerge(files, 0, now) {
			merged, first := new(catalog.LandedFile), slices.Index(files, run[0])
			for _, file := range run {
				merged.Extent = merged.Plus(file.Extent)
			}
			files, rewritten = slices.Replace(files, first, first+len(run), merged), rewritten+merged.Events
		}
	}
	return files, events, rewritten
}

func TestMergingKeepsFilesFewAndRewritesLittle(t *testing.T) {
	for _, c := range []struct {
		every                time.Duration
		batches, most, files int64
	}{
		{landEvery, 3000, 1, 60}, {landEvery, 3000, 100, 60}, {landEvery, 3000, 50_000, 350},
		{time.Hour, 5 * 8760, 100, 100}, {10 * time.Second, 8640, 100_000, 200},
	} {
		files, events, rewritten := land(c.batches, c.every, c.most)
		t.Log(len(files), float64(rewritten)/float64(events))
		if int64(len(files)) > c.files || rewritten > 10*events {
			t.Errorf("%d events, a batch every %s, are in %d files after %d were rewritten", events, c.every, len(files), rewritten)
		}
	}
}
