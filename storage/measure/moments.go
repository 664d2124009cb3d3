package measure

import (
	"encoding/binary"
	"math"

	"github.com/cubist-db/cubist/internal/value"
)

// spread is one of the functions of moments.
type spread struct {
	// lost is the degrees of freedom that it loses: 1 for a sample.
	lost int64
	root bool
}

var spreads = map[string]spread{
	"var_pop": {0, false}, "var_samp": {1, false}, "stddev_pop": {0, true}, "stddev_samp": {1, true},
}

// exactMoments are those of integers or numerics.
type exactMoments struct {
	count        int64
	sum, squares value.Value
}

func (m *exactMoments) Add(args ...value.Value) error {
	if args[0].IsNull() {
		return nil
	}
	square, err := value.MulNumeric(args[0], args[0])
	if err != nil {
		return err
	}
	return m.merge(exactMoments{1, args[0], square})
}

func (m *exactMoments) merge(other exactMoments) error {
	var c calculator
	*m = exactMoments{m.count + other.count, c.add(m.sum, other.sum), c.add(m.squares, other.squares)}
	return c.err
}

func (m *exactMoments) Merge(other State) error { return m.merge(*other.(*exactMoments)) }

func (m *exactMoments) encode(dst []byte) []byte {
	return value.AppendStored(value.AppendStored(binary.AppendUvarint(dst, uint64(m.count)), m.sum), m.squares)
}

func (m *exactMoments) MergeEncoded(data []byte) error {
	r := openEncoded(data)
	other := exactMoments{int64(r.Uvarint()), readNumeric(&r), readNumeric(&r)}
	if err := closeEncoded(&r); err != nil {
		return err
	}
	return m.merge(other)
}

func readNumeric(r *value.StoredReader) value.Value {
	v := r.Value()
	if v.Kind() != value.KindNumeric {
		r.Fail()
		return zero
	}
	return v
}

func (m *exactMoments) Finish(function string, _ ...value.Value) (value.Value, error) {
	s, ok := spreads[function]
	switch {
	case !ok:
		return value.Null, unknownFunction(function)
	case m.count <= s.lost:
		return value.Null, nil
	case !m.sum.IsFinite():
		return value.NaN, nil
	}
	var c calculator
	count := value.OfInt(m.count)
	numerator := c.sub(c.mul(count, m.squares), c.mul(m.sum, m.sum))
	if numerator.Sign() <= 0 {
		return zero, nil
	}
	variance := c.keep(value.DivNumeric(numerator, c.mul(count, value.OfInt(m.count-s.lost))))
	if c.err != nil || !s.root {
		return variance, c.err
	}
	return value.SqrtNumeric(variance, variance.Scale()), nil
}

// floatMoments are kept and merged by Youngs and Cramer's method, as PostgreSQL's are.
type floatMoments struct {
	count, sum float64
	deviations float64 // the sum of squared differences from the mean
}

func (m *floatMoments) Add(args ...value.Value) error {
	if args[0].IsNull() {
		return nil
	}
	x := args[0].Float()
	next := floatMoments{m.count + 1, m.sum + x, m.deviations}
	switch {
	case math.IsInf(x, 0) || math.IsNaN(x):
		next.deviations = math.NaN()
	case m.count > 0:
		gap := float64(x*next.count) - next.sum
		next.deviations += gap * gap / (next.count * m.count)
	}
	return m.become(next, x)
}

func (m *floatMoments) merge(other floatMoments) error {
	switch {
	case other.count == 0:
		return nil
	case m.count == 0:
		*m = other
		return nil
	}
	count, gap := m.count+other.count, m.sum/m.count-other.sum/other.count
	return m.become(floatMoments{count, m.sum + other.sum, m.deviations + other.deviations + m.count*other.count*gap*gap/count}, other.sum)
}

// become takes on next, which came of adding a value or a sum, unless finite numbers overflowed.
func (m *floatMoments) become(next floatMoments, added float64) error {
	if (math.IsInf(next.sum, 0) || math.IsInf(next.deviations, 0)) && !math.IsInf(m.sum, 0) && !math.IsInf(added, 0) {
		return value.ErrFloatOverflow
	}
	*m = next
	return nil
}

func (m *floatMoments) Merge(other State) error { return m.merge(*other.(*floatMoments)) }

func (m *floatMoments) encode(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(binary.AppendUvarint(dst, uint64(m.count)), math.Float64bits(m.sum))
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(m.deviations))
}

func (m *floatMoments) MergeEncoded(data []byte) error {
	r := openEncoded(data)
	other := floatMoments{float64(r.Uvarint()), math.Float64frombits(r.Uint64()), math.Float64frombits(r.Uint64())}
	if err := closeEncoded(&r); err != nil {
		return err
	}
	return m.merge(other)
}

func (m *floatMoments) Finish(function string, _ ...value.Value) (value.Value, error) {
	s, ok := spreads[function]
	freedom := m.count - float64(s.lost)
	switch {
	case !ok:
		return value.Null, unknownFunction(function)
	case freedom <= 0:
		return value.Null, nil
	case s.root:
		return value.OfFloat(math.Sqrt(m.deviations / freedom)), nil
	}
	return value.OfFloat(m.deviations / freedom), nil
}
