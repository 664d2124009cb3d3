package console

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/session"
)

const (
	shownRows = 1000
	// A browser takes seconds to lay out more than shownBytes, in which each cell counts cellBytes besides its text.
	shownBytes, cellBytes = 2 << 20, 40
	shownValueBytes       = 4000

	listedHistory = 40
	// listedColumns bounds the schema beside the editor. Tables past it are listed by name alone.
	listedColumns = 2000
)

type queryView struct {
	SQL     string
	Schema  []schemaEntry
	History []admin.Query
	Saved   []catalog.SavedQuery
	Result  *result
	Faults  []fault
	// Position is that of the fault in the SQL, in characters from 1.
	Position int
}

// schemaEntry is a table with its columns, or a column with its type.
type schemaEntry struct {
	Name, SQL, Type string
	Columns         []schemaEntry
}

type result struct {
	*session.Answer
	Numeric      []bool // by column
	Milliseconds float64
	Charts       charts
	Remedies     []remedy
}

func (q *request) queryPage() error {
	sql, err := q.givenSQL()
	if err != nil {
		return err
	}
	return q.showQuery(queryView{SQL: sql})
}

// givenSQL gives the SQL that a link holds, or names by its number in the log.
func (q *request) givenSQL() (string, error) {
	queries, err := q.Queries(q.project())
	if i := slices.IndexFunc(queries, func(query admin.Query) bool { return strconv.FormatInt(query.ID, 10) == q.field("logged") }); i >= 0 {
		return queries[i].Text, nil
	}
	return q.field("sql"), err
}

func (q *request) showQuery(view queryView) error {
	project, err := q.Project(access.Query, q.project())
	if err != nil {
		return err
	}
	room := listedColumns
	for _, table := range project.Schema.Tables {
		entry := schemaEntry{Name: strings.TrimPrefix(table.String(), "public."), SQL: star.TableSQL(table)}
		if room -= len(table.Columns); room >= 0 {
			for _, column := range table.Columns {
				entry.Columns = append(entry.Columns, schemaEntry{Name: column.Name, SQL: builtin.QuoteIdentifier(column.Name), Type: column.Type.String()})
			}
		}
		view.Schema = append(view.Schema, entry)
	}
	if view.Saved, err = q.SavedQueries(q.project()); err != nil {
		return err
	}
	queries, err := q.Queries(q.project())
	if err != nil {
		return err
	}
	for _, query := range queries {
		repeats := slices.ContainsFunc(view.History, func(other admin.Query) bool { return other.Text == query.Text })
		if query.User == q.Who.Name && !repeats && len(view.History) < listedHistory {
			view.History = append(view.History, query)
		}
	}
	return q.show("query", "Query", view)
}

// ask runs the form's statement. It is cancelled when the browser drops the request.
func (q *request) ask(question session.Question) (*session.Answer, error) {
	if strings.TrimSpace(q.field("sql")) == "" {
		return nil, sqlerr.New(pgerrcode.InvalidParameterValue, "write a query first")
	}
	question.Login, question.SQL = session.Login{Who: q.Who, Database: q.project()}, q.field("sql")
	question.Remote, _ = netip.ParseAddrPort(q.r.RemoteAddr) // it is only shown
	return q.console.Sessions.Ask(q.r.Context(), question)
}

func (q *request) runQuery() error {
	project, err := q.Project(access.Query, q.project())
	if err != nil {
		return err
	}
	view, began := queryView{SQL: q.field("sql")}, time.Now()
	answer, err := q.ask(session.Question{MaxRows: shownRows})
	if err != nil {
		view.Faults, view.Position = faultsOf(err), sqlerr.From(err).Position
		return q.showQuery(view)
	}
	fitToPage(answer)
	elapsed := answer.Record.Elapsed
	if elapsed == 0 {
		elapsed = time.Since(began)
	}
	view.Result = &result{Answer: answer, Milliseconds: elapsed.Seconds() * 1000, Charts: chartsOf(answer), Remedies: remediesFor(project, answer.Record.Reasons)}
	for _, column := range answer.Columns {
		view.Result.Numeric = append(view.Result.Numeric, isNumeric(column))
	}
	return q.showQuery(view)
}

// fitToPage cuts long values short, and leaves out the rows that there is no room for. It keeps at least one.
func fitToPage(answer *session.Answer) {
	room := shownBytes
	for i, row := range answer.Rows {
		if room < 0 {
			answer.Rows, answer.Truncated = answer.Rows[:i], true
			return
		}
		for _, cell := range row {
			if room -= cellBytes; cell != nil {
				*cell = startOf(*cell, shownValueBytes)
				room -= len(*cell)
			}
		}
	}
}

func isNumeric(column session.Column) bool { return column.Type.IsExact() || column.Type.IsFloat() }

func (q *request) saveQuery() (outcome, error) {
	name := strings.TrimSpace(q.field("name"))
	if q.field("do") == "forget" {
		return outcome{Notice: "Deleted " + name}, q.ForgetQuery(q.project(), name)
	}
	return outcome{Notice: "Saved " + name}, q.SaveQuery(catalog.SavedQuery{Project: q.project(), Name: name, SQL: q.field("sql")})
}
