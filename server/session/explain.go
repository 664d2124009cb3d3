package session

import (
	"encoding/json"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

type explainOptions struct{ analyze, json bool }

func readExplainOptions(stmt *pg_query.ExplainStmt) (options explainOptions, err error) {
	for _, node := range stmt.Options {
		switch option := node.GetDefElem(); option.Defname {
		case "analyze":
			options.analyze, err = booleanOption(option)
		case "verbose", "costs", "settings", "buffers", "wal", "timing", "summary":
			_, err = booleanOption(option)
		case "format":
			format := nodeText(option.Arg)
			if options.json = format == "json"; !options.json && format != "text" {
				err = sqlerr.Unsupported(`EXPLAIN has the formats text and json, not "%s"`, format)
			}
		default:
			err = sqlerr.New(pgerrcode.SyntaxError, `unrecognized EXPLAIN option "%s"`, option.Defname)
		}
		if err != nil {
			return options, err
		}
	}
	return options, nil
}

func booleanOption(option *pg_query.DefElem) (bool, error) {
	if option.Arg == nil {
		return true, nil
	}
	switch strings.ToLower(nodeText(option.Arg)) {
	case "true", "on", "1":
		return true, nil
	case "false", "off", "0":
		return false, nil
	}
	return false, sqlerr.New(pgerrcode.SyntaxError, "%s requires a Boolean value", option.Defname)
}

func (o explainOptions) columns() []Column {
	if o.json {
		return []Column{{Name: "QUERY PLAN", Type: value.Type{OID: pgtype.JSONOID}}}
	}
	return []Column{{Name: "QUERY PLAN", Type: value.Text}}
}

func (s *Session) explain(p *portal, stmt *pg_query.ExplainStmt) (result, error) {
	options, err := readExplainOptions(stmt)
	if err != nil {
		return result{}, err
	}
	query, args := p.bound.query, p.arguments
	if execute := stmt.Query.GetExecuteStmt(); execute != nil {
		if query, args, err = s.executeArguments(p.statement, execute); err != nil {
			return result{}, err
		}
	} else if query == nil {
		return result{}, refusal(stmt.Query)
	}
	lines, err := s.explainQuery(query, args, options.analyze)
	if err != nil {
		return result{}, err
	}
	if options.json {
		document, err := json.MarshalIndent([]any{map[string]any{"Plan": map[string]any{"Node Type": "Cubist", "Lines": lines}}}, "", "  ")
		if err != nil {
			return result{}, err
		}
		lines = []string{string(document)}
	}
	table := value.NewTable(len(lines), 1)
	for i, line := range lines {
		table[i][0] = value.OfText(line)
	}
	return result{command: "EXPLAIN", rows: table.Rows()}, nil
}
