package session

import (
	"bytes"
	"strings"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/charset"
)

// copiedQuery gives the query whose rows a COPY sends, or nil if it reads rows.
func copiedQuery(stmt *pg_query.CopyStmt) *pg_query.Node {
	if stmt.IsFrom || stmt.Query != nil {
		return stmt.Query
	}
	var targets []*pg_query.Node
	for _, name := range stmt.Attlist {
		targets = append(targets, pg_query.MakeColumnRefNode([]*pg_query.Node{name}, -1))
	}
	if targets == nil {
		targets = append(targets, pg_query.MakeColumnRefNode([]*pg_query.Node{pg_query.MakeAStarNode()}, -1))
	}
	return selectNode(targets, &pg_query.Node{Node: &pg_query.Node_RangeVar{RangeVar: stmt.Relation}})
}

// copyOut runs COPY .. TO STDOUT.
func (s *Session) copyOut(p *portal, stmt *pg_query.CopyStmt) (result, error) {
	switch {
	case stmt.IsFrom:
		return result{}, refusal(p.statement.Node)
	case p.bound.query == nil:
		return result{}, refusal(stmt.Query)
	case stmt.Filename != "" || stmt.IsProgram:
		return result{}, sqlerr.New(pgerrcode.InsufficientPrivilege, "COPY cannot write to a file or program on the server").
			WithHint(`Use COPY TO STDOUT, or psql's \copy.`)
	}
	writer, err := newCopyWriter(p.statement, p.bound.query.columns, s.settings)
	if err != nil {
		return result{}, err
	}
	r, err := s.runQuery(s.ctx, p.bound.query, p.arguments, writer.layout.Formats)
	if err != nil {
		return result{}, err
	}
	defer r.rows.Close()
	s.client.BeginCopy(len(writer.layout.Columns), writer.binary)
	count, err := s.sendCopy(writer, r.rows)
	if err == nil {
		s.client.EndCopy()
	}
	return result{command: "COPY", counted: true, count: count}, err
}

func (s *Session) sendCopy(w *copyWriter, rows value.Rows) (count int64, err error) {
	var data []byte
	if w.binary {
		data = append(data, "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00"...) // with no flags and no extension
	} else if w.header {
		header, err := w.appendHeader(nil)
		if err != nil {
			return 0, err
		}
		if err := s.client.CopyData(header); err != nil {
			return 0, err
		}
	}
	for ; s.ctx.Err() == nil; count++ {
		row, err := rows.Next()
		if row == nil {
			if err == nil && w.binary {
				err = s.client.CopyData(append(data, 0xff, 0xff))
			}
			return count, err
		}
		if data, err = w.appendRow(data, row); err != nil {
			return count, err
		}
		if err := s.client.CopyData(data); err != nil {
			return count, err
		}
		data = data[:0]
	}
	return count, s.ctx.Err()
}

// copyWriter writes rows in one of COPY's formats.
type copyWriter struct {
	layout                   Layout
	charset                  *charset.Charset
	binary, csv, header      bool
	delimiter, quote, escape byte
	null                     string
	alwaysQuoted             []bool
	field                    []byte
}

func (w *copyWriter) appendHeader(dst []byte) ([]byte, error) {
	for i, column := range w.layout.Columns {
		if i > 0 {
			dst = append(dst, w.delimiter)
		}
		dst = w.appendEscaped(dst, []byte(column.Name), false)
	}
	return w.charset.EncodeFrom(append(dst, '\n'), 0)
}

func (w *copyWriter) appendRow(dst []byte, row []value.Value) ([]byte, error) {
	if w.binary {
		return w.layout.AppendRow(dst, row)
	}
	for i := range w.layout.Columns {
		if i > 0 {
			dst = append(dst, w.delimiter)
		}
		if row[i].IsNull() {
			dst = append(dst, w.null...)
			continue
		}
		w.field = w.layout.appendText(w.field[:0], i, &row[i])
		dst = w.appendEscaped(dst, w.field, w.alwaysQuoted[i])
	}
	return w.charset.EncodeFrom(append(dst, '\n'), 0)
}

func (w *copyWriter) appendEscaped(dst, field []byte, quoted bool) []byte {
	if w.csv {
		return w.appendCSV(dst, field, quoted)
	}
	for _, b := range field {
		switch {
		case b >= '\b' && b <= '\r':
			dst = append(dst, '\\', "btnvfr"[b-'\b'])
		case b == '\\' || b == w.delimiter:
			dst = append(dst, '\\', b)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}

func (w *copyWriter) appendCSV(dst, field []byte, quoted bool) []byte {
	quoted = quoted || string(field) == w.null || len(w.layout.Columns) == 1 && string(field) == `\.` ||
		bytes.ContainsAny(field, "\r\n") || bytes.IndexByte(field, w.delimiter) >= 0 || bytes.IndexByte(field, w.quote) >= 0
	if !quoted {
		return append(dst, field...)
	}
	dst = append(dst, w.quote)
	for _, b := range field {
		if b == w.quote || b == w.escape {
			dst = append(dst, w.escape)
		}
		dst = append(dst, b)
	}
	return append(dst, w.quote)
}

// checkDelimiter refuses the separators that could not be told from data.
func (w *copyWriter) checkDelimiter() error {
	switch {
	case w.delimiter == '\n' || w.delimiter == '\r':
		return sqlerr.New(pgerrcode.InvalidParameterValue, "COPY delimiter cannot be newline or carriage return")
	case strings.ContainsAny(w.null, "\r\n"):
		return sqlerr.New(pgerrcode.InvalidParameterValue, "COPY null representation cannot use newline or carriage return")
	case !w.csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, w.delimiter) >= 0:
		return sqlerr.New(pgerrcode.InvalidParameterValue, `COPY delimiter cannot be "%c"`, w.delimiter)
	case w.csv && w.delimiter == w.quote:
		return sqlerr.New(pgerrcode.InvalidParameterValue, "COPY delimiter and quote must be different")
	case strings.IndexByte(w.null, w.delimiter) >= 0:
		return sqlerr.Unsupported("COPY delimiter must not appear in the NULL specification")
	case w.csv && strings.IndexByte(w.null, w.quote) >= 0:
		return sqlerr.Unsupported("CSV quote character must not appear in the NULL specification")
	}
	return nil
}
