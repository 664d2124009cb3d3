package dict

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

func TestUnionIsTheDictionaryOfTheUsedValues(t *testing.T) {
	kinds := []struct {
		name string
		t    value.Type
		of   func(n int) value.Value
	}{
		{"small", value.Int4, func(n int) value.Value { return value.OfInt(int64(n - 1000)) }},
		{"wide", value.Int8, func(n int) value.Value { return value.OfInt(int64(n) * 0x1E3779B97F4A7C15) }},
		{"floats", value.Float8, func(n int) value.Value { return value.OfFloat(math.Copysign(float64(n/2), float64(n%2)-0.5)) }},
		{"one scale", value.Numeric, func(n int) value.Value { return value.OfDecimal(int64(n), 2) }},
		{"twins", value.Numeric, func(n int) value.Value { return value.OfDecimal(int64(n/2*(1+n%2*9)), int32(n%2)) }},
		{"a scale for each range", value.Numeric, func(n int) value.Value { return value.OfDecimal(int64(n), int32(n/50_000*-1+3)) }},
		{"text", value.Text, func(n int) value.Value { return value.OfText(strings.TrimLeft(fmt.Sprint(n), "0")) }},
		{"padded", value.Bpchar, func(n int) value.Value { return value.OfText(fmt.Sprint(n/2) + strings.Repeat(" ", n%2)) }},
	}
	for _, kind := range kinds {
		for _, size := range []int{0, 1, 3, 40, 40_000} {
			for _, unused := range []float64{0, 0.3, 1} {
				random := rand.New(rand.NewPCG(uint64(size), 1))
				var members []Member
				var wanted []value.Value
				for i := range 4 {
					values := make([]value.Value, size)
					for j := range values {
						if random.IntN(10) > 0 {
							values[j] = kind.of(random.IntN(3 * size))
						}
					}
					m := Member{}
					if m.Dictionary, _ = Of(kind.t, values); i == 2 {
						m.Dictionary = members[0].Dictionary
					}
					m.Used = make([]byte, m.Len())
					for code := range m.Used {
						if random.Float64() >= unused {
							m.Used[code], wanted = 1, append(wanted, m.Value(uint32(code)))
						}
					}
					members = append(members, m)
				}
				if err := checkUnion(t, members, wanted); err != nil {
					t.Errorf("%s, %d values, %v unused: %v", kind.name, size, unused, err)
				}
			}
		}
	}
}

func checkUnion(t *testing.T, members []Member, wanted []value.Value) error {
	space := disk.NewSpace(disk.OS{}, t.TempDir(), 100<<10)
	defer space.Close()
	got, maps, err := Union(t.Context(), members, Means{Workers: 2, Maps: space, Values: space})
	if err != nil {
		return err
	}
	if want, _ := Of(got.Type, wanted); got.Traits != want.Traits {
		return fmt.Errorf("the union has %d codes and is %v, want %d and %v", got.Len(), got.Traits, want.Len(), want.Traits)
	}
	for i, m := range members {
		for code, used := range m.Used {
			mapped := Compose([]uint32{uint32(code)}, maps[i])[0]
			if used != 0 && !value.Identical(got.Value(mapped), m.Value(uint32(code))) {
				return fmt.Errorf("code %d of member %d is mapped to %d", code, i, mapped)
			}
		}
	}
	return nil
}
