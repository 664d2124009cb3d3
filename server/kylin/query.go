package kylin

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/kylin/dialect"
	"github.com/cubist-db/cubist/server/kylin/metadata"
	"github.com/cubist-db/cubist/server/session"
)

type queryRequest struct {
	SQL     string           `json:"sql"`
	Project string           `json:"project"`
	Limit   metadata.Integer `json:"limit"`
	Offset  metadata.Integer `json:"offset"`
	Params  []struct {
		Class string `json:"className"`
		Value *text  `json:"value"`
	} `json:"params"`
}

// text is a string, or a number or boolean as it is written.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if !strings.ContainsRune(`"[{`, rune(data[0])) {
		*t = text(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

type queryReply struct {
	Columns           []columnMeta `json:"columnMetas"`
	Results           [][]*string  `json:"results"`
	Cube              string       `json:"cube"`
	AffectedRows      int          `json:"affectedRowCount"`
	IsException       bool         `json:"isException"`
	ExceptionMessage  *string      `json:"exceptionMessage"`
	Duration          int64        `json:"duration"`
	ScanCount         int          `json:"totalScanCount"`
	ScanBytes         int          `json:"totalScanBytes"`
	HitExceptionCache bool         `json:"hitExceptionCache"`
	StorageCacheUsed  bool         `json:"storageCacheUsed"`
	TraceURL          *string      `json:"traceUrl"`
	Partial           bool         `json:"partial"`
	PushDown          bool         `json:"pushDown"`
	// Cubist's own: why the source was read, and what the SQL port would have sent as notices.
	Reason  string   `json:"reason,omitempty"`
	Notices []string `json:"notices,omitempty"`
}

type columnMeta struct {
	Nullable           int     `json:"isNullable"`
	DisplaySize        int     `json:"displaySize"`
	Label              string  `json:"label"`
	Name               string  `json:"name"`
	Schema             *string `json:"schemaName"`
	Catalog            *string `json:"catelogName"` // Kylin's spelling
	Table              *string `json:"tableName"`
	Precision          int     `json:"precision"`
	Scale              int     `json:"scale"`
	Type               int     `json:"columnType"`
	TypeName           string  `json:"columnTypeName"`
	AutoIncrement      bool    `json:"autoIncrement"`
	CaseSensitive      bool    `json:"caseSensitive"`
	Searchable         bool    `json:"searchable"`
	Currency           bool    `json:"currency"`
	Signed             bool    `json:"signed"`
	ReadOnly           bool    `json:"readOnly"`
	Writable           bool    `json:"writable"`
	DefinitelyWritable bool    `json:"definitelyWritable"`
}

func (c call) query() (any, error)    { return c.ask(false) }
func (c call) describe() (any, error) { return c.ask(true) }

func (c call) ask(describe bool) (any, error) {
	started := time.Now()
	var request queryRequest
	if err := c.read(&request); err != nil {
		return nil, err
	}
	if strings.TrimSpace(request.SQL) == "" {
		return nil, malformed("the sql must be given")
	}
	project, err := c.project(request.Project)
	if err != nil {
		if sqlerr.Is(err, pgerrcode.InvalidCatalogName) {
			return nil, badRequest{err}
		}
		return nil, err
	}
	remote, _ := netip.ParseAddrPort(c.request.RemoteAddr) // only for the list of sessions
	question := session.Question{
		Login: session.Login{
			Who: c.Who, Database: project.Name, Dialect: dialect.Kylin{}, Remote: remote,
			Settings: []session.Setting{{Name: "application_name", Value: "kylin"}},
		},
		SQL: dialect.Page(request.SQL, int64(request.Limit), int64(request.Offset)), Describe: describe,
	}
	for _, param := range request.Params {
		question.Params, question.ParamOIDs = append(question.Params, (*string)(param.Value)), append(question.ParamOIDs, parameterTypes[param.Class])
	}
	c.widenParameters(&question)
	answer, err := c.sessions.Ask(c.request.Context(), question)
	if err != nil {
		return nil, err
	}
	reply := replyOf(project, answer)
	reply.Duration = time.Since(started).Milliseconds()
	return reply, nil
}

// widenParameters makes a numeric of text such as 2.5 whose use suggests an integer.
func (c call) widenParameters(question *session.Question) {
	var fractions []int
	for i, text := range question.Params {
		if text != nil && question.ParamOIDs[i] == 0 && strings.Contains(*text, ".") {
			fractions = append(fractions, i)
		}
	}
	if fractions == nil {
		return
	}
	trial := *question
	trial.Describe, trial.ParamOIDs = true, slices.Clone(question.ParamOIDs) // the statement's cache keeps them
	described, err := c.sessions.Ask(c.request.Context(), trial)
	for _, i := range fractions {
		if err == nil && i < len(described.Params) && described.Params[i].IsInteger() { // the question itself reports an error
			question.ParamOIDs[i] = value.Numeric.OID
		}
	}
}

// Split implements rest.Tabular.
func (r queryReply) Split() (any, string, [][]*string) {
	rows := r.Results
	r.Results = [][]*string{}
	return r, "results", rows
}

func replyOf(project *catalog.Project, answer *session.Answer) *queryReply {
	record := answer.Record
	reply := &queryReply{
		Columns: []columnMeta{}, Results: answer.Rows, Reason: record.Reason, Notices: answer.Notices,
		PushDown: record.Route == planner.RoutePushdown || record.Route == planner.RouteMixed,
	}
	if record.Cube != "" {
		reply.Cube = "CUBE[name=" + strings.ReplaceAll(record.Cube, ", ", "],CUBE[name=") + "]"
	}
	for i, column := range answer.Columns {
		reply.Columns = append(reply.Columns, metaOf(project, column))
		if respell := respellings[column.Type.OID]; respell != nil {
			for _, row := range answer.Rows {
				if row[i] != nil {
					row[i] = new(respell(*row[i]))
				}
			}
		}
	}
	return reply
}

func metaOf(project *catalog.Project, column session.Column) columnMeta {
	t := jdbcTypeOf(column.Type)
	meta := columnMeta{
		Nullable: 1, DisplaySize: t.precision, Label: column.Name, Name: column.Name, Precision: t.precision, Scale: t.scale,
		Type: t.code, TypeName: t.name, CaseSensitive: true, Signed: true, ReadOnly: true,
	}
	for _, table := range project.Schema.Tables {
		if table.OID == column.TableOID && column.Number > 0 && int(column.Number) <= len(table.Columns) {
			meta.Schema, meta.Table = new(dialect.SchemaName(table.Schema)), new(dialect.Name(table.Name))
			meta.Name = dialect.Name(table.Columns[column.Number-1].Name)
		}
	}
	return meta
}
