package postgres

import (
	"encoding/binary"
	"errors"
)

// copyHeaderSize is that of the signature, the flags and an empty extension.
const copyHeaderSize = 19

var errMalformedCopy = errors.New("it sent malformed COPY data")

// copyParser splits binary COPY data, which a server sends as one message for each row.
type copyParser struct {
	begun  bool
	fields [][]byte
}

// row gives a message's fields, which borrow data, or nil for the trailer.
func (p *copyParser) row(data []byte, columns int) ([][]byte, error) {
	if !p.begun {
		p.begun, data = true, data[min(copyHeaderSize, len(data)):]
	}
	if len(data) < 2 {
		return nil, errMalformedCopy
	}
	count := int16(binary.BigEndian.Uint16(data))
	if count < 0 {
		return nil, nil
	}
	if int(count) < columns { // a query without columns is printed with one
		return nil, errMalformedCopy
	}
	fields, data := p.fields[:0], data[2:]
	for range count {
		if len(data) < 4 {
			return nil, errMalformedCopy
		}
		length := binary.BigEndian.Uint32(data)
		data = data[4:]
		switch {
		case length == nullLength:
			fields = append(fields, nil)
		case int(length) > len(data):
			return nil, errMalformedCopy
		default:
			fields, data = append(fields, data[:length]), data[length:]
		}
	}
	p.fields = fields
	return fields, nil
}
