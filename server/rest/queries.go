package rest

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/session"
)

const defaultRows = 10_000

var queryRoutes = []route{
	lists("GET "+projectPath+"/queries", "List recent queries", func(c *call) ([]admin.Query, error) { return c.Queries(c.project()) }),
	takes("POST "+projectPath+"/queries", "Run a statement", (*call).query),
	gives("GET "+projectPath+"/tables/{table}/cardinalities", "Count each column's distinct values", (*call).cardinalities),
}

// Statement is one statement of SQL.
type Statement struct {
	SQL string `json:"sql"`
	// Parameters are the texts of $1 and so on.
	Parameters []*string         `json:"parameters,omitzero"`
	Settings   map[string]string `json:"settings,omitzero"`
	MaxRows    int               `json:"max_rows,omitzero"`
}

// Result is a statement's answer. Values are PostgreSQL's text, so that no number loses a digit in JSON.
type Result struct {
	Command   string         `json:"command"`
	Columns   []ResultColumn `json:"columns"`
	Rows      [][]*string    `json:"rows"`
	Truncated bool           `json:"truncated"`
	Notices   []string       `json:"notices"`

	QueryID      int64   `json:"query_id,omitzero"`
	Route        string  `json:"route,omitzero"`
	Cube         string  `json:"cube,omitzero"`
	Reason       string  `json:"reason,omitzero"`
	Milliseconds float64 `json:"milliseconds,omitzero"`
}

// Split implements Tabular.
func (r Result) Split() (any, string, [][]*string) {
	rows := r.Rows
	r.Rows = [][]*string{}
	return r, "rows", rows
}

// ResultColumn is a column of a Result.
type ResultColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (c *call) query(statement Statement) (Result, error) {
	if statement.MaxRows < 0 || strings.TrimSpace(statement.SQL) == "" {
		return Result{}, sqlerr.New(pgerrcode.InvalidParameterValue, "the request needs sql, and max_rows must not be negative")
	}
	login := session.Login{Who: c.Who, Database: c.project()}
	login.Remote, _ = netip.ParseAddrPort(c.r.RemoteAddr) // it is only shown
	for _, name := range slices.Sorted(maps.Keys(statement.Settings)) {
		login.Settings = append(login.Settings, session.Setting{Name: name, Value: statement.Settings[name]})
	}
	answer, err := c.api.Sessions.Ask(c.r.Context(), session.Question{
		Login: login, SQL: statement.SQL, Params: statement.Parameters, MaxRows: cmp.Or(statement.MaxRows, defaultRows),
	})
	if err != nil {
		return Result{}, err
	}
	record := answer.Record
	result := Result{
		Command: answer.Command, Columns: []ResultColumn{}, Rows: answer.Rows, Truncated: answer.Truncated, Notices: append([]string{}, answer.Notices...),
		QueryID: record.ID, Route: record.Route, Cube: record.Cube, Reason: record.Reason, Milliseconds: float64(record.Elapsed.Microseconds()) / 1000,
	}
	for _, column := range answer.Columns {
		result.Columns = append(result.Columns, ResultColumn{column.Name, column.Type.String()})
	}
	return result, nil
}

// Cardinalities are exact counts of a table.
type Cardinalities struct {
	Rows    int64         `json:"rows"`
	Columns []Cardinality `json:"columns"`
}

// Cardinality counts a column's values other than NULL, each once.
type Cardinality struct {
	Name     string `json:"name"`
	Distinct int64  `json:"distinct"`
}

// cardinalities asks as the caller, so the scan is held to the caller's limits.
func (c *call) cardinalities() (counted Cardinalities, err error) {
	table, err := c.Table(c.project(), c.r.PathValue("table"))
	if err != nil {
		return counted, err
	}
	sql := "SELECT count(*)"
	for _, column := range table.Columns {
		argument := sqlprint.Identifier(column.Name)
		if !column.Type.HasOrder() {
			argument += "::text"
		}
		sql += ", count(DISTINCT " + argument + ")"
	}
	result, err := c.query(Statement{SQL: fmt.Sprintf("%s FROM %s.%s", sql, sqlprint.Identifier(table.Schema), sqlprint.Identifier(table.Name))})
	if err != nil {
		return counted, err
	}
	count := func(i int) int64 {
		number, _ := strconv.ParseInt(*result.Rows[0][i], 10, 64) // it is a bigint
		return number
	}
	counted = Cardinalities{Rows: count(0), Columns: []Cardinality{}}
	for i, column := range table.Columns {
		counted.Columns = append(counted.Columns, Cardinality{column.Name, count(i + 1)})
	}
	return counted, nil
}
