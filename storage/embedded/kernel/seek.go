package kernel

import (
	"context"

	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

const (
	// A run of up to shortRun rows is quicker to scan than to search. It is scanned with those after it, up to shortRuns.
	shortRun  = 32
	shortRuns = 256
	// longestSpan keeps a span small enough to be a share of work, and a wait for cancellation.
	longestSpan = 16 * BatchRows
)

// Span is rows of a chunk that a scan must read.
type Span struct {
	Cells      *segment.Cells
	Source     *Source
	Start, End int32
	passed     int32 // how many of the filter's tests all of the rows are known to pass
}

// AppendSpans appends the parts of the source's cuboid that its filter may keep. It skips chunks and blocks by their
// bounds, and searches within the sort order.
func (s *Source) AppendSpans(ctx context.Context, spans []Span) ([]Span, error) {
	seek := seeker{source: s, filter: s.Filter, spans: spans}
	for _, chunk := range s.Cuboid.Chunks {
		if s.Filter != nil && !s.Filter.mayKeep(0, func(position int) segment.Bounds { return chunk.Bounds[position] }) {
			continue
		}
		err := ctx.Err()
		if err != nil {
			return spans, err
		}
		if seek.cells, err = chunk.Cells(); err != nil {
			return spans, err
		}
		seek.descend(0, 0, 0, chunk.Rows)
	}
	return seek.spans, nil
}

type seeker struct {
	source *Source
	filter *Filter
	cells  *segment.Cells
	spans  []Span
}

// descend searches rows that are alike in all columns before position, and so sorted by that one, and that pass the
// filter's tests of those earlier columns.
func (s *seeker) descend(position, passed, start, end int) {
	if s.filter == nil || passed == len(s.filter.tests) || end-start <= shortRun {
		s.emit(passed, start, end)
		return
	}
	next := s.filter.tests[passed]
	if next.position > position {
		s.eachRun(position, passed, start, end)
		return
	}
	codes := s.cells.Codes[position]
	if len(next.codes.Ranges)*shortRun/2 > end-start {
		s.emit(passed, start, end)
		return
	}
	for start < end {
		ranges := next.codes.from(uint32(codes.At(start)))
		if len(ranges) == 0 {
			return
		}
		first := search(codes, start, end, ranges[0].Low)
		start = search(codes, first, end, ranges[0].High)
		if passed+1 == len(s.filter.tests) {
			s.emit(passed+1, first, start)
		} else {
			s.eachRun(position, passed+1, first, start)
		}
	}
}

// eachRun descends into each run of one code at position.
func (s *seeker) eachRun(position, passed, start, end int) {
	codes := s.cells.Codes[position]
	for scanned := shortRuns; start < end; {
		runEnd := search(codes, start, end, uint32(codes.At(start))+1)
		if runEnd-start > shortRun {
			s.descend(position+1, passed, start, runEnd)
			scanned = shortRuns
		} else {
			runEnd = min(end, start+scanned)
			s.emit(passed, start, runEnd)
			scanned = min(2*scanned, longestSpan)
		}
		start = runEnd
	}
}

// search gives the first row from start up to end whose code is not below the given one.
func search(codes column.Ints, start, end int, code uint32) int {
	switch codes.Width {
	case 1:
		return start + gallop(codes.Data[start:end], code)
	case 2:
		return start + gallop(column.Cast[uint16](codes.Data)[start:end], code)
	}
	return start + gallop(column.Cast[uint32](codes.Data)[start:end], code)
}

func gallop[T uint8 | uint16 | uint32](codes []T, code uint32) int {
	if len(codes) == 0 || uint32(codes[0]) >= code {
		return 0
	}
	if uint32(codes[len(codes)-1]) < code {
		return len(codes)
	}
	below, step := 0, 64
	for below+step < len(codes) && uint32(codes[below+step]) < code {
		below, step = below+step, step*8
	}
	for length := min(step, len(codes)-below); length > 1; length -= length / 2 {
		// Arithmetic, as a branch here would be mispredicted half of the time.
		below += length / 2 & int((int64(codes[below+length/2])-int64(code))>>63)
	}
	return below + 1
}

// emit adds rows to the spans, but for blocks whose bounds rule them out.
func (s *seeker) emit(passed, start, end int) {
	if end-start < segment.BlockRows/2 || s.filter.decided(passed) {
		s.add(passed, start, end)
		return
	}
	for start < end {
		block := start / segment.BlockRows
		blockEnd := min(end, (block+1)*segment.BlockRows)
		if s.filter.mayKeep(passed, func(position int) segment.Bounds { return s.cells.Blocks(position)[block] }) {
			s.add(passed, start, blockEnd)
		}
		start = blockEnd
	}
}

func (s *seeker) add(passed, start, end int) {
	if len(s.spans) > 0 {
		last := &s.spans[len(s.spans)-1]
		if last.Cells == s.cells && last.Source == s.source && int(last.End) == start && int(last.passed) == passed &&
			end-int(last.Start) <= longestSpan {
			last.End = int32(end)
			return
		}
	}
	for ; start < end; start += longestSpan {
		s.spans = append(s.spans, Span{
			Cells: s.cells, Source: s.source, Start: int32(start), End: int32(min(end, start+longestSpan)), passed: int32(passed),
		})
	}
}
