package measure_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/pgtest/spell"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var settings = value.DefaultSettings("UTC")

func measureOf(kind catalog.MeasureKind, size int, types ...value.Type) catalog.Measure {
	m := catalog.Measure{Kind: kind, Size: size}
	for i, t := range types {
		m.Args = append(m.Args, tree.NewColumn(1, i, t))
	}
	return m
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// rollUp splits rows at random, to some depth, and merges the parts in each way that a store can.
func rollUp(t testing.TB, random *rand.Rand, m catalog.Measure, rows [][]value.Value, depth int) measure.State {
	state := measure.New(m)
	for len(rows) > 0 && depth > 0 {
		size := 1 + random.IntN(len(rows))
		part := rollUp(t, random, m, rows[:size], depth-1)
		switch rows = rows[size:]; random.IntN(3) {
		case 0:
			check(t, state.Merge(part))
		case 1:
			check(t, state.MergeEncoded(measure.Encode(nil, part)))
		default:
			check(t, state.Merge(must(measure.Decode(m, measure.Encode(nil, part)))))
		}
	}
	for _, row := range rows {
		check(t, state.Add(row...))
	}
	return state
}

func TestExactStatesMatchPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t, "")).PgConn()
	random := rand.New(rand.NewPCG(1, 0))
	for _, input := range []struct {
		t       value.Type
		pattern string
	}{
		{value.Int4, "<|-><#2>"}, {value.Int8, "<|-><#18>"}, {value.Numeric, "<|-><#6>.<00..99>"},
		{value.Numeric, "<|-><#22><|.<#9>1>"}, {value.Numeric, "<<#1>|<#2>|7|NaN|Infinity>"},
		{value.Float8, "<|-><#4>.<#9>1"}, {value.Float8, "<<#1>|<#2>|7|NaN|-Infinity>"}, {value.Text, "<a|B|é><#2>"},
	} {
		for _, count := range []int{0, 1, 2, 3, 5, 40, 1500} {
			rows, texts := [][]value.Value{{value.Null}}, []string{"NULL"}
			for range count {
				texts = append(texts, spell.Text(random, input.pattern))
				rows = append(rows, []value.Value{must(value.ParseText(input.t, texts[len(texts)-1], &settings))})
			}
			compare := func(aggregate string, got value.Value, tolerance float64) {
				sql := fmt.Sprintf("SELECT %s FROM unnest('{%s}'::%s[]) x", aggregate, strings.Join(texts, ","), input.t)
				want := string(must(conn.Exec(t.Context(), sql).ReadAll())[0].Rows[0][0])
				text := string(value.AppendText(nil, value.Type{}, got, &settings))
				if near, _ := value.ParseText(value.Float8, want, &settings); text != want && !(math.Abs(got.Float()/near.Float()-1) < tolerance) {
					t.Errorf("%.300s: got %s, want %s", sql, text, want)
				}
			}
			histogram := rollUp(t, random, measureOf(catalog.Histogram, 0, input.t), rows, 2)
			for _, fraction := range []float64{0, 0.1, 0.5, random.Float64(), 1} {
				for i, order := range []string{"ASC", "DESC"} {
					for _, function := range []string{"percentile_disc", "percentile_cont"} {
						if function == "percentile_disc" || !input.t.IsText() {
							compare(fmt.Sprintf("%s(%v) WITHIN GROUP (ORDER BY x %s)", function, fraction, order),
								must(histogram.Finish(function, value.OfFloat(fraction), value.OfBool(i == 1))), 0)
						}
					}
				}
			}
			if input.t.IsText() {
				continue
			}
			moments := rollUp(t, random, measureOf(catalog.Moments, 0, input.t), rows, 2)
			for _, function := range []string{"var_pop", "var_samp", "stddev_pop", "stddev_samp"} {
				compare(function+"(x)", must(moments.Finish(function)), 1e-12*float64(value.OfBool(input.t.IsFloat()).Int()))
			}
		}
	}
}

func rowsOf(count int, row func(i int) []value.Value) (rows [][]value.Value) {
	for i := range count {
		rows = append(rows, row(i))
	}
	return rows
}

func TestHyperLogLogIsCloseAndIgnoresSplits(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, precision := range []int{4, 10, 14} {
		for _, distinct := range []int{0, 1, 100, 3000, 40000} {
			m := measureOf(catalog.HyperLogLog, precision, value.Int8)
			rows := rowsOf(2*distinct, func(i int) []value.Value { return []value.Value{value.OfInt(int64(i % distinct))} })
			whole, split := must(rollUp(t, random, m, rows, 0).Finish("count")).Int(), must(rollUp(t, random, m, rows, 2).Finish("count")).Int()
			if allowed := 3 * 1.04 / math.Sqrt(float64(int(1)<<precision)); whole != split || math.Abs(float64(whole)-float64(distinct)) > allowed*float64(distinct) {
				t.Errorf("%d values at precision %d: counted %d, and %d when split", distinct, precision, whole, split)
			}
		}
	}
}

func TestDigestIsCloseAndSmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var sorted []float64
	rows := rowsOf(200_000, func(i int) []value.Value {
		sorted = append(sorted, math.Exp(2*random.NormFloat64()))
		return []value.Value{value.OfFloat(sorted[i])}
	})
	slices.Sort(sorted)
	state := rollUp(t, random, measureOf(catalog.Digest, 0, value.Float8), rows, 2)
	if size := len(measure.Encode(nil, state)); size > 10_000 {
		t.Errorf("the digest takes %d bytes", size)
	}
	for _, fraction := range []float64{0, 0.001, 0.1, 0.5, 0.9, 0.99, 0.999, 1} {
		rank, _ := slices.BinarySearch(sorted, must(state.Finish("percentile_approx", value.OfFloat(fraction))).Float())
		if got := float64(rank) / float64(len(sorted)-1); math.Abs(got-fraction) > 0.01*math.Sqrt(fraction*(1-fraction)) {
			t.Errorf("asked for the fraction %v, got %v", fraction, got)
		}
	}
}

func TestTopIsExactOrDeclines(t *testing.T) {
	random, answered := rand.New(rand.NewPCG(1, 0)), 0
	const rounds = 60
	for round := range rounds {
		skew, negative, nulls := 1+3*random.Float64(), round%3 == 0, round%4 == 0
		sums := map[int64]value.Value{}
		rows := rowsOf(8000, func(int) []value.Value {
			key := int64(math.Pow(random.Float64(), skew) * 4000)
			row := []value.Value{value.OfDecimal(random.Int64N(100), 1), value.OfInt(key)}
			switch {
			case nulls && key%500 == 499:
				row[0] = value.Null
			case negative && random.IntN(3) == 0:
				row[0] = value.NegateNumeric(row[0])
			}
			if key == 0 {
				row[1] = value.Null
			}
			if sum := sums[key]; sum.IsNull() {
				sums[key] = row[0]
			} else {
				sums[key] = must(value.AddNumeric(sum, row[0]))
			}
			return row
		})
		k := 1 + random.IntN(10)
		top := must(rollUp(t, random, measureOf(catalog.TopN, 10, value.Numeric, value.Int4), rows, 2).Finish("top", value.OfInt(int64(k))))
		if top.IsNull() {
			continue
		}
		answered++
		ranked := slices.DeleteFunc(slices.Collect(maps.Values(sums)), value.Value.IsNull)
		slices.SortFunc(ranked, func(a, b value.Value) int { return cmp.Compare(value.NumericToFloat(b), value.NumericToFloat(a)) })
		maps.DeleteFunc(sums, func(_ int64, sum value.Value) bool {
			return !sum.IsNull() && value.Compare(value.Numeric, sum, ranked[k-1]) < 0
		})
		got := map[int64]value.Value{}
		for pair := range slices.Chunk(top.Elements(), 2) {
			got[pair[0].Int()] = pair[1]
		}
		if !maps.EqualFunc(got, sums, value.Identical) {
			t.Errorf("round %d: got %v, want %v", round, got, sums)
		}
	}
	if answered < rounds/4 || answered == rounds {
		t.Errorf("%d of %d rounds were answered", answered, rounds)
	}
}

func TestTopSeesAKeyThatEveryCellDropped(t *testing.T) {
	m := measureOf(catalog.TopN, 1, value.Int4, value.Int4)
	total := measure.New(m)
	for cell := range int64(4) {
		state := measure.New(m)
		check(t, state.Add(value.OfInt(3), value.OfInt(-1))) // 12 in all, and never among those kept
		check(t, state.Add(value.OfInt(11), value.OfInt(-2-cell)))
		for key := range int64(2000) {
			check(t, state.Add(value.OfInt(4), value.OfInt(2000*cell+key)))
		}
		check(t, total.MergeEncoded(measure.Encode(nil, state)))
	}
	if top := must(total.Finish("top", value.OfInt(1))); !top.IsNull() {
		t.Errorf("answered %v without proof", top.Elements())
	}
}

var everyKind = []catalog.Measure{
	measureOf(catalog.Histogram, 0, value.Float8), measureOf(catalog.Digest, 0, value.Float8), measureOf(catalog.Moments, 0, value.Float8),
	measureOf(catalog.HyperLogLog, 14, value.Float8), measureOf(catalog.Moments, 0, value.Int4), measureOf(catalog.TopN, 10, value.Int4, value.Int4),
}

func encodedCell(t testing.TB, random *rand.Rand, m catalog.Measure, count int) []byte {
	return measure.Encode(nil, rollUp(t, random, m, rowsOf(count, func(int) []value.Value {
		if m.Args[0].Type.IsFloat() {
			return []value.Value{value.OfFloat(float64(random.IntN(100_000)))}
		}
		return []value.Value{value.OfInt(random.Int64N(1000)), value.OfInt(random.Int64N(1000))}
	}), 0))
}

func TestDamagedStatesAreRefused(t *testing.T) {
	for _, m := range everyKind {
		data := encodedCell(t, rand.New(rand.NewPCG(1, 0)), m, 5)
		for _, damaged := range [][]byte{nil, data[:len(data)-1], append(slices.Clone(data), 0), append([]byte{9}, data[1:]...)} {
			state, err := measure.Decode(m, damaged)
			if m.Kind == catalog.TopN { // which reads its parts only when it must
				_, err = state.Finish("top", value.OfInt(10))
			}
			if err == nil {
				t.Errorf("%s was read from %x", m.Kind, damaged)
			}
		}
	}
}

func BenchmarkMergeThousandCells(b *testing.B) {
	for _, m := range everyKind {
		random := rand.New(rand.NewPCG(1, 0))
		cells := make([][]byte, 1000)
		for i := range cells {
			cells[i] = encodedCell(b, random, m, 100)
		}
		b.Run(string(m.Kind), func(b *testing.B) {
			for b.Loop() {
				state := measure.New(m)
				for _, cell := range cells {
					check(b, state.MergeEncoded(cell))
				}
			}
		})
	}
}
