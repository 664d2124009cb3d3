package harness

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// Null stands for NULL in an Answer. No text can hold its first byte.
const Null = "\x00NULL"

// Answer is a server's whole response to one query.
type Answer struct {
	Columns []Column
	// Rows hold each field as it was sent, except that a binary float is turned into text.
	Rows           [][]string
	State, Message string // of an error
}

// Column is the name and type of a column of an Answer.
type Column struct {
	Name string
	OID  uint32
}

// Mode is a way to send a query and to take its result.
type Mode string

// The modes.
const (
	Simple         Mode = "simple"
	ExtendedText   Mode = "text"
	ExtendedBinary Mode = "binary"
)

// Modes lists them all.
var Modes = []Mode{Simple, ExtendedText, ExtendedBinary}

// Ask sends a simple query in a session of its own, which has ended when it returns, after settings of the form NAME=VALUE.
func Ask(url, sql string, settings ...string) Answer { return Simple.Ask(url, sql, settings...) }

// Query is Ask for a query that must succeed.
func Query(t testing.TB, url, sql string, settings ...string) [][]string {
	t.Helper()
	answer := Ask(url, sql, settings...)
	if answer.State != "" {
		t.Fatalf("%s: %s\nin: %.300s", answer.State, answer.Message, sql)
	}
	return answer.Rows
}

// Ask is the package's Ask in this mode.
func (m Mode) Ask(url, sql string, settings ...string) Answer {
	ctx := context.Background()
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return failure(err)
	}
	defer pgtest.HangUp(conn)
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		if err := conn.Exec(ctx, "SET "+name+" = "+sqlprint.Literal(value)).Close(); err != nil {
			return failure(err)
		}
	}
	return m.AskOn(conn, sql)
}

// AskOn sends a query on an open connection. Of several statements in a simple query, the last one answers.
func (m Mode) AskOn(conn *pgconn.PgConn, sql string) (answer Answer) {
	ctx := context.Background()
	if m != Simple {
		format := int16(pgtype.TextFormatCode)
		if m == ExtendedBinary {
			format = pgtype.BinaryFormatCode
		}
		return read(conn.ExecParams(ctx, sql, nil, nil, nil, []int16{format}))
	}
	results := conn.Exec(ctx, sql)
	for results.NextResult() {
		answer = read(results.ResultReader())
	}
	if err := results.Close(); err != nil {
		return failure(err)
	}
	return answer
}

func read(result *pgconn.ResultReader) (answer Answer) {
	fields := result.FieldDescriptions()
	for _, field := range fields {
		answer.Columns = append(answer.Columns, Column{Name: field.Name, OID: field.DataTypeOID})
	}
	for result.NextRow() {
		row := make([]string, len(fields))
		for i, data := range result.Values() {
			row[i] = fieldText(fields[i], data)
		}
		answer.Rows = append(answer.Rows, row)
	}
	if _, err := result.Close(); err != nil {
		return failure(err)
	}
	return answer
}

func fieldText(field pgconn.FieldDescription, data []byte) string {
	isBinary := field.Format == pgtype.BinaryFormatCode
	switch {
	case data == nil:
		return Null
	case isBinary && field.DataTypeOID == pgtype.Float4OID && len(data) == 4:
		return strconv.FormatFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(data))), 'g', -1, 32)
	case isBinary && field.DataTypeOID == pgtype.Float8OID && len(data) == 8:
		return strconv.FormatFloat(math.Float64frombits(binary.BigEndian.Uint64(data)), 'g', -1, 64)
	}
	return string(data)
}

func failure(err error) Answer {
	var refusal *pgconn.PgError
	if errors.As(err, &refusal) {
		return Answer{State: refusal.Code, Message: strings.TrimSpace(refusal.Message + " " + refusal.Detail + " " + refusal.Hint)}
	}
	return Answer{State: pgerrcode.ConnectionFailure, Message: err.Error()}
}
