package kylin

import (
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/value"
)

// jdbcType is a type as Kylin's clients know it.
type jdbcType struct {
	name             string
	code             int // of java.sql.Types
	precision, scale int
}

var varchar = jdbcType{name: "VARCHAR", code: 12, precision: 256}

// jdbcTypes leaves out time, whose name kylinpy fails on: like any other type, it is sent as text.
var jdbcTypes = map[uint32]jdbcType{
	pgtype.BoolOID: {"BOOLEAN", 16, 1, 0}, pgtype.Int2OID: {"SMALLINT", 5, 5, 0}, pgtype.Int4OID: {"INTEGER", 4, 10, 0},
	pgtype.Int8OID: {"BIGINT", -5, 19, 0}, pgtype.Float4OID: {"FLOAT", 6, 7, 0}, pgtype.Float8OID: {"DOUBLE", 8, 15, 0},
	pgtype.NumericOID: {"DECIMAL", 3, 38, 4}, pgtype.BPCharOID: {"CHAR", 1, 255, 0},
	pgtype.DateOID: {"DATE", 91, 0, 0}, pgtype.TimestampOID: {"TIMESTAMP", 93, 0, 0}, pgtype.TimestamptzOID: {"TIMESTAMP", 93, 0, 0},
}

func jdbcTypeOf(t value.Type) jdbcType {
	j, known := jdbcTypes[t.OID]
	if !known {
		j = varchar
	}
	const header = 4 // of a type modifier
	switch modifier := int(t.Typmod()) - header; {
	case modifier < 0:
	case t.Is(value.Numeric):
		j.precision, j.scale = modifier>>16, max(0, modifier&0x3ff-modifier&0x400)
	case t.IsText():
		j.precision = modifier
	}
	return j
}

// declaration gives the name with its size, such as DECIMAL(19,4).
func (j jdbcType) declaration() string {
	switch j.name {
	case "DECIMAL":
		return fmt.Sprintf("%s(%d,%d)", j.name, j.precision, j.scale)
	case "VARCHAR", "CHAR":
		return fmt.Sprintf("%s(%d)", j.name, j.precision)
	}
	return j.name
}

// respellings turn PostgreSQL's text of a value into what Kylin's clients parse, where that is another.
var respellings = map[uint32]func(string) string{
	pgtype.BoolOID: func(text string) string { return fmt.Sprint(text == "t") },
	pgtype.TimestamptzOID: func(text string) string {
		if offset := strings.LastIndexAny(text, "+-"); offset > len("2000-01-01") {
			return text[:offset]
		}
		return text
	},
}

// parameterTypes holds the type of each Java class that a parameter may have. Any other takes the type that its use suggests.
var parameterTypes = map[string]uint32{
	"java.lang.Byte": pgtype.Int2OID, "java.lang.Short": pgtype.Int2OID, "java.lang.Integer": pgtype.Int4OID, "java.lang.Long": pgtype.Int8OID,
	"java.lang.Float": pgtype.Float4OID, "java.lang.Double": pgtype.Float8OID, "java.math.BigDecimal": pgtype.NumericOID,
	"java.lang.Boolean": pgtype.BoolOID, "java.sql.Date": pgtype.DateOID, "java.sql.Time": pgtype.TimeOID, "java.sql.Timestamp": pgtype.TimestampOID,
}
