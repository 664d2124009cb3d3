package value

// Batch is a run of rows in columns: the form in which a scan reaches a build.
type Batch struct {
	Rows    int
	Columns []Vector
}

// Vector is one column of a Batch. Exactly one of Ints, Floats, Texts and Values is non-nil; which one may differ from
// batch to batch. What they hold at a NULL is the zero value.
type Vector struct {
	Type  Type
	Nulls []bool // nil when no row is NULL
	// Ints holds KindInt values, or the coefficients of numerics that all have the same Scale.
	Ints   []int64
	Scale  int32
	Reach  float64 // if positive, none of Ints is further from 0
	Floats []float64
	Texts  []string
	Values []Value // anything that the others cannot hold
}

// At boxes one row's value. Text stays borrowed from the vector.
func (v *Vector) At(row int) Value {
	switch {
	case v.Nulls != nil && v.Nulls[row]:
		return Null
	case v.Ints != nil && v.Type.Is(Numeric):
		return OfDecimal(v.Ints[row], v.Scale)
	case v.Ints != nil:
		return OfInt(v.Ints[row])
	case v.Floats != nil:
		return OfFloat(v.Floats[row])
	case v.Texts != nil:
		return OfText(v.Texts[row])
	}
	return v.Values[row]
}
