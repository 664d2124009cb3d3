package catalog

import (
	"math"
	"time"
)

// Range is a half-open span [From, To) of a partition's axis, in microseconds since 2000-01-01.
type Range struct{ From, To int64 }

// The open ends of the axis. A range from NoStart also holds the rows whose partition value is NULL.
const (
	NoStart int64 = math.MinInt64
	NoEnd   int64 = math.MaxInt64
)

// AllTime holds every row.
var AllTime = Range{From: NoStart, To: NoEnd}

// IsEmpty reports whether r holds no point.
func (r Range) IsEmpty() bool { return r.From >= r.To }

// Intersect gives what r and other share, which may be empty.
func (r Range) Intersect(other Range) Range {
	return Range{From: max(r.From, other.From), To: min(r.To, other.To)}
}

// Hull gives the least range that holds both.
func (r Range) Hull(other Range) Range {
	switch {
	case r.IsEmpty():
		return other
	case other.IsEmpty():
		return r
	}
	return Range{From: min(r.From, other.From), To: max(r.To, other.To)}
}

// Overlaps reports whether r and other share a point.
func (r Range) Overlaps(other Range) bool { return !r.Intersect(other).IsEmpty() }

// Gaps lists the parts of r that are in none of the segments, which are ascending.
func (r Range) Gaps(segments []*Segment) (gaps []Range) {
	for _, segment := range segments {
		if gap := r.Intersect(Range{From: NoStart, To: segment.Range.From}); !gap.IsEmpty() {
			gaps = append(gaps, gap)
		}
		r.From = max(r.From, segment.Range.To)
	}
	if !r.IsEmpty() {
		gaps = append(gaps, r)
	}
	return gaps
}

// Segment is a cube's cuboids for one range. Its files never change.
type Segment struct {
	ID    string // names its files, and is never used again
	Range Range
	// SourceRows counts the model's rows in it. A segment without any has no cuboids.
	SourceRows      int64
	Cuboids         []Cuboid
	DictionaryBytes int64 `json:",omitempty"`
	// Extents has the least and greatest finite value of each stored timestamptz attribute that has one.
	Extents    map[int][2]int64 `json:",omitempty"`
	Proofs     Proofs
	Provenance Provenance
	// Offsets are those of its events, in a stream's cube.
	Offsets Offsets `json:",omitempty"`
	// Layout identifies the groups, cuboids and budget by which the Cuboids were chosen.
	Layout string `json:",omitempty"`
	// BuiltAt is when its rows were read from the source; for a merged segment, the earliest of them.
	BuiltAt time.Time
	// Stale marks a segment whose rows have changed at the source, or whose files are damaged. No query reads it.
	Stale bool `json:",omitempty"`
}

// Size gives the cells of all the segment's cuboids, and the bytes that it takes in the store.
func (s *Segment) Size() (rows, bytes int64) {
	for _, cuboid := range s.Cuboids {
		rows, bytes = rows+cuboid.Rows, bytes+cuboid.Bytes
	}
	return rows, bytes + s.DictionaryBytes
}

// Provenance is what a segment's range of the fact table was like when it was read.
type Provenance struct {
	// Definition covers the table and those of its columns that the cube uses.
	Definition  string
	Fingerprint Fingerprint
	Bytes       int64 // about how much those rows take at the source
}

// Fingerprint sums up some rows of a table. Those of disjoint rows add up.
type Fingerprint struct {
	Rows int64
	Hash uint64
}

// Plus gives the fingerprint of the rows of both.
func (f Fingerprint) Plus(other Fingerprint) Fingerprint {
	return Fingerprint{Rows: f.Rows + other.Rows, Hash: f.Hash + other.Hash}
}

// Cuboid is a segment's rows grouped by some attributes.
type Cuboid struct {
	// Attributes index Cube.Attributes, in sort order: dimensions, then the stored derived columns that they host.
	Attributes []int
	Rows       int64
	Bytes      int64
}

// Proofs are what a build found true of a segment's rows. The zero value proves nothing.
type Proofs struct {
	Joins []JoinProof // by index into Model.Joins
	// NotNull lists columns of the fact table that hold no NULL.
	NotNull []int `json:",omitempty"`
}

// JoinProof describes one join over the fact rows of a range, before any inner join has dropped one. Rows that fail a
// conjunct of the model's filter on the fact table alone may be left out.
type JoinProof struct {
	Unique   bool // no row has two partners
	Complete bool // every row has a partner
	// NoOrphans means that every row whose foreign key holds no NULL has a partner.
	NoOrphans bool
}
