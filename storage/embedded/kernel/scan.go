package kernel

import (
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// Source says how to roll one cuboid up into a Table.
type Source struct {
	Cuboid   *segment.Cuboid
	Filter   *Filter
	Keys     []Key
	Measures []Measure // one for each of the table's
}

// Key is a Digit whose column is the one at Position in the cuboid.
type Key struct {
	Position int
	Map      []uint32
	Offset   uint32
}

// Measure is the cuboid's measure Index, over the cells that pass Filter.
type Measure struct {
	Index  int
	Filter *Filter
}

// A span at least this long that needs no filtering is read in place. Shorter ones are gathered into batches.
const inPlaceRows = 128

// Scanner rolls spans up into its Table. It keeps its scratch space from one use to the next.
type Scanner struct {
	Table

	source  *Source
	cells   *segment.Cells
	digits  []Digit
	pending []uint32 // rows of cells that have passed the filter
	sieve   sieve
	buffer  column.Buffer
	// Those rows of a batch that pass a measure's own filter, and their groups.
	someRows, someGroups []uint32
}

// Scan adds the cells of some spans to the table.
func (s *Scanner) Scan(spans []Span) error {
	if s.pending == nil {
		s.pending, s.someRows = make([]uint32, 0, BatchRows), make([]uint32, BatchRows)
	}
	s.pending, s.cells = s.pending[:0], nil
	for _, span := range spans {
		if span.Cells != s.cells || span.Source != s.source {
			if err := s.flush(); err != nil {
				return err
			}
			s.enter(span)
		}
		for start := int(span.Start); start < int(span.End); start += BatchRows {
			if err := s.take(column.Span(start, min(start+BatchRows, int(span.End))), int(span.passed)); err != nil {
				return err
			}
		}
	}
	return s.flush()
}

func (s *Scanner) enter(span Span) {
	s.source, s.cells, s.digits = span.Source, span.Cells, s.digits[:0]
	for _, key := range s.source.Keys {
		s.digits = append(s.digits, Digit{Codes: s.cells.Codes[key.Position], Map: key.Map, Offset: key.Offset})
	}
}

func (s *Scanner) take(rows column.Rows, passed int) error {
	inPlace := rows.Count >= inPlaceRows && s.source.Filter.decided(passed)
	if inPlace || len(s.pending)+rows.Count > BatchRows {
		if err := s.flush(); err != nil {
			return err
		}
	}
	if inPlace {
		return s.accumulate(rows)
	}
	kept := s.sieve.keep(s.pending[len(s.pending):BatchRows], s.source.Filter, passed, s.cells.Codes, rows)
	s.pending = s.pending[:len(s.pending)+kept]
	return nil
}

func (s *Scanner) flush() error {
	if len(s.pending) == 0 {
		return nil
	}
	rows := column.List(s.pending)
	s.pending = s.pending[:0]
	return s.accumulate(rows)
}

func (s *Scanner) accumulate(rows column.Rows) error {
	groups := s.Assign(s.digits, rows)
	for i, measure := range s.source.Measures {
		rows, groups := rows, groups
		if measure.Filter != nil {
			rows, groups = s.narrow(measure.Filter, rows, groups)
		}
		if err := s.Measures[i].Merge(groups, s.Len(), s.buffer.Read(s.cells.Measures[measure.Index], rows)); err != nil {
			return err
		}
	}
	return nil
}

// narrow gives those of a batch's rows that pass a filter, and their groups.
func (s *Scanner) narrow(f *Filter, rows column.Rows, groups []uint32) (column.Rows, []uint32) {
	kept := s.someRows[:s.sieve.keep(s.someRows, f, 0, s.cells.Codes, rows)]
	s.someGroups = column.Resize(s.someGroups, len(kept))
	at := 0
	for i, row := range kept {
		if rows.List == nil {
			at = int(row) - rows.Start
		} else {
			for rows.List[at] != row {
				at++
			}
		}
		s.someGroups[i] = groups[at]
	}
	return column.List(kept), s.someGroups
}

// Release drops all that the scanner refers to but its scratch space.
func (s *Scanner) Release() {
	s.source, s.cells = nil, nil
	clear(s.digits[:cap(s.digits)])
	clear(s.Measures)
}
