package builder

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	day = 24 * time.Hour
	// A first build starts with a small step, to serve early, and doubles it.
	firstStepRows = 2 << 20
	maxStepRows   = 32 << 20
	maxStepPieces = 64
	yearDays      = 364
	maxYearPieces = 12
)

// piece is a range that is about to become a segment.
type piece struct {
	catalog.Range
	fingerprint catalog.Fingerprint
	rows        int64 // of the fact table
	offsets     catalog.Offsets
}

// cutter divides a job's work into steps, and a step into pieces.
type cutter struct {
	// limit is 0 until the source has cancelled a step, and then the most rows that one may have.
	limit int64
	// lastRows is the size of the last step.
	lastRows int64
	// history spans the rows before the newest segment, once it has been measured.
	history *catalog.Range
}

// shrink halves the steps, and reports whether that can still help.
func (c *cutter) shrink() bool {
	if c.limit > 0 {
		c.lastRows = min(c.lastRows, c.limit)
	}
	c.limit = c.lastRows / 2
	return c.limit >= 1000
}

// newest gives as many of the last segments as one step may read.
func (c *cutter) newest(segments []*catalog.Segment) []*catalog.Segment {
	c.lastRows = 0
	for i, segment := range slices.Backward(segments) {
		rows := segment.Provenance.Fingerprint.Rows
		if c.limit > 0 && c.lastRows+rows > c.limit && i < len(segments)-1 {
			return segments[i+1:]
		}
		c.lastRows += rows
	}
	return segments
}

// next gives the ascending pieces of one step, taken from the newest of the ranges, and the part of the ranges that they are.
func (c *cutter) next(ctx context.Context, v *view, cube *catalog.Cube, ranges []catalog.Range) ([]piece, float64, error) {
	stats, err := v.factStats(ctx)
	if err != nil {
		return nil, 0, err
	}
	if v.model.Stream != nil {
		p, err := streamPiece(ctx, v, ranges[0])
		return []piece{p}, float64(p.rows+1) / float64(max(p.rows, stats.Rows-factRowsIn(inUse(cube)))+1), err
	} else if v.model.Partition == nil {
		prints, err := v.fingerprints(ctx, ranges)
		return []piece{{Range: catalog.AllTime, fingerprint: prints[0], rows: max(prints[0].Rows, stats.Rows)}}, 1, err
	}
	builtRows, density := factRowsIn(cube.Segments), densityOf(cube)
	limit := float64(math.MaxInt64) // to read any part costs as much as to read all
	if c.limit > 0 {
		limit = float64(c.limit)
	} else if seeksRanges(stats, v.model) {
		limit = float64(min(maxStepRows, max(firstStepRows, 2*builtRows)))
	}

	var chosen []catalog.Range
	var taken, left float64
	for _, r := range slices.Backward(ranges) {
		data := r
		if r.From == catalog.NoStart || r.To == catalog.NoEnd {
			if data, err = c.extent(ctx, v, r); err != nil {
				return nil, 0, err
			}
		}
		if density == 0 && !data.IsEmpty() {
			density = float64(stats.Rows) / min(maxYearPieces*yearDays, max(1, v.model.Partition.Days(data)))
		}
		// A segment that still answers is replaced all at once, if the source allows it.
		serving := c.limit == 0 && len(overlapping(inUse(cube), r)) > 0
		for i, part := range cut(cube, r, data, int(min(limit/max(density, 1), 1e7))) {
			var rows float64
			if within := part.Intersect(data); !within.IsEmpty() {
				rows = min(density*v.model.Partition.Days(within), float64(stats.Rows))
			}
			if len(chosen) == 0 || left == 0 && (serving && i > 0 || taken+rows <= limit && len(chosen) < maxStepPieces) {
				chosen, taken = append(chosen, part), taken+rows
			} else {
				left += max(1, rows)
			}
		}
	}
	slices.Reverse(chosen)
	c.lastRows = int64(taken)
	prints, err := v.fingerprints(ctx, chosen)
	if err != nil {
		return nil, 0, err
	}
	return withoutEmpty(ranges, chosen, prints), (taken + 1) / (taken + left + 1), nil
}

// densityOf gives the fact rows per day in those of a cube's segments that have two ends.
func densityOf(cube *catalog.Cube) (density float64) {
	var days float64
	for _, segment := range cube.Segments {
		if bounded(segment.Range) {
			density += float64(segment.Provenance.Fingerprint.Rows)
			days += cube.Model.Partition.Days(segment.Range)
		}
	}
	return density / max(1, days)
}

func factRowsIn(segments []*catalog.Segment) (rows int64) {
	for _, segment := range segments {
		rows += segment.Provenance.Fingerprint.Rows
	}
	return rows
}

func bounded(r catalog.Range) bool { return r.From != catalog.NoStart && r.To != catalog.NoEnd }

// withoutEmpty lets each piece take in the empty ones that were cut from the same range right after it.
func withoutEmpty(ranges, parts []catalog.Range, prints []catalog.Fingerprint) (pieces []piece) {
	for i, part := range parts {
		wasCut := !slices.ContainsFunc(ranges, func(r catalog.Range) bool { return r.From == part.From })
		if i > 0 && wasCut && prints[i] == (catalog.Fingerprint{}) && parts[i-1].To == part.From && part.To != catalog.NoEnd {
			pieces[len(pieces)-1].To = part.To
		} else {
			pieces = append(pieces, piece{Range: part, fingerprint: prints[i], rows: prints[i].Rows})
		}
	}
	return pieces
}

// extent gives the whole days that hold a range's rows, leaving out dates that only stand for "never" or "not yet".
func (c *cutter) extent(ctx context.Context, v *view, r catalog.Range) (catalog.Range, error) {
	if r.To != catalog.NoEnd && c.history != nil {
		return c.history.Intersect(r), nil
	}
	partition := v.model.Partition
	plausible := r.Intersect(catalog.Range{
		From: partition.Midnight(value.FromTime(time.Date(1900, 1, 2, 12, 0, 0, 0, time.UTC)), 0),
		To:   partition.Midnight(value.FromTime(v.at), 2),
	})
	if plausible.IsEmpty() {
		return plausible, nil
	}
	key := partition.Key
	if key.Type.Is(value.Varchar) {
		key = tree.NewCast(key, value.Type{OID: value.Text.OID, Collation: key.Type.Collation})
	}
	result := key.Type.WithTypmod(-1)
	q := factRows(v.model, partition.Predicate(plausible), tree.NewAggregate("min", result, key), tree.NewAggregate("max", result, key))
	q.Grouped = true
	rows, err := v.query(ctx, q)
	if err != nil {
		return r, err
	}
	oldest, hasOldest := partition.Point(rows[0][0])
	newest, hasNewest := partition.Point(rows[0][1])
	if !hasNewest {
		return catalog.Range{}, nil
	} else if !hasOldest {
		oldest = plausible.From
	}
	data := plausible.Intersect(catalog.Range{From: partition.Midnight(oldest, 0), To: partition.Midnight(newest, 1)})
	if r.From == catalog.NoStart {
		c.history = &data
	}
	return data, nil
}

// cut divides a range, whose rows lie in data, into parts of at most maxDays, newest first. An open range is also cut so
// that the parts most likely to change are small: the last day, the week before it, the month before that, then years.
func cut(cube *catalog.Cube, r, data catalog.Range, maxDays int) (parts []catalog.Range) {
	if data.IsEmpty() {
		return []catalog.Range{r}
	}
	var lengths []int
	if r.To == catalog.NoEnd {
		lengths = append(slices.Repeat([]int{1}, int(min(31, max(1, cube.Volatile/day)))), 7, 28)
		r.From = max(r.From, horizon(cube, data.To))
	}
	if !bounded(r) {
		lengths = append(lengths, slices.Repeat([]int{yearDays}, maxYearPieces)...)
	}
	for at := data.To; ; {
		days := max(1, maxDays)
		if len(parts) < len(lengths) {
			days = min(days, lengths[len(parts)])
		}
		// Data of a single day still gets a range of its own, so that the next day's leaves it alone.
		at = cube.Model.Partition.Midnight(at, -days)
		if at <= r.From || at <= data.From && r.To != catalog.NoEnd {
			return append(parts, r)
		}
		parts = append(parts, catalog.Range{From: at, To: r.To})
		r.To = at
	}
}
