package pgwire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// The longest messages that are read.
const (
	maxLoginMessage = 10_000
	maxMessage      = 64 << 20
)

func violation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(pgerrcode.ProtocolViolation, format, args...)
}

// reader splits a client's bytes into messages. A body is valid until the next read.
type reader struct{ *bufio.Reader }

// message reads one with a type, which must be among kinds.
func (r reader) message(kinds string, limit int) (kind byte, body []byte, err error) {
	if kind, err = r.ReadByte(); err != nil {
		return 0, nil, err
	}
	if strings.IndexByte(kinds, kind) < 0 {
		return 0, nil, violation("invalid frontend message type %d", kind)
	}
	body, err = r.body(limit)
	return kind, body, err
}

// body reads a length and what it covers.
func (r reader) body(limit int) ([]byte, error) {
	header, err := r.take(4)
	if err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(header)) - 4
	switch {
	case size < 0:
		return nil, violation("invalid message length")
	case size > int64(limit):
		return nil, violation("invalid message length").WithDetail("It has %d bytes, and the limit is %d.", size, limit)
	case size <= int64(r.Size()):
		return r.take(int(size))
	}
	var body bytes.Buffer // grows with what arrives, not with what was announced
	_, err = io.CopyN(&body, r.Reader, size)
	return body.Bytes(), err
}

func (r reader) take(n int) ([]byte, error) {
	data, err := r.Peek(n)
	if err == nil {
		_, err = r.Discard(n)
	}
	return data, err
}
