// Package measure owns the mergeable states that are more than one number: sets, histograms and sketches.
package measure

import (
	"cmp"
	"fmt"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

// State summarises the rows of one group. Finish and Encode may tidy it, so only Merge's argument can be shared.
type State interface {
	// Add takes one row's arguments. It keeps no borrowed text.
	Add(args ...value.Value) error
	// Merge takes in another state of the same measure, and leaves that as it was.
	Merge(other State) error
	// MergeEncoded is Merge for a state as it is stored, which it does not keep.
	MergeEncoded(data []byte) error
	// Finish computes a function of the rows. These are the functions of each kind, with their arguments:
	//
	//	Distinct     count(); values(), an array; intersect_count(other states...)
	//	Histogram    percentile_cont(fraction, descending), percentile_disc(fraction, descending)
	//	Moments      var_pop(), var_samp(), stddev_pop(), stddev_samp()
	//	HyperLogLog  count()
	//	Digest       percentile_approx(fraction)
	//	TopN         top(k), an array of key, sum, key, sum, ... that is sure to hold the first k by descending sum, with
	//	             all their ties and every NULL sum; or NULL if the stored bounds do not prove that
	Finish(function string, args ...value.Value) (value.Value, error)
}

// formatVersion is the first byte of every encoded state.
const formatVersion = 1

// encoder is a State of this package.
type encoder interface {
	encode(dst []byte) []byte
}

// New makes the state of no rows, for a measure of any kind after Max but Distinct.
func New(m catalog.Measure) State {
	switch m.Kind {
	case catalog.Histogram:
		return &histogram{t: m.Args[0].Type}
	case catalog.Digest:
		return &histogram{t: value.Float8, approximate: true}
	case catalog.Moments:
		if m.Args[0].Type.IsFloat() {
			return &floatMoments{}
		}
		return &exactMoments{sum: zero, squares: zero}
	case catalog.HyperLogLog:
		return &hyperLogLog{t: m.Args[0].Type, precision: uint8(m.Size)}
	case catalog.TopN:
		return &topN{keyType: m.Args[1].Type, size: m.Size, ceiling: zero}
	}
	panic(fmt.Sprintf("a measure of kind %s has no state here", m.Kind))
}

// Encode writes a state that New or Decode made.
func Encode(dst []byte, s State) []byte { return s.(encoder).encode(append(dst, formatVersion)) }

// Decode reads what Encode wrote. It does not keep data.
func Decode(m catalog.Measure, data []byte) (State, error) {
	s := New(m)
	return s, s.MergeEncoded(data)
}

// Size estimates the memory of a state that New or Decode made, or of none.
func Size(s State) int {
	const fixed, boxed = 128, 48
	switch s := s.(type) {
	case *histogram:
		return fixed + 16*cap(s.keyed) + boxed*cap(s.boxed)
	case *hyperLogLog:
		if s.sketch != nil {
			return fixed + len(s.stored) + 1<<s.precision
		}
		return fixed + len(s.stored) + 8*cap(s.hashes)
	case *topN:
		return fixed + 3*boxed*cap(s.entries) + s.unreadBytes
	}
	return fixed
}

func openEncoded(data []byte) value.StoredReader {
	r := value.StoredReader{Rest: data}
	if r.Uvarint() != formatVersion {
		r.Fail()
	}
	return r
}

func closeEncoded(r *value.StoredReader) error {
	if len(r.Rest) > 0 {
		r.Fail()
	}
	return r.Err
}

func appendFlag(dst []byte, flag bool) []byte { return append(dst, byte(value.OfBool(flag).Int())) }

func unknownFunction(function string) error {
	return fmt.Errorf("the measure has no function %s", function)
}

var zero = value.OfDecimal(0, 0)

// calculator does numeric arithmetic, and keeps the first error.
type calculator struct{ err error }

func (c *calculator) keep(v value.Value, err error) value.Value {
	if err != nil {
		c.err = cmp.Or(c.err, err)
		return value.NaN
	}
	return v
}

func (c *calculator) add(a, b value.Value) value.Value { return c.keep(value.AddNumeric(a, b)) }
func (c *calculator) sub(a, b value.Value) value.Value { return c.keep(value.SubNumeric(a, b)) }
func (c *calculator) mul(a, b value.Value) value.Value { return c.keep(value.MulNumeric(a, b)) }
