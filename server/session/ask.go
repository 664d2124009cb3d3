package session

import (
	"context"
	"errors"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner"
)

const (
	// maxAnswerBytes bounds an Answer, which is held in memory.
	maxAnswerBytes = 256 << 20
	// What Go needs beside the texts. The list of rows is there twice while it grows.
	rowOverhead, fieldOverhead = 48, 24
)

// Question is one statement for a session of its own.
type Question struct {
	Login
	SQL string
	// Params are the texts of $1 and so on; nil is NULL. One whose OID is 0 or missing gets the type that its use suggests.
	Params    []*string
	ParamOIDs []uint32
	// MaxRows, if positive, cuts the result short.
	MaxRows int
	// Describe gives the Params and Columns alone, and runs nothing.
	Describe bool
	// Keep, if set, takes each row in the Answer's place, and says how many bytes it holds by now.
	Keep func(row []*string) (bytes int)
}

// Answer is a statement's whole result.
type Answer struct {
	Params  []value.Type
	Columns []Column
	// Rows hold PostgreSQL's text for each value; nil is NULL.
	Rows      [][]*string
	Truncated bool
	Command   string
	Notices   []string
	// Record says how a query was answered. It is zero if no table or cube was read.
	Record planner.Record
}

// Ask runs a statement exactly as it would run for the same user on the wire: with the same rights, limits and logs.
func (m *Manager) Ask(ctx context.Context, question Question) (*Answer, error) {
	gathered := &gatherer{limit: question.MaxRows, keep: question.Keep}
	s, err := m.Open(ctx, question.Login, gathered)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	s.asked = &gathered.Answer
	params := make([][]byte, len(question.Params))
	for i, text := range question.Params {
		if text != nil {
			params[i] = append([]byte{}, *text...)
		}
	}
	if err := s.Parse("", question.SQL, question.ParamOIDs); err != nil {
		return nil, err
	}
	if question.Describe {
		types, layout, err := s.DescribeStatement("")
		if err != nil {
			return nil, err
		}
		return &Answer{Params: types, Columns: layout.Columns}, nil
	}
	if err := s.Bind("", "", nil, params, nil); err != nil {
		return nil, err
	}
	gathered.Columns = s.portals.get("").layout.Columns
	if _, err := s.Execute("", 0); err != nil && !errors.Is(err, errEnough) {
		return nil, err
	}
	return &gathered.Answer, nil
}

var errEnough = errors.New("enough rows")

// gatherer is the Client of a Question.
type gatherer struct {
	Answer
	keep         func([]*string) int
	limit, bytes int
	field        []byte
}

func (g *gatherer) Row(layout *Layout, row []value.Value) error {
	if g.limit > 0 && len(g.Rows) == g.limit {
		g.Truncated, g.Command = true, "SELECT"
		return errEnough
	}
	fields, texts := make([]*string, len(layout.Columns)), make([]string, len(layout.Columns))
	g.bytes += rowOverhead + len(fields)*fieldOverhead
	for i := range fields {
		if row[i].IsNull() {
			continue
		} else if g.bytes+len(row[i].Text()) > maxAnswerBytes { // before a huge value is copied
			return tooLarge()
		}
		g.field = layout.appendText(g.field[:0], i, &row[i])
		texts[i], fields[i] = string(g.field), &texts[i]
		g.bytes += len(g.field)
	}
	if g.keep != nil {
		g.bytes = g.keep(fields)
	} else {
		g.Rows = append(g.Rows, fields)
	}
	if g.bytes > maxAnswerBytes {
		return tooLarge()
	}
	return nil
}

func tooLarge() error {
	return sqlerr.New(pgerrcode.ProgramLimitExceeded, "a result over HTTP may take at most %d MB", maxAnswerBytes>>20).
		WithHint("Add a LIMIT, or use the SQL port, which streams.")
}

func (g *gatherer) Complete(command string, _ int64) { g.Command = command }

func (g *gatherer) Notice(_ string, notice *sqlerr.Error) {
	g.Notices = append(g.Notices, notice.Message)
}

func (*gatherer) CopyData([]byte) error { return sqlerr.Unsupported("COPY works only on the SQL port") }

func (*gatherer) Describe(*Layout) error     { return nil }
func (*gatherer) SettingChanged(_, _ string) {}
func (*gatherer) BeginCopy(int, bool)        {}
func (*gatherer) EndCopy()                   {}
