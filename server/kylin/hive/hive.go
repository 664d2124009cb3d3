// Package hive owns the translation of Hive's expressions, as Kylin's filters and computed columns hold them, into
// PostgreSQL's. It refuses what it does not know to mean the same.
package hive

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pingcap/tidb/pkg/parser"
	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/format"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the parser's only source of literals outside TiDB itself
)

// Kind is as much of a type as a translation depends on.
type Kind uint8

// The kinds.
const (
	Other Kind = iota
	Number
	Text
)

// Expr is PostgreSQL SQL.
type Expr struct {
	SQL  string
	Kind Kind
	// Compound says that it needs brackets as an operand.
	Compound bool
	literal  bool
}

// Operand gives the SQL in brackets if it needs them.
func (e Expr) Operand() string {
	if e.Compound {
		return "(" + e.SQL + ")"
	}
	return e.SQL
}

// Columns resolves a name of one to three parts, such as ALIAS.COLUMN.
type Columns func(name string) (Expr, error)

// MaxBytes bounds an expression, both as written and with the computed columns in it written out.
const MaxBytes = 64 << 10

var errTooLong = fmt.Errorf("the expression is longer than %d kB", MaxBytes>>10)

// Translate reads one expression.
func Translate(sql string, columns Columns) (Expr, error) {
	if len(sql) > MaxBytes {
		return Expr{}, errTooLong
	}
	statement, err := parse("SELECT 1 FROM t WHERE (\n" + asMySQL(sql) + "\n)")
	if err != nil {
		_, near, _ := strings.Cut(err.Error(), `near "`)
		near, _, _ = strings.Cut(near, "\n")
		return Expr{}, fmt.Errorf("%q cannot be read as Hive SQL, from %q on", sql, near)
	}
	query, _ := statement.(*ast.SelectStmt)
	if query == nil || query.GroupBy != nil || query.Having != nil || query.OrderBy != nil {
		return Expr{}, fmt.Errorf("%q is more than one expression", sql)
	}
	t := &translator{columns: columns}
	e := t.expr(query.Where)
	return e, t.err
}

func parse(sql string) (_ ast.StmtNode, err error) {
	defer func() {
		if recover() != nil { // as it does on a number of over 81 digits
			err = errors.New("the parser gave up")
		}
	}()
	reader := parser.New()
	reader.SetSQLMode(mysql.ModePipesAsConcat)
	return reader.ParseOneStmt(sql, "", "")
}

var hiveOnly = regexp.MustCompile(`(?is)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|==|\bas\s+(\w+)`)

// castTypes holds the types of Hive's CAST that MySQL's grammar knows by another name.
var castTypes = map[string]string{
	"string": "CHAR", "varchar": "CHAR", "tinyint": "SIGNED", "smallint": "SIGNED", "int": "SIGNED", "integer": "SIGNED", "bigint": "SIGNED",
	"timestamp": "DATETIME",
}

// asMySQL respells the few tokens that TiDB's parser does not share with Hive's.
func asMySQL(sql string) string {
	return hiveOnly.ReplaceAllStringFunc(sql, func(token string) string {
		if token == "==" {
			return "="
		}
		if name := castTypes[strings.ToLower(hiveOnly.FindStringSubmatch(token)[1])]; name != "" {
			return "AS " + name
		}
		return token
	})
}

type translator struct {
	columns Columns
	err     error // the first fault
}

func (t *translator) refuse(node ast.Node) Expr {
	var written strings.Builder
	_ = node.Restore(format.NewRestoreCtx(format.RestoreStringSingleQuotes|format.RestoreStringWithoutCharset, &written)) // only for the message
	return t.fail(fmt.Errorf("%s has no known equivalent in PostgreSQL", written.String()))
}

func (t *translator) fail(err error) Expr {
	t.err = cmp.Or(t.err, err)
	return Expr{}
}
