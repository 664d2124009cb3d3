package clickhouse

import (
	"fmt"
	"math/big"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

// These measures are maps in ClickHouse. Its own sketches could not be merged with the rows that a query reads from the
// source, and would estimate otherwise than the embedded store does.

func mapSpec(key, item string) string { return "Map(" + key + ", " + item + ")" }

// histogram keeps each value with its count, for a Digest too.
func histogram(m catalog.Measure) keeper {
	c := codecOf(m.Args[0])
	return keeper{
		inputs:  []input{c.input(0)},
		columns: []column{{mapSpec(c.spec, "UInt64"), "sumMapIf(map(assumeNotNull($0), toUInt64(1)), isNotNull($0))", "sumMap"}},
		results: []string{"mapKeys($0)", "mapValues($0)"},
		finish: func(results []value.Value) (value.Value, error) {
			values, err := c.decodeAll(results[0].Elements())
			if len(values) == 0 {
				return value.Null, err
			}
			return value.OfState(measure.OfRuns(m, values, results[1].Elements())), nil
		},
	}
}

// hyperLogLog keeps the hashes up to one more than are counted exactly, and for each register the highest bit of the
// least hash.
func hyperLogLog(m catalog.Measure) keeper {
	t, exact, rest := m.Args[0].Type, measure.ExactHashes(m), 64-m.Size
	hash := input{spec: nullable("UInt64"), of: func(args []value.Value) value.Value {
		if args[0].IsNull() {
			return value.Null
		}
		return value.OfInt(int64(measure.Hash(t, args[0])))
	}}
	switch c := codecOf(m.Args[0]); {
	case c.form == integerForm:
		hash.sql = "xxh3(toInt64($0))"
	case c.form == textForm && c.input(0).sql != "":
		hash.sql = "xxh3($0)"
	}
	registers := fmt.Sprintf("minMapIf(map(toUInt32(bitShiftRight(assumeNotNull($0), %d)), roundToExp2(bitAnd(assumeNotNull($0), %d))), isNotNull($0))",
		rest, uint64(1)<<rest-1)
	return keeper{
		inputs: []input{hash},
		columns: []column{
			{"Array(UInt64)", fmt.Sprintf("groupUniqArray(%d)($0)", exact+1), fmt.Sprintf("groupUniqArrayArray(%d)", exact+1)},
			{mapSpec("UInt32", "UInt64"), registers, "minMap"},
		},
		results: []string{
			fmt.Sprintf("length($0) <= %d", exact),
			fmt.Sprintf("if(length($0) <= %d, $0, arrayMap((k, v) -> bitOr(bitShiftLeft(toUInt64(k), %d), v), mapKeys($1), mapValues($1)))", exact, rest),
		},
		finish: func(results []value.Value) (value.Value, error) {
			hashes := make([]uint64, len(results[1].Elements()))
			for i, hash := range results[1].Elements() {
				hashes[i] = uint64(hash.Int())
			}
			return value.OfState(measure.OfHashes(m, hashes, results[0].IsTrue())), nil
		},
	}
}

// topN keeps the sum of every key, and a roll-up gives only the largest. A key is its raw value's text after a mark, as
// a map has no NULL key.
func topN(m catalog.Measure) keeper {
	a, c := amountOf(m.Args[0]), codecOf(m.Args[1])
	inputs := append(a.inputs(firstOf, "$0"), c.input(1))
	const key = "ifNull(concat('=', toString($2)), '')"
	// Sums that are NULL or not plain numbers sort first. Twins must be added up before they can be ranked.
	special := fmt.Sprint("mask >= ", uint64(1)<<scaleBits)
	pick := func(from string) string {
		sorted := "arrayReverseSort((x, sum, mask) -> (" + special + ", mask = 0, sum), " + from + ", mapValues($0), mapValues($1))"
		if c.hasTwins() {
			return sorted
		}
		return fmt.Sprintf("arraySlice(%s, 1, %d + arrayCount(mask -> %s, mapValues($1)))", sorted, measure.TopCapacity(m)+1, special)
	}
	return keeper{
		inputs: inputs,
		// Both maps have the same keys, in order.
		columns: []column{
			{mapSpec("String", a.sumSpec()), "sumMap(map(" + key + ", to" + a.sumSpec() + "($0)))", "sumMap"},
			{mapSpec("String", "UInt64"), "groupBitOrMap(map(" + key + ", $1))", "groupBitOrMap"},
		},
		results: []string{pick("mapKeys($0)"), pick("mapValues($0)"), pick("mapValues($1)")},
		finish: func(results []value.Value) (_ value.Value, err error) {
			keys, sums := results[0].Elements(), results[1].Elements()
			for i, mask := range results[2].Elements() {
				if sums[i], err = a.total(sums[i], mask); err != nil {
					return value.Null, err
				}
				if keys[i], err = c.decode(rawOfKey(c, keys[i].Text())); err != nil {
					return value.Null, err
				}
			}
			state, err := measure.OfTop(m, keys, sums)
			return value.OfState(state), err
		},
	}
}

func rawOfKey(c codec, key string) value.Value {
	switch {
	case key == "":
		return value.Null
	case c.spec == "String":
		return value.OfText(key[1:])
	}
	n, _ := new(big.Int).SetString(key[1:], 10)
	if n.IsInt64() {
		return value.OfInt(n.Int64())
	}
	return value.OfBig(n, 0)
}
