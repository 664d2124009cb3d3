package binder

import (
	"strconv"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/value"
)

func (b *binder) typmod(t value.Type, n *pg.TypeName) int32 {
	const header, maxLength, maxPrecision = 4, 10 << 20, 6
	var numbers []int32
	for _, node := range n.Typmods {
		numbers = append(numbers, b.typmodNumber(node, n.Location))
	}
	require := func(ok bool, format string, args ...any) {
		if !ok {
			b.fail(n.Location, pgerrcode.InvalidParameterValue, format, args...)
		}
	}
	length := func(name string, limit int32) int32 {
		require(len(numbers) == 1, "invalid type modifier")
		require(numbers[0] >= 1, "length for type %s must be at least 1", name)
		require(numbers[0] <= limit, "length for type %s cannot exceed %d", name, limit)
		return numbers[0]
	}
	switch t.OID {
	case pgtype.VarcharOID:
		return length("varchar", maxLength) + header
	case pgtype.BPCharOID:
		return length("char", maxLength) + header
	case pgtype.BitOID, pgtype.VarbitOID:
		return length(t.Info().Name, 8*maxLength)
	case pgtype.NumericOID:
		require(len(numbers) <= 2, "invalid NUMERIC type modifier")
		precision, scale := numbers[0], append(numbers, 0)[1]
		require(precision >= 1 && precision <= 1000, "NUMERIC precision %d must be between 1 and 1000", precision)
		require(scale >= -1000 && scale <= 1000, "NUMERIC scale %d must be between -1000 and 1000", scale)
		return (precision<<16 | scale&0x7ff) + header
	case pgtype.TimeOID, pgtype.TimetzOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		require(len(numbers) == 1 && numbers[0] >= 0, "invalid type modifier")
		return min(numbers[0], maxPrecision)
	case pgtype.IntervalOID:
		const allFields, anyPrecision = 0x7fff, 0xffff
		fields := t.WithTypmod(numbers[0]<<16 | anyPrecision)
		require(len(numbers) <= 2 && numbers[len(numbers)-1] >= 0 && (numbers[0] == allFields || fields.String() != t.String()),
			"invalid INTERVAL type modifier")
		if len(numbers) == 2 {
			return numbers[0]<<16 | min(numbers[1], maxPrecision)
		}
		return fields.Typmod()
	}
	b.fail(n.Location, pgerrcode.SyntaxError, `type modifier is not allowed for type "%s"`, dotted(n.Names))
	return 0
}

func (b *binder) typmodNumber(node *pg.Node, location int32) int32 {
	constant := node.GetAConst()
	if integer := constant.GetIval(); integer != nil {
		return integer.Ival
	}
	text := constant.GetSval().GetSval() + constant.GetFval().GetFval() + dotted(node.GetColumnRef().GetFields())
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		b.fail(location, pgerrcode.InvalidTextRepresentation, `invalid input syntax for type integer: "%s"`, text)
	}
	return int32(number)
}
