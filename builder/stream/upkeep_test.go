package stream

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

func TestMergingKeepsFilesFewAndRewritesLittle(t *testing.T) {
	for _, most := range []int64{1, 100, 50_000} {
		random := rand.New(rand.NewPCG(1, 1))
		var files []*catalog.LandedFile
		var events, rewritten int64
		for batch := range int64(3000) {
			now := batch * value.MicrosPerSecond / 4
			extent := catalog.Extent{Events: 1 + random.Int64N(most), Landed: catalog.Range{From: now, To: now + 1}}
			files, events = append(files, &catalog.LandedFile{Extent: extent}), events+extent.Events
			if run := toMerge(files, 0, now); run != nil {
				merged, first := new(catalog.LandedFile), slices.Index(files, run[0])
				for _, file := range run {
					merged.Extent = merged.Plus(file.Extent)
				}
				files, rewritten = slices.Replace(files, first, first+len(run), merged), rewritten+merged.Events
			}
		}
		if len(files) > 60+int(events/fullRecords) || rewritten > 6*events {
			t.Errorf("%d events are in %d files, after %d were rewritten", events, len(files), rewritten)
		}
	}
}
