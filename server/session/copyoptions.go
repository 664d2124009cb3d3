package session

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/charset"
	"github.com/cubist-db/cubist/server/setting"
)

func newCopyWriter(stmt *statement, columns []Column, current *setting.Values) (_ *copyWriter, err error) {
	nodes, options := stmt.Node.GetCopyStmt().Options, map[string]*pg_query.DefElem{}
	for _, node := range nodes {
		option := node.GetDefElem()
		if options[option.Defname] != nil {
			return nil, sqlerr.New(pgerrcode.SyntaxError, "conflicting or redundant options").At(stmt.Position(option.Location))
		}
		options[option.Defname] = option
	}
	w := &copyWriter{charset: current.Charset, delimiter: '\t', null: `\N`, alwaysQuoted: make([]bool, len(columns))}
	w.layout.Columns = columns
	var formats []int16
	switch format := nodeText(options["format"].GetArg()); format {
	case "", "text":
	case "csv":
		w.csv, w.delimiter, w.quote, w.null = true, ',', '"', ""
	case "binary":
		w.binary, formats = true, []int16{binaryFormat}
	default:
		return nil, sqlerr.New(pgerrcode.InvalidParameterValue, `COPY format "%s" not recognized`, format).At(stmt.Position(options["format"].Location))
	}
	for _, node := range nodes {
		if err := w.setOption(stmt, node.GetDefElem()); err != nil {
			return nil, err
		}
	}
	if w.escape == 0 {
		w.escape = w.quote
	}
	encoded := *current
	encoded.Charset = w.charset
	if w.layout, err = newLayout(columns, formats, &encoded); err != nil {
		return nil, err
	}
	return w, w.checkDelimiter()
}

func (w *copyWriter) setOption(stmt *statement, option *pg_query.DefElem) (err error) {
	name, text := option.Defname, nodeText(option.Arg)
	switch {
	case w.binary && name == "delimiter":
		return sqlerr.New(pgerrcode.SyntaxError, "cannot specify DELIMITER in BINARY mode")
	case w.binary && name == "null":
		return sqlerr.New(pgerrcode.SyntaxError, "cannot specify NULL in BINARY mode")
	case !w.csv && (name == "quote" || name == "escape"):
		return sqlerr.Unsupported("COPY %s available only in CSV mode", name)
	case !w.csv && name == "force_quote":
		return sqlerr.Unsupported("COPY force quote available only in CSV mode")
	}
	switch name {
	case "format":
	case "header":
		if w.header, err = booleanOption(option); w.header && w.binary {
			err = sqlerr.Unsupported("cannot specify HEADER in BINARY mode")
		}
	case "null":
		w.null = text
	case "delimiter", "quote", "escape":
		if len(text) != 1 {
			return sqlerr.Unsupported("COPY %s must be a single one-byte character", name)
		}
		*map[string]*byte{"delimiter": &w.delimiter, "quote": &w.quote, "escape": &w.escape}[name] = text[0]
	case "encoding":
		if w.charset = charset.Find(text); w.charset == nil {
			err = sqlerr.New(pgerrcode.InvalidParameterValue, `argument to option "encoding" must be a valid encoding name`)
		}
	case "force_quote":
		err = w.forceQuotes(option.Arg)
	case "force_not_null", "force_null", "freeze":
		err = sqlerr.Unsupported("COPY option %s is only for COPY FROM", name)
	default:
		err = sqlerr.New(pgerrcode.SyntaxError, `option "%s" not recognized`, name).At(stmt.Position(option.Location))
	}
	return err
}

func (w *copyWriter) forceQuotes(list *pg_query.Node) error {
	if list.GetAStar() != nil {
		w.alwaysQuoted = slices.Repeat([]bool{true}, len(w.alwaysQuoted))
	}
	for _, item := range list.GetList().GetItems() {
		at := slices.IndexFunc(w.layout.Columns, func(column Column) bool { return column.Name == nodeText(item) })
		if at < 0 {
			return sqlerr.New(pgerrcode.UndefinedColumn, `column "%s" does not exist`, nodeText(item))
		}
		w.alwaysQuoted[at] = true
	}
	return nil
}
