package pgwire

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/session"
)

// flushSize is how much of a long result is written at a time.
const flushSize = 64 << 10

// writer is a session's Client. It gathers messages, so that most answers take one write. Those of every query are
// built in place, as pgproto3 would need their fields copied first.
type writer struct {
	to      io.Writer
	buf     []byte
	session *session.Session // nil until the login is complete
}

func (w *writer) flush() error {
	for rest := w.buf; len(rest) > 0; {
		// In parts, so that a slow client is seen to make progress through a huge row.
		n, err := w.to.Write(rest[:min(len(rest), 2*flushSize)])
		if err != nil {
			w.buf = nil
			return err
		}
		rest = rest[n:]
	}
	if w.buf = w.buf[:0]; cap(w.buf) > 4*flushSize {
		w.buf = nil
	}
	return nil
}

func (w *writer) flushIfFull() error {
	if len(w.buf) < flushSize {
		return nil
	}
	return w.flush()
}

func (w *writer) send(message pgproto3.BackendMessage) {
	// Encoding fails only past a gigabyte.
	if encoded, err := message.Encode(w.buf); err == nil {
		w.buf = encoded
	}
}

// begin starts a message, which is part of buf only once finish has been called.
func (w *writer) begin(kind byte) []byte { return append(w.buf, kind, 0, 0, 0, 0) }

func (w *writer) finish(extended []byte) {
	length := extended[len(w.buf)+1:]
	binary.BigEndian.PutUint32(length, uint32(len(length)))
	w.buf = extended
}

// label converts a name or message for the client. A NUL would end it early, and with it the client's grip on the stream.
func (w *writer) label(text string) string {
	text = strings.ReplaceAll(text, "\x00", "?")
	if w.session == nil {
		return text
	}
	return w.session.Charset().Label(text)
}

func (w *writer) Describe(layout *session.Layout) error {
	if layout.Columns == nil {
		w.send(&pgproto3.NoData{})
		return nil
	}
	m := binary.BigEndian.AppendUint16(w.begin('T'), uint16(len(layout.Columns)))
	for i := range layout.Columns {
		column := &layout.Columns[i]
		m = append(append(m, w.label(column.Name)...), 0)
		m = binary.BigEndian.AppendUint32(m, column.TableOID)
		m = binary.BigEndian.AppendUint16(m, uint16(column.Number))
		m = binary.BigEndian.AppendUint32(m, column.Type.OID)
		m = binary.BigEndian.AppendUint16(m, uint16(column.Type.Size()))
		m = binary.BigEndian.AppendUint32(m, uint32(column.Type.Typmod()))
		m = binary.BigEndian.AppendUint16(m, uint16(layout.Formats[i]))
	}
	w.finish(m)
	return w.flushIfFull()
}

func (w *writer) Row(layout *session.Layout, row []value.Value) error {
	m, err := layout.AppendRow(w.begin('D'), row)
	if err != nil {
		return err
	}
	w.finish(m)
	return w.flushIfFull()
}

func (w *writer) Complete(command string, rows int64) {
	if command == "" {
		w.send(&pgproto3.EmptyQueryResponse{})
		return
	}
	m := append(w.begin('C'), command...)
	if rows >= 0 {
		m = strconv.AppendInt(append(m, ' '), rows, 10)
	}
	w.finish(append(m, 0))
}

func (w *writer) ready(status byte) error {
	w.finish(append(w.begin('Z'), status))
	return w.flush()
}

func (w *writer) report(severity string, e *sqlerr.Error) *pgproto3.ErrorResponse {
	report := &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: e.Code, Position: int32(e.Position),
		Message: w.label(e.Message), Detail: w.label(e.Detail), Hint: w.label(e.Hint),
	}
	if errors.Is(e, session.ErrResultChanged) {
		report.Routine = "RevalidateCachedQuery" // by which pgJDBC and others know to prepare again
	}
	return report
}

func (w *writer) Notice(severity string, notice *sqlerr.Error) {
	w.send((*pgproto3.NoticeResponse)(w.report(severity, notice)))
}

func (w *writer) SettingChanged(name, value string) {
	w.send(&pgproto3.ParameterStatus{Name: name, Value: w.label(value)})
}

func (w *writer) BeginCopy(columns int, binary bool) {
	var format byte
	if binary {
		format = 1
	}
	w.send(&pgproto3.CopyOutResponse{OverallFormat: format, ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, columns)})
}

func (w *writer) CopyData(data []byte) error {
	w.finish(append(w.begin('d'), data...))
	return w.flushIfFull()
}

func (w *writer) EndCopy() { w.send(&pgproto3.CopyDone{}) }
