package value

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// TypeInfo is what pg_type says of a built-in type.
type TypeInfo struct {
	OID       uint32
	Name      string // as in pg_type: int4
	Display   string // as in messages: integer
	Size      int16
	Kind      byte // typtype
	Category  byte
	Preferred bool
	// Element is also set for types that only allow subscripts, such as point.
	Element, Array uint32
	// Subtype is what a range is a range of, or a multirange's range type.
	Subtype    uint32
	Collatable bool
	// Equatable and Sortable say whether PostgreSQL can group and order by the type.
	Equatable, Sortable bool
}

// The table is generated along with the others of package internal/binder/builtin.
//
//go:embed typeinfo.tsv
var typeTable string

// BuiltinTypes lists the built-in types by OID. It must not be changed.
var BuiltinTypes = readTypes()

var typesByOID = func() []*TypeInfo {
	index := make([]*TypeInfo, BuiltinTypes[len(BuiltinTypes)-1].OID+1)
	for _, info := range BuiltinTypes {
		index[info.OID] = info
	}
	return index
}()

func readTypes() (types []*TypeInfo) {
	for line := range strings.Lines(typeTable) {
		f := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		number := func(i int) int { n, _ := strconv.Atoi(f[i]); return n }
		types = append(types, &TypeInfo{
			OID: uint32(number(0)), Name: f[1], Display: f[2], Size: int16(number(3)), Kind: f[4][0], Category: f[5][0],
			Preferred: f[6] == "t", Element: uint32(number(7)), Array: uint32(number(8)), Subtype: uint32(number(9)),
			Collatable: f[10] == "t", Equatable: f[11] == "t", Sortable: f[12] == "t",
		})
	}
	return types
}

// Info describes t, or gives nil if t is not built in.
func (t Type) Info() *TypeInfo {
	if t.OID >= uint32(len(typesByOID)) {
		return nil
	}
	return typesByOID[t.OID]
}

// TypeByOID finds a built-in type.
func TypeByOID(oid uint32) (Type, bool) {
	t := Type{OID: oid}
	return t, t.Info() != nil
}

// Element gives the type of an array's elements, which keeps the array's modifier and collation.
func (t Type) Element() (Type, bool) {
	if info := t.Info(); info != nil {
		if info.Element == 0 || info.Size != -1 {
			return Type{}, false
		}
		t.OID = info.Element
		return t, true
	}
	name, isArray := strings.CutSuffix(t.Name, "[]")
	if !isArray || t.Pair == 0 {
		return Type{}, false
	}
	return Type{OID: t.Pair, Pair: t.OID, Mod: t.Mod, Collation: t.Collation, Name: name, Enum: t.OfEnum}, true
}

// Array gives the type of an array of t, which keeps t's modifier and collation.
func (t Type) Array() (Type, bool) {
	if info := t.Info(); info != nil {
		t.OID = info.Array
		return t, t.OID != 0
	}
	if strings.HasSuffix(t.Name, "[]") || t.Pair == 0 {
		return Type{}, false
	}
	return Type{OID: t.Pair, Pair: t.OID, Mod: t.Mod, Collation: t.Collation, Name: t.Name + "[]", OfEnum: t.Enum}, true
}

// NamesCatalogObject reports whether t, or its element, names an object of pg_catalog, as regclass does. Those of text search
// are the source's.
func (t Type) NamesCatalogObject() bool {
	if element, ok := t.Element(); ok {
		t = element
	}
	info := t.Info()
	return info != nil && (info.OID == pgtype.ACLItemOID ||
		strings.HasPrefix(info.Name, "reg") && info.Name != "regconfig" && info.Name != "regdictionary")
}

// Size is pg_type.typlen: negative for a type whose values vary in size.
func (t Type) Size() int16 {
	if info := t.Info(); info != nil {
		return info.Size
	}
	if t.Enum {
		return 4
	}
	return -1
}

// String names t as format_type does, with its modifier if it has one.
func (t Type) String() string {
	info := t.Info()
	switch {
	case info == nil:
		return displayName(t.Name)
	case t.Mod == 0:
		return info.Display
	}
	if element, ok := t.Element(); ok {
		return element.String() + "[]"
	}
	if first, zone, ok := strings.Cut(info.Display, " with"); ok {
		return first + t.modifier() + " with" + zone
	}
	return info.Display + t.modifier()
}

// displayName drops the default schema and needless quotes from a quoted, qualified name.
func displayName(name string) string {
	name = strings.TrimPrefix(name, `"public".`)
	if strings.Trim(name, `abcdefghijklmnopqrstuvwxyz0123456789_".[]`) == "" && !strings.Contains(name, `""`) {
		return strings.ReplaceAll(name, `"`, "")
	}
	return name
}

// SQL names t, with its modifier, so that it means the same under any search path.
func (t Type) SQL() string {
	info := t.Info()
	if info == nil {
		return t.Name
	}
	if element, ok := t.Element(); ok && element.Info().Array == t.OID {
		return element.SQL() + "[]"
	}
	switch {
	case t.Is(Interval) && t.Mod != 0:
		return "interval" + t.modifier() // only the keyword takes fields
	case t.OID == pgtype.QCharOID:
		return `pg_catalog."char"`
	}
	return "pg_catalog." + info.Name + t.modifier()
}

// intervalFields spells the field masks of an interval's modifier.
var intervalFields = map[int32]string{
	4: " year", 2: " month", 8: " day", 1024: " hour", 2048: " minute", 4096: " second", 6: " year to month",
	1032: " day to hour", 3080: " day to minute", 7176: " day to second", 3072: " hour to minute",
	7168: " hour to second", 6144: " minute to second",
}

func (t Type) modifier() string {
	typmod := t.Typmod()
	switch {
	case typmod < 0:
		return ""
	case t.Is(Numeric):
		typmod -= lengthHeader
		return fmt.Sprintf("(%d,%d)", typmod>>16, (typmod&0x7ff^1024)-1024) // the scale has 11 bits and a sign
	case t.Is(Varchar), t.Is(Bpchar):
		typmod -= lengthHeader
	case t.Is(Interval):
		fields := intervalFields[typmod>>16]
		if precision := typmod & 0xffff; precision != 0xffff {
			return fmt.Sprintf("%s(%d)", fields, precision)
		}
		return fields
	}
	return fmt.Sprintf("(%d)", typmod)
}
