package console

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/cubist-db/cubist/server/rest"
	"github.com/cubist-db/cubist/server/session"
)

// exportQuery runs the query again, for all of its rows. They are sent only once all are there, so that a failure leaves no
// file that looks whole.
func (q *request) exportQuery() error {
	head, rows := newSheet(), newSheet()
	answer, err := q.ask(session.Question{Keep: rows.add})
	if err != nil {
		return err
	}
	var names []*string
	for _, column := range answer.Columns {
		names = append(names, &column.Name)
	}
	head.add(names)
	q.w.Header().Set("Content-Disposition", `attachment; filename="query.csv"`)
	rest.Begin(q.w, http.StatusOK, "text/csv; charset=utf-8")
	// Without the mark, Excel does not read UTF-8. Writing fails only for a client that has gone.
	_, _ = io.Copy(q.w, io.MultiReader(strings.NewReader("\uFEFF"), head.text(), rows.text()))
	return nil
}

// sheet holds CSV in pieces, so that growing copies nothing.
type sheet struct {
	out    *csv.Writer
	cells  []string
	pieces net.Buffers
	bytes  int
}

func newSheet() *sheet {
	s := new(sheet)
	s.out = csv.NewWriter(s)
	return s
}

func (s *sheet) Write(piece []byte) (int, error) {
	s.pieces, s.bytes = append(s.pieces, bytes.Clone(piece)), s.bytes+len(piece)
	return len(piece), nil
}

// add writes a row, and gives the size so far.
func (s *sheet) add(row []*string) int {
	s.cells = s.cells[:0]
	for _, cell := range row {
		s.cells = append(s.cells, inert(*cmp.Or(cell, new(string))))
	}
	_ = s.out.Write(s.cells) // Write never fails
	return s.bytes
}

func (s *sheet) text() io.Reader {
	s.out.Flush()
	return &s.pieces
}

var (
	formulaStart = regexp.MustCompile(`^(?:[\t\r\n]|[\s\pZ]*[-+=@＝＋－＠])`)
	negative     = regexp.MustCompile(`^-\d+(?:\.\d+)?(?:e[-+]?\d+)?$`)
)

// inert keeps a spreadsheet from running a cell.
func inert(cell string) string {
	if formulaStart.MatchString(cell) && !negative.MatchString(cell) {
		return "'" + cell
	}
	return cell
}
