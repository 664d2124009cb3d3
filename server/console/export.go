package console

import (
	"encoding/csv"
	"io"
	"net/http"
	"regexp"

	"github.com/cubist-db/cubist/server/rest"
	"github.com/cubist-db/cubist/server/session"
)

// exportQuery runs the query again, for all of its rows.
func (q *request) exportQuery() error {
	answer, err := q.ask(0)
	if err != nil {
		return err
	}
	q.w.Header().Set("Content-Disposition", `attachment; filename="query.csv"`)
	_ = writeCSV(rest.Begin(q.w, http.StatusOK, "text/csv; charset=utf-8"), answer) // it fails only for a client that has gone
	return nil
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

func writeCSV(to io.Writer, answer *session.Answer) error {
	// Without the mark, Excel does not read UTF-8.
	if _, err := io.WriteString(to, "\uFEFF"); err != nil {
		return err
	}
	out, cells := csv.NewWriter(to), make([]string, len(answer.Columns))
	for i, column := range answer.Columns {
		cells[i] = inert(column.Name)
	}
	err := out.Write(cells)
	for _, row := range answer.Rows {
		if err != nil {
			return err
		}
		for i, cell := range row {
			if cells[i] = ""; cell != nil {
				cells[i] = inert(*cell)
			}
		}
		err = out.Write(cells)
	}
	out.Flush()
	return out.Error()
}
