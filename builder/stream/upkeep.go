package stream

import (
	"context"
	"errors"
	"slices"
	"sort"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	// fanIn is the least number of parts that are merged at once.
	fanIn = 8
	// A file is not merged again until it is old, once it has so many records or bytes.
	fullRecords = 1 << 18
	fullBytes   = 16 << 20
	// settleTime keeps files apart while the cubes take them in, so that the uncubed ones can be read alone.
	settleTime = 5 * time.Second
	// Past oldAge, files are merged once more, into ones that are oldFactor times as large.
	oldAge    = time.Hour
	oldFactor = 16
	// maxSpan bounds how long a file's first events outlive their retention. So does a tenth of that retention. Without
	// one, an old file may span up to its own age, so that those of a quiet stream stay few.
	maxSpan = 6 * time.Hour
)

// MergeFrom says from which of some parts on, oldest first, they are due to become one; or it gives -1. A part is merged
// once the newer ones are together several times its size, so each row is rewritten only a logarithmic number of times.
func MergeFrom(sizes []int64, fanIn int) int {
	first, newer := -1, int64(0)
	for i, size := range slices.Backward(sizes) {
		if size++; len(sizes)-i >= fanIn && size*int64(fanIn)/2 <= newer {
			first = i
		}
		newer += size
	}
	return first
}

// tend merges a log's small files, and drops those that are past their retention.
func (c *consumer) tend(ctx context.Context) {
	var reported string
	for pause(ctx, time.Second) {
		err := errors.Join(c.expire(), c.merge(ctx))
		if err != nil && ctx.Err() == nil && !errors.Is(err, catalog.ErrGone) && err.Error() != reported {
			reported = err.Error()
			c.logger.Warn().Err(err).Msg("cannot merge or drop landed events")
		}
	}
}

func (c *consumer) merge(ctx context.Context) error {
	version := c.catalog.Pin()
	defer version.Release()
	log := version.Logs[c.key]
	if log == nil {
		return nil
	}
	files := toMerge(log.Files, c.stream.Retention, value.FromTime(time.Now()))
	if files == nil {
		return nil
	}
	return c.store.Merge(ctx, log, files, func(merged *catalog.LandedFile) error {
		return c.catalog.Update(func(e *catalog.Edit) error {
			return e.EditLog(c.key, log, func(latest *catalog.Log) error {
				first := slices.IndexFunc(latest.Files, func(f *catalog.LandedFile) bool { return f.ID == files[0].ID })
				end := first + len(files)
				if first < 0 || end > len(latest.Files) || !slices.EqualFunc(latest.Files[first:end], files, func(a, b *catalog.LandedFile) bool { return a.ID == b.ID }) {
					return catalog.ErrGone
				}
				latest.Files = slices.Concat(latest.Files[:first], []*catalog.LandedFile{merged}, latest.Files[end:])
				return nil
			})
		})
	})
}

// toMerge finds the newest run of settled files that is due to become one.
func toMerge(files []*catalog.LandedFile, retention time.Duration, now int64) []*catalog.LandedFile {
	span := maxSpan.Microseconds()
	if retention > 0 {
		span = min(span, retention.Microseconds()/10)
	}
	before := func(age time.Duration) int {
		return sort.Search(len(files), func(i int) bool { return files[i].Landed.To > now-age.Microseconds() })
	}
	old := before(oldAge)
	if run := dueRun(files[old:before(settleTime)], 1, func(int64) int64 { return span }); run != nil {
		return run
	}
	return dueRun(files[:old], oldFactor, func(end int64) int64 {
		if retention > 0 {
			return span
		}
		return max(span, now-end)
	})
}

// dueRun looks among files that are full at factor times the usual size. span gives the longest run that may end at some time.
func dueRun(files []*catalog.LandedFile, factor int64, span func(end int64) int64) []*catalog.LandedFile {
	for end := len(files); end > 0; {
		var sizes []int64
		var records, bytes int64
		start := end
		for ; start > 0; start-- {
			file := files[start-1]
			size, last := file.Events+file.Rejects, files[end-1].Landed.To
			if size >= factor*fullRecords || file.Bytes >= factor*fullBytes || last-file.Landed.From > span(last) {
				break
			}
			sizes, records, bytes = append(sizes, size), records+size, bytes+file.Bytes
			if records >= 2*factor*fullRecords || bytes >= 2*factor*fullBytes {
				return files[start-1 : end]
			}
		}
		slices.Reverse(sizes)
		if first := MergeFrom(sizes, fanIn); first >= 0 {
			return files[start+first : end]
		}
		end = min(start, end-1)
	}
	return nil
}

// expire drops the files that are past the retention, but none that a cube has yet to read.
func (c *consumer) expire() error {
	log := c.catalog.Current().Logs[c.key]
	horizon := value.FromTime(time.Now().Add(-c.stream.Retention))
	if log == nil || c.stream.Retention == 0 || len(log.Files) == 0 || log.Files[0].Landed.To > horizon {
		return nil
	}
	return c.catalog.Update(func(e *catalog.Edit) error {
		return e.EditLog(c.key, log, func(latest *catalog.Log) error {
			for _, cube := range e.Projects[c.project].Cubes {
				if cube.Reads(c.stream) && !cube.Manual && !cube.Disabled {
					horizon = min(horizon, cubedUntil(cube, latest.KeptFrom()))
				}
			}
			for len(latest.Files) > 0 && latest.Files[0].Landed.To <= horizon {
				latest.Dropped, latest.Files = latest.Dropped.Plus(latest.Files[0].Extent), latest.Files[1:]
			}
			return nil
		})
	})
}

// cubedUntil gives the point up to which a cube has no more need of the events since keptFrom.
func cubedUntil(cube *catalog.Cube, keptFrom int64) int64 {
	until := catalog.NoStart
	for _, segment := range cube.Segments {
		if segment.Stale && segment.Range.To > keptFrom {
			return segment.Range.From
		}
		until = segment.Range.To
	}
	return until
}
