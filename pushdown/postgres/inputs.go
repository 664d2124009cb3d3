package postgres

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/value"
)

const nullLength = math.MaxUint32

// checkReadable refuses a type that is carried as text and may hold a time zone, unless that text is in the ISO style.
// The others abbreviate zones, and PostgreSQL reads its own IST for India back as Israel's.
func checkReadable(t value.Type, settings value.Settings) error {
	element, isArray := t.Element()
	if !isArray {
		element = t
	}
	mayHoldZone := element.OID == pgtype.TstzrangeOID || element.OID == pgtype.TstzmultirangeOID || element.Info() == nil && !element.Enum
	if mayHoldZone && settings.DateStyle != "" && !strings.HasPrefix(settings.DateStyle, "ISO") {
		return sqlerr.Unsupported("values of type %s cannot be sent to the source unless DateStyle is ISO", t)
	}
	return nil
}

// encodeInput gives the binary form of a parameter: one column of rows as an array, or their number.
func encodeInput(parameter sqlprint.Parameter, rows value.Table) (data []byte, err error) {
	put := func(n uint32) { data = binary.BigEndian.AppendUint32(data, n) }
	if parameter.Column < 0 {
		put(uint32(len(rows)))
		return data, nil
	}
	asText, element := parameter.AsText(), parameter.Type.OID
	if asText {
		element = value.Text.OID
	}
	const dimensions, mayHoldNull, lowerBound = 1, 1, 1
	for _, word := range []uint32{dimensions, mayHoldNull, element, uint32(len(rows)), lowerBound} {
		put(word)
	}
	for _, row := range rows {
		put(nullLength)
		start, v := len(data), row[parameter.Column]
		switch {
		case v.IsNull():
			continue
		case asText:
			data = value.AppendText(data, parameter.Type, v, &sqlprint.Portable)
		default:
			if data, err = value.AppendBinary(data, &parameter.Type, v); err != nil {
				return nil, err
			}
		}
		binary.BigEndian.PutUint32(data[start-4:], uint32(len(data)-start))
	}
	return data, nil
}
