// Package value owns PostgreSQL's types and values as Cubist holds them: their order, equality, arithmetic and
// text and binary forms.
package value

import "github.com/jackc/pgx/v5/pgtype"

// Type is a PostgreSQL type. A domain is its base type.
type Type struct {
	OID uint32
	// Mod is PostgreSQL's type modifier plus one, so that the zero value has none.
	Mod int32 `json:",omitempty"`
	// Collation is the quoted, qualified name of a text type's collation. Empty is the database's default.
	Collation string `json:",omitempty"`
	// Name is the quoted, qualified name of a type that is not built in. That of an array ends in [].
	Name string `json:",omitempty"`
	Enum bool   `json:",omitempty"`
	// OfEnum marks an array of an enum.
	OfEnum bool `json:",omitempty"`
	// Pair is the OID of the array of a type that is not built in, or of such an array's element.
	Pair uint32 `json:",omitempty"`
}

// The types whose values Cubist understands. Values of any other type are carried as their text.
var (
	Bool        = Type{OID: pgtype.BoolOID}
	Int2        = Type{OID: pgtype.Int2OID}
	Int4        = Type{OID: pgtype.Int4OID}
	Int8        = Type{OID: pgtype.Int8OID}
	Float4      = Type{OID: pgtype.Float4OID}
	Float8      = Type{OID: pgtype.Float8OID}
	Numeric     = Type{OID: pgtype.NumericOID}
	Text        = Type{OID: pgtype.TextOID}
	Varchar     = Type{OID: pgtype.VarcharOID}
	Bpchar      = Type{OID: pgtype.BPCharOID}
	Name        = Type{OID: pgtype.NameOID}
	Date        = Type{OID: pgtype.DateOID}
	Time        = Type{OID: pgtype.TimeOID}
	Timestamp   = Type{OID: pgtype.TimestampOID}
	Timestamptz = Type{OID: pgtype.TimestamptzOID}
	Interval    = Type{OID: pgtype.IntervalOID}
	// Unknown is the type of a quoted literal or NULL before its context gives it one.
	Unknown = Type{OID: pgtype.UnknownOID}
	Record  = Type{OID: pgtype.RecordOID}
	// State is the type of a measure's mergeable state, which no other engine can be given.
	State = Type{OID: internalOID}
)

const internalOID = 2281

// CCollation orders text by its bytes, and is that of the type name.
const CCollation = `"pg_catalog"."C"`

// Is reports whether the types are the same but for modifier and collation.
func (t Type) Is(other Type) bool { return t.OID == other.OID }

// Typmod is the type modifier as PostgreSQL sends it: -1 for none.
func (t Type) Typmod() int32 { return t.Mod - 1 }

// WithTypmod returns t with PostgreSQL's type modifier typmod.
func (t Type) WithTypmod(typmod int32) Type {
	t.Mod = typmod + 1
	return t
}

// IsInteger reports whether t is smallint, integer or bigint.
func (t Type) IsInteger() bool {
	return t.OID == pgtype.Int2OID || t.OID == pgtype.Int4OID || t.OID == pgtype.Int8OID
}

// IsFloat reports whether t is real or double precision.
func (t Type) IsFloat() bool { return t.Is(Float4) || t.Is(Float8) }

// IsExact reports whether t is an integer type or numeric.
func (t Type) IsExact() bool { return t.IsInteger() || t.Is(Numeric) }

// IsText reports whether t is a character type, and so has a collation.
func (t Type) IsText() bool {
	return t.OID == pgtype.TextOID || t.OID == pgtype.VarcharOID || t.OID == pgtype.BPCharOID || t.OID == pgtype.NameOID
}

// IsInstant reports whether t is date, timestamp or timestamptz.
func (t Type) IsInstant() bool { return t.Is(Date) || t.Is(Timestamp) || t.Is(Timestamptz) }

// HasOrder reports whether Compare gives PostgreSQL's order for t; for text, that of the "C" collation.
func (t Type) HasOrder() bool {
	return t.IsExact() || t.IsFloat() || t.IsText() || t.IsInstant() ||
		t.Is(Bool) || t.Is(Time) || t.Is(Interval) || t.OID == pgtype.UUIDOID
}

// HasKey reports whether AppendKey gives PostgreSQL's equality for t; for text, that of a deterministic collation.
func (t Type) HasKey() bool {
	return t.HasOrder() || t.Enum || t.OID == pgtype.InetOID || t.OID == pgtype.ByteaOID
}
