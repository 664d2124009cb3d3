package query

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

const (
	// Uniting one entry of a dictionary costs about as much as this many cells do when their groups are merged by value.
	cellsPerEntry = 4
	// keptSpans bounds what a cached plan holds for one roll-up, at 16 KB.
	keptSpans = 512
)

// reading is where a roll-up's cells are, and how their keys are numbered.
type reading struct {
	spans  []kernel.Span
	tasks  []int // task i is the spans from tasks[i] up to tasks[i+1]
	cells  int
	spaces []*keySpace
}

// locate searches the cuboids, and may fill in and give scratch, which is empty. They never change, so a roll-up that runs
// a second time keeps what it has found.
func (p *prepared) locate(ctx context.Context, scratch *reading) (r *reading, err error) {
	if kept := p.located.Load(); kept != nil {
		return kept, nil
	}
	r, scratch.spaces = scratch, p.spaces
	for _, part := range p.parts {
		if r.spans, err = part.source.AppendSpans(ctx, r.spans); err != nil {
			return nil, err
		}
	}
	r.divide()
	if r.cells > 0 && slices.Contains(p.spaces, nil) {
		r.spaces, err = p.completeSpaces(ctx, r.spans, r.cells)
	} else if len(r.spans) <= keptSpans && p.ranBefore.Swap(true) {
		p.located.Store(&reading{slices.Clone(r.spans), slices.Clone(r.tasks), r.cells, r.spaces})
	}
	return r, err
}

// divide cuts the spans into tasks, and counts their cells.
func (r *reading) divide() {
	r.tasks, r.cells = r.tasks[:0], 0
	next := 0
	for i, span := range r.spans {
		if r.cells >= next {
			r.tasks, next = append(r.tasks, i), r.cells+taskRows
		}
		r.cells += int(span.End - span.Start)
	}
	r.tasks = append(r.tasks, len(r.spans))
}

// completeSpaces numbers the keys that Prepare left, and points the spans at sources that use them.
func (p *prepared) completeSpaces(ctx context.Context, spans []kernel.Span, cells int) (_ []*keySpace, err error) {
	spaces := slices.Clone(p.spaces)
	for i := range spaces {
		if spaces[i] == nil {
			// The maps take 4 bytes for an entry, and its value at most 8 beside its text, twice over while it is made.
			if spaces[i], err = p.keys[i].unite(ctx, p, int(min(int64(cells*cellsPerEntry), max(p.memory/20, smallDictionaries)))); err != nil {
				return nil, err
			}
		}
		if spaces[i] == nil {
			spaces[i] = p.keys[i].keepApart()
		}
	}
	for j, part := range p.parts {
		source := part.source
		source.Keys = keysOf(spaces, j)
		for ; len(spans) > 0 && spans[0].Source == &part.source; spans = spans[1:] {
			spans[0].Source = &source
		}
	}
	return spaces, nil
}
