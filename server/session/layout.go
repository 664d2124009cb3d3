package session

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/charset"
	"github.com/cubist-db/cubist/server/setting"
)

const (
	textFormat   int16 = 0
	binaryFormat int16 = 1
)

// Column describes a column of a result.
type Column struct {
	Name string
	Type value.Type
	// TableOID and Number (from 1) say which table column this is, if it is one.
	TableOID uint32
	Number   int16
}

func sameColumns(a, b []Column) bool {
	return slices.EqualFunc(a, b, func(a, b Column) bool { return a.Name == b.Name && a.Type == b.Type })
}

// Layout says how a result's rows are written.
type Layout struct {
	Columns []Column
	Formats []int16 // for each column 0 (text) or 1 (binary)

	settings *setting.Values
}

// allText is shared by the layouts that have no binary column.
var allText [256]int16

func errFormat(code int16) error {
	return sqlerr.New(pgerrcode.InvalidParameterValue, "unsupported format code: %d", code)
}

func newLayout(columns []Column, formats []int16, current *setting.Values) (Layout, error) {
	switch {
	case columns == nil:
		return Layout{}, nil
	case len(formats) == 0 && len(columns) <= len(allText):
		formats = allText[:len(columns)]
	case len(formats) == 0:
		formats = make([]int16, len(columns))
	case len(formats) == len(columns):
	case len(formats) == 1:
		formats = slices.Repeat(formats, len(columns))
	default:
		return Layout{}, sqlerr.New(pgerrcode.ProtocolViolation, "bind message has %d result formats but query has %d columns", len(formats), len(columns))
	}
	for i, format := range formats {
		if format == binaryFormat {
			if err := current.Charset.CheckBinary(columns[i].Type); err != nil {
				return Layout{}, err
			}
		} else if format != textFormat {
			return Layout{}, errFormat(format)
		}
	}
	return Layout{Columns: columns, Formats: formats, settings: current}, nil
}

// AppendRow writes row as DataRow and binary COPY have it: the number of fields, then each with its length.
func (l *Layout) AppendRow(dst []byte, row []value.Value) (_ []byte, err error) {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(l.Columns)))
	encoding, row := l.settings.Charset, row[:len(l.Columns)]
	for i := range row {
		v, t, inText := &row[i], &l.Columns[i].Type, l.Formats[i] == textFormat
		dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32) // the length of NULL
		start := len(dst)
		switch kind := v.Kind(); {
		case kind == value.KindNull:
			continue
		case kind == value.KindEncoded, kind == value.KindText && (inText || t.OID == pgtype.TextOID):
			dst = append(dst, v.Text()...)
		case inText:
			dst = l.appendText(dst, i, v)
		default:
			if dst, err = value.AppendBinary(dst, t, *v); err != nil {
				return nil, err
			}
		}
		if encoding.Converts() && (inText || charset.IsTextual(*t)) {
			if dst, err = encoding.EncodeFrom(dst, start); err != nil {
				return nil, err
			}
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, nil
}

func (l *Layout) appendText(dst []byte, column int, v *value.Value) []byte {
	return value.AppendText(dst, l.Columns[column].Type, *v, &l.settings.Options.Settings)
}
