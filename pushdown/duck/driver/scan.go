package driver

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/internal/value"
)

// Scan hands the whole result to workers concurrent consumers, a chunk at a time. A batch is valid until consume returns.
func (r *Result) Scan(workers int, consume func(worker int, batch *value.Batch) error) error {
	chunks := newBacklog(r)
	defer chunks.close()
	var group errgroup.Group
	var stopped atomic.Bool
	for worker := range max(workers, 1) {
		group.Go(func() error {
			defer stopped.Store(true)
			var c chunk
			defer c.release()
			batch := value.Batch{Columns: make([]value.Vector, len(r.types))}
			buffers := make([]buffer, len(r.types))
			for !stopped.Load() {
				if c.release(); !c.load(chunks.next(), r.types) {
					return r.err
				}
				batch.Rows = c.rows
				for i, column := range c.columns {
					if err := buffers[i].fill(&batch.Columns[i], column, c.rows); err != nil {
						return err
					}
				}
				chunks.sized(&batch)
				if err := consume(worker, &batch); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// buffer is the memory behind one column of a worker's batches.
type buffer struct {
	nulls  []bool
	ints   []int64
	floats []float64
	texts  []string
	values []value.Value
}

func resize[T any](buffer *[]T, rows int) []T {
	*buffer = slices.Grow((*buffer)[:0], rows)[:rows]
	return *buffer
}

func convert[From int8 | int16 | int32 | int64 | float32 | float64, To int64 | float64](buffer *[]To, v *vector, rows int) []To {
	from := unsafe.Slice((*From)(v.data), rows)
	to := resize(buffer, rows)[:len(from)]
	for i, n := range from {
		to[i] = To(n)
	}
	return to
}

func (b *buffer) fill(out *value.Vector, v *vector, rows int) error {
	*out = value.Vector{Type: v.typ, Scale: v.scale, Nulls: b.findNulls(v, rows)}
	switch {
	case v.storage == duckdb.TypeFloat:
		out.Floats = zeroNulls(convert[float32](&b.floats, v, rows), out.Nulls)
	case v.storage == duckdb.TypeDouble:
		out.Floats = zeroNulls(convert[float64](&b.floats, v, rows), out.Nulls)
	case v.storage == duckdb.TypeVarchar && !v.typ.Is(value.Numeric):
		out.Texts = resize(&b.texts, rows)
		for i := range out.Texts {
			if out.Texts[i] = ""; !v.isNull(i) {
				out.Texts[i] = cell[stringCell](v, i).text()
			}
		}
	default:
		if out.Ints = zeroNulls(b.integers(v, rows), out.Nulls); out.Ints != nil {
			return nil
		}
		out.Values = resize(&b.values, rows)
		for i := range out.Values {
			var err error
			if out.Values[i], err = v.at(i); err != nil {
				return err
			}
		}
	}
	return nil
}

// integers gives nil if v does not hold integers of 64 bits.
func (b *buffer) integers(v *vector, rows int) []int64 {
	if IsIdentifier(v.typ) {
		return nil
	}
	switch v.storage {
	case duckdb.TypeBoolean:
		return convert[int8](&b.ints, v, rows)
	case duckdb.TypeSmallInt:
		return convert[int16](&b.ints, v, rows)
	case duckdb.TypeInteger:
		return convert[int32](&b.ints, v, rows)
	case duckdb.TypeBigInt, duckdb.TypeTime:
		return convert[int64](&b.ints, v, rows)
	case duckdb.TypeDate:
		return shiftEpoch(convert[int32](&b.ints, v, rows), math.MaxInt32, epochDays)
	case duckdb.TypeTimestamp, duckdb.TypeTimestampTZ:
		return shiftEpoch(convert[int64](&b.ints, v, rows), math.MaxInt64, epochMicros)
	case duckdb.TypeHugeInt:
		ints := resize(&b.ints, rows)
		for i, n := range unsafe.Slice((*int128)(v.data), rows) {
			if ints[i] = int64(n.low); !n.fits() && !v.isNull(i) {
				return nil
			}
		}
		return ints
	}
	return nil
}

func shiftEpoch(instants []int64, infinity, epoch int64) []int64 {
	for i, n := range instants {
		instants[i] = fromEpoch(n, infinity, epoch)
	}
	return instants
}

// findNulls gives nil if no row is NULL.
func (b *buffer) findNulls(v *vector, rows int) []bool {
	if v.validity == nil {
		return nil
	}
	words := unsafe.Slice((*uint64)(v.validity), (rows+63)/64)
	for i, word := range words {
		if unused := max(0, (i+1)*64-rows); ^word<<unused != 0 {
			nulls := resize(&b.nulls, rows)
			for row := range nulls {
				nulls[row] = words[row/64]>>(row%64)&1 == 0
			}
			return nulls
		}
	}
	return nil
}

func zeroNulls[T int64 | float64](numbers []T, nulls []bool) []T {
	for i, null := range nulls[:min(len(nulls), len(numbers))] {
		if null {
			numbers[i] = 0
		}
	}
	return numbers
}
