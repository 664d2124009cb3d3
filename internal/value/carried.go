package value

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
)

// textCodec converts between the text and binary forms of a type that is carried as its text.
type textCodec struct {
	encode func(dst []byte, text string) ([]byte, error)
	decode func(data []byte) (text string, ok bool)
	// unchecked says that encode trusts its text to be what PostgreSQL prints, and so cannot serve to parse input.
	unchecked bool
}

// canonical respells input as PostgreSQL prints it.
func (c textCodec) canonical(text string) (Value, error) {
	data, err := c.encode(nil, text)
	if err != nil {
		return Null, err
	}
	text, _ = c.decode(data)
	return OfText(text), nil
}

var carried = map[uint32]textCodec{
	pgtype.UUIDOID:   {encode: encodeUUID, decode: decodeUUID},
	pgtype.ByteaOID:  {encode: encodeBytea, decode: func(data []byte) (string, bool) { return `\x` + hex.EncodeToString(data), true }},
	pgtype.JSONOID:   {encode: encodeJSON, decode: func(data []byte) (string, bool) { return string(data), true }},
	pgtype.JSONBOID:  prefixed("\x01"),
	pgtype.XMLOID:    prefixed(""),
	voidOID:          prefixed(""),
	nodeTreeOID:      prefixed(""),
	pgtype.OIDOID:    {encode: encodeOID, decode: decodeOID},
	pgtype.XIDOID:    {encode: encodeOID, decode: decodeOID},
	pgtype.CIDOID:    {encode: encodeOID, decode: decodeOID},
	pgtype.QCharOID:  {encode: encodeChar, decode: decodeChar},
	pgtype.InetOID:   network(false),
	pgtype.CIDROID:   network(true),
	pgtype.TimetzOID: {encode: encodeTimetz, decode: decodeTimetz},

	pgtype.MacaddrOID: throughPgx(pgtype.MacaddrOID),
	pgtype.BitOID:     throughPgx(pgtype.BitOID),
	pgtype.VarbitOID:  throughPgx(pgtype.VarbitOID),
	pgtype.TIDOID:     throughPgx(pgtype.TIDOID),
}

const (
	nodeTreeOID = 194
	voidOID     = 2278
)

// prefixed is the codec of a type whose binary form is its text after a version.
func prefixed(version string) textCodec {
	return textCodec{
		encode:    func(dst []byte, text string) ([]byte, error) { return append(append(dst, version...), text...), nil },
		decode:    func(data []byte) (string, bool) { return strings.CutPrefix(string(data), version) },
		unchecked: true,
	}
}

// throughPgx is the codec of a type that pgx prints as PostgreSQL does.
func throughPgx(oid uint32) textCodec {
	convert := func(dst, data []byte, from, to int16) ([]byte, error) {
		types := pgtype.NewMap()
		known, _ := types.TypeForOID(oid)
		decoded, err := known.Codec.DecodeValue(types, oid, from, append([]byte{}, data...))
		if err != nil {
			return dst, err
		}
		return types.Encode(oid, to, decoded, dst)
	}
	return textCodec{
		encode: func(dst []byte, text string) ([]byte, error) {
			return convert(dst, []byte(text), pgtype.TextFormatCode, pgtype.BinaryFormatCode)
		},
		decode: func(data []byte) (string, bool) {
			text, err := convert(nil, data, pgtype.BinaryFormatCode, pgtype.TextFormatCode)
			return string(text), err == nil
		},
		unchecked: true,
	}
}

var uuidSpelling = regexp.MustCompile(`^(?:[[:xdigit:]]{4}-?){7}[[:xdigit:]]{4}$`)

func encodeUUID(dst []byte, text string) ([]byte, error) {
	body := text
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		body = text[1 : len(text)-1]
	}
	if !uuidSpelling.MatchString(body) {
		return dst, invalidText("uuid", text)
	}
	return hex.AppendDecode(dst, []byte(strings.ReplaceAll(body, "-", "")))
}

func decodeUUID(data []byte) (string, bool) {
	if len(data) != 16 {
		return "", false
	}
	return pgtype.UUID{Bytes: [16]byte(data), Valid: true}.String(), true
}

func encodeBytea(dst []byte, text string) ([]byte, error) {
	if !strings.Contains(text, `\`) {
		return append(dst, text...), nil
	}
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		if data, err := hex.AppendDecode(dst, []byte(digits)); err == nil {
			return data, nil
		}
	}
	return dst, ErrUnfamiliar
}

func encodeJSON(dst []byte, text string) ([]byte, error) {
	if !json.Valid([]byte(text)) {
		return dst, ErrUnfamiliar
	}
	return append(dst, text...), nil
}

func encodeOID(dst []byte, text string) ([]byte, error) {
	n, err := strconv.ParseUint(text, 10, 32)
	if err != nil || n != 0 && text[0] == '0' {
		return dst, ErrUnfamiliar
	}
	return binary.BigEndian.AppendUint32(dst, uint32(n)), nil
}

func decodeOID(data []byte) (string, bool) {
	if len(data) != 4 {
		return "", false
	}
	return strconv.FormatUint(uint64(binary.BigEndian.Uint32(data)), 10), true
}

func encodeChar(dst []byte, text string) ([]byte, error) {
	if len(text) == 4 && text[0] == '\\' {
		if n, err := strconv.ParseUint(text[1:], 8, 9); err == nil {
			return append(dst, byte(n)), nil
		}
	}
	return append(dst, scanner(text).peek()), nil
}

func decodeChar(data []byte) (string, bool) {
	switch {
	case len(data) != 1 || data[0] == 0:
		return "", len(data) == 1
	case data[0] >= 0x80:
		return fmt.Sprintf(`\%o`, data[0]), true
	}
	return string(data), true
}

// network is the codec of inet or cidr: a family, the bits of the mask, whether it is a cidr, a length and the address.
func network(cidr bool) textCodec {
	encode := func(dst []byte, text string) ([]byte, error) {
		prefix, err := netip.ParsePrefix(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil && address.Zone() == "" {
			prefix, err = netip.PrefixFrom(address, address.BitLen()), nil
		}
		if err != nil || cidr && prefix != prefix.Masked() {
			return dst, ErrUnfamiliar
		}
		address := prefix.Addr().AsSlice()
		dst = append(dst, 2+byte(len(address)/16), byte(prefix.Bits()), byte(OfBool(cidr).bits), byte(len(address)))
		return append(dst, address...), nil
	}
	decode := func(data []byte) (string, bool) {
		address, ok := netip.AddrFromSlice(data[min(len(data), 4):])
		if !ok || int(data[1]) > address.BitLen() {
			return "", false
		}
		text := address.String()
		if raw := address.As16(); address.Is6() && [12]byte(raw[:12]) == [12]byte{} && raw[12]|raw[13] != 0 {
			text = "::" + netip.AddrFrom4([4]byte(raw[12:])).String()
		}
		if cidr || int(data[1]) < address.BitLen() {
			text += "/" + strconv.Itoa(int(data[1]))
		}
		return text, true
	}
	return textCodec{encode: encode, decode: decode}
}

func encodeTimetz(dst []byte, text string) ([]byte, error) {
	m, err := readTime("time with time zone", text)
	if err == nil && !m.hasOffset {
		err = ErrUnfamiliar // it takes today's offset
	}
	dst = binary.BigEndian.AppendUint64(dst, uint64(m.clock.micros()))
	return binary.BigEndian.AppendUint32(dst, uint32(-m.offset/MicrosPerSecond)), err
}

func decodeTimetz(data []byte) (string, bool) {
	if len(data) != 12 {
		return "", false
	}
	micros := binary.BigEndian.Uint64(data)
	return string(appendOffset(appendClock(nil, micros, 2), -int64(readInt32(data[8:])))), micros <= MicrosPerDay
}
